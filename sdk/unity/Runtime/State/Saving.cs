using System;
using System.Collections.Generic;

namespace Instep
{
    /// <summary>Writes a state in Go's encoding. An object, which Go has not, is a byte that says whether it exists and then its fields.</summary>
    internal sealed class Saver : StateCoder
    {
        public BitWriter Writer = null!;

        internal override void Values(in Label field, PlainType type, Span<byte> bytes) => Writer.WriteBytes(bytes);

        internal override Text? Text(in Label field, ReadOnlySpan<byte> utf8)
        {
            WriteSized(utf8);
            return null;
        }

        internal override void Opaque(in Label field, IState part) => WriteSized(BytesOf(part));

        internal override int Count(int count)
        {
            Writer.Write(count);
            return count;
        }

        internal override bool Exists(in Label field, bool exists)
        {
            Writer.Write(exists);
            return exists;
        }

        void WriteSized(ReadOnlySpan<byte> bytes)
        {
            Writer.Write(bytes.Length);
            Writer.WriteBytes(bytes);
        }
    }

    /// <summary>Reads what a <see cref="Saver"/> wrote, into the lists and objects that the state already has.</summary>
    internal sealed class Loader : StateCoder
    {
        public BitReader Reader = null!;

        readonly Slice<byte> sized = new Slice<byte>();
        readonly BitReader opaqueReader = new BitReader();

        internal override void Values(in Label field, PlainType type, Span<byte> bytes)
        {
            Reader.ReadBytes(bytes);
            if (!type.IsBool) return;
            foreach (byte flag in bytes) BitReader.Require(flag <= 1);
        }

        internal override Text? Text(in Label field, ReadOnlySpan<byte> utf8)
        {
            ReadOnlySpan<byte> saved = ReadSized();
            return saved.SequenceEqual(utf8) ? (Text?)null : new Text(saved);
        }

        internal override void Opaque(in Label field, IState part) => part.Load(opaqueReader.Reset(ReadSized()));

        internal override int Count(int count) => Reader.ReadLength(1);

        internal override bool Exists(in Label field, bool exists) => Reader.ReadBool();

        /// <summary>Reads a length and that many bytes, which are good until the next call.</summary>
        ArraySegment<byte> ReadSized()
        {
            sized.Resize(Reader.ReadLength(1));
            Reader.ReadBytes(sized.Span);
            return new ArraySegment<byte>(sized.Items, 0, sized.Count);
        }
    }

    /// <summary>The const lists and objects of a match, in the order of Describe. All its states on one machine share them.</summary>
    internal sealed class Constants
    {
        readonly List<(object? Value, ulong Hash)> fields = new List<(object?, ulong)>();
        int next;

        public void Rewind() => next = 0;

        /// <summary>Saves or checks the field's hash in place of the field. The first visit takes the value that Init left.</summary>
        public void Visit<T>(StateCoder c, in Label field, ref T value, Codec<T> codec)
        {
            if (next == fields.Count)
            {
                var saver = new Saver { Writer = new BitWriter() };
                codec.Visit(saver, field, ref value);
                fields.Add((value, XxHash64.Of(saver.Writer.Span)));
            }
            (object? shared, ulong ours) = fields[next++];
            ulong saved = ours;
            c.Field(field.Name!, ref saved);
            if (saved != ours)
            {
                throw new InstepException(Failure.Version,
                    $"The const field {field.Name} is not what the saved state was made with. Init must run before Load, and build the same content on every machine.");
            }
            if (c is Loader) value = (T)shared!;
        }
    }
}
