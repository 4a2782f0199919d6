using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    /// <summary>What follows from one listing of a state's fields.</summary>
    static class DescribedTests
    {
        public static IEnumerable<(string, Action)> All => new (string, Action)[]
        {
            ("described: every kind of field is saved, loaded and copied", RoundTrip),
            ("described: the bytes are those of the hand-written Save", SameBytes),
            ("described: differences have names", Differences),
            ("described: the layout changes with the fields and with nothing else", Layouts),
            ("described: a listing that cannot work is refused with the field's name", Refusals),
            ("described: const fields are shared and checked, and not saved", ConstFields),
            ("described: a late tick is dead-reckoned, and the error fades", Reckoning),
            ("described: damaged bytes are refused", Damage),
            ("described: the picture blends the same things, and jumps where it is told to", Blending),
            ("described: a correction fades, unless the thing has jumped", Fading),
            ("described: saving, loading and drawing allocate nothing", NoAllocation),
            ("a hand-written table keeps its next ID", HandWrittenTable),
        };

        public static byte[] Saved(IState state)
        {
            var w = new BitWriter();
            state.Save(w);
            return w.Span.ToArray();
        }

        static Brawl Busy()
        {
            var game = new Brawl();
            game.Init(new Setup(7, 2, 30));
            game.Fighters[1] = new Fighter { Hp = 80, Stance = Stance.Guard, Name = "é", Cooldowns = new short[] { 1, -2 }, Turn = Quat.Identity };
            game.Shots.Remove(game.Shots.Add(new Shot()));
            game.Shots.Add(new Shot { Pos = new Vec3(1, 2, 3) });
            game.Pets.AddRange(new[] { new Pet { Id = 1, Friend = new Pet { Id = 9 } }, null, new Pet { Id = 2 } });
            game.Flags.Add(true);
            game.Engine.Steps = 3;
            return game;
        }

        static void RoundTrip()
        {
            Brawl game = Busy(), copy = new Brawl();
            copy.Pets.AddRange(Enumerable.Range(0, 5).Select(_ => new Pet { Friend = new Pet() }));
            copy.CopyFrom(game);
            Equal((copy.Hash(), copy.Diff(game).Count), (game.Hash(), 0), "the copy");
            Fighter fighter = copy.Fighters[1];
            Equal((fighter.Hp, fighter.Stance, (string)fighter.Name, fighter.Cooldowns[1]), (80, Stance.Guard, "é", (short)-2), "a struct in an array");
            Equal((copy.Pets.Count, copy.Pets[0].Friend.Id, copy.Pets[1], copy.Pets[2].Friend), (3, 9, null, null), "objects and nulls");
            Equal((copy.Shots.Add(default), copy.Engine.Steps, copy.Flags[0]), (3u, 3, true), "the next ID, an opaque part and a slice");
            copy.Fighters[1].Cooldowns[0]++;
            copy.Pets[0].Friend.Id++;
            Equal((game.Fighters[1].Cooldowns[0], game.Pets[0].Friend.Id), ((short)1, 9), "the original, after the copy has changed");
        }

        static void SameBytes()
        {
            var game = new Coins { TicksLeft = 9 };
            game.Runners[0] = new Runner { Playing = true, Pos = new Vec2(Fixed.Half, -3), Dash = -1, Score = 4 };
            game.Loose.Add(new Vec2(1, 2));
            var w = new BitWriter();
            foreach (Runner runner in game.Runners)
            {
                w.Write(runner.Playing);
                w.Write(runner.Pos);
                w.Write(runner.Dash);
                w.Write(runner.Score);
            }
            w.Write(1);
            w.Write(game.Loose[0]);
            w.Write(9);
            w.Write(new Rand(0));
            Bytes(Saved(game), w.Span, "the saved state");
        }

        static void Differences()
        {
            void Differs(Action<Brawl> change, params string[] want)
            {
                Brawl game = Busy();
                change(game);
                Equal(string.Join("; ", game.Diff(Busy())), string.Join("; ", want), "the differences");
            }
            Differs(game => game.Fighters[1].Hp--, "Fighters[1].Hp is 79, want 80");
            Differs(game => game.Fighters[1].Stance = Stance.Idle, "Fighters[1].Stance is Idle, want Guard");
            Differs(game => game.Fighters[1].Cooldowns[1] = 5, "Fighters[1].Cooldowns[1] is 5, want -2");
            Differs(game => game.Fighters[1].Name = "e", "Fighters[1].Name is \"e\", want \"é\"");
            Differs(game => game.Shots[2].Pos.Y = Fixed.Half, "Shots[2].Pos is (1, 0.5, 3), want (1, 2, 3)");
            Differs(game => game.Shots.Remove(2), "Shots[2] is missing, want a row");
            Differs(game => game.Shots.Add(default), "Shots.LastId is 3, want 2", "Shots[3] is a row, want none");
            Differs(game => game.Pets[0].Friend = null, "Pets[0].Friend is null, want an object");
            Differs(game => game.Flags.Add(false), "Flags.Count is 2, want 1");
            Differs(game => game.Engine.Steps = 4, "Engine, byte 0 is 04000000, want 03000000");
        }

        static void Layouts()
        {
            static ulong Of(Action<StateCoder> describe) => GameInfo.For(new Listed<Controls>(describe), "a", "1", 2, 30).Layout;
            var (n, wide, ints, shots) = (0, 0L, new int[2], new Slice<Shot>());
            ulong[] layouts =
            {
                Of(c => c.Field("A", ref n)), Of(c => c.Field("B", ref n)), Of(c => c.Field("A", ref wide)), Of(c => c.Field("A", ref ints)),
                Of(c => c.Field("A", ref ints, length: 2)), Of(c => c.Field("A", ref ints, FieldTag.Const)), Of(c => c.Field("A", ref shots)),
                GameInfo.For(new Listed<Keys>(c => c.Field("A", ref n)), "a", "1", 2, 30).Layout,
                GameInfo.For(new Listed<WiderKeys>(c => c.Field("A", ref n)), "a", "1", 2, 30).Layout,
            };
            Equal(layouts.Distinct().Count(), layouts.Length, "different layouts");
            Equal(GameInfo.For(Busy(), "a", "1", 2, 30).Layout, Brawl.Info.Layout, "the layout of a state that is not blank");
            Equal(Coins.Info.Layout, 11303141171430515111UL, "the sample's layout, which saved replays hold");
        }

        static void Refusals()
        {
            static void Refused(Action<StateCoder> describe, string want)
            {
                string message = Throws<Exception>(() => GameInfo.For(new Listed<Keys>(describe), "a", "1", 2, 30), want).Message;
                That(message.Contains(want), $"\"{message}\" says \"{want}\"");
            }
            var (speed, times, maps, ints) = (0f, new List<DateTime>(), new Slice<Mapped>(), new int[3]);
            Refused(c => c.Field("Speed", ref speed), "Speed holds a floating-point number");
            Refused(c => c.Field("Times", ref times), "Times holds a DateTime");
            Refused(c => c.Field("Maps", ref maps), "const field Cells is inside a list");
            That(Throws<InvalidOperationException>(() => new Listed<Keys>(c => c.Field("A", ref ints, length: 2)).Hash(), "a wrong length").Message.Contains("A has 3"), "it says so");
            Brawl game = Busy();
            game.Pets[0].Friend.Friend = game.Pets[0];
            That(Throws<InvalidOperationException>(() => game.Hash(), "a cycle").Message.Contains("use IDs"), "it says what to do");
        }

        static void ConstFields()
        {
            var states = new StateFactory<Brawl, Keys>(() => new Brawl(), () => new Setup(7, 2, 30));
            byte[] saved = Saved(Busy());
            Brawl a = states.Load(saved), b = states.Load(saved);
            That(saved.Length < 1000 && a.Terrain.Length == 4096 && a.Terrain == b.Terrain && a.Terrain[0] == 7, "two states share the terrain that Init made");
            var elsewhere = new StateFactory<Brawl, Keys>(() => new Brawl(), () => new Setup(8, 2, 30));
            That(Throws<InstepException>(() => elsewhere.Load(saved), "other terrain").Message.Contains("Terrain"), "the error names the field");
        }

        static void Damage()
        {
            byte[] saved = Saved(Busy());
            for (int length = 0; length < saved.Length; length++)
            {
                Throws<InvalidDataException>(() => Busy().Load(new BitReader().Reset(new ArraySegment<byte>(saved, 0, length))), $"{length} bytes");
            }
            byte[] coins = Saved(new Coins());
            coins[0] = 2;
            Throws<InvalidDataException>(() => new Coins().Load(new BitReader().Reset(coins)), "a bool of 2");
        }

        static void Blending()
        {
            var film = new Film(Busy());
            film.Next(game =>
            {
                game.Fighters[0].Pos = game.Fighters[1].Pos = game.Fighters[0].Aim = new Vec2(8, 0);
                (game.Fighters[0].Hp, game.Fighters[0].Facing) = (100, Angle.FromDegrees(270));
                game.Fighters[1].Spawns++;
                game.Shots.Add(default);
                game.Shots[2].Pos.X = 3;
                game.Pets[2].X = 4;
                game.Pets.RemoveAt(0);
            });
            Brawl seen = film.Draw(0, 0.5);
            Equal((seen.Fighters[0].Pos.X, seen.Fighters[0].Facing), (4, Angle.FromDegrees(315)), "a vector, and an angle the short way round");
            Equal((seen.Fighters[0].Hp, seen.Fighters[0].Aim.X, seen.Fighters[1].Pos.X), (0, 0, 0), "an integer, NoBlend and Snap");
            Equal((seen.Shots.Count, seen.Shots[2].Pos.X), (1, 2), "a table's row");
            Equal((seen.Pets[0].X, seen.Pets[2].X), (0, 2), "an element that goes, and one that its key finds at another index");

            film.Next(game => game.Fighters[1].Turn = Quat.AxisAngle(new Vec3(0, 0, 1), Angle.QuarterTurn));
            That(film.Draw(1, 0.5).Fighters[1].Turn.Dot(Quat.AxisAngle(new Vec3(0, 0, 1), Angle.FromDegrees(45))) > Fixed.Ratio(9999, 10000), "a rotation");
        }

        static void Fading()
        {
            var film = new Film(Busy());
            film.Next(game => game.Fighters[0].Pos.X = game.Fighters[1].Pos.X = 2);
            Equal(film.Draw(0, 0.5).Fighters[0].Pos.X, 1, "the prediction");
            film.Line.Rewind(0);
            film.Next(game => (game.Fighters[0].Pos.X, game.Fighters[1].Pos.X, game.Fighters[1].Spawns) = (-2, -2, 1));
            Equal(film.Draw(0, 0.5).Fighters[0].Pos.X, 1, "at the moment of the correction");
            Brawl later = film.Draw(1, 0, ms: 80);
            That(Math.Abs((double)later.Fighters[0].Pos.X - (-2 + 2 / Math.E)) < 1e-6, $"{later.Fighters[0].Pos.X} has 1/e of the error after 80 ms");
            Equal(later.Fighters[1].Pos.X, -2, "a fighter who has respawned");
            Equal(film.Draw(1, 0, ms: 2000).Fighters[0].Pos.X, -2, "in the end");
        }

        static void Reckoning()
        {
            var film = new Film(Busy());
            film.Next(game => game.Fighters[0].Pos.X = 10);
            film.Next(game => game.Fighters[0].Pos.X = 11);
            Equal((double)film.Draw(2, -1.5).Fighters[0].Pos.X, 12.5, "a tick and a half past the newest");
            film.Next(game => { });
            film.Next(game => { });
            Equal((double)film.Draw(3, 0.5).Fighters[0].Pos.X, 12.5, "at the same time, though it turns out to have stopped");
            Equal((double)film.Draw(4, 0, ms: 2000).Fighters[0].Pos.X, 11, "in the end");
        }

        static void NoAllocation()
        {
            var film = new Film(Busy());
            Action<Brawl> move = game => game.Fighters[0].Pos.X += 1, other = game => game.Fighters[0].Pos.X -= 1;
            long before = 0;
            for (int tick = 0; tick < 200; tick++)
            {
                if (tick == 100) before = GC.GetAllocatedBytesForCurrentThread();
                film.Next(move);
                film.Draw(tick, 0.2, 30 * tick);
                film.Line.Rewind(tick);
                film.Next(other);
                film.Draw(tick, 0.7, 30 * tick + 15);
                film.Line.Confirm();
            }
            Equal(GC.GetAllocatedBytesForCurrentThread() - before, 0, "bytes allocated");
        }

        static void HandWrittenTable()
        {
            Table<int> table = new Table<int>(), loaded = new Table<int>();
            table.Add(5);
            table.Remove(table.Add(6));
            var w = new BitWriter();
            table.Save(w, (into, row) => into.Write(row));
            loaded.Load(new BitReader().Reset(w.Bytes), from => from.ReadInt());
            Equal((loaded.Count, loaded[1], loaded.Add(7)), (1, 5, table.Add(7)), "the loaded table");
        }

        /// <summary>A timeline that a test steps by hand, and its picture.</summary>
        sealed class Film
        {
            public readonly Timeline Line = new Timeline(2, 8);
            readonly Loaded<Brawl> working;
            readonly Picture<Brawl> picture;

            public Film(Brawl first)
            {
                var states = new StateFactory<Brawl, Keys>(() => new Brawl(), () => new Setup(7, 2, 30));
                (working, picture) = (new Loaded<Brawl>(states.Blank), new Picture<Brawl>(states.Blank, fades: true));
                first.Save(Line.Reset(0).State);
            }

            public void Next(Action<Brawl> step)
            {
                step(working.With(Line[Line.Head]));
                working.SaveTo(Line.Push());
            }

            public Brawl Draw(long tick, double fraction, int ms = 0) => picture.Draw(Line, tick, fraction, ms * Durations.Ms);
        }

        sealed class Listed<TInput> : Game<TInput> where TInput : struct, IInput
        {
            readonly Action<StateCoder> describe;

            public Listed(Action<StateCoder> describe) => this.describe = describe;

            public override void Describe(StateCoder c) => describe(c);

            public override void Init(Setup setup) { }

            public override void Step(Frame<TInput> frame) { }
        }

        struct WiderKeys : IInput
        {
            int move;
            bool jump;

            public void Describe(InputCoder c) => (move, jump) = (c.Int(move, -1, 2), c.Bool(jump, press: 1));
        }

        struct Mapped : IDescribed
        {
            byte[] cells;

            public void Describe(StateCoder c) => c.Field("Cells", ref cells, FieldTag.Const);
        }
    }
}
