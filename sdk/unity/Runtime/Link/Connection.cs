using System;
using static System.Buffers.Binary.BinaryPrimitives;
using static Instep.Durations;

namespace Instep
{
    internal enum FrameKind { Live, Control, Datagram, Challenge, Response }

    /// <summary>The client's end of a sealed connection: two reliable streams each way, and datagrams.</summary>
    internal sealed class Connection : IDisposable
    {
        /// <summary>How soon Live bytes go again on a lossy link, if no tick comes sooner.</summary>
        public const long RepeatAfter = 48 * Ms;
        const long Heartbeat = 100 * Ms, QuietAfter = Second;
        const int SentSlots = 256, MaxInFlight = SentSlots - 64, TokenSize = 8;

        // Live is for what the match waits on, so its bytes are repeated without waiting to learn of a loss.
        public readonly Sender LiveOut = new Sender(FrameKind.Live), ControlOut = new Sender(FrameKind.Control);
        public readonly Receiver LiveIn = new Receiver(4 * Limits.Block), ControlIn = new Receiver(Limits.Message);
        public readonly Quality Quality = new Quality();
        /// <summary>Those of the last packet opened.</summary>
        public readonly Slice<ArraySegment<byte>> Datagrams = new Slice<ArraySegment<byte>>();

        readonly uint id;
        readonly Cipher seal, open;
        readonly BitReader reader = new BitReader();
        readonly BitWriter packet = new BitWriter(), response = new BitWriter(), datagram = new BitWriter();
        readonly Bucket livePace = new Bucket(480, 16), controlPace = new Bucket(160, 8); // for packets beyond the first of a Flush
        readonly long[] sentAt = new long[SentSlots];
        long number, acked; // the last packet sent, and the newest acknowledged
        long spoke, heard, takenAt;
        Window seen, taken; // all authentic packets; those that may be acknowledged
        int unacked;

        public Connection(long now, long firstNews, uint id, Cipher seal, Cipher open) =>
            (spoke, heard, this.id, this.seal, this.open) = (now - Heartbeat, firstNews, id, seal, open);

        /// <summary>The round trip that the last packet opened has closed, or 0.</summary>
        public long RoundTrip { get; private set; }

        /// <summary>Whether so many packets have come that an ack must go now to cover them.</summary>
        public bool AckDue => unacked >= 16;

        public static bool IsSealed(ArraySegment<byte> packet) => packet.Count > 0 && packet[0] >= 0x80;

        public long Silence(long now) => now - heard;

        public bool Quiet(long now) => Silence(now) > QuietAfter;

        /// <summary>Takes in a packet, which it overwrites. It reports false for one that is not authentic and new.</summary>
        /// <exception cref="System.IO.InvalidDataException">It is authentic, and malformed.</exception>
        public bool Open(long now, ArraySegment<byte> bytes)
        {
            int bodySize = bytes.Count - Cipher.HeaderSize - Cipher.TagSize;
            if (bodySize < 0 || bytes.Count > Limits.Packet || ReadUInt32BigEndian(bytes) != id) return false;
            long n = seen.Newest + (short)(ReadUInt16BigEndian(bytes.AsSpan(4)) - seen.Newest);
            if (seen.Stale(n) || !open.Open((ulong)n, bytes)) return false;
            seen.Add(n);
            heard = now;
            Window acks = Window.ReadAck(reader.Reset(bytes.Slice(Cipher.HeaderSize, bodySize)), number, out long hold);
            Learn(now, acks, hold);
            if (ReadFrames())
            {
                if (n > taken.Newest) takenAt = now;
                taken.Add(n);
                unacked++;
            }
            return true;
        }

        /// <summary>Sets a small datagram for the next Flush, in place of any that waits.</summary>
        public void SetDatagram(ReadOnlySpan<byte> bytes) => datagram.Set(bytes);

        /// <summary>Whether it needs a Flush for its own sake: to keep alive, to acknowledge, or to move Control along.</summary>
        public bool Due(long now) =>
            now - spoke >= Heartbeat || response.Length > 0 || (!Quiet(now) && (AckDue || ControlOut.Due(now - Quality.Patience)));

