using System;
using System.Text;

namespace Instep
{
    /// <summary>
    /// A string as Go has it: bytes, usually UTF-8. It converts to and from <see cref="string"/>,
    /// and unlike one it survives a round trip whatever the bytes are.
    /// </summary>
    public readonly struct Text : IEquatable<Text>
    {
        readonly byte[]? utf8;
        readonly string? decoded;

        /// <summary>The text with a copy of these bytes.</summary>
        public Text(ReadOnlySpan<byte> bytes)
        {
            utf8 = bytes.ToArray();
            decoded = Encoding.UTF8.GetString(utf8);
        }

        /// <summary>The bytes.</summary>
        public ReadOnlySpan<byte> Utf8 => utf8;

        /// <summary>Encodes a string, which allocates.</summary>
        public static implicit operator Text(string text) => new Text(Encoding.UTF8.GetBytes(text));
        /// <summary>The string, without allocating.</summary>
        public static implicit operator string(Text text) => text.ToString();

        /// <inheritdoc/>
        public bool Equals(Text other) => Utf8.SequenceEqual(other.Utf8);
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Text other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => (int)XxHash64.Of(Utf8);
        /// <inheritdoc/>
        public override string ToString() => decoded ?? "";

        /// <summary>Returns a text with these bytes. It allocates only if they differ from its own.</summary>
        internal Text Or(ReadOnlySpan<byte> bytes) => Utf8.SequenceEqual(bytes) ? this : bytes.IsEmpty ? default : new Text(bytes);
    }
}
