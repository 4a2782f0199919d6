using System;
using System.IO;
using System.IO.Compression;

namespace Instep
{
    /// <summary>A saved state as it travels: its length as a varint, then its raw DEFLATE.</summary>
    internal static class Snapshot
    {
        public static byte[] Pack(byte[] state)
        {
            var length = new BitWriter();
            length.WriteVarint(state.Length);
            var packed = new MemoryStream();
            packed.Write(length.Bytes.Array!, 0, length.Length);
            if (state.Length > Limits.State) return packed.ToArray(); // the length alone tells the server why there is no state
            if (state.Length == 0) packed.Write(new byte[] { 3, 0 }, 0, 2); // DeflateStream would write no last block
            else using (var deflate = new DeflateStream(packed, CompressionLevel.Fastest)) deflate.Write(state, 0, state.Length);
            return packed.ToArray();
        }

        /// <exception cref="InvalidDataException">It is damaged, or above the limit.</exception>
        public static byte[] Unpack(ArraySegment<byte> packed)
        {
            BitReader reader = new BitReader().Reset(packed);
            var state = new byte[reader.ReadVarint(Limits.State)];
            ArraySegment<byte> rest = reader.ReadAligned(reader.BitsLeft / 8);
            using var inflate = new DeflateStream(new MemoryStream(rest.Array!, rest.Offset, rest.Count), CompressionMode.Decompress);
            try
            {
                for (int at = 0, n; at < state.Length; at += n) BitReader.Require((n = inflate.Read(state, at, state.Length - at)) > 0);
                BitReader.Require(inflate.ReadByte() < 0);
            }
            catch (IOException e) // Mono's word for bad data
            {
                throw new InvalidDataException("The snapshot is damaged.", e);
            }
            return state;
        }
    }
}
