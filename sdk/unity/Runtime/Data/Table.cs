using System;
using System.Collections.Generic;
using System.Linq;

namespace Instep
{
    /// <summary>
    /// Entities in order of ID, as in Go's <c>instep.Table</c>. IDs start at 1 and are never given out again.
    /// A reference to a row is good until the next Add or Remove.
    /// </summary>
    public sealed class Table<T> : IElements
    {
        internal readonly Slice<uint> Ids = new Slice<uint>();
        internal readonly Slice<T> Rows = new Slice<T>();
        internal uint LastId;

        /// <summary>The number of rows.</summary>
        public int Count => Ids.Count;

        /// <summary>The row with an ID.</summary>
        /// <exception cref="KeyNotFoundException">There is none.</exception>
        public ref T this[uint id]
        {
            get
            {
                int index = IndexOf(id);
                if (index < 0) throw new KeyNotFoundException($"The table has no row {id}: ask Contains first.");
                return ref Rows[index];
            }
        }

        /// <summary>Whether there is a row with an ID.</summary>
        public bool Contains(uint id) => IndexOf(id) >= 0;

        /// <summary>Adds a row and returns its ID.</summary>
        public uint Add(T row)
        {
            Ids.Add(checked(++LastId));
            Rows.Add(row);
            return LastId;
        }

        /// <summary>Removes the row with an ID, if there is one.</summary>
        public void Remove(uint id)
        {
            int index = IndexOf(id);
            if (index < 0) return;
            Ids.RemoveAt(index);
            Rows.RemoveAt(index);
        }

        /// <summary>Goes through the IDs. The loop may add and remove rows; it skips those added since it began.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        /// <summary>Writes the table for a hand-written Save: the IDs, the one that it gives out next, and each row.</summary>
        public void Save(BitWriter w, Action<BitWriter, T> saveRow)
        {
            SaveHead(w);
            foreach (T row in Rows) saveRow(w, row);
        }

        /// <summary>Replaces the table with what <see cref="Save"/> wrote.</summary>
        public void Load(BitReader r, Func<BitReader, T> loadRow)
        {
            LoadHead(r, leastRow: 0);
            foreach (ref T row in Rows) row = loadRow(r);
        }

        IEnumerable<(object Key, object? Value)> IElements.Elements() => Enumerable.Range(0, Count).Select(i => ((object)Ids[i], (object?)Rows[i]));

        /// <summary>Writes all but the rows.</summary>
        internal void SaveHead(BitWriter w)
        {
            w.WriteUInt(LastId);
            w.Write(Count);
            foreach (uint id in Ids) w.WriteUInt(id);
        }

        /// <summary>Reads all but the rows, each of which takes at least so many bytes. The caller then fills them in.</summary>
        internal void LoadHead(BitReader r, int leastRow)
        {
            LastId = r.ReadUInt();
            Ids.Resize(r.ReadLength(4 + leastRow));
            Rows.Resize(Count);
            uint before = 0;
            foreach (ref uint id in Ids)
            {
                id = r.ReadUInt();
                BitReader.Require(id > before && id <= LastId);
                before = id;
            }
        }

        /// <summary>The place of a row, or the complement of where it would be.</summary>
        internal int IndexOf(uint id) => Array.BinarySearch(Ids.Items, 0, Count, id);

        /// <summary>Goes through a table's IDs.</summary>
        public struct Enumerator
        {
            readonly Table<T> table;
            readonly uint last;

            internal Enumerator(Table<T> table) => (this.table, last, Current) = (table, table.LastId, 0);

            /// <summary>The ID.</summary>
            public uint Current { get; private set; }

            /// <summary>Moves to the next row.</summary>
            public bool MoveNext()
            {
                int index = table.IndexOf(Current);
                index = index < 0 ? ~index : index + 1;
                if (index == table.Count) return false;
                Current = table.Ids[index];
                return Current <= last;
            }
        }
    }
}
