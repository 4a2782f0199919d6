using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Instep
{
    /// <summary>For generated code: a place in a C library's memory. Each method reads the value at an offset from it.</summary>
    public readonly struct NativeImage
    {
        [ThreadStatic] static byte[]? scratch;

        readonly long address;

        internal NativeImage(IntPtr address) => this.address = (long)address;

        NativeImage(long address) => this.address = address;

        /// <summary>A later place.</summary>
        public NativeImage At(int offset) => new NativeImage(address + offset);

        /// <summary>Eight bits.</summary>
        public byte Int8(int offset) => Marshal.ReadByte((IntPtr)(address + offset));
        /// <summary>16 bits.</summary>
        public short Int16(int offset) => Marshal.ReadInt16((IntPtr)(address + offset));
        /// <summary>32 bits.</summary>
        public int Int32(int offset) => Marshal.ReadInt32((IntPtr)(address + offset));
        /// <summary>64 bits.</summary>
        public long Int64(int offset) => Marshal.ReadInt64((IntPtr)(address + offset));
        /// <summary>A bool.</summary>
        public bool Bool(int offset) => Int8(offset) != 0;
        /// <summary>A number.</summary>
        public Fixed Fixed(int offset) => new Fixed(Int64(offset));
        /// <summary>An angle.</summary>
        public Angle Angle(int offset) => Instep.Angle.FromRaw((uint)Int32(offset));
        /// <summary>A generator.</summary>
        public Rand Rand(int offset) => new Rand((ulong)Int64(offset));
        /// <summary>A vector.</summary>
        public Vec2 Vec2(int offset) => new Vec2(Fixed(offset), Fixed(offset + 8));
        /// <summary>A vector.</summary>
        public Vec3 Vec3(int offset) => new Vec3(Fixed(offset), Fixed(offset + 8), Fixed(offset + 16));
        /// <summary>A rotation.</summary>
        public Quat Quat(int offset) => new Quat(Fixed(offset), Fixed(offset + 8), Fixed(offset + 16), Fixed(offset + 24));
        /// <summary>A string. It allocates only if that differs from the old one.</summary>
        public Text Text(int offset, Text old) => old.Or(Bytes(offset));

        /// <summary>Gives a slice the length of the one at an offset. The caller fills the rows in from first.</summary>
        public Span<T> Rows<T>(int offset, ref Slice<T> slice, out NativeImage first)
        {
            (slice ??= new Slice<T>()).Resize(List(offset, out first));
            return slice.Span;
        }

        /// <summary>Gives a table the IDs of the one at an offset. The caller fills the rows in from first.</summary>
        public Span<T> Rows<T>(int offset, ref Table<T> table, out NativeImage first)
        {
            (table ??= new Table<T>()).Resize(List(offset, out first));
            var from = new NativeImage(Int64(offset + 16));
            Span<uint> ids = table.Ids.Span;
            for (int i = 0; i < ids.Length; i++) ids[i] = (uint)from.Int32(4 * i);
            return table.Rows.Span;
        }

        internal double Double(int offset) => BitConverter.Int64BitsToDouble(Int64(offset));

        internal TimeSpan Milliseconds(int offset) => TimeSpan.FromTicks((long)(Double(offset) * TimeSpan.TicksPerMillisecond));

        /// <summary>Returns the length of a slice or a string, and where its items are.</summary>
        internal int List(int offset, out NativeImage first)
        {
            first = new NativeImage(Int64(offset));
            return (int)Int64(offset + 8);
        }

        /// <summary>A string or a slice of bytes. It is good until this thread's next call.</summary>
        internal ReadOnlySpan<byte> Bytes(int offset)
        {
            int count = List(offset, out NativeImage first);
            if (count == 0) return default;
            if (scratch == null || scratch.Length < count) scratch = new byte[Math.Max(256, 2 * count)];
            Marshal.Copy((IntPtr)first.address, scratch, 0, count);
            return new ReadOnlySpan<byte>(scratch, 0, count);
        }

        internal string String(int offset) => Encoding.UTF8.GetString(Bytes(offset).ToArray());
    }
}