        /// <summary>Whether Live has bytes that are new, overdue or worth repeating.</summary>
        public bool Pending(long now) => !Quiet(now) &&
            (LiveOut.Due(now - Quality.Patience) || (Quality.Loss > Quality.Lossy && now - spoke >= RepeatAfter && LiveOut.Acked < LiveOut.End));

        /// <summary>Sends one packet and, at a steady pace, more for a backlog.</summary>
        public void Flush(long now, Action<ArraySegment<byte>> send)
        {
            bool awake = !Quiet(now), live = awake, control = awake;
            long overdue = now - Quality.Patience;
            int copies = 64; // of Live bytes: in every packet until they are acknowledged
            do
            {
                Begin(now);
                WriteOnce(FrameKind.Response, response);
                WriteOnce(FrameKind.Datagram, datagram);
                if (live) LiveOut.Fill(packet, number, copies, now, overdue);
                if (control) ControlOut.Fill(packet, number, 0, now, overdue);
                send(Seal());

                bool room = awake && number - acked < MaxInFlight;
                live = room && LiveOut.Due(overdue) && livePace.Take(now);
                control = room && !Quality.Congested && ControlOut.Due(overdue) && controlPace.Take(now);
                copies = 0;
            } while (live || control);
            (spoke, unacked) = (now, 0);
        }

        /// <summary>Sends the newest Live bytes once more, alone in a small packet, unless packets queue on the path.</summary>
        public void Repeat(long now, Action<ArraySegment<byte>> send)
        {
            if (!LiveOut.InFlight || Quiet(now) || Quality.Queueing) return;
            Begin(now);
            LiveOut.AddNewest(packet);
            send(Seal());
        }

        public void Dispose()
        {
            seal.Dispose();
            open.Dispose();
        }

        void Learn(long now, Window acks, long hold)
        {
            RoundTrip = 0;
            if (hold == Window.NoHold && number - acked >= 1 << Window.NumberBits) return; // it may be of an earlier packet with the same low bits
            LiveOut.Ack(acks);
            ControlOut.Ack(acks);
            if (acks.Newest <= acked) return;
            acked = acks.Newest;
            Quality.Count(acks);
            if (hold == Window.NoHold || number - acked >= SentSlots) return;
            RoundTrip = Math.Max(now - sentAt[acked % SentSlots] - hold, Ms / 1000);
            Quality.Sample(RoundTrip, hold);
        }

        /// <summary>Reports whether every stream byte of the packet found room.</summary>
        bool ReadFrames()
        {
            bool kept = true;
            Datagrams.Clear();
            while (reader.BitsLeft > 0)
            {
                long head = reader.ReadVarint(8 * Limits.Packet);
                var kind = (FrameKind)(head & 7);
                long offset = kind <= FrameKind.Control ? reader.ReadVarint(1L << 62) : 0;
                ArraySegment<byte> body = reader.ReadAligned((int)(head >> 3));
                if (kind <= FrameKind.Control) kept &= (kind == FrameKind.Live ? LiveIn : ControlIn).Put(offset, body);
                else if (kind == FrameKind.Datagram) Datagrams.Add(body);
                else if (kind == FrameKind.Challenge) response.Set(body.AsSpan(0, Math.Min(body.Count, TokenSize)));
            }
            return kept;
        }

        void Begin(long now)
        {
            sentAt[++number % SentSlots] = now;
            packet.Clear();
            packet.WriteBits(ReverseEndianness(id), 32);
            packet.WriteBits(ReverseEndianness((ushort)number), 16);
            taken.WriteAck(packet, now - takenAt);
        }

        ArraySegment<byte> Seal()
        {
            packet.WriteBits(0, 64); // room for the tag
            packet.WriteBits(0, 64);
            seal.Seal((ulong)number, packet.Bytes);
            return packet.Bytes;
        }

        void WriteOnce(FrameKind kind, BitWriter body)
        {
            if (body.Length == 0) return;
            packet.WriteVarint((body.Length << 3) | (int)kind);
            packet.WriteBytes(body.Span);
            body.Clear();
        }
    }
}
