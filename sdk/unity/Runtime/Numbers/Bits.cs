namespace Instep
{
    /// <summary>The integer operations that .NET Standard 2.1 lacks.</summary>
    internal static class Bits
    {
        /// <summary>The number of significant bits; 0 for 0.</summary>
        public static int Length(ulong v)
        {
            int n = 0;
            for (int step = 32; step > 0; step >>= 1)
            {
                if (v >> step != 0)
                {
                    v >>= step;
                    n += step;
                }
            }
            return n + (int)v;
        }

        public static int Ones(ulong v)
        {
            int n = 0;
            for (; v != 0; v &= v - 1) n++;
            return n;
        }

        /// <summary>The low n bits set, for n from 0 to 64.</summary>
        public static ulong Mask(int n) => n == 64 ? ulong.MaxValue : (1UL << n) - 1;

        public static long Unzigzag(ulong v) => (long)(v >> 1) ^ -(long)(v & 1);

        /// <summary>|v|, which for the least long needs all 64 bits.</summary>
        public static ulong Magnitude(long v) => (ulong)((v ^ (v >> 63)) - (v >> 63));

        /// <summary>m, negated if sign is negative.</summary>
        public static long WithSign(ulong m, long sign) => sign < 0 ? -(long)m : (long)m;

        /// <summary>The high half of the 128-bit product. The low half is a * b.</summary>
        public static ulong MulHigh(ulong a, ulong b)
        {
            ulong a0 = (uint)a, a1 = a >> 32, b0 = (uint)b, b1 = b >> 32;
            ulong middle = a1 * b0 + (a0 * b0 >> 32);
            return a1 * b1 + (middle >> 32) + ((a0 * b1 + (uint)middle) >> 32);
        }

        /// <summary>hi:lo divided by d, rounded down. hi must be below d.</summary>
        public static ulong Divide(ulong hi, ulong lo, ulong d)
        {
            if (hi == 0) return lo / d;
            // Long division in base 2^32, with the divisor's top bit set (Knuth's algorithm D).
            int shift = 64 - Length(d);
            if (shift > 0) (hi, lo, d) = ((hi << shift) | (lo >> (64 - shift)), lo << shift, d << shift);
            ulong upper = NextDigit(ref hi, lo >> 32, d);
            return (upper << 32) | NextDigit(ref hi, (uint)lo, d);
        }

        static ulong NextDigit(ref ulong rest, ulong digit, ulong d)
        {
            ulong q = rest / (d >> 32), over = rest - q * (d >> 32);
            while (over <= uint.MaxValue && (q > uint.MaxValue || q * (uint)d > ((over << 32) | digit)))
            {
                q--;
                over += d >> 32;
            }
            rest = ((rest << 32) | digit) - q * d;
            return q;
        }
    }
}
