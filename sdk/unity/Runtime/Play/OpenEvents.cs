using System;
using System.Collections.Generic;

namespace Instep
{
    /// <summary>How much of two events must be the same: Kind and Subject, Value too, or all.</summary>
    internal enum Likeness { Name, Value, Event }

    /// <summary>
    /// The events that are predicted and not yet final. The time to find one depends on how many ticks are open,
    /// and not on how many events they have.
    /// </summary>
    internal sealed class OpenEvents
    {
        const int SmallBatch = 8; // the most events that are searched one by one, without an index
        const int UsualBatches = 32;

        readonly List<Batch> batches = new List<Batch>(UsualBatches); // in the order in which they are searched
        readonly Stack<Batch> spare = new Stack<Batch>(UsualBatches);

        public OpenEvents()
        {
            while (spare.Count < UsualBatches) spare.Push(new Batch());
        }

        public int Count { get; private set; }

        /// <summary>Adds an event to the batch of its tick.</summary>
        public void Put(in MatchEvent e)
        {
            Batch? batch = batches.Count > 0 ? batches[batches.Count - 1] : null;
            if (batch == null || batch.Tick != e.Tick || batch.Orphan || batch.Indexed)
            {
                batch = spare.Count > 0 ? spare.Pop() : new Batch();
                batch.Reset(e.Tick);
                batches.Add(batch);
            }
            batch.Events.Add(new Open { Told = e });
            Count++;
        }

        /// <summary>Removes the first event that is like e, from one tick to another. Its Key is 0 if there is none.</summary>
        public MatchEvent Take(in GameEvent e, long from, long to, bool orphan, Likeness same)
        {
            foreach (Batch batch in batches)
            {
                if (batch.Orphan != orphan || batch.Tick < from || batch.Tick > to) continue;
                int at = batch.Find(NameOf(e));
                if (same > Likeness.Name) at = batch.FindAlike(e, at, same);
                if (at == batch.Events.Count) continue;
                batch.Events.Items[at].Taken = true;
                Count--;
                return batch.Events.Items[at].Told;
            }
            return default;
        }

        /// <summary>
        /// Notes that the predictions from one tick to another no longer stand. They go before the older orphans,
        /// which the last simulation has already failed to repeat.
        /// </summary>
        public void Orphan(long from, long to)
        {
            for (int i = 0, front = 0; i < batches.Count; i++)
            {
                Batch batch = batches[i];
                if (batch.Orphan || batch.Tick < from || batch.Tick > to) continue;
                batch.Orphan = true;
                batches.RemoveAt(i);
                batches.Insert(front++, batch);
            }
        }

        /// <summary>Removes the batches whose events are all taken.</summary>
        public void DropEmpty() => Drop(long.MinValue, null);

        /// <summary>Removes the events up to a tick, and passes each to dropped.</summary>
        public void Drop(long tick, Action<MatchEvent>? dropped)
        {
            int kept = 0;
            for (int i = 0; i < batches.Count; i++)
            {
                Batch batch = batches[i];
                if (!batch.IsEmpty() && batch.Tick > tick)
                {
                    batches[kept++] = batch;
                    continue;
                }
                foreach (ref Open open in batch.Events)
                {
                    if (open.Taken) continue;
                    Count--;
                    dropped?.Invoke(open.Told);
                }
                spare.Push(batch);
            }
            batches.RemoveRange(kept, batches.Count - kept);
        }

        /// <summary>What a prediction shares with the event that it turns out to be.</summary>
        static long NameOf(in GameEvent e) => (long)e.Kind << 32 | e.Subject;

        struct Open
        {
            public MatchEvent Told;
            public bool Taken;
            public int Next; // of the same name; the batch's count for none
        }

        /// <summary>The events that one simulation of one tick predicted.</summary>
        sealed class Batch
        {
            public readonly Slice<Open> Events = new Slice<Open>(SmallBatch);
            public long Tick;
            public bool Orphan; // its tick was rolled back or is final, and these have not happened again

            // The first event of each name. It stays empty while events are asked for in their order, as is usual.
            readonly Dictionary<long, int> heads = new Dictionary<long, int>();
            int first; // all before it are taken

            public bool Indexed => heads.Count > 0;

            public void Reset(long tick)
            {
                (Tick, Orphan, first) = (tick, false, 0);
                Events.Resize(0);
                heads.Clear();
            }

            public bool IsEmpty()
            {
                while (first < Events.Count && Events.Items[first].Taken) first++;
                return first == Events.Count;
            }

            /// <summary>The place of the first event of a name that is not taken, or the count.</summary>
            public int Find(long name)
            {
                int none = Events.Count, at;
                if (IsEmpty() || Name(first) == name) return first;
                if (none - first <= SmallBatch)
                {
                    for (at = first; at < none && (Events.Items[at].Taken || Name(at) != name);) at++;
                    return at;
                }
                if (!Indexed) Index();
                if (!heads.TryGetValue(name, out at)) return none;
                while (at < none && Events.Items[at].Taken) at = Events.Items[at].Next;
                return heads[name] = at;
            }

            /// <summary>Goes on from the first event of e's name to one that is more like e. It looks at only a few, so that the time stays linear.</summary>
            public int FindAlike(in GameEvent e, int at, Likeness same)
            {
                for (int steps = 0; at < Events.Count && steps < 4 * SmallBatch; steps++)
                {
                    ref Open open = ref Events.Items[at];
                    if (!open.Taken && Name(at) == NameOf(e) && open.Told.Event.Value == e.Value && (same < Likeness.Event || open.Told.Event.At == e.At)) return at;
                    at = Indexed ? open.Next : at + 1;
                }
                return Events.Count;
            }

            long Name(int at) => NameOf(Events.Items[at].Told.Event);

            void Index()
            {
                for (int i = Events.Count - 1; i >= first; i--)
                {
                    Events.Items[i].Next = heads.TryGetValue(Name(i), out int next) ? next : Events.Count;
                    heads[Name(i)] = i;
                }
            }
        }
    }
}
