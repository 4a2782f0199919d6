using System;
using System.Collections.Generic;
using System.Text;

namespace Instep
{
    /// <summary>A struct or class that is part of a state.</summary>
    public interface IDescribed
    {
        /// <summary>Lists the fields, as in <c>c.Field("Hp", ref Hp);</c>. Make the same calls in the same order every time.</summary>
        void Describe(StateCoder c);
    }

    /// <summary>Says more about a field of a state. These are the tags of the same names in Go.</summary>
    [Flags]
    public enum FieldTag
    {
        /// <summary>An ordinary field. A <see cref="Fixed"/>, angle, vector or rotation is blended between ticks.</summary>
        None = 0,
        /// <summary>The field, and all that it holds, is never blended.</summary>
        NoBlend = 1,
        /// <summary>When this number changes, the struct around it jumps and is not blended. Add one to it at a respawn or teleport.</summary>
        Snap = 2,
        /// <summary>This number says which thing an element of a list is. Only elements with the same key are blended.</summary>
        Key = 4,
        /// <summary>Init sets this list or object and nothing changes it, like terrain. Copies share it, and only its hash is saved.</summary>
        Const = 8,
    }

    /// <summary>
    /// Goes through the fields of a state, to save, load, compare or blend them. A field is an <see cref="IDescribed"/>, a
    /// <see cref="PlainFields">plain value</see>, or an array, List, Slice or Table of either. A null list counts as an empty one.
    /// The state owns its lists and objects, and loading overwrites them: refer to another entity or to shared content by an ID.
    /// </summary>
    public abstract class StateCoder
    {
        const int MaxDepth = 128;

        int depth;
        BitWriter? opaqueBytes;

        private protected StateCoder() { }

        /// <summary>Where the const fields are kept; null to go through them like any other.</summary>
        internal Constants? Constants { get; private set; }

        /// <summary>A struct or an object. An object may be null.</summary>
        public void Field<T>(string name, ref T value, FieldTag tag = default) where T : IDescribed?, new() =>
            Visit(new Label(name, tag), ref value, DescribedCodec<T>.Instance);

        /// <summary>An array. Given a length, it always has that length, which is then not saved, as in Go.</summary>
        public void Field<T>(string name, ref T[] items, FieldTag tag = default, int? length = null) where T : IDescribed?, new() =>
            Visit(new Label(name, tag, length), ref items, DescribedCodec<T>.Lists.Array);

        /// <summary>A list.</summary>
        public void Field<T>(string name, ref List<T> items, FieldTag tag = default) where T : IDescribed?, new() =>
            Visit(new Label(name, tag), ref items, DescribedCodec<T>.Lists.List);

        /// <summary>A slice.</summary>
        public void Field<T>(string name, ref Slice<T> items, FieldTag tag = default) where T : IDescribed?, new() =>
            Visit(new Label(name, tag), ref items, DescribedCodec<T>.Lists.Slice);

        /// <summary>A table, with the ID that it gives out next.</summary>
        public void Field<T>(string name, ref Table<T> rows, FieldTag tag = default) where T : IDescribed?, new() =>
            Visit(new Label(name, tag), ref rows, DescribedCodec<T>.Lists.Table);

        /// <summary>A string. Loading allocates only when it changes.</summary>
        public void Field(string name, ref string value)
        {
            int most = Encoding.UTF8.GetMaxByteCount((value ??= "").Length);
            Span<byte> utf8 = most <= 1024 ? stackalloc byte[most] : new byte[most];
            ReadOnlySpan<byte> before = utf8.Slice(0, Encoding.UTF8.GetBytes(value, utf8));
            if (Text(new Label(name), before) is Text changed) value = changed;
        }

        /// <summary>A part with its own Save and Load, such as a physics engine's world. It is never blended.</summary>
        public void Opaque(string name, IState part) => Opaque(new Label(name), part);

        /// <summary>Goes through a whole state.</summary>
        internal void Walk(IDescribed state, Constants? constants = null)
        {
            (depth, Constants) = (0, constants);
            constants?.Rewind();
            state.Describe(this);
        }

