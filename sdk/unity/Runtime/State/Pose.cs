using System;
using System.Runtime.InteropServices;

namespace Instep
{
    /// <summary>One value that is blended: up to four numbers, and a key that the same thing has in every tick until it jumps.</summary>
    internal struct Moving
    {
        public ulong Key;
        public Motion Motion;
        public Quat Value; // an angle is the raw number of X

        public readonly Quat Towards(Quat to, Fixed t) =>
            Value == to || (t.Raw < 0 && Motion != Motion.Linear) ? Value : Motion == Motion.Rotation ? Value.Slerp(to, t) : Plus(Motion, Value, Minus(Motion, to, Value), t);

        /// <summary>What takes one value to another; for an angle, the short way round.</summary>
        public static Quat Minus(Motion motion, Quat to, Quat from) => motion switch
        {
            Motion.Rotation => to * from.Inverse(),
            Motion.Angle => new Quat(new Fixed((int)(to.X.Raw - from.X.Raw)), 0, 0, 0),
            _ => new Quat(to.X - from.X, to.Y - from.Y, to.Z - from.Z, 0),
        };

        /// <summary>A value, moved by a share of what Minus gave.</summary>
        public static Quat Plus(Motion motion, Quat value, Quat step, Fixed share) => motion == Motion.Rotation
            ? Quat.Identity.Slerp(step, share) * value
            : new Quat(value.X + step.X * share, value.Y + step.Y * share, value.Z + step.Z * share, 0);
    }

    /// <summary>A coder that sees only the fields that are blended, and those that say when they jump.</summary>
    internal abstract class MotionCoder : StateCoder
    {
        private protected override bool Skips(FieldTag tag) => (tag & (FieldTag.NoBlend | FieldTag.Const)) != 0 && (tag & (FieldTag.Snap | FieldTag.Key)) == 0;

        private protected static bool Moves(in Label field, PlainType type) => type.Motion != Motion.None && !field.Has(FieldTag.Snap | FieldTag.Key);

        private protected static Span<byte> Memory(ref Quat value, int size) => MemoryMarshal.AsBytes(MemoryMarshal.CreateSpan(ref value, 1)).Slice(0, size);
    }

    /// <summary>Lists a state's blended values: its pose.</summary>
    internal sealed class PoseReader : MotionCoder
    {
        readonly Slice<Scope> scopes = new Slice<Scope>(8);
        Slice<Moving> pose = null!;

        public void Read(IDescribed state, Slice<Moving> into)
        {
            pose = into;
            pose.Resize(0);
            scopes.Resize(0);
            scopes.Add(default);
            Walk(state);
            Leave();
        }

        internal override void Values(in Label field, PlainType type, Span<byte> bytes)
        {
            if (field.Has(FieldTag.Snap | FieldTag.Key)) Identify(field, bytes);
            if (!Moves(field, type)) return;
            for (int i = 0; i < bytes.Length / type.Size; i++)
            {
                var moving = new Moving { Key = Place(field, i), Motion = type.Motion };
                bytes.Slice(i * type.Size, type.Size).CopyTo(Memory(ref moving.Value, type.Size));
                pose.Add(moving);
            }
        }

        internal override Text? Text(in Label field, ReadOnlySpan<byte> utf8)
        {
            if (field.Has(FieldTag.Snap | FieldTag.Key)) Identify(field, utf8);
            return null;
        }

        internal override bool Exists(in Label field, bool exists)
        {
            if (!exists) Place(field, 0); // so that the fields after a null object keep their keys
            return exists;
        }

        internal override void Enter(in Label field, Container container) =>
            scopes.Add(new Scope { Start = pose.Count, Place = Place(field, 0), IsElement = field.Name == null });

        /// <summary>A snap counter or key may follow the values that it concerns, so their keys are finished here.</summary>
        internal override void Leave()
        {
            Scope scope = scopes[scopes.Count - 1];
            scopes.Resize(scopes.Count - 1);
            ulong identity = Mix(scope.Place, scope.Identity);
            foreach (ref Moving moving in pose.Span.Slice(scope.Start)) moving.Key = Mix(moving.Key, identity);
        }

        static ulong Mix(ulong a, ulong b) => new Rand(new Rand(a).Next() ^ b).Next();

        /// <summary>Once a list's length changes, an index no longer names one thing, so the length is part of an element's place.</summary>
        ulong Place(in Label field, int offset) =>
            field.Name != null ? ++scopes[scopes.Count - 1].Fields : (ulong)(field.Index + offset) | (ulong)(field.Length ?? 0) << 32 | 1UL << 63;

        void Identify(in Label field, ReadOnlySpan<byte> value)
        {
            ref Scope scope = ref scopes[scopes.Count - 1];
            scope.Identity = Mix(scope.Identity, XxHash64.Of(value));
            if (scope.IsElement && field.Has(FieldTag.Key)) scope.Place = 0;
        }

        /// <summary>A struct or list that is being read.</summary>
        struct Scope
        {
            public int Start; // of its values in the pose
            public ulong Place; // in its parent
            public ulong Identity; // of its snap counters and keys
            public ulong Fields; // so far
            public bool IsElement;
        }
    }

    /// <summary>Puts a pose into the state that it was read from, or into a copy of that.</summary>
    internal sealed class PoseWriter : MotionCoder
    {
        Slice<Moving> pose = null!;
        int next;

        public void Write(IDescribed state, Slice<Moving> from)
        {
            (pose, next) = (from, 0);
            Walk(state);
        }

        internal override void Values(in Label field, PlainType type, Span<byte> bytes)
        {
            if (!Moves(field, type)) return;
            for (int at = 0; at < bytes.Length; at += type.Size) Memory(ref pose[next++].Value, type.Size).CopyTo(bytes.Slice(at));
        }
    }
}
