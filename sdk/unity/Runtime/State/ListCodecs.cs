using System;
using System.Collections.Generic;

namespace Instep
{
    /// <summary>The codecs for each kind of list of one type.</summary>
    internal sealed class ListCodecs<T>
    {
        public readonly Codec<T[]> Array;
        public readonly Codec<List<T>> List;
        public readonly Codec<Slice<T>> Slice;
        public readonly Codec<Table<T>> Table;

        public ListCodecs(Codec<T> item) => (Array, List, Slice, Table) = (new OfArray(item), new OfList(item), new OfSlice(item), new OfTable(item));

        abstract class Of<TList> : Codec<TList>
        {
            protected readonly Codec<T> Item;
            readonly Container container;

            protected Of(Codec<T> item, Container container) => (Item, this.container) = (item, container);

            public sealed override void Visit(StateCoder c, in Label field, ref TList list)
            {
                c.Enter(field, container);
                T blank = default!;
                if (c is Fingerprinter) Item.Visit(c, Label.Element(0), ref blank); // the layout does not depend on what the list holds
                else VisitItems(c, field, ref list);
                c.Leave();
            }

            protected abstract void VisitItems(StateCoder c, in Label field, ref TList list);
        }

        sealed class OfArray : Of<T[]>
        {
            public OfArray(Codec<T> item) : base(item, Container.List) { }

            protected override void VisitItems(StateCoder c, in Label field, ref T[] items)
            {
                int count = field.Length ?? c.Count(items?.Length ?? 0);
                if (items != null && items.Length != count && field.Length != null)
                {
                    throw new InvalidOperationException($"{field.Name} has {items.Length} elements, and Describe gives it the length {count}.");
                }
                if (items == null || items.Length != count) items = count == 0 ? System.Array.Empty<T>() : new T[count];
                Item.VisitAll(c, items);
            }
        }

        sealed class OfList : Of<List<T>>
        {
            public OfList(Codec<T> item) : base(item, Container.List) { }

            protected override void VisitItems(StateCoder c, in Label field, ref List<T> items)
            {
                int count = c.Count((items ??= new List<T>()).Count);
                if (count < items.Count) items.RemoveRange(count, items.Count - count);
                while (items.Count < count) items.Add(default!);
                for (int i = 0; i < count; i++)
                {
                    T item = items[i];
                    Item.Visit(c, Label.Element(i, count), ref item);
                    items[i] = item; // also when saving, which fills in the element's null lists
                }
            }
        }

        sealed class OfSlice : Of<Slice<T>>
        {
            public OfSlice(Codec<T> item) : base(item, Container.List) { }

            protected override void VisitItems(StateCoder c, in Label field, ref Slice<T> items)
            {
                items ??= new Slice<T>();
                items.Resize(c.Count(items.Count));
                Item.VisitAll(c, items.Span);
            }
        }

        sealed class OfTable : Of<Table<T>>
        {
            public OfTable(Codec<T> item) : base(item, Container.Table) { }

            protected override void VisitItems(StateCoder c, in Label field, ref Table<T> table)
            {
                table ??= new Table<T>();
                if (c is Saver saver) table.SaveHead(saver.Writer);
                else if (c is Loader loader) table.LoadHead(loader.Reader, leastRow: 1);
                else if (c is Outliner) c.Field("LastId", ref table.Issued.Last);
                for (int seat = 0; c is Outliner && seat < table.Issued.BySeat.Count; seat++) c.Field($"AddedFor{seat}", ref table.Issued.BySeat[seat]);
                for (int i = 0; i < table.Count; i++) Item.Visit(c, Label.Element(table.Ids[i]), ref table.Rows[i]);
            }
        }
    }
}
