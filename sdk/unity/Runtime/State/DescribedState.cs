using System;
using System.Collections.Generic;
using System.Linq;

namespace Instep
{
    /// <summary>A state that lists its fields once. Saving, loading, copying, hashing, comparing and blending follow from that.</summary>
    public abstract class DescribedState : IState, IDescribed
    {
        Saver? saver;
        Loader? loader;
        BitWriter? scratch;
        BitReader? scratchReader;

        internal Constants Constants { get; set; } = new Constants();

        /// <inheritdoc/>
        public abstract void Describe(StateCoder c);

        /// <inheritdoc/>
        public void Save(BitWriter w)
        {
            (saver ??= new Saver()).Writer = w;
            saver.Walk(this, Constants);
        }

        /// <summary>Replaces all of the state with what Save wrote. A state with const fields needs its Init first.</summary>
        public void Load(BitReader r)
        {
            (loader ??= new Loader()).Reader = r;
            loader.Walk(this, Constants);
        }

        /// <summary>The hash that clients and servers compare.</summary>
        public ulong Hash() => XxHash64.Of(SaveToScratch().Span);

        /// <summary>Makes this a deep copy of another state of the same class.</summary>
        public void CopyFrom(DescribedState other)
        {
            if (other.GetType() != GetType()) throw new ArgumentException($"A {GetType().Name} cannot be a copy of a {other.GetType().Name}.");
            Constants = other.Constants;
            Load((scratchReader ??= new BitReader()).Reset(other.SaveToScratch().Bytes));
        }

        /// <summary>The first fields in which this state differs from another.</summary>
        public IReadOnlyList<FieldDifference> Diff(DescribedState want, int limit = 20) => Outliner.Compare(this, want).Take(limit).ToArray();

        BitWriter SaveToScratch()
        {
            (scratch ??= new BitWriter()).Clear();
            Save(scratch);
            return scratch;
        }
    }

    /// <summary>A game for Lockstep, FrameSync and Rollback: its whole state, a listing of that, and the rules that move it on.</summary>
    public abstract class Game<TInput> : DescribedState, IGame<TInput> where TInput : struct, IInput
    {
        /// <inheritdoc/>
        public abstract void Init(Setup setup);

        /// <inheritdoc/>
        public abstract void Step(Frame<TInput> frame);
    }

    /// <summary>Makes the objects that hold the states of one match.</summary>
    internal sealed class StateFactory<TState, TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        readonly Func<TState> create;
        readonly Func<Setup> setup;
        Constants? constants;

        public StateFactory(Func<TState> create, Func<Setup> setup) => (this.create, this.setup) = (create, setup);

        /// <summary>A state at tick 0.</summary>
        public TState Initial()
        {
            TState state = create();
            state.Init(setup());
            if (state is DescribedState described)
            {
                described.Constants = constants ??= described.Constants;
                described.Hash(); // so that the const fields are taken from this object
            }
            return state;
        }

        public byte[] SavedInitial()
        {
            var saved = new BitWriter();
            Initial().Save(saved);
            return saved.Span.ToArray();
        }

        /// <summary>An object to load a state into.</summary>
        public TState Blank()
        {
            TState state = create();
            if (!(state is DescribedState described)) return state;
            if (constants == null && Fingerprinter.Of(described).HasConst) Initial();
            described.Constants = constants ??= described.Constants;
            return state;
        }

        public TState Load(ArraySegment<byte> saved)
        {
            TState state = Blank();
            state.Load(new BitReader().Reset(saved));
            return state;
        }

        /// <summary>Where two saved states differ: by field if the game describes its own, and else by byte.</summary>
        public IEnumerable<FieldDifference> Compare(byte[] got, byte[] want)
        {
            IEnumerable<FieldDifference> fields = Load(got) is DescribedState described ? Outliner.Compare(described, (IDescribed)Load(want)) : Array.Empty<FieldDifference>();
            return fields.Any() ? fields : FieldDifference.OfBytes("", got, want);
        }

        public FieldDifference? FirstDifference(byte[] got, byte[] want) => FieldDifference.First(Compare(got, want));
    }
}
