using System;
using System.Runtime.InteropServices;

namespace Instep
{
    /// <summary>For generated code: lays a value out as C would, in memory that it reuses. Places are offsets from the start.</summary>
    public sealed class NativeWriter
    {
        readonly Slice<int> pointers = new Slice<int>(16); // the places of offsets that Pin turns into addresses
        byte[] block = new byte[256];
        int used;

        internal NativeWriter() { }

        /// <summary>Returns the place of so many more bytes, which are zero.</summary>
        public int Reserve(int size)
        {
            int at = used;
            used += (size + 7) & ~7;
            if (used > block.Length) Array.Resize(ref block, 2 * used);
            Array.Clear(block, at, used - at);
            return at;
        }

        /// <summary>Writes a number or a bool.</summary>
        public void Put<T>(int at, T value) where T : struct => Word<T>(at) = value;

        /// <summary>Writes the head of a slice, and returns the place for its items.</summary>
        public int List(int at, int count, int itemSize)
        {
            int items = Reserve(count * itemSize);
            Put(at, (long)items);
            Put(at + 8, (long)count);
            pointers.Add(at);
            return items;
        }

        /// <summary>Writes a string.</summary>
        public void Bytes(int at, ReadOnlySpan<byte> bytes)
        {
            int items = List(at, bytes.Length, 1);
            bytes.CopyTo(block.AsSpan(items));
        }

        /// <summary>Writes a pointer to text that ends in a zero byte.</summary>
        internal void CString(int at, Text text)
        {
            int items = Reserve(text.Utf8.Length + 1);
            text.Utf8.CopyTo(block.AsSpan(items));
            Put(at, (long)items);
            pointers.Add(at);
        }

        /// <summary>Starts a new value.</summary>
        internal void Reset()
        {
            used = 0;
            pointers.Clear();
        }

        /// <summary>Ends the value, and holds it still until the caller frees the handle.</summary>
        internal GCHandle Pin()
        {
            GCHandle pin = GCHandle.Alloc(block, GCHandleType.Pinned);
            foreach (int at in pointers) Word<long>(at) += (long)pin.AddrOfPinnedObject();
            return pin;
        }

        ref T Word<T>(int at) where T : struct => ref MemoryMarshal.Cast<byte, T>(block.AsSpan(at))[0];
    }
}
