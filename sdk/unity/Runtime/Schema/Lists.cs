using System;

namespace Instep.Schema
{
    /// <summary>A field of many rows. Its list is made when it is first needed, since a struct starts with null.</summary>
    internal abstract class ListLeaf<T, TList, TItem> : Leaf<T> where TList : class
    {
        protected readonly Shape<TItem> Item;
        readonly Finder<T, TList> find;

        protected ListLeaf(Finder<T, TList> find, Shape<TItem> item) => (this.find, Item) = (find, item);

        public override void Save(BitWriter w, ref T row, Share share)
        {
            SaveHead(w, List(ref row));
            foreach (ref TItem item in Items(ref row)) Item.Save(w, ref item, share);
        }

        public override void Load(BitReader r, ref T row)
        {
            LoadHead(r, List(ref row));
            foreach (ref TItem item in Items(ref row)) Item.Load(r, ref item);
        }

        public override void Copy(ref T to, ref T from)
        {
            if (Is(Traits.Const) && find(ref from) != null)
            {
                find(ref to) = find(ref from);
                return;
            }
            CopyHead(List(ref to), List(ref from));
            Span<TItem> into = Items(ref to), items = Items(ref from);
            for (int i = 0; i < items.Length; i++) Item.Copy(ref into[i], ref items[i]);
        }

        public override bool Same(ref T a, ref T b)
        {
            Span<TItem> ours = Items(ref a), theirs = Items(ref b);
            bool same = ours.Length == theirs.Length;
            for (int i = 0; same && i < ours.Length; i++) same = (!HasIds || Match(List(ref a), i, List(ref b)) == i) && Item.Same(ref ours[i], ref theirs[i]);
            return same;
        }

        public override void Blend(ref T row, ref T to, Fixed t, Tracker tracker)
        {
            Span<TItem> items = Items(ref row), targets = Items(ref to);
            Track track = tracker.Of(this);
            if (HasIds || (Item.KeyOf == null && !track.Tracked))
            {
                for (int i = 0; i < items.Length && (HasIds || items.Length == targets.Length); i++)
                {
                    int target = Match(List(ref row), i, List(ref to));
                    if (target >= 0) Item.Blend(ref items[i], ref targets[target], t, tracker);
                }
                return;
            }
            // Past the newest view, the other one is the earlier.
            Span<TItem> earlier = t < 0 ? targets : items, later = t < 0 ? items : targets;
            if (Item.KeyOf != null)
            {
                track.Keys.Match(Item.KeyOf, earlier, later, IsArray, track.Matches);
            }
            else
            {
                Item.ListThings(earlier, track.From);
                Item.ListThings(later, track.To);
                track.Infer(IsArray);
            }
            for (int i = 0; i < earlier.Length; i++)
            {
                int j = track.Matches[i];
                if (j >= 0) Item.Blend(ref items[t < 0 ? j : i], ref targets[t < 0 ? i : j], t, tracker);
            }
        }

        protected TList List(ref T row) => find(ref row) ??= New();

        protected abstract TList New();

        protected abstract Span<TItem> Items(ref T row);

        protected virtual bool HasIds => false;

        /// <summary>Where another list has the row with the ID that this one has at an index; negative if nowhere.</summary>
        protected virtual int Match(TList list, int index, TList other) => index;

        // The head is the part before the elements: a length, or a table's IDs.
        protected virtual void SaveHead(BitWriter w, TList list) { }

        protected virtual void LoadHead(BitReader r, TList list) { }

        protected virtual void CopyHead(TList to, TList from) { }
    }

    internal sealed class ArrayLeaf<T, TItem> : ListLeaf<T, TItem[], TItem>
    {
        readonly int count;

        public ArrayLeaf(int count, Finder<T, TItem[]> find, Shape<TItem> item) : base(find, item) => this.count = count;

        public override bool IsArray => true;

        public override void ReadDelta(DeltaReader d, ref T now, ref T newer, ref T older) =>
            Group<TItem>.Begin(d, Item).ReadByIndex(List(ref now), List(ref newer), List(ref older));

        protected override TItem[] New() => new TItem[count];

        protected override Span<TItem> Items(ref T row) => List(ref row);
    }

    internal sealed class SliceLeaf<T, TItem> : ListLeaf<T, Slice<TItem>, TItem>
    {
        public SliceLeaf(Finder<T, Slice<TItem>> find, Shape<TItem> item) : base(find, item) { }

        public override void ReadDelta(DeltaReader d, ref T now, ref T newer, ref T older) =>
            Group<TItem>.Begin(d, Item).ReadSlice(List(ref now), List(ref newer), List(ref older));

        protected override Slice<TItem> New() => new Slice<TItem>();

        protected override Span<TItem> Items(ref T row) => List(ref row).Span;

        protected override void SaveHead(BitWriter w, Slice<TItem> list) => w.Write(list.Count);

        protected override void LoadHead(BitReader r, Slice<TItem> list) => list.Resize(r.ReadLength(Item.Least));

        protected override void CopyHead(Slice<TItem> to, Slice<TItem> from) => to.Resize(from.Count);
    }

    internal sealed class TableLeaf<T, TItem> : ListLeaf<T, Table<TItem>, TItem>
    {
        public TableLeaf(Finder<T, Table<TItem>> find, Shape<TItem> item) : base(find, item) { }

        public override void ReadDelta(DeltaReader d, ref T now, ref T newer, ref T older) =>
            Group<TItem>.Begin(d, Item).ReadTable(List(ref now), List(ref newer), List(ref older));

        protected override Table<TItem> New() => new Table<TItem>();

        protected override Span<TItem> Items(ref T row) => List(ref row).Rows.Span;

        protected override bool HasIds => true;

        protected override int Match(Table<TItem> list, int index, Table<TItem> other) => other.IndexOf(list.Ids[index]);

        protected override void SaveHead(BitWriter w, Table<TItem> list) => list.SaveHead(w);

        protected override void LoadHead(BitReader r, Table<TItem> list) => list.LoadHead(r, Item.Least);

        protected override void CopyHead(Table<TItem> to, Table<TItem> from)
        {
            to.Issued.Set(from.Issued);
            to.Resize(from.Count);
            to.Ids.Set(from.Ids.Span);
        }
    }
}
