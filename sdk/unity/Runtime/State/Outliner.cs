using System;
using System.Collections.Generic;
using System.Linq;

namespace Instep
{
    /// <summary>A field that differs between two states. It prints as <c>Fighters[1].Hp is 79, want 80</c>.</summary>
    public readonly struct FieldDifference
    {
        internal FieldDifference(string field, string got, string want) => (Field, Got, Want) = (field, got, want);

        /// <summary>The path to the field. A table's rows go by their IDs.</summary>
        public string Field { get; }
        /// <summary>Its value in the first state.</summary>
        public string Got { get; }
        /// <summary>Its value in the second.</summary>
        public string Want { get; }

        /// <inheritdoc/>
        public override string ToString() => $"{Field} is {Got}, want {Want}";

        internal static FieldDifference? First(IEnumerable<FieldDifference> all) => all.Cast<FieldDifference?>().FirstOrDefault();

        /// <summary>Where two saved states first differ, if they do.</summary>
        internal static IEnumerable<FieldDifference> OfBytes(string prefix, byte[] got, byte[] want)
        {
            int at = got.Zip(want, (a, b) => a == b).TakeWhile(same => same).Count();
            string Near(byte[] state) => at == state.Length ? "missing" : string.Concat(state.Skip(at).Take(8).Select(b => b.ToString("x2")));
            if (at < Math.Max(got.Length, want.Length)) yield return new FieldDifference($"{prefix}byte {at}", Near(got), Near(want));
        }
    }

    /// <summary>Copies a state into a tree of named values, so that two can be compared.</summary>
    internal sealed class Outliner : StateCoder
    {
        readonly Stack<Node> open = new Stack<Node>();

        Outliner() => open.Push(new Node());

        public static IEnumerable<FieldDifference> Compare(IDescribed got, IDescribed want) => Compare("", Outline(got), Outline(want));

        internal override void Values(in Label field, PlainType type, Span<byte> bytes) => Add(new Node { Label = field, Type = type, Bytes = bytes.ToArray() });

        internal override Text? Text(in Label field, ReadOnlySpan<byte> utf8)
        {
            Add(new Node { Label = field, Shown = PlainType.Show(new Text(utf8)) });
            return null;
        }

        internal override void Opaque(in Label field, IState part) => Add(new Node { Label = field, Bytes = BytesOf(part).ToArray() });

        internal override int Count(int count) => open.Peek().Count = count;

        internal override bool Exists(in Label field, bool exists)
        {
            if (!exists) Add(new Node { Label = field, Shown = "null" });
            return exists;
        }

        internal override void Enter(in Label field, Container container) => open.Push(Add(new Node { Label = field, Container = container }));

        internal override void Leave() => open.Pop();

        static Node Outline(IDescribed state)
        {
            var outliner = new Outliner();
            outliner.Walk(state);
            return outliner.open.Pop();
        }

        static IEnumerable<FieldDifference> Compare(string parent, Node got, Node want)
        {
            string path = got.Path(parent);
            if (got.Shown != want.Shown) return new[] { new FieldDifference(path, got.Shown ?? "an object", want.Shown ?? "an object") };
            if (got.Type != null) return CompareValues(parent, got, want);
            if (got.Bytes != null) return FieldDifference.OfBytes(path + ", ", got.Bytes, want.Bytes!);
            return CompareChildren(path, got, want);
        }

        static IEnumerable<FieldDifference> CompareValues(string parent, Node got, Node want)
        {
            PlainType type = got.Type!;
            for (int i = 0; i < Math.Min(got.Bytes!.Length, want.Bytes!.Length) / type.Size; i++)
            {
                var (a, b) = (new ArraySegment<byte>(got.Bytes, i * type.Size, type.Size), new ArraySegment<byte>(want.Bytes, i * type.Size, type.Size));
                if (!a.AsSpan().SequenceEqual(b)) yield return new FieldDifference(got.Path(parent, i), type.Format(a), type.Format(b));
            }
        }

        static IEnumerable<FieldDifference> CompareChildren(string path, Node got, Node want)
        {
            if (got.Count != want.Count) yield return new FieldDifference(path + ".Count", PlainType.Show(got.Count), PlainType.Show(want.Count));
            ILookup<(string?, long), Node> ours = got.Children.ToLookup(child => child.Key), theirs = want.Children.ToLookup(child => child.Key);
            foreach ((string?, long) key in got.Children.Concat(want.Children).Select(child => child.Key).Distinct())
            {
                foreach (FieldDifference difference in ours[key].Zip(theirs[key], (a, b) => Compare(path, a, b)).SelectMany(found => found)) yield return difference;
                if (got.Container != Container.Table) continue;
                if (!theirs.Contains(key)) yield return new FieldDifference(ours[key].First().Path(path), "a row", "none");
                if (!ours.Contains(key)) yield return new FieldDifference(theirs[key].First().Path(path), "missing", "a row");
            }
        }

        Node Add(Node node)
        {
            open.Peek().Children.Add(node);
            return node;
        }

        /// <summary>A container, plain values, an opaque part's bytes, or a value that is kept as it is shown.</summary>
        sealed class Node
        {
            public readonly List<Node> Children = new List<Node>();
            public Label Label = new Label("");
            public Container Container;
            public int Count;
            public PlainType? Type;
            public byte[]? Bytes;
            public string? Shown;

            public (string?, long) Key => (Label.Name, Label.Index);

            public string Path(string parent, int offset = 0) =>
                Label.Name == null ? $"{parent}[{Label.Index + offset}]" : parent == "" ? Label.Name : $"{parent}.{Label.Name}";
        }
    }
}
