using System;
using System.Text;
using static Instep.Durations;

namespace Instep
{
    /// <summary>The first byte of a message.</summary>
    internal enum Kind : byte
    {
        Resume = 1, Ready, Sums, Offer, Report, Done, Leave, Got,
        Difference = 15,
        Pause = 16, Chat,
        Welcome = 32, Start, Ask, Repair, Over, Close, Timing, Summary, Fragment, Dispute,
        Compare = 48,
        Waiting = 49,
    }

    /// <summary>Additions to version 1 of the protocol. Resume offers them, and Welcome names those that the connection uses.</summary>
    [Flags]
    internal enum Features : ulong
    {
        None = 0,
        /// <summary>The server shows the other side's state in a dispute.</summary>
        Compare = 1 << 3,
        /// <summary>The server tells which seats the match waits for.</summary>
        Waiting = 1 << 4,
        /// <summary>All that this client has.</summary>
        Supported = Compare | Waiting,
    }

    /// <summary>The types of a message's fields.</summary>
    internal static class Fields
    {
        public static long ReadTick(this BitReader r) => r.ReadVarint(Limits.Tick);

        public static uint ReadSerial(this BitReader r) => (uint)r.ReadVarint(uint.MaxValue);

        public static bool ReadFlag(this BitReader r) => r.ReadVarint(1) == 1;

        public static long ReadSigned(this BitReader r) => Bits.Unzigzag(r.ReadVarint());

        public static long ReadMillis(this BitReader r) => Bits.Unzigzag((ulong)r.ReadVarint(1L << 42)) * Ms;

        public static string ReadString(this BitReader r) => new Text(r.ReadBlob(Limits.Text));

        public static void WriteString(this BitWriter w, string text)
        {
            byte[] bytes = Encoding.UTF8.GetBytes(text);
            w.WriteBlob(bytes.AsSpan(0, Math.Min(bytes.Length, Limits.Text)));
        }

        /// <summary>Reads a count and that many seats. It gives null for none.</summary>
        public static int[]? ReadSeats(this BitReader r)
        {
            long count = r.ReadVarint(Limits.Seats);
            int[]? seats = count > 0 ? new int[count] : null;
            for (int i = 0; i < count; i++) seats![i] = (int)r.ReadVarint(Limits.Seats - 1);
            return seats;
        }

        public static GameEvent ReadEvent(this BitReader r) => new GameEvent
        {
            Kind = (ushort)r.ReadVarint(ushort.MaxValue),
            Subject = r.ReadSerial(),
            Value = r.ReadSigned(),
            At = new Vec3(new Fixed(r.ReadSigned()), new Fixed(r.ReadSigned()), new Fixed(r.ReadSigned())),
        };
    }

    /// <summary>The server's answer to Resume.</summary>
    internal readonly struct Welcome
    {
        public readonly Mode Mode;
        public readonly Setup Setup;
        public readonly long Length; // the last tick, if known
        public readonly uint Epoch; // counts the restarts of the match's server
        public readonly long MaxPrediction;
        public readonly int StateRate, Seat;
        public readonly Player Player;
        public readonly long Next, Chain; // the seat's first open tick, and its last whose orders landed
        public readonly uint Said; // the serial of its last Chat
        public readonly Features Features; // that this connection uses

        public Welcome(BitReader r)
        {
            Mode = (Mode)r.ReadVarint((long)Mode.StateSync);
            int tickRate = (int)r.ReadVarint(Limits.TickRate), seats = (int)r.ReadVarint(Limits.Seats);
            Setup = new Setup(r.ReadVarint(), seats, tickRate, r.ReadBlob(Limits.Options).AsSpan().ToArray());
            (Length, Epoch, MaxPrediction) = (r.ReadTick(), r.ReadSerial(), r.ReadMillis());
            (StateRate, Seat) = ((int)r.ReadVarint(Limits.TickRate), (int)r.ReadVarint(byte.MaxValue));
            Player = new Player(new Text(r.ReadBlob(Limits.PlayerId)), r.ReadBlob(Limits.PlayerData).AsSpan().ToArray());
            (Next, Chain, Said) = (r.ReadTick(), r.ReadTick(), r.ReadSerial());
            Features = r.BitsLeft > 0 ? (Features)r.ReadVarint() : Features.None;
            BitReader.Require(tickRate > 0 && StateRate > 0 && (Seat < seats || Seat == Ticket.NoSeat));
        }
    }

    /// <summary>The final state to go on from. Without Packed it is the client's own, or at tick 0 Init's.</summary>
    internal readonly struct Start
    {
        public readonly string Source;
        public readonly long Tick;
        public readonly ArraySegment<byte> Key, Packed;
        public readonly bool Last; // the view at the end of a StateSync match

        public Start(BitReader r) =>
            (Source, Tick, Key, Packed, Last) = (r.ReadString(), r.ReadTick(), r.ReadBlob(Limits.Block), r.ReadBlob(Limits.Packed), r.ReadFlag());
    }

    /// <summary>Says that the client went wrong at Bad, and has the right state of Tick.</summary>
    internal readonly struct Repair
    {
        public readonly long Bad, Tick;
        public readonly ArraySegment<byte> Packed;

        public Repair(BitReader r) => (Bad, Tick, Packed) = (r.ReadTick(), r.ReadTick(), r.ReadBlob(Limits.Packed));
    }

    /// <summary>A datagram that steers the client's clocks.</summary>
    internal readonly struct Timing
    {
        public readonly Reading Reading;
        public readonly long Input, Early; // the tick whose input came with least time to spare, and that time
        public readonly long Slowest; // in Lockstep, the longest round trip of any seat
        public readonly long Checked; // the last tick whose checksum was found right

        public Timing(BitReader r)
        {
            Reading = new Reading(r.ReadMillis(), r.ReadMillis(), r.ReadFlag());
            (Input, Early, Slowest, Checked) = (r.ReadTick(), r.ReadMillis(), r.ReadMillis(), r.ReadTick());
        }
    }
}
