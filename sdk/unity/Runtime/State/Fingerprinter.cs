using System;
using System.Collections.Generic;

namespace Instep
{
    /// <summary>Hashes the names and types of a state's fields, and refuses a listing that could not be saved.</summary>
    internal sealed class Fingerprinter : StateCoder
    {
        public readonly BitWriter Layout = new BitWriter();

        readonly List<Type> open = new List<Type>(); // the structs and classes that are being described
        readonly Stack<bool> optional = new Stack<bool>(); // for each open container: whether it may hold any number of values

        public bool HasConst { get; private set; }

        public static Fingerprinter Of(IDescribed state)
        {
            var layout = new Fingerprinter();
            layout.Walk(state);
            return layout;
        }

        public void Struct<T>(in Label field) where T : IDescribed?, new()
        {
            Note(field, Codec<T>.IsReference ? "class" : "struct", isReference: Codec<T>.IsReference);
            if (open.Contains(typeof(T))) return; // a tree
            int before = Layout.BitLength;
            open.Add(typeof(T));
            optional.Push(Codec<T>.IsReference);
            new T()!.Describe(this);
            if (Layout.BitLength == before) throw new InvalidOperationException($"{typeof(T).Name}.Describe lists no fields.");
            open.Remove(typeof(T));
            Leave();
        }

        internal override void Values(in Label field, PlainType type, Span<byte> bytes) => Note(field, type.Name);

        internal override Text? Text(in Label field, ReadOnlySpan<byte> utf8)
        {
            Note(field, "text");
            return null;
        }

        internal override void Opaque(in Label field, IState part) => Note(field, "opaque");

        internal override void Enter(in Label field, Container container)
        {
            Note(field, container == Container.Table ? "table" : "list", isReference: true);
            optional.Push(true);
        }

        internal override void Leave()
        {
            optional.Pop();
            Layout.Write(false);
        }

        void Note(in Label field, string type, bool isReference = false)
        {
            bool isConst = isReference && field.Has(FieldTag.Const);
            if (isConst && optional.Contains(true))
            {
                throw new InvalidOperationException($"The const field {field.Name} is inside a list or an object: move it to the game's own fields.");
            }
            HasConst |= isConst;
            Layout.Write(true);
            Layout.Write((Text)(field.Name ?? ""));
            Layout.Write((Text)type);
            Layout.Write(field.Length ?? -1);
            Layout.Write(isConst);
        }
    }
}
