using System;
using System.Collections.Generic;
using static Instep.BitReader;

namespace Instep
{
    /// <summary>One seat at one tick.</summary>
    internal struct Entry
    {
        public Presence Presence;
        public ArraySegment<byte> Input;
        public int Age; // 0: Input is this tick's. Else that is missing, and Input is the last real one, so many ticks old
        public Player Player; // when Joined

        public readonly bool Landed => Age == 0 && (Presence == Presence.Joined || Presence == Presence.Present);
    }

    /// <summary>The entries of one tick, with their own copies of the inputs.</summary>
    internal sealed class Row
    {
        readonly Entry[] entries;
        readonly BitWriter inputs;

        // Room for a few bytes from every seat, and for orders from some.
        public Row(int seats) => (entries, inputs) = (new Entry[seats], new BitWriter(8 * seats + 128));

        public Entry this[int seat]
        {
            get => entries[seat];
            set
            {
                // When the writer grows, earlier entries keep its old buffer, which still has their bytes.
                int start = inputs.Length;
                inputs.WriteBytes(value.Input);
                value.Input = inputs.Bytes.Slice(start);
                entries[seat] = value;
            }
        }

        public void Clear() => inputs.Clear();
    }

    /// <summary>Decodes a match's log and holds a window of its ticks. After an exception it is of no more use.</summary>
    internal sealed class Log
    {
        public const int MaxReach = 2048; // how far a lane may run beyond the final tick

        readonly Lane[] lanes;
        readonly Deque<Row> rows;
        readonly Stack<Row> spare;
        readonly BitReader r = new BitReader();

        /// <summary>Starts at a key, with memory ready for so many ticks.</summary>
        public Log(int seats, ArraySegment<byte> key, int ticks = 0)
        {
            lanes = new Lane[seats];
            r.Reset(key);
            Horizon = Final = key.Count == 0 ? 0 : (long)r.ReadCode();
            Require(Final >= 0 && Final <= Limits.Tick);
            First = Final + 1;
            for (int seat = 0; seat < seats; seat++)
            {
                lanes[seat] = key.Count == 0 ? new Lane() : ReadLane();
                Horizon = Math.Max(Horizon, lanes[seat].Next - 1);
            }
            (rows, spare) = (new Deque<Row>(ticks), new Stack<Row>(ticks));
            while (spare.Count < ticks) spare.Push(new Row(seats));
            Extend(Horizon);
        }

        enum Op { Same, Changed, Whole, Skip, Join, Away, Leave }

        /// <summary>The last tick that will never change.</summary>
        public long Final { get; private set; }

        /// <summary>The oldest tick held.</summary>
        public long First { get; private set; }

        /// <summary>Entries are good only for the ticks after this.</summary>
        public long Horizon { get; }

        /// <summary>A seat's first tick that is not logged yet.</summary>
        public long Next(int seat) => lanes[seat].Next;

        /// <summary>What the log says or, where it says nothing yet, what it will say if no input comes.</summary>
        public Entry At(long tick, int seat) => tick < lanes[seat].Next ? rows[tick - First][seat] : lanes[seat].Missing(tick);

        /// <summary>Drops the final ticks up to and including one.</summary>
        public void Forget(long tick)
        {
            for (; First <= Math.Min(tick, Final); First++)
            {
                spare.Push(rows[0]);
                rows.Drop();
            }
        }

        public void Read(ArraySegment<byte> block)
        {
            long final = Final + r.Reset(block).ReadCount(MaxReach);
            foreach (Lane lane in lanes) lane.Listed = lane.Presence != Presence.Empty;
            while (r.ReadBit())
            {
                int seat = (int)r.ReadBits(7);
                Require(seat < lanes.Length);
                lanes[seat].Listed = true;
            }
            for (int seat = 0; seat < lanes.Length; seat++)
            {
                int ops = !lanes[seat].Listed ? 0 : !r.ReadBit() ? 1 : !r.ReadBit() ? 0 : 2 + r.ReadCount(r.BitsLeft);
                for (; ops > 0; ops--) ReadOp(seat);
            }
            Extend(final);
            for (int seat = 0; seat < lanes.Length; seat++) MissUntil(seat, final + 1);
            Final = final;
        }

