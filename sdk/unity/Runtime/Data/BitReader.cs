using System;
using System.IO;

namespace Instep
{
    /// <summary>Reads what a <see cref="BitWriter"/> wrote. Reading past the end throws <see cref="InvalidDataException"/>.</summary>
    public sealed class BitReader
    {
        byte[] buffer = Array.Empty<byte>();
        long position, end; // in bits

        /// <summary>The number of unread bits.</summary>
        public int BitsLeft => (int)(end - position);

        /// <summary>Starts reading some bytes, and returns the reader.</summary>
        public BitReader Reset(ArraySegment<byte> bytes)
        {
            buffer = bytes.Array ?? Array.Empty<byte>();
            position = 8L * bytes.Offset;
            end = position + 8L * bytes.Count;
            return this;
        }

        /// <summary>Reads count bits, for a count from 0 to 64.</summary>
        public ulong ReadBits(int count)
        {
            if ((uint)count > 64) throw new ArgumentOutOfRangeException(nameof(count), count, "Read 0 to 64 bits at a time.");
            Require(count <= BitsLeft);
            if (count == 0) return 0;
            int at = (int)(position >> 3), skip = (int)position & 7;
            ulong value = (ulong)buffer[at] >> skip;
            for (int got = 8 - skip; got < count; got += 8) value |= (ulong)buffer[++at] << got;
            position += count;
            return value & Bits.Mask(count);
        }

        /// <summary>Fills a span with the next bytes.</summary>
        public void ReadBytes(Span<byte> bytes)
        {
            if (position % 8 == 0) ReadAligned(bytes.Length).AsSpan().CopyTo(bytes);
            else for (int i = 0; i < bytes.Length; i++) bytes[i] = ReadByte();
        }

        /// <summary>Reads one byte.</summary>
        public bool ReadBool() => ReadByte() != 0;
        /// <summary>Reads one byte.</summary>
        public byte ReadByte() => (byte)ReadBits(8);
        /// <summary>Reads four bytes.</summary>
        public int ReadInt() => (int)ReadBits(32);
        /// <summary>Reads four bytes.</summary>
        public uint ReadUInt() => (uint)ReadBits(32);
        /// <summary>Reads eight bytes.</summary>
        public long ReadLong() => (long)ReadBits(64);
        /// <summary>Reads eight bytes.</summary>
        public Fixed ReadFixed() => new Fixed(ReadLong());
        /// <summary>Reads four bytes.</summary>
        public Angle ReadAngle() => Angle.FromRaw((uint)ReadBits(32));
        /// <summary>Reads eight bytes.</summary>
        public Rand ReadRand() => new Rand(ReadBits(64));
        /// <summary>Reads X and Y.</summary>
        public Vec2 ReadVec2() => new Vec2(ReadFixed(), ReadFixed());
        /// <summary>Reads X, Y and Z.</summary>
        public Vec3 ReadVec3() => new Vec3(ReadFixed(), ReadFixed(), ReadFixed());
        /// <summary>Reads X, Y, Z and W.</summary>
        public Quat ReadQuat() => new Quat(ReadFixed(), ReadFixed(), ReadFixed(), ReadFixed());

        /// <summary>Reads a text. If it equals the likely one, such as the field's last value, nothing is allocated.</summary>
        public Text ReadText(Text likely = default)
        {
            int length = ReadLength(1);
            if (position % 8 == 0) return likely.Or(ReadAligned(length));
            Span<byte> bytes = length <= 256 ? stackalloc byte[length] : new byte[length];
            ReadBytes(bytes);
            return likely.Or(bytes);
        }

        internal static void Require(bool condition)
        {
            if (!condition) throw new InvalidDataException("The data ends too early, or is malformed.");
        }

        internal bool ReadBit() => ReadBits(1) == 1;

        /// <summary>Reads a four-byte count of elements that take at least so many bytes each.</summary>
        internal int ReadLength(int least)
        {
            ulong count = ReadBits(32);
            Require(count <= (ulong)(least > 0 ? BitsLeft / 8 / least : Limits.State));
            return (int)count;
        }

        /// <summary>Reads an exponential Golomb code of an order.</summary>
        internal ulong ReadCode(int order = 0)
        {
            int zeros = 0;
            while (!ReadBit()) Require(order + ++zeros <= 64);
            return zeros == 0 ? ReadBits(order) : (1UL << (order + zeros - 1)) | ReadBits(order + zeros - 1);
        }

        internal int ReadCount(int most) => (int)AtMost(ReadCode(), most);

        internal ulong ReadVarint()
        {
            ulong value = 0;
            for (int shift = 0; ; shift += 7)
            {
                ulong b = ReadBits(8);
                Require(shift < 63 || b <= 1);
                value |= (b & 0x7f) << shift;
                if (b < 0x80) return value;
            }
        }

        internal long ReadVarint(long most) => AtMost(ReadVarint(), most);

        /// <summary>Reads a varint length and that many bytes, without copying them.</summary>
        internal ArraySegment<byte> ReadBlob(int most) => ReadAligned((int)ReadVarint(most));

        internal ArraySegment<byte> ReadAligned(int length)
        {
            Require(length <= BitsLeft / 8);
            position += 8L * length;
            return new ArraySegment<byte>(buffer, (int)(position >> 3) - length, length);
        }

        static long AtMost(ulong value, long most)
        {
            Require(most >= 0 && value <= (ulong)most);
            return (long)value;
        }
    }
}