        internal void Visit<T>(in Label field, ref T value, Codec<T> codec)
        {
            if (Skips(field.Tag)) return;
            if (++depth > MaxDepth) throw new InvalidOperationException($"{field.Name} is inside {MaxDepth} other fields. If objects refer to each other, use IDs instead.");
            if (Constants != null && field.Has(FieldTag.Const) && Codec<T>.IsReference) Constants.Visit(this, field, ref value, codec);
            else codec.Visit(this, field, ref value);
            depth--;
        }

        /// <summary>Visits one plain value, or all those of a list at once.</summary>
        internal abstract void Values(in Label field, PlainType type, Span<byte> bytes);

        /// <summary>Visits a text, and returns another if the field shall change.</summary>
        internal virtual Text? Text(in Label field, ReadOnlySpan<byte> utf8) => null;

        internal virtual void Opaque(in Label field, IState part) { }

        /// <summary>Visits the length of a list, and returns the length to keep.</summary>
        internal virtual int Count(int count) => count;

        /// <summary>Visits whether an object exists, and returns whether it shall.</summary>
        internal virtual bool Exists(in Label field, bool exists) => exists;

        /// <summary>Begins a struct, object or list.</summary>
        internal virtual void Enter(in Label field, Container container) { }

        internal virtual void Leave() { }

        /// <summary>The saved form of an opaque part. It is good until the next call.</summary>
        private protected ReadOnlySpan<byte> BytesOf(IState part)
        {
            BitWriter w = opaqueBytes ??= new BitWriter();
            w.Clear();
            part.Save(w);
            return w.Span;
        }

        private protected virtual bool Skips(FieldTag tag) => false;
    }

    /// <summary>Fields of plain values: bool, integers, enums, Fixed, Angle, Vec2, Vec3, Quat, Rand and Text.</summary>
    public static class PlainFields
    {
        /// <summary>A value.</summary>
        public static void Field<T>(this StateCoder c, string name, ref T value, FieldTag tag = default) where T : struct =>
            c.Visit(new Label(name, tag), ref value, PlainCodec<T>.For(name));

        /// <summary>An array. Given a length, it always has that length, which is then not saved, as in Go.</summary>
        public static void Field<T>(this StateCoder c, string name, ref T[] items, FieldTag tag = default, int? length = null) where T : struct =>
            c.Visit(new Label(name, tag, length), ref items, PlainCodec<T>.ListsFor(name).Array);

        /// <summary>A list.</summary>
        public static void Field<T>(this StateCoder c, string name, ref List<T> items, FieldTag tag = default) where T : struct =>
            c.Visit(new Label(name, tag), ref items, PlainCodec<T>.ListsFor(name).List);

        /// <summary>A slice.</summary>
        public static void Field<T>(this StateCoder c, string name, ref Slice<T> items, FieldTag tag = default) where T : struct =>
            c.Visit(new Label(name, tag), ref items, PlainCodec<T>.ListsFor(name).Slice);

        /// <summary>A table, with the ID that it gives out next.</summary>
        public static void Field<T>(this StateCoder c, string name, ref Table<T> rows, FieldTag tag = default) where T : struct =>
            c.Visit(new Label(name, tag), ref rows, PlainCodec<T>.ListsFor(name).Table);
    }

    internal enum Container { Struct, List, Table }

    /// <summary>Which field or element a value is.</summary>
    internal readonly struct Label
    {
        public readonly string? Name; // null for an element
        public readonly FieldTag Tag;
        public readonly int? Length; // of a fixed array; for an element, of its list
        public readonly long Index; // of an element; in a table, its ID

        public Label(string? name, FieldTag tag = default, int? length = null, long index = 0) => (Name, Tag, Length, Index) = (name, tag, length, index);

        public static Label Element(long index, int? length = null) => new Label(null, default, length, index);

        public bool Has(FieldTag any) => (Tag & any) != 0;
    }
}