        void ReadOp(int seat)
        {
            Lane lane = lanes[seat];
            Op op = Op.Same;
            while (op < Op.Skip && r.ReadBit()) op++;
            if (op == Op.Skip) op += (int)r.ReadBits(2);
            int reach = (int)(Final + MaxReach - lane.Next);
            Require(reach >= 0 && (op == Op.Skip || (op == Op.Join) == (lane.Presence == Presence.Empty)));
            switch (op)
            {
                case Op.Changed:
                    foreach (ref byte b in lane.Last) b = r.ReadBit() ? r.ReadByte() : b;
                    break;
                case Op.Whole:
                    ReadLast(lane);
                    break;
                case Op.Skip:
                    MissUntil(seat, lane.Next + 1 + r.ReadCount(reach));
                    return;
                case Op.Join:
                    (lane.Presence, lane.Player, lane.LastTick) = (Presence.Joined, ReadPlayer(), lane.Next - 1);
                    lane.Last.Clear();
                    return;
                case Op.Away:
                    lane.Presence = Presence.Away;
                    return;
                case Op.Leave:
                    Put(seat, new Entry { Presence = Presence.Left }, Presence.Empty);
                    return;
            }
            if (lane.Presence == Presence.Away) lane.Presence = Presence.Present;
            lane.LastTick = lane.Next;
            Put(seat, lane.Missing(lane.Next), Presence.Present);
        }

        void MissUntil(int seat, long tick)
        {
            Lane lane = lanes[seat];
            while (lane.Next < tick) Put(seat, lane.Missing(lane.Next), lane.Presence == Presence.Joined ? Presence.Present : lane.Presence);
        }

        /// <summary>Stores the entry of a lane's next tick, and moves past it.</summary>
        void Put(int seat, Entry entry, Presence after)
        {
            Lane lane = lanes[seat];
            Extend(lane.Next);
            rows[lane.Next++ - First][seat] = entry;
            lane.Presence = after;
        }

        void Extend(long tick)
        {
            while (rows.Count <= tick - First) (rows.Push() = spare.Count > 0 ? spare.Pop() : new Row(lanes.Length)).Clear();
        }

        Lane ReadLane()
        {
            var lane = new Lane { Next = Final + 1 + r.ReadCount(MaxReach), Presence = (Presence)r.ReadBits(2) };
            if (lane.Presence == Presence.Empty) return lane;
            lane.LastTick = lane.Next - 1 - (long)r.ReadCode();
            Require(lane.LastTick >= 0 && lane.LastTick < lane.Next);
            ReadLast(lane);
            if (lane.Presence == Presence.Joined) lane.Player = ReadPlayer();
            return lane;
        }

        void ReadLast(Lane lane)
        {
            lane.Last.Resize(r.ReadCount(Limits.Input));
            r.ReadBytes(lane.Last.Span);
        }

        Player ReadPlayer() => new Player(new Text(ReadBlob(Limits.PlayerId)), ReadBlob(Limits.PlayerData));

        byte[] ReadBlob(int most)
        {
            var bytes = new byte[r.ReadCount(most)];
            r.ReadBytes(bytes);
            return bytes;
        }

        /// <summary>Where one seat's part of the log stands.</summary>
        sealed class Lane
        {
            public readonly Slice<byte> Last = new Slice<byte>(); // its last input
            public long Next = 1, LastTick;
            public Presence Presence; // at Next
            public Player Player;
            public bool Listed; // in the block that is being read

            public Entry Missing(long tick) => Presence == Presence.Empty ? default : new Entry
            {
                Presence = Presence == Presence.Joined && tick > Next ? Presence.Present : Presence,
                Input = new ArraySegment<byte>(Last.Items, 0, Last.Count),
                Age = (int)Math.Min(tick - LastTick, int.MaxValue),
                Player = Presence == Presence.Joined && tick == Next ? Player : default,
            };
        }
    }
}
