using System;

namespace Instep
{
    /// <summary>
    /// A growing stream of bits, least significant first. The <c>Write</c> methods give the bytes that
    /// Go's state encoding has for the same types.
    /// </summary>
    public sealed class BitWriter
    {
        byte[] buffer;

        /// <summary>An empty stream, with memory ready for so many bytes.</summary>
        public BitWriter(int capacity = 64) => buffer = new byte[capacity];

        /// <summary>The number of bits written.</summary>
        public int BitLength { get; private set; }

        /// <summary>What was written, padded with zeros to a whole byte. It is good until the next write.</summary>
        public ArraySegment<byte> Bytes => new ArraySegment<byte>(buffer, 0, Length);

        internal int Length => (BitLength + 7) >> 3;

        internal ReadOnlySpan<byte> Span => new ReadOnlySpan<byte>(buffer, 0, Length);

        /// <summary>Empties the stream, and keeps its memory.</summary>
        public void Clear() => BitLength = 0;

        /// <summary>Writes the low count bits of value, for a count from 0 to 64.</summary>
        public void WriteBits(ulong value, int count)
        {
            if ((uint)count > 64) throw new ArgumentOutOfRangeException(nameof(count), count, "Write 0 to 64 bits at a time.");
            Reserve(9);
            value &= Bits.Mask(count);
            int at = BitLength >> 3, used = BitLength & 7;
            BitLength += count;
            if (used > 0)
            {
                buffer[at++] |= (byte)(value << used);
                value >>= 8 - used;
            }
            for (int end = Length; at < end; value >>= 8) buffer[at++] = (byte)value;
        }

        /// <summary>Writes bytes as they are, with no length.</summary>
        public void WriteBytes(ReadOnlySpan<byte> bytes)
        {
            if (BitLength % 8 != 0)
            {
                foreach (byte b in bytes) WriteBits(b, 8);
                return;
            }
            Reserve(bytes.Length);
            bytes.CopyTo(buffer.AsSpan(Length));
            BitLength += 8 * bytes.Length;
        }

        /// <summary>Writes one byte.</summary>
        public void Write(bool value) => WriteBits(value ? 1UL : 0, 8);
        /// <summary>Writes one byte.</summary>
        public void Write(byte value) => WriteBits(value, 8);
        /// <summary>Writes four bytes, also for a short.</summary>
        public void Write(int value) => WriteBits((ulong)value, 32);
        /// <summary>Writes eight bytes, which programs that read them back with ReadLong depend on.</summary>
        [Obsolete("This writes eight bytes. Call WriteUInt to write four, or cast the value to long to keep eight.")]
        public void Write(uint value) => Write((long)value);
        /// <summary>Writes four bytes.</summary>
        public void WriteUInt(uint value) => WriteBits(value, 32);
        /// <summary>Writes eight bytes.</summary>
        public void Write(long value) => WriteBits((ulong)value, 64);
        /// <summary>Writes eight bytes.</summary>
        public void Write(Fixed value) => Write(value.Raw);
        /// <summary>Writes four bytes.</summary>
        public void Write(Angle value) => WriteBits(value.Raw, 32);
        /// <summary>Writes eight bytes.</summary>
        public void Write(Rand value) => WriteBits(value.State, 64);

        /// <summary>Writes X and Y.</summary>
        public void Write(Vec2 value)
        {
            Write(value.X);
            Write(value.Y);
        }

        /// <summary>Writes X, Y and Z.</summary>
        public void Write(Vec3 value)
        {
            Write(new Vec2(value.X, value.Y));
            Write(value.Z);
        }

        /// <summary>Writes X, Y, Z and W.</summary>
        public void Write(Quat value)
        {
            Write(new Vec3(value.X, value.Y, value.Z));
            Write(value.W);
        }

        /// <summary>Writes a length of four bytes, and the text.</summary>
        public void Write(Text value)
        {
            Write(value.Utf8.Length);
            WriteBytes(value.Utf8);
        }

        internal void Set(ReadOnlySpan<byte> bytes)
        {
            Clear();
            WriteBytes(bytes);
        }

        internal void WriteVarint(ulong value)
        {
            for (; value >= 0x80; value >>= 7) WriteBits(value | 0x80, 8);
            WriteBits(value, 8);
        }

        internal void WriteVarint(long value) => WriteVarint((ulong)value);

        /// <summary>Writes bytes after their length as a varint.</summary>
        internal void WriteBlob(ReadOnlySpan<byte> bytes)
        {
            WriteVarint(bytes.Length);
            WriteBytes(bytes);
        }

        /// <summary>Appends count bits of another stream.</summary>
        internal void Append(BitWriter source, int start, int count)
        {
            for (int i = start, n; i < start + count; i += n)
            {
                n = Math.Min(8 - (i & 7), start + count - i);
                WriteBits((ulong)(source.buffer[i >> 3] >> (i & 7)), n);
            }
        }

        void Reserve(int bytes)
        {
            if (Length + bytes > buffer.Length) Array.Resize(ref buffer, Math.Max(2 * buffer.Length, (Length + bytes) / 4 * 5 + 8));
        }
    }
}
