using System;
using static Instep.BitReader;

namespace Instep.Schema
{
    /// <summary>Decodes StateSync's deltas, as docs/internals/deltas.md specifies. This part reads the numbers; Group walks the rows.</summary>
    internal sealed class DeltaReader
    {
        public const int GroupSize = 256;

        static readonly Shape<byte> Byte = new Shape<byte>().Number(8, 0, Traits.None, (ref byte b) => b, (ref byte b, ulong v) => b = (byte)v);

        public readonly BitReader In = new BitReader();
        /// <summary>One column of a group, each number at the top of its word so that it wraps as its field does.</summary>
        public readonly ulong[] Now = new ulong[GroupSize], Newer = new ulong[GroupSize], Older = new ulong[GroupSize];

        readonly ulong[] block = new ulong[GroupSize];
        readonly bool[] exact = new bool[GroupSize];
        readonly Slice<ulong> gaps = new Slice<ulong>(), values = new Slice<ulong>();
        readonly Slice<byte> text = new Slice<byte>(), newerText = new Slice<byte>(), olderText = new Slice<byte>();
        long whole, fraction; // of the slope; the fraction is in units of 2^-32
        long room; // the encoded bytes that the state may still grow by

        /// <summary>Sets a third state to the view that a delta describes. The ages are in ticks before that view.</summary>
        /// <exception cref="System.IO.InvalidDataException">The delta is damaged, or against other baselines.</exception>
        public void Decode<T>(Shape<T> shape, ArraySegment<byte> delta, T now, T newer, int newerAge, T older, int olderAge) where T : class
        {
            long between = (long)olderAge - newerAge;
            (whole, fraction) = newerAge < 1 || between < 1 ? (0, 0) : (newerAge / between, (((newerAge % between) << 32) + between / 2) / between);
            room = Limits.State;
            In.Reset(delta);
            shape.Copy(ref now, ref newer);
            Group<T>.Begin(this, shape).ReadRoot(now, newer, older);
            Require(In.BitsLeft < 8);
        }

        /// <summary>Fills Now from Newer and Older, for a column that has changed.</summary>
        public void ReadColumn(int rows, int width, int grid)
        {
            Array.Clear(exact, 0, rows);
            if (grid > 0 && In.ReadBit())
            {
                ulong offGrid = Bits.Mask(grid) << (64 - width);
                ReadBlock(rows);
                for (int i = 0; i < rows; i++) exact[i] = ((Newer[i] & offGrid) != 0) != (block[i] != 0);
            }
            ReadClass(rows, false, 64 - width + grid);
            ReadClass(rows, true, 64 - width);
        }

        /// <summary>Reads a set of indices below a limit.</summary>
        public void ReadSet(Slice<int> set, int limit)
        {
            set.Resize(0);
            int runs = In.ReadCount((limit + 1) / 2);
            if (runs == 0) return;
            ReadPairs(runs);
            for (int run = 0, next = 0; run < runs; run++, next++)
            {
                Require(gaps[run] < (ulong)limit && values[run] < (ulong)limit && (ulong)next + gaps[run] + values[run] < (ulong)limit);
                next += (int)gaps[run];
                for (int last = next + (int)values[run]; next <= last; next++) set.Add(next);
            }
        }

        /// <summary>Refuses new rows that a state has no room for, or that the delta is too short to describe.</summary>
        public void Admit<T>(Shape<T> shape, long count)
        {
            int least = Math.Max(shape.Least, 1);
            Require(count <= room / least && (shape.Silent || count <= (long)GroupSize * In.BitsLeft));
            room -= count * least;
        }

        public Text ReadText(Text newer, Text older)
        {
            text.Set(newer.Utf8);
            newerText.Set(newer.Utf8);
            olderText.Set(older.Utf8);
            Group<byte>.Begin(this, Byte).ReadSlice(text, newerText, olderText);
            return newer.Or(text.Span);
        }

        /// <summary>Reads the rounded rows or the exact ones, whose numbers lack their low bits.</summary>
        void ReadClass(int rows, bool isExact, int low)
        {
            int count = 0;
            for (int i = 0; i < rows; i++) count += exact[i] == isExact ? 1 : 0;
            if (count == 0) return;
            bool moving = In.ReadBit();
            ReadBlock(count);
            for (int i = 0, next = 0; i < rows; i++)
            {
                if (exact[i] != isExact) continue;
                ulong newer = Newer[i] >> low << low, older = Older[i] >> low << low;
                long expected = moving ? Scale((long)(newer - older) >> low) : 0;
                Now[i] = newer + ((ulong)(expected + Bits.Unzigzag(block[next++])) << low);
            }
        }

        long Scale(long d) => d * whole + (d >> 32) * fraction + (long)(((uint)d * (ulong)fraction + (1UL << 31)) >> 32);

        void ReadBlock(int count)
        {
            if (!In.ReadBit())
            {
                ReadSeries(block.AsSpan(0, count));
                return;
            }
            ReadPairs(In.ReadCount(count - 1) + 1);
            Array.Clear(block, 0, count);
            for (int i = 0, next = 0; i < gaps.Count; i++)
            {
                Require(gaps[i] < (ulong)(count - next));
                next += (int)gaps[i];
                block[next++] = values[i] + 1;
            }
        }

        void ReadPairs(int count)
        {
            gaps.Resize(count);
            values.Resize(count);
            ReadSeries(gaps.Span);
            ReadSeries(values.Span);
        }

        void ReadSeries(Span<ulong> series)
        {
            int order = In.ReadCount(64) - 1;
            foreach (ref ulong value in series) value = order < 0 ? 0 : In.ReadCode(order);
        }
    }
}
