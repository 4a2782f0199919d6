using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>Tells the game of each event once, however often its tick is simulated.</summary>
    internal sealed class Events
    {
        /// <summary>How far a correction may move an event that is still the same one.</summary>
        public const long Drift = 130 * Ms;
        // Past this many, open events are not predicted, and the oldest unread ones are dropped.
        const int MaxEvents = 4 * Limits.Events;

        readonly OpenEvents open = new OpenEvents();
        readonly Deque<MatchEvent> unread = new Deque<MatchEvent>(128);
        readonly Action<MatchEvent> cancel;
        long final;
        ulong keys;

        public Events() => cancel = e => Tell(new MatchEvent(e.Event, e.Tick, e.Key, Phase.Cancelled));

        public bool TryTake(out MatchEvent e) => unread.TryTake(out e);

        /// <summary>Notes that the ticks after one will be simulated again.</summary>
        public void Rewind(long tick) => open.OrphanAfter(tick);

        /// <summary>Lets ticks become final again, after a server lost them.</summary>
        public void Reopen(long tick) => final = Math.Min(final, tick);

        /// <summary>Takes the events of a tick that has just been simulated.</summary>
        public void Predict(long tick, Slice<GameEvent> events, long drift)
        {
            if (tick <= final) return;
            foreach (ref GameEvent e in events)
            {
                ulong key = open.Take(tick, e, drift, orphan: true);
                if (key == 0 && open.Count < MaxEvents) key = Announce(tick, e);
                if (key != 0) open.Put(new MatchEvent(e, tick, key, Phase.Predicted));
            }
        }

        /// <summary>Takes the events of a final tick. A prediction is cancelled only when no tick that it could have moved to is open.</summary>
        public void Confirm(long tick, Slice<GameEvent> events, long drift)
        {
            if (tick <= final) return;
            foreach (ref GameEvent e in events)
            {
                ulong key = open.Take(tick, e, 0, orphan: false);
                if (key == 0) key = open.Take(tick, e, drift, orphan: false);
                if (key == 0) key = open.Take(tick, e, drift, orphan: true);
                if (key == 0) key = Announce(tick, e);
                Tell(new MatchEvent(e, tick, key, Phase.Confirmed));
            }
            final = tick;
            Cancel(tick - drift);
        }

        /// <summary>Gives up the predictions up to a tick.</summary>
        public void Cancel(long tick) => open.Drop(tick, cancel);

        /// <summary>Hands over a new event as predicted, and returns its key.</summary>
        ulong Announce(long tick, in GameEvent e)
        {
            Tell(new MatchEvent(e, tick, ++keys, Phase.Predicted));
            return keys;
        }

        void Tell(in MatchEvent e)
        {
            if (unread.Count == MaxEvents) unread.Drop();
            unread.Push() = e;
        }
    }
}
