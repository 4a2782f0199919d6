using System;
using System.Collections.Generic;

namespace Instep
{
    /// <summary>One tick: what Step got, and what came of it.</summary>
    internal sealed class Moment
    {
        public readonly Row Known, Played; // the entries as they were known, and with guesses filled in
        public readonly BitWriter State = new BitWriter(1024);
        public readonly Slice<GameEvent> Events = new Slice<GameEvent>(8);
        public byte[]? Result; // null unless the game ended here
        public ulong? Hash; // if the game has its own
        public long Stamp; // differs each time that the moment is reused

        public Moment(int seats) => (Known, Played) = (new Row(seats), new Row(seats));
    }

    /// <summary>The saved states from First to Head. Those up to Final never change.</summary>
    internal sealed class Timeline
    {
        const long HistoryBytes = 48 << 20; // of final states that are kept for their own sake

        readonly Deque<Moment> moments = new Deque<Moment>();
        readonly Stack<Moment> spare;
        readonly int seats, length;
        long stamps;

        /// <summary>It holds so many ticks, memory allowing, and more only while they are not final.</summary>
        public Timeline(int seats, int length) => (this.seats, this.length, spare) = (seats, length, new Stack<Moment>(length));

        public long First { get; private set; }

        public long Final { get; private set; }

        public long Head => First + moments.Count - 1;

        public Moment this[long tick] => moments[tick - First];

        /// <summary>Starts over at a final tick, whose moment the caller fills in.</summary>
        public Moment Reset(long tick)
        {
            Rewind(First - 1);
            First = Final = tick;
            return Push();
        }

        /// <summary>Adds the tick after Head, whose moment the caller fills in.</summary>
        public Moment Push()
        {
            while (First < Final && moments.Count >= Math.Min(length, HistoryBytes / Math.Max(1, moments.Last.State.Length)))
            {
                spare.Push(moments[0]);
                moments.Drop();
                First++;
            }
            Moment moment = moments.Push() = spare.Count > 0 ? spare.Pop() : new Moment(seats);
            moment.Known.Clear();
            moment.Played.Clear();
            moment.State.Clear();
            moment.Events.Resize(0);
            (moment.Result, moment.Hash, moment.Stamp) = (null, null, ++stamps);
            return moment;
        }

        /// <summary>Drops the ticks after one.</summary>
        public void Rewind(long tick)
        {
            for (; Head > tick; moments.Keep(moments.Count - 1)) spare.Push(moments.Last);
        }

        public Moment Confirm() => this[++Final];
    }

    /// <summary>One object of the game's, which is loaded with a moment only when it holds another.</summary>
    internal sealed class Loaded<TState> where TState : class, IState
    {
        readonly BitReader reader = new BitReader();
        readonly Func<TState> create;
        TState? state;
        long stamp;

        public Loaded(Func<TState> create) => this.create = create;

        /// <summary>The object, whatever it holds.</summary>
        public TState Object => state ??= create();

        public TState With(Moment moment)
        {
            if (stamp == moment.Stamp) return Object;
            Object.Load(reader.Reset(moment.State.Bytes));
            if (reader.BitsLeft >= 8) throw new InvalidOperationException($"Load left {reader.BitsLeft / 8} bytes unread: it must read all that Save writes.");
            stamp = moment.Stamp;
            return Object;
        }

        /// <summary>Notes that the object holds no moment, as after a Step that threw.</summary>
        public void Forget() => stamp = 0;

        /// <summary>Saves the object, which has been stepped, as a new moment.</summary>
        public void SaveTo(Moment moment)
        {
            state!.Save(moment.State);
            if (moment.State.Length > Limits.State) throw new InvalidOperationException($"Save wrote {moment.State.Length} bytes, and the most is {Limits.State}.");
            stamp = moment.Stamp;
        }
    }
}
