using System;
using System.ComponentModel;
using System.Runtime.CompilerServices;

namespace Instep.Schema
{
    /// <summary>Reads a number of a row.</summary>
    public delegate ulong Getter<T>(ref T row);

    /// <summary>Sets a number of a row.</summary>
    public delegate void Setter<T>(ref T row, ulong value);

    /// <summary>Finds a field of a row.</summary>
    public delegate ref TField Finder<T, TField>(ref T row);

    /// <summary>What a field's tags mean to a client.</summary>
    [Flags]
    public enum Traits
    {
        /// <summary>Nothing.</summary>
        None = 0,
        /// <summary>It never changes, so deltas leave it out and it is hashed apart.</summary>
        Const = 1,
        /// <summary>It never leaves the server.</summary>
        Hidden = 2,
        /// <summary>It is drawn between ticks.</summary>
        Blend = 4,
        /// <summary>It is part of a position, which carries on when the next view is late.</summary>
        Position = 8,
    }

    /// <summary>The root of a state that <c>gen csharp</c> wrote.</summary>
    public interface IShaped<T>
    {
        /// <summary>Its fields.</summary>
        Shape<T> Shape { get; }
    }

    /// <summary>
    /// The fields of a Go type, flattened and in order, from which its codecs follow with no reflection.
    /// <c>gen csharp</c> builds these; a game only passes them on.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public sealed class Shape<T>
    {
        static readonly bool Flat = !RuntimeHelpers.IsReferenceOrContainsReferences<T>();

        Leaf<T>[] leaves = Array.Empty<Leaf<T>>();
        T[]? zero;
        int place = -1; // the first leaf of its position or, failing that, the first that blends

        internal Leaf<T>[] Leaves => leaves;

        /// <summary>The bytes in the shortest encoding.</summary>
        internal int Least { get; private set; }

        /// <summary>The field tagged key, if there is one.</summary>
        internal Getter<T>? KeyOf { get; private set; }

        internal bool HasConst { get; private set; }

        /// <summary>Whether such a row has no field that a delta sends.</summary>
        internal bool Silent { get; private set; } = true;

        /// <summary>One row that is zero: the baseline of a new one.</summary>
        internal T[] Zero => zero ??= NewZero();

        /// <summary>Adds a number of so many bits, of which a view may round away the low grid.</summary>
        public Shape<T> Number(int width, int grid, Traits traits, Getter<T> get, Setter<T> set) =>
            Add(new NumberLeaf<T>(width, grid, get, set), traits, (width + 7) / 8);

        /// <summary>Adds a string.</summary>
        public Shape<T> Text(Traits traits, Finder<T, Text> find) => Add(new TextLeaf<T>(find), traits, 4);

        /// <summary>Adds an array.</summary>
        public Shape<T> Items<TItem>(int count, Traits traits, Finder<T, TItem[]> find, Shape<TItem> item)
        {
            HasConst |= item.HasConst;
            return Add(new ArrayLeaf<T, TItem>(count, find, item), traits, count * item.Least);
        }

        /// <summary>Adds a slice, or the bytes of an opaque field.</summary>
        public Shape<T> Slice<TItem>(Traits traits, Finder<T, Slice<TItem>> find, Shape<TItem> item) => Add(new SliceLeaf<T, TItem>(find, item), traits, 4);

        /// <summary>Adds a table.</summary>
        public Shape<T> Table<TItem>(Traits traits, Finder<T, Table<TItem>> find, Shape<TItem> item) => Add(new TableLeaf<T, TItem>(find, item), traits, 8);

        /// <summary>Says that four numbers are also a rotation, which blends as one.</summary>
        public Shape<T> Rotation(Finder<T, Quat> find) => Add(new RotationLeaf<T>(find), Traits.Hidden | Traits.Blend, 0);

        /// <summary>Says that the next so many fields jump when a counter or owner changes.</summary>
        public Shape<T> Snap(int fields, Getter<T> get) => Add(new SnapLeaf<T>(fields, get), Traits.Hidden, 0);

        /// <summary>Says which number tells the elements of a slice or array apart.</summary>
        public Shape<T> Key(Getter<T> get)
        {
            KeyOf = get;
            return this;
        }

        /// <summary>Gives a row the lists that it lacks.</summary>
        public void Init(T row) => Copy(ref row, ref row);

        /// <summary>Writes the state's encoding.</summary>
        public void Save(BitWriter w, T row) => Save(w, ref row, Share.All);

        /// <summary>Reads the encoding into a state.</summary>
        public void Load(BitReader r, T row) => Load(r, ref row);

        /// <summary>The state's hash, as Go computes it.</summary>
        public ulong Hash(T row) => Hash(ref row, HashConst(ref row));

        internal ulong HashConst(ref T row)
        {
            BitWriter w = Scratch.Bytes();
            Save(w, ref row, Share.Const);
            return XxHash64.Of(w.Span);
        }

        /// <summary>The encoded bytes of all but the const fields, which views share.</summary>
        internal int SizeWithoutConst(ref T row)
        {
            BitWriter w = Scratch.Bytes();
            Save(w, ref row, Share.Rest);
            return w.Span.Length;
        }

        internal ulong Hash(ref T row, ulong constHash)
        {
            BitWriter w = Scratch.Bytes();
            if (HasConst) w.WriteBits(constHash, 64);
            Save(w, ref row, Share.Rest);
            return XxHash64.Of(w.Span);
        }

        internal void Save(BitWriter w, ref T row, Share share)
        {
            foreach (Leaf<T> leaf in leaves)
            {
                bool isConst = leaf.Is(Traits.Const);
                if (isConst ? share != Share.Rest : share != Share.Const || leaf.IsArray) leaf.Save(w, ref row, isConst ? Share.All : share);
            }
        }

        internal void Load(BitReader r, ref T row)
        {
            foreach (Leaf<T> leaf in leaves) leaf.Load(r, ref row);
        }

        /// <summary>Copies deeply, except that const lists are shared.</summary>
        internal void Copy(ref T to, ref T from)
        {
            if (Flat) to = from;
            else foreach (Leaf<T> leaf in leaves) leaf.Copy(ref to, ref from);
        }

        /// <summary>Whether two rows are equal in all that a server sends.</summary>
        internal bool Same(ref T a, ref T b)
        {
            foreach (Leaf<T> leaf in leaves)
            {
                if (leaf.Sent && !leaf.Same(ref a, ref b)) return false;
            }
            return true;
        }

        /// <summary>Moves what blends a fraction t of the way to another row. Only positions move away from it, for a negative t.</summary>
        internal void Blend(ref T row, ref T to, Fixed t, Tracker? tracker = null)
        {
            tracker ??= Tracker.Untracked;
            for (int i = 0, judged = 0, blanked = 0; i < leaves.Length; i += 1 + leaves[i].Jumps(ref row, ref to))
            {
                if (i >= judged && leaves[i].Is(Traits.Position))
                {
                    judged = i + Axes(i);
                    if (!tracker.Of(leaves[i]).Continues(SpotAt(i, ref row), SpotAt(i, ref to))) blanked = judged;
                }
                if (i >= blanked && leaves[i].Is(Traits.Blend)) leaves[i].Blend(ref row, ref to, t, tracker);
            }
        }

        /// <summary>Lists what tells rows without keys apart.</summary>
        internal void ListThings(Span<T> rows, Slice<Track.Thing> things)
        {
            things.Resize(0);
            foreach (ref T row in rows)
            {
                var thing = new Track.Thing { Place = place < 0 ? default : SpotAt(place, ref row) };
                foreach (Leaf<T> leaf in leaves)
                {
                    if (leaf is SnapLeaf<T> snap) thing.Mark = thing.Mark * 257 + snap.Get(ref row);
                }
                things.Add(thing);
            }
        }

        /// <summary>How many numbers from a leaf on make one vector. Four in a row are two vectors.</summary>
        int Axes(int first)
        {
            int count = 1;
            while (count < 4 && first + count < leaves.Length && leaves[first + count] is NumberLeaf<T> { Width: 64 } next && next.Traits == leaves[first].Traits) count++;
            return count == 4 ? 2 : count;
        }

        Spot SpotAt(int first, ref T row)
        {
            int axes = Axes(first);
            long Axis(int axis, ref T of) => axis < axes ? (long)((NumberLeaf<T>)leaves[first + axis]).Get(ref of) >> 12 : 0;
            return new Spot(Axis(0, ref row), Axis(1, ref row), Axis(2, ref row));
        }

        Shape<T> Add(Leaf<T> leaf, Traits traits, int least)
        {
            leaf.Traits = traits;
            Array.Resize(ref leaves, leaves.Length + 1);
            leaves[leaves.Length - 1] = leaf;
            bool better = place < 0 ? leaf.Is(Traits.Blend | Traits.Position) : leaf.Is(Traits.Position) && !leaves[place].Is(Traits.Position);
            if (better && leaf is NumberLeaf<T> { Width: 64 }) place = leaves.Length - 1;
            Least += least;
            HasConst |= leaf.Is(Traits.Const);
            Silent &= !leaf.Sent;
            return this;
        }

        T[] NewZero()
        {
            var rows = new T[1];
            Copy(ref rows[0], ref rows[0]);
            return rows;
        }
    }

    /// <summary>Which fields to write.</summary>
    internal enum Share { All, Const, Rest }

    internal static class Scratch
    {
        [ThreadStatic] static BitWriter? bytes;

        /// <summary>An empty writer, good until the next call on this thread.</summary>
        public static BitWriter Bytes()
        {
            (bytes ??= new BitWriter()).Clear();
            return bytes;
        }
    }
}
