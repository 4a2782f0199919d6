using System;

namespace Instep
{
    /// <summary>
    /// Which IDs a table has given out. Add counts from 1. AddFor sets the top bit, puts the seat in the next 7 bits, and
    /// counts that seat's rows from 1 in the other 24.
    /// </summary>
    internal sealed class IssuedIds
    {
        public const uint SeatBit = 1u << 31, MaxCount = (1 << 24) - 1;

        /// <summary>How many rows each seat has added. Its last element is not 0.</summary>
        public readonly Slice<uint> BySeat = new Slice<uint>();

        /// <summary>The highest ID from Add. It is below SeatBit unless BySeat is empty.</summary>
        public uint Last;

        public static uint For(int seat, uint count) => SeatBit | (uint)seat << 24 | count;

        public uint Count(int seat) => seat < BySeat.Count ? BySeat[seat] : 0;

        public bool Has(uint id) => id < SeatBit || Last >= SeatBit ? id - 1 < Last : (id & MaxCount) - 1 < Count((int)(id >> 24) % Limits.Seats);

        public uint Next() =>
            Last == uint.MaxValue || (Last == SeatBit - 1 && BySeat.Count > 0) ? throw new OverflowException("The table has used up its IDs.") : ++Last;

        public uint Next(int seat)
        {
            if (Last >= SeatBit || Count(seat) == MaxCount) throw new OverflowException($"The table has used up its IDs for seat {seat}.");
            while (BySeat.Count <= seat) BySeat.Add(0);
            return For(seat, ++BySeat[seat]);
        }

        public void Set(IssuedIds other)
        {
            Last = other.Last;
            BySeat.Set(other.BySeat.Span);
        }

        /// <summary>Refuses counts that no table can have.</summary>
        public void Check()
        {
            BitReader.Require(BySeat.Count == 0 || (Last < SeatBit && BySeat[BySeat.Count - 1] > 0));
            foreach (uint count in BySeat) BitReader.Require(count <= MaxCount);
        }
    }
}
