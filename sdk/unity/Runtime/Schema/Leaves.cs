namespace Instep.Schema
{
    /// <summary>One field of a flattened row. The base class is a field that holds nothing.</summary>
    internal abstract class Leaf<T>
    {
        public Traits Traits;

        public bool Sent => !Is(Traits.Const | Traits.Hidden);

        /// <summary>An array's elements may have const fields of their own.</summary>
        public virtual bool IsArray => false;

        public bool Is(Traits any) => (Traits & any) != 0;

        public virtual void Save(BitWriter w, ref T row, Share share) { }

        public virtual void Load(BitReader r, ref T row) { }

        public virtual void Copy(ref T to, ref T from) { }

        public virtual bool Same(ref T a, ref T b) => true;

        public virtual void Blend(ref T row, ref T to, Fixed t, Tracker tracker) { }

        /// <summary>How many of the following fields do not blend between two rows.</summary>
        public virtual int Jumps(ref T a, ref T b) => 0;

        /// <summary>Reads a list's delta into a copy of the newer baseline.</summary>
        public virtual void ReadDelta(DeltaReader d, ref T now, ref T newer, ref T older) { }
    }

    internal sealed class NumberLeaf<T> : Leaf<T>
    {
        public readonly int Width, Grid;
        public readonly Getter<T> Get;
        public readonly Setter<T> Set;

        public NumberLeaf(int width, int grid, Getter<T> get, Setter<T> set) => (Width, Grid, Get, Set) = (width, grid, get, set);

        public override void Save(BitWriter w, ref T row, Share share) => w.WriteBits(Get(ref row), Width == 1 ? 8 : Width);

        public override void Load(BitReader r, ref T row)
        {
            ulong value = r.ReadBits(Width == 1 ? 8 : Width);
            BitReader.Require(value <= Bits.Mask(Width));
            Set(ref row, value);
        }

        public override void Copy(ref T to, ref T from) => Set(ref to, Get(ref from));

        public override bool Same(ref T a, ref T b) => Get(ref a) == Get(ref b);

        public override void Blend(ref T row, ref T to, Fixed t, Tracker tracker)
        {
            if (t > 0 || Is(Traits.Position)) Move(ref row, (new Fixed(Distance(ref row, ref to)) * t).Raw);
        }

        /// <summary>The steps from one row's number to another's; for an angle, the short way round.</summary>
        public long Distance(ref T from, ref T to) => (long)(Get(ref to) - Get(ref from)) << (64 - Width) >> (64 - Width);

        public void Move(ref T row, long steps) => Set(ref row, Get(ref row) + (ulong)steps);
    }

    internal sealed class RotationLeaf<T> : Leaf<T>
    {
        readonly Finder<T, Quat> find;

        public RotationLeaf(Finder<T, Quat> find) => this.find = find;

        public override void Blend(ref T row, ref T to, Fixed t, Tracker tracker)
        {
            if (t > 0 && find(ref row) != find(ref to)) find(ref row) = find(ref row).Slerp(find(ref to), t);
        }
    }

    internal sealed class SnapLeaf<T> : Leaf<T>
    {
        readonly int fields;
        readonly Getter<T> get;

        public SnapLeaf(int fields, Getter<T> get) => (this.fields, this.get) = (fields, get);

        public override int Jumps(ref T a, ref T b) => get(ref a) == get(ref b) ? 0 : fields;

        public ulong Get(ref T row) => get(ref row);
    }

    internal sealed class TextLeaf<T> : Leaf<T>
    {
        readonly Finder<T, Text> find;

        public TextLeaf(Finder<T, Text> find) => this.find = find;

        public override void Save(BitWriter w, ref T row, Share share) => w.Write(find(ref row));

        public override void Load(BitReader r, ref T row) => find(ref row) = r.ReadText(find(ref row));

        public override void Copy(ref T to, ref T from) => find(ref to) = find(ref from);

        public override bool Same(ref T a, ref T b) => find(ref a).Equals(find(ref b));

        public override void ReadDelta(DeltaReader d, ref T now, ref T newer, ref T older) => find(ref now) = d.ReadText(find(ref newer), find(ref older));
    }
}
