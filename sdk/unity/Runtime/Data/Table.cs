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
        internal readonly IssuedIds Issued = new IssuedIds();

        // For each row, the value of adds when AddFor added it to this object; else 0. Loops skip new rows by it.
        readonly Slice<long> born = new Slice<long>();
        long adds;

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

        /// <summary>Adds a row and returns its ID. A correction may give a predicted row another: use <see cref="AddFor"/> for what a player spawns.</summary>
        public uint Add(T row) => Insert(Issued.Next(), row);

        /// <summary>
        /// Adds a row that a seat brings about. Its ID depends only on the seat and on how many that seat has added, so the ID
        /// under which it is predicted is the one that it keeps. For seat 255, which is nobody, it is the same as Add.
        /// </summary>
        public uint AddFor(int seat, T row)
        {
            if (seat == Ticket.NoSeat) return Add(row);
            if (seat < 0 || seat >= Limits.Seats) throw new ArgumentOutOfRangeException(nameof(seat), $"The seat is {seat}: use 0 to {Limits.Seats - 1}.");
            uint id = Issued.Next(seat);
            Insert(id, row);
            born.Items[IndexOf(id)] = ++adds;
            return id;
        }

        /// <summary>Removes the row with an ID, if there is one.</summary>
        public void Remove(uint id)
        {
            int index = IndexOf(id);
            if (index < 0) return;
            Ids.RemoveAt(index);
            Rows.RemoveAt(index);
            born.RemoveAt(index);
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
            w.WriteUInt(Issued.Last);
            if (Issued.BySeat.Count > 0) w.WriteUInt(IssuedIds.SeatBit | (uint)Issued.BySeat.Count);
            foreach (uint count in Issued.BySeat) w.WriteUInt(count);
            w.Write(Count);
            foreach (uint id in Ids) w.WriteUInt(id);
        }

        /// <summary>Reads all but the rows, each of which takes at least so many bytes. The caller then fills them in.</summary>
        internal void LoadHead(BitReader r, int leastRow)
        {
            Issued.Last = r.ReadUInt();
            Issued.BySeat.Resize(0);
            uint count = r.ReadUInt(), seats = count ^ IssuedIds.SeatBit;
            if (seats > 0 && seats <= Limits.Seats)
            {
                while (Issued.BySeat.Count < seats) Issued.BySeat.Add(r.ReadUInt());
                Issued.Check();
                count = r.ReadUInt();
            }
            BitReader.Require(count <= r.BitsLeft / 8 / (4 + leastRow));
            Resize((int)count);
            uint before = 0;
            foreach (ref uint id in Ids)
            {
                id = r.ReadUInt();
                BitReader.Require(id > before && Issued.Has(id));
                before = id;
            }
        }

        /// <summary>Sets the count. The caller then fills in the IDs and rows.</summary>
        internal void Resize(int count)
        {
            Ids.Resize(count);
            Rows.Resize(count);
            born.Resize(count);
            born.Span.Clear();
        }

        uint Insert(uint id, T row)
        {
            int index = Count == 0 || id > Ids[Count - 1] ? Count : ~IndexOf(id);
            Ids.Insert(index, id);
            Rows.Insert(index, row);
            born.Insert(index, 0);
            return id;
        }

        /// <summary>The place of a row, or the complement of where it would be.</summary>
        internal int IndexOf(uint id) => Array.BinarySearch(Ids.Items, 0, Count, id);

        /// <summary>Goes through a table's IDs.</summary>
        public struct Enumerator
        {
            readonly Table<T> table;
            readonly uint last;
            readonly long adds;

            internal Enumerator(Table<T> table) => (this.table, last, adds, Current) = (table, table.Issued.Last, table.adds, 0);

            /// <summary>The ID.</summary>
            public uint Current { get; private set; }

            /// <summary>Moves to the next row.</summary>
            public bool MoveNext()
            {
                int index = table.IndexOf(Current);
                for (index = index < 0 ? ~index : index + 1; index < table.Count; index++)
                {
                    Current = table.Ids[index];
                    if (Current <= last || (Current > table.Issued.Last && table.born[index] <= adds)) return true;
                }
                return false;
            }
        }
    }
}
