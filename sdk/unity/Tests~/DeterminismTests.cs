using System;
using System.Collections.Generic;
using System.Linq;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class DeterminismTests
    {
        public static IEnumerable<(string, Action)> All => new (string, Action)[]
        {
            ("determinism: sound games pass", Sound),
            ("determinism: a field that is left out", () => Finds<LeftOut>(20, "Combos[0].Hits", "Add it to Describe")),
            ("determinism: a field that a hand-written Save leaves out", () => Finds<HandWritten>(7, "Stun", "Add it to Save and Load")),
            ("determinism: a static", () => Finds<UsesStatic>(30, "Score", "static field UsesStatic.spawned")),
            ("determinism: a random number in Init", () => Finds<Unseeded>(0, "Score", "two runs of Init differ")),
            ("determinism: a Dictionary's order", () => Finds<Unordered>(4, "First", "The order of Units changes")),
            ("determinism: scratch memory that a tick depends on", () => Finds<Scratchy>(1, "Score", "rolled back")),
            ("determinism: a Step that writes to a const field", () => Finds<Digger>(100, "Terrain[2]", "Only Init may write")),
            ("determinism: an event that differs", () => Finds<Noisy>(5, "Events[0].Value", "two runs with the same inputs differ")),
            ("determinism: a Step that throws", () => Finds<Thrower>(9, "", "DivideByZeroException")),
        };

        static void Sound()
        {
            Equal(RaceTools.Test()[0], 0, "the winner in the manual's sample");
            Determinism.Check<Coins, Controls>(Coins.Info, () => new Coins(), ticks: 300);
            Determinism.Check<Tally, Controls>(Coins.Info, () => new Tally(), ticks: 100, matches: 2);
            Determinism.Check<Brawl, Keys>(Brawl.Info, () => new Brawl(), ticks: 200, matches: 1);
        }

        static void Finds<TState>(long tick, string field, string advice) where TState : class, IGame<Keys>, new()
        {
            var e = Throws<DeterminismException>(() => Determinism.Check<TState, Keys>(Brawl.Info, () => new TState(), ticks: 100), typeof(TState).Name);
            Console.WriteLine($"      {e.Message}");
            Equal((e.Tick, e.Field), (tick, field), "the tick and field");
            That(e.Message.Contains(advice), $"it says \"{advice}\"");
        }

        abstract class Scored : Game<Keys>
        {
            public int Score;

            public override void Describe(StateCoder c) => c.Field("Score", ref Score);

            public override void Init(Setup setup) { }

            public override void Step(Frame<Keys> frame) { }
        }

        struct Combo : IDescribed
        {
            public int Timer, Hits;

            public void Describe(StateCoder c) => c.Field("Timer", ref Timer);
        }

        sealed class LeftOut : Scored
        {
            public Combo[] Combos = new Combo[2];

            public override void Describe(StateCoder c) => c.Field("Combos", ref Combos);

            public override void Step(Frame<Keys> frame) => Combos[0].Hits += frame.Tick / 20 > 0 ? 1 : 0;
        }

        sealed class HandWritten : IGame<Keys>
        {
            public int Stun { get; private set; }

            public void Init(Setup setup) { }

            public void Step(Frame<Keys> frame) => Stun = frame.Tick == 7 ? 3 : 0;

            public void Save(BitWriter w) { }

            public void Load(BitReader r) { }
        }

        sealed class UsesStatic : Scored
        {
            static int spawned;

            public override void Step(Frame<Keys> frame) => Score = frame.Tick >= 30 ? ++spawned : 0;
        }

        sealed class Unseeded : Scored
        {
            public override void Init(Setup setup) => Score = Guid.NewGuid().GetHashCode();
        }

        /// <summary>It saves its units in order, as one should. A new one takes the slot of one that was removed, until a Load.</summary>
        sealed class Unordered : IGame<Keys>
        {
            public readonly Dictionary<int, int> Units = new Dictionary<int, int>();
            public int First;

            public void Init(Setup setup) => (Units[1], Units[2]) = (0, 0);

            public void Step(Frame<Keys> frame)
            {
                First = Units.Keys.First();
                if (frame.Tick == 3 && Units.Remove(1)) Units[3] = 0;
                if (frame.Tick == 3) First = 0;
            }

            public void Save(BitWriter w)
            {
                w.Write(First);
                foreach (int id in Units.Keys.OrderBy(id => id)) w.Write(id);
            }

            public void Load(BitReader r)
            {
                First = r.ReadInt();
                Units.Clear();
                while (r.BitsLeft > 0) Units[r.ReadInt()] = 0;
            }
        }

        sealed class Scratchy : Scored
        {
            [NonSerialized] int visited;

            public override void Step(Frame<Keys> frame) => Score = ++visited;
        }

        sealed class Digger : Scored
        {
            public byte[] Terrain = new byte[4];

            public override void Describe(StateCoder c) => c.Field("Terrain", ref Terrain, FieldTag.Const);

            public override void Step(Frame<Keys> frame) => Terrain[2] = 1;
        }

        sealed class Noisy : Scored
        {
            public override void Step(Frame<Keys> frame) => frame.Emit(new GameEvent { Value = frame.Tick < 5 ? 0 : Guid.NewGuid().GetHashCode() });
        }

        sealed class Thrower : Scored
        {
            public override void Step(Frame<Keys> frame) => Score = frame.Tick == 9 ? 1 / Score : 0;
        }
    }
}
