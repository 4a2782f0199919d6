using System;
using static Instep.BitReader;

namespace Instep.Schema
{
    /// <summary>Reads the delta of one list: it matches the rows with their baselines, and decodes them a group at a time.</summary>
    internal sealed class Group<T>
    {
        // No type holds itself, so a thread never reads two lists of one type at once.
        [ThreadStatic] static Group<T>? shared;

        readonly (Place Now, Place Newer, Place Older)[] rows = new (Place, Place, Place)[DeltaReader.GroupSize];
        readonly Slice<int> changed = new Slice<int>(), differ = new Slice<int>(), removed = new Slice<int>(), kept = new Slice<int>();
        readonly Slice<uint> added = new Slice<uint>();
        readonly Slice<int> sources = new Slice<int>(), inOlder = new Slice<int>();
        readonly Slice<bool> used = new Slice<bool>();
        readonly Keys keys = new Keys();
        readonly T[] roots = new T[3];
        DeltaReader d = null!;
        Shape<T> shape = null!;
        int count; // of rows

        public static Group<T> Begin(DeltaReader d, Shape<T> shape)
        {
            Group<T> group = shared ??= new Group<T>();
            (group.d, group.shape, group.count) = (d, shape, 0);
            return group;
        }

        public void ReadRoot(T now, T newer, T older)
        {
            (roots[0], roots[1], roots[2]) = (now, newer, older);
            Queue(new Place(roots, 0), new Place(roots, 1), new Place(roots, 2));
            Flush();
        }

        public void ReadSlice(Slice<T> now, Slice<T> newer, Slice<T> older)
        {
            long growth = Bits.Unzigzag(d.In.ReadCode());
            Require(growth >= -newer.Count);
            if (growth > 0) d.Admit(shape, growth);
            now.Resize(newer.Count + (int)growth);
            if (shape.KeyOf != null) ReadByKey(now, newer, older);
            else ReadByIndex(Segment(now), Segment(newer), Segment(older));
        }

        void ReadByKey(Slice<T> now, Slice<T> newer, Slice<T> older)
        {
            ReadSources(now.Count, newer.Count);
            kept.Resize(0);
            for (int i = 0; i < now.Count; i++)
            {
                if (sources[i] < 0) continue;
                if (sources[i] != i) shape.Copy(ref now[i], ref newer[sources[i]]);
                kept.Add(i);
            }
            keys.Match(shape.KeyOf!, newer.Span, older.Span, isArray: false, inOlder);
            d.ReadSet(changed, kept.Count);
            foreach (int i in changed)
            {
                int source = sources[kept[i]];
                var baseline = new Place(newer.Items, source);
                Queue(new Place(now.Items, kept[i]), baseline, inOlder[source] < 0 ? baseline : new Place(older.Items, inOlder[source]));
            }
            Flush();
            for (int i = 0; i < now.Count; i++)
            {
                if (sources[i] < 0) QueueNew(new Place(now.Items, i));
            }
            Flush();
        }

        /// <summary>Reads where each element was in the newer baseline, or -1 for a new one.</summary>
        void ReadSources(int length, int was)
        {
            sources.Resize(0);
            used.Resize(was);
            used.Span.Clear();
            for (long next = 0; sources.Count < length;)
            {
                int left = length - sources.Count, stretch = left - d.In.ReadCount(left - 1);
                bool old = d.In.ReadBit();
                if (old) next += Bits.Unzigzag(d.In.ReadCode());
                for (int i = 0; i < stretch; i++)
                {
                    Require(!old || (next >= 0 && next < was && !used[(int)next]));
                    if (old) used[(int)next] = true;
                    sources.Add(old ? (int)next++ : -1);
                }
            }
        }

        public void ReadByIndex(ArraySegment<T> now, ArraySegment<T> newer, ArraySegment<T> older)
        {
            d.ReadSet(changed, Math.Min(now.Count, newer.Count));
            foreach (int i in changed) Queue(new Place(now.Array!, i), new Place(newer.Array!, i), new Place((i < older.Count ? older : newer).Array!, i));
            Flush();
            for (int i = newer.Count; i < now.Count; i++) QueueNew(new Place(now.Array!, i));
            Flush();
        }

        public void ReadTable(Table<T> now, Table<T> newer, Table<T> older)
        {
            ReadIssued(now.Issued, newer.Issued);
            d.ReadSet(removed, newer.Count);
            ReadAddedIds(now.Issued);
            Rebuild(now, newer);
            d.ReadSet(changed, kept.Count);
            foreach (int i in changed)
            {
                uint id = newer.Ids[kept[i]];
                var baseline = new Place(newer.Rows.Items, kept[i]);
                Queue(Find(now, id), baseline, older.Contains(id) ? Find(older, id) : baseline);
            }
            Flush();
            foreach (uint id in added) QueueNew(Find(now, id));
            Flush();
        }

