using System;
using System.Collections.Generic;
using System.Linq;

namespace Instep
{
    /// <summary>A list whose elements can be changed in place, as those of a Go slice can.</summary>
    public sealed class Slice<T> : IElements
    {
        // Resize leaves the slots past Count as they are, so that the lists inside those are reused.
        internal T[] Items;

        /// <summary>An empty list.</summary>
        public Slice() => Items = Array.Empty<T>();

        /// <summary>An empty list, with memory ready for so many elements.</summary>
        public Slice(int capacity) => Items = new T[capacity];

        /// <summary>The number of elements.</summary>
        public int Count { get; private set; }

        /// <summary>An element. The reference is good until the next Add or RemoveAt.</summary>
        public ref T this[int index] => ref Span[index];

        /// <summary>The elements.</summary>
        public Span<T> Span => new Span<T>(Items, 0, Count);

        /// <summary>Adds an element at the end.</summary>
        public void Add(T item)
        {
            Resize(Count + 1);
            Items[Count - 1] = item;
        }

        /// <summary>Removes an element, and keeps the others in order.</summary>
        public void RemoveAt(int index)
        {
            Span.Slice(index + 1).CopyTo(Span.Slice(index));
            Items[--Count] = default!;
        }

        /// <summary>Removes all elements.</summary>
        public void Clear()
        {
            Span.Clear();
            Count = 0;
        }

        /// <summary>Goes through the elements.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerable<(object Key, object? Value)> IElements.Elements() => Items.Take(Count).Select((item, i) => ((object)i, (object?)item));

        /// <summary>Sets the count. New elements have any value.</summary>
        internal void Resize(int count)
        {
            if (count > Items.Length) Array.Resize(ref Items, Math.Max(count, Math.Max(8, 2 * Items.Length)));
            Count = count;
        }

        internal void Insert(int index, T item)
        {
            Resize(Count + 1);
            Array.Copy(Items, index, Items, index + 1, Count - 1 - index);
            Items[index] = item;
        }

        internal void Set(ReadOnlySpan<T> items)
        {
            Resize(items.Length);
            items.CopyTo(Items);
        }

        /// <summary>Goes through a slice's elements.</summary>
        public struct Enumerator
        {
            readonly Slice<T> slice;
            int index;

            internal Enumerator(Slice<T> slice) => (this.slice, index) = (slice, -1);

            /// <summary>The element.</summary>
            public readonly ref T Current => ref slice.Items[index];

            /// <summary>Moves to the next element.</summary>
            public bool MoveNext() => ++index < slice.Count;
        }
    }
}
