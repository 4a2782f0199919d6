using System;
using System.Collections.Generic;
using System.Linq;
using Instep.Schema;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    /// <summary>Holds the types that gen csharp wrote to what Go makes of the same games.</summary>
    static class SchemaTests
    {
        public static readonly (string, Action)[] All =
        {
            ("vectors: arena's inputs, states and deltas", () => Game<Arena.State, Arena.Input>("arena")),
            ("vectors: swarm's inputs, states and deltas", () => Game<Swarm.State, Swarm.Input>("swarm")),
            ("vectors: awkward types' inputs, states and deltas", () => Game<Awkward.World, Awkward.Choices>("awkward")),
            ("inputs are clamped and cut", Clamping), ("blending", Blending), ("tables", Tables),
        };

        static void Game<TState, TInput>(string file) where TState : class, IShaped<TState>, IState, IHashed, new() where TInput : struct, IInput
        {
            var codec = new InputCodec<TInput>();
            var reader = new DeltaReader();
            var views = new List<TState>();
            TState reused = new TState(), wreck = new TState();
            TInput input = default;
            foreach (Vector v in Vector.Read(file))
            {
                byte[] bytes = v.Bytes(0);
                if (v.Name == "input")
                {
                    codec.Decode(ref input, bytes);
                    Bytes(Encode(input), v.Bytes(1), v.Place);
                    var held = new BitWriter();
                    codec.EncodeHeld(input, held);
                    Bytes(held.Span, v.Bytes(2), v.Place);
                }
                else if (v.Name == "state")
                {
                    WireTests.Damage(bytes, 20, damaged => Load(reused, damaged));
                    Bytes(Save(Load(reused, bytes)), bytes, v.Place);
                    Equal((long)reused.Hash(), v.Long(1), v.Place);
                }
                else if (v.Name == "view")
                {
                    views.Add(Load(new TState(), bytes));
                }
                else
                {
                    // Views take turns in memory that held another, as they do in a client.
                    TState newer = views[views.Count - v.Int(1)], older = v.Int(2) > 0 ? views[views.Count - v.Int(2)] : newer;
                    TState view = views.Count > 12 ? views[views.Count - 12] : new TState();
                    WireTests.Damage(bytes, 4, damaged => reader.Decode(view.Shape, damaged, wreck, newer, v.Int(1), older, v.Int(2)));
                    reader.Decode(view.Shape, bytes, view, newer, v.Int(1), older, v.Int(2));
                    Equal(((long)view.Hash(), (long)XxHash64.Of(Save(view))), (v.Long(3), v.Long(4)), v.Place);
                    views.Add(view);
                }
            }
        }

        /// <summary>The bytes that a client makes of an input.</summary>
        static byte[] Encode<T>(T input) where T : struct, IInput
        {
            var (sample, commands, sent) = (new Sample(), new Commands(), new SentInput { Tick = 1 });
            new InputCodec<T>().Split(input, sample);
            commands.Take(0, sample);
            commands.Fill(sent, sample, 0, out _);
            return sent.Data.Span.ToArray();
        }

        static T Load<T>(T state, byte[] bytes) where T : IState
        {
            state.Load(new BitReader().Reset(bytes));
            return state;
        }

        static byte[] Save(IState state)
        {
            var w = new BitWriter();
            state.Save(w);
            return w.Span.ToArray();
        }

        static void Clamping()
        {
            var choices = new Awkward.Choices { Say = "abcdefghé", Least = 5, Marks = new Slice<byte>() };
            choices.Cast.Spell = 200;
            for (byte i = 0; i < 5; i++) choices.Marks.Add(i);
            Awkward.Choices got = default;
            new InputCodec<Awkward.Choices>().Decode(ref got, Encode(choices));
            Equal(((string)got.Say, got.Least, got.Cast.Spell, got.Marks.Count), ("abcdefgh", 0L, (byte)5, 3), "what lands");
        }

        static void Blending()
        {
            Arena.State from = new Arena.State(), to = new Arena.State();
            (from.Ships[0].Heading, to.Ships[0].Heading) = (Angle.FromDegrees(315), Angle.FromDegrees(45));
            (to.Ships[0].Pos.X, to.Ships[0].Health) = (4, 100);
            (to.Ships[1].Pos.X, to.Ships[1].Spawns) = (4, 1);
            foreach (Arena.State state in new[] { from, from, to, to }) state.Shots.Add(new Arena.Shot { Pos = new Vec2(state.Shots.Count, state == to ? 2 : 0) });
            to.Shots.Remove(1);
            Arena.Shapes.State.Blend(ref from, ref to, Fixed.Half);
            Equal((from.Ships[0].Pos.X, from.Ships[0].Heading, from.Ships[0].Health), (2, default, (short)0), "a ship turns the short way, and integers wait");
            Equal(from.Ships[1].Pos.X, 0, "a ship that respawns");
            Equal((from.Shots[1].Pos, from.Shots[2].Pos), (new Vec2(0, 0), new Vec2(1, 1)), "rows are matched by ID");
            Arena.Shapes.State.Blend(ref from, ref to, -1);
            Equal((from.Ships[0].Pos.X, from.Ships[0].Heading), (0, default), "only positions carry on");
        }

        static void Tables()
        {
            var table = new Table<int>();
            for (int i = 1; i <= 4; i++) table.Add(10 * i);
            var seen = new List<int>();
            foreach (uint id in table)
            {
                seen.Add(table[id]);
                table.Remove(id);
                table.Remove(3);
                table.Add(0);
            }
            That(seen.SequenceEqual(new[] { 10, 20, 40 }), "a loop skips rows that are added or removed meanwhile");
            Equal((table.Count, table.Add(0)), (3, 8u), "IDs are not reused");
        }
    }
}