        void ReadIssued(IssuedIds now, IssuedIds was)
        {
            static uint Add(long to, long change, long most)
            {
                Require(change >= -to && change <= most - to);
                return (uint)(to + change);
            }
            long change = Bits.Unzigzag(d.In.ReadCode());
            bool firstAddFor = was.BySeat.Count == 0 && change == 1L << 32;
            now.Last = Add(was.Last, firstAddFor ? Bits.Unzigzag(d.In.ReadCode()) : change, uint.MaxValue);
            now.BySeat.Resize(0);
            if (was.BySeat.Count == 0 && !firstAddFor) return;
            uint seats = Add(was.BySeat.Count, Bits.Unzigzag(d.In.ReadCode()), Limits.Seats);
            for (int seat = 0; seat < seats; seat++) now.BySeat.Add(was.Count(seat));
            d.ReadSet(changed, (int)seats);
            foreach (int seat in changed) now.BySeat[seat] = Add(now.BySeat[seat], Bits.Unzigzag(d.In.ReadCode()), IssuedIds.MaxCount);
            now.Check();
        }

        void ReadAddedIds(IssuedIds issued)
        {
            int news = d.In.ReadCount(d.In.BitsLeft), series = issued.BySeat.Count;
            d.Admit(shape, news);
            added.Resize(news);
            uint floor = 0, highest = 0;
            for (int i = news - 1; i >= 0; i--)
            {
                int down = issued.BySeat.Count > 0 ? d.In.ReadCount(series) : 0;
                if (down > 0 || i == news - 1)
                {
                    series -= down;
                    floor = series == 0 ? 0 : IssuedIds.For(series - 1, 0);
                    highest = series == 0 ? issued.Last : floor + issued.BySeat[series - 1];
                }
                ulong gap = d.In.ReadCode();
                Require(gap < highest - floor);
                added[i] = highest - (uint)gap;
                highest = added[i] - 1;
            }
        }

        /// <summary>Makes a table hold the rows that were not removed, and a slot for each that was added.</summary>
        void Rebuild(Table<T> now, Table<T> newer)
        {
            kept.Resize(0);
            for (int i = 0, gone = 0; i < newer.Count; i++)
            {
                if (gone < removed.Count && removed[gone] == i) gone++;
                else kept.Add(i);
            }
            now.Resize(kept.Count + added.Count);
            for (int slot = 0, old = 0; slot < now.Count; slot++)
            {
                int fresh = slot - old;
                bool isOld = fresh == added.Count || (old < kept.Count && newer.Ids[kept[old]] < added[fresh]);
                uint id = now.Ids[slot] = isOld ? newer.Ids[kept[old++]] : added[fresh];
                Require(now.Issued.Has(id) && (slot == 0 || id > now.Ids[slot - 1]));
                if (isOld && kept[old - 1] != slot) shape.Copy(ref now.Rows[slot], ref newer.Rows[kept[old - 1]]);
            }
        }

        void QueueNew(Place now)
        {
            var zero = new Place(shape.Zero, 0);
            shape.Copy(ref now.Row, ref zero.Row);
            Queue(now, zero, zero);
        }

        void Queue(Place now, Place newer, Place older)
        {
            rows[count++] = (now, newer, older);
            if (count == rows.Length) Flush();
        }

        void Flush()
        {
            if (count == 0) return;
            foreach (Leaf<T> leaf in shape.Leaves)
            {
                if (leaf.Sent && leaf is NumberLeaf<T> column && d.In.ReadBit()) ReadColumn(column);
            }
            foreach (Leaf<T> list in shape.Leaves)
            {
                if (!list.Sent || list is NumberLeaf<T>) continue;
                d.ReadSet(differ, count);
                foreach (int i in differ) list.ReadDelta(d, ref rows[i].Now.Row, ref rows[i].Newer.Row, ref rows[i].Older.Row);
            }
            count = 0;
        }

        void ReadColumn(NumberLeaf<T> column)
        {
            int up = 64 - column.Width;
            for (int i = 0; i < count; i++) (d.Newer[i], d.Older[i]) = (column.Get(ref rows[i].Newer.Row) << up, column.Get(ref rows[i].Older.Row) << up);
            d.ReadColumn(count, column.Width, column.Grid);
            for (int i = 0; i < count; i++) column.Set(ref rows[i].Now.Row, d.Now[i] >> up);
        }

        static Place Find(Table<T> table, uint id) => new Place(table.Rows.Items, table.IndexOf(id));

        static ArraySegment<T> Segment(Slice<T> slice) => new ArraySegment<T>(slice.Items, 0, slice.Count);

        readonly struct Place
        {
            readonly T[] items;
            readonly int index;

            public Place(T[] items, int index) => (this.items, this.index) = (items, index);

            public ref T Row => ref items[index];
        }
    }
}
