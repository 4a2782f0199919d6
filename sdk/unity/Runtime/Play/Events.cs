using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>Tells the game of each event once, however often its tick is simulated.</summary>
    internal sealed class Events
    {
        /// <summary>How far a correction may move an event that is still the same one.</summary>
        public const long Drift = 130 * Ms;
        /// <summary>How far behind the picture an event may be and still be played. Older ones are CaughtUp.</summary>
        public const long Life = 250 * Ms;
        // Past this many, open events are not predicted, and the oldest unread ones are dropped.
        const int MaxEvents = 4 * Limits.Events;

        readonly OpenEvents open = new OpenEvents();
        readonly Deque<MatchEvent> unread = new Deque<MatchEvent>(128);
        readonly Deque<MatchEvent> waiting = new Deque<MatchEvent>(128); // final, and ahead of the picture

        // A frame's ticks are matched together, so that an event which has happened again just as before keeps its key,
        // whatever else of its name came before it.
        readonly Slice<AddedTick> ticks = new Slice<AddedTick>(64);
        readonly Slice<MatchEvent> added = new Slice<MatchEvent>(128); // the Key is that of a match, or 0

        readonly Action<MatchEvent> cancel;
        long final;
        ulong keys;

        public Events() => cancel = e => Tell(e.As(Phase.Cancelled));

        /// <summary>The first tick whose events are not CaughtUp.</summary>
        public long FirstRecent { get; set; }

        public bool TryTake(out MatchEvent e)
        {
            Match();
            return unread.TryTake(out e);
        }

        /// <summary>Notes that the picture moves from one time to another in this frame. If it leaps, it shows none of the ticks between.</summary>
        public void Pass(Rate rate, long from, long to)
        {
            if (to - from > Life) FirstRecent = Math.Max(FirstRecent, rate.Floor(to) - 1);
        }

        /// <summary>Notes that the ticks after one will be simulated again.</summary>
        public void Rewind(long tick)
        {
            Match();
            open.DropEmpty();
            open.Orphan(tick + 1, long.MaxValue);
        }

        /// <summary>Lets ticks become final again, after a server lost them.</summary>
        public void Reopen(long tick)
        {
            Match();
            final = Math.Min(final, tick);
        }

        /// <summary>Takes the events of a tick that has just been simulated.</summary>
        public void Predict(long tick, Slice<GameEvent> events, long drift) => Add(new AddedTick { Tick = tick, Drift = drift }, events);

        /// <summary>Takes the events of a final tick. If that is ahead of the picture, they wait for Release: such a client predicts none.</summary>
        public void Confirm(long tick, Slice<GameEvent> events, long drift, bool ahead = false) =>
            Add(new AddedTick { Tick = tick, Drift = drift, Final = true, Ahead = ahead }, events);

        /// <summary>Hands over all that is due when the picture has come to a tick.</summary>
        public void Release(long tick)
        {
            Match();
            for (; waiting.Count > 0 && waiting[0].Tick <= tick; waiting.Drop()) Tell(Announce(waiting[0]).As(Phase.Confirmed));
        }

        /// <summary>Hands over all that is final, and cancels all that is not.</summary>
        public void End()
        {
            Release(long.MaxValue);
            open.Drop(long.MaxValue, cancel);
        }

        void Add(AddedTick tick, Slice<GameEvent> events)
        {
            if (added.Count >= MaxEvents || ticks.Count >= MaxEvents) Match();
            (tick.Start, tick.Count) = (added.Count, events.Count);
            ticks.Add(tick);
            foreach (ref GameEvent e in events) added.Add(new MatchEvent(e, tick.Tick, 0, Phase.Predicted, false));
        }

        /// <summary>Pairs the events of the ticks that have been added with those that are open.</summary>
        void Match()
        {
            for (Likeness same = Likeness.Event; same > Likeness.Name; same--)
            {
                foreach (ref AddedTick t in ticks)
                {
                    if (!t.Final && t.Tick > final) Claim(t, same, orphan: true);
                }
            }
            foreach (ref AddedTick t in ticks)
            {
                if (t.Tick <= final) continue;
                if (t.Final) MatchFinal(t);
                else MatchPredicted(t);
            }
            ticks.Resize(0);
            added.Resize(0);
        }

        /// <summary>Gives a tick's events that have no key those of open events. It takes standing ones of that tick, or else orphans within its drift.</summary>
        void Claim(in AddedTick t, Likeness same, bool orphan = false)
        {
            long drift = orphan ? t.Drift : 0;
            foreach (ref MatchEvent e in added.Span.Slice(t.Start, t.Count))
            {
                if (e.Key != 0 || open.Count == 0) continue;
                MatchEvent told = open.Take(e.Event, t.Tick - drift, t.Tick + drift, orphan, same);
                e = new MatchEvent(e.Event, e.Tick, told.Key, Phase.Predicted, told.CaughtUp);
            }
        }

        void MatchPredicted(in AddedTick t)
        {
            Claim(t, Likeness.Name, orphan: true);
            foreach (ref MatchEvent e in added.Span.Slice(t.Start, t.Count))
            {
                if (e.Key != 0) open.Put(e);
                else if (open.Count < MaxEvents) open.Put(Announce(e));
            }
        }

        /// <summary>A prediction is cancelled only when no tick that it could have moved to is open.</summary>
        void MatchFinal(in AddedTick t)
        {
            Claim(t, Likeness.Event);
            Claim(t, Likeness.Value);
            Claim(t, Likeness.Name);
            open.Orphan(0, t.Tick); // a later prediction that still stands is of another event, which is yet to come
            Claim(t, Likeness.Value, orphan: true);
            Claim(t, Likeness.Name, orphan: true);
            foreach (ref MatchEvent e in added.Span.Slice(t.Start, t.Count))
            {
                if (e.Key == 0 && t.Ahead && waiting.Count < MaxEvents) waiting.Push() = e;
                else Tell((e.Key != 0 ? e : Announce(e)).As(Phase.Confirmed));
            }
            final = t.Tick;
            open.Drop(t.Tick - t.Drift, cancel);
        }

        /// <summary>Hands over a new event as predicted, and returns it with its key.</summary>
        MatchEvent Announce(in MatchEvent e)
        {
            var told = new MatchEvent(e.Event, e.Tick, ++keys, Phase.Predicted, e.Tick < FirstRecent);
            Tell(told);
            return told;
        }

        void Tell(in MatchEvent e)
        {
            if (unread.Count == MaxEvents) unread.Drop();
            unread.Push() = e;
        }

        /// <summary>A tick that has been simulated, or has become final.</summary>
        struct AddedTick
        {
            public long Tick, Drift;
            public int Start, Count; // of its events
            public bool Final, Ahead;
        }
    }
}
