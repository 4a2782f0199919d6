using System;
using System.Linq;

namespace Instep
{
    /// <summary>Finds what would make players' games differ, with no server. Call it from any test framework. It uses reflection.</summary>
    public static class Determinism
    {
        /// <summary>
        /// Plays matches with bots that join, drop out and leave. Each tick is played by objects that have never been loaded, by a new
        /// one that was loaded, and by one that was rolled back, and all must agree. Every field of the game must come back from saving
        /// and loading, unless it is marked <c>[NonSerialized]</c>.
        /// </summary>
        /// <param name="game">The game.</param>
        /// <param name="create">Makes a blank state.</param>
        /// <param name="ticks">The most ticks of one match.</param>
        /// <param name="matches">How many to play, with the seeds 1, 2 and so on. Those with even seeds have random inputs, even if the game has a bot.</param>
        /// <param name="options">Their <see cref="Setup.Options"/>.</param>
        /// <exception cref="DeterminismException">It says at which tick, in which field, and the likely cause.</exception>
        public static void Check<TState, TInput>(GameInfo game, Func<TState> create, int ticks = 1000, int matches = 4, byte[]? options = null)
            where TState : class, IGame<TInput> where TInput : struct, IInput
        {
            if (ticks < 1 || matches < 1) throw new ArgumentException("A check needs at least one match of one tick.");
            for (ulong seed = 1; seed <= (ulong)matches; seed++) new Trial<TState, TInput>(new Setup(seed, game.Seats, game.TickRate, options), create).Run(ticks);
        }

        /// <summary>One match of a check.</summary>
        sealed class Trial<TState, TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
        {
            const int MaxRollback = 4;

            readonly Setup setup;
            readonly Func<TState> create;
            readonly StateFactory<TState, TInput> states;
            readonly Seating<TInput> seating;
            readonly FrameDecoder<TInput> frames;
            readonly Row row, guessed;
            Rand dice;
            long tick, stepping; // the tick that is being checked, and the one that the game last played, which may be ahead

            public Trial(Setup setup, Func<TState> create)
            {
                (this.setup, this.create, states, dice) = (setup, create, new StateFactory<TState, TInput>(create, () => setup), new Rand(setup.Seed));
                (seating, frames, row, guessed) = (new Seating<TInput>(setup), new FrameDecoder<TInput>(setup), new Row(setup.Seats), new Row(setup.Seats));
            }

            public void Run(int ticks)
            {
                try
                {
                    Play(ticks);
                }
                catch (Exception e) when (!(e is DeterminismException))
                {
                    throw new DeterminismException(setup.Seed, Math.Max(tick, stepping), "", $"the game threw {e.GetType().Name}: {e.Message}", e);
                }
            }

            void Play(int ticks)
            {
                TState straight = states.Initial(), twin = create(), rolled = states.Blank();
                twin.Init(setup);
                var now = new Step(straight, null);
                RequireSame(new Step(twin, null), now, "two runs of Init differ", () => Unrepeatable(straight, () => create().Init(setup)));
                while (tick < ticks && now.Result == null)
                {
                    TState loaded = Reload(now);
                    var inMemory = new ObjectComparer(loaded, straight);
                    if (inMemory.Differences.Count > 0)
                    {
                        throw Problem("a field does not come back from saving and loading", inMemory.Differences[0],
                            $"Add it to {(straight is DescribedState ? "Describe" : "Save and Load")}. If it is scratch memory that no tick depends on, mark it [NonSerialized].");
                    }
                    Step before = now;
                    tick++;
                    FillRow(loaded, before);
                    now = Advance(straight, row);
                    RequireSame(Advance(twin, row), now, "two runs with the same inputs differ", () => Unrepeatable(straight, () => Advance(twin, row)));
                    RequireSame(Advance(loaded, row), now, "a state that was saved and loaded plays differently", () => inMemory.Reordered.Count > 0
                        ? $"The order of {string.Join(" and ", inMemory.Reordered)} changes with loading, and Step depends on it: use a Table, a List or a SortedDictionary."
                        : "Step depends on something that is not saved, such as scratch memory, or two fields share one list or object.");
                    RequireSame(RollBack(rolled, before), now, "a state that was rolled back plays differently", () =>
                        "Loading leaves something of a later tick behind, such as scratch memory, elements of a list or the order of a Dictionary.");
                }
                RequireConstKept(straight);
            }

            TState Reload(Step step)
            {
                TState loaded = states.Blank();
                BitReader reader = new BitReader().Reset(step.Saved);
                loaded.Load(reader);
                if (reader.BitsLeft >= 8) throw new DeterminismException(setup.Seed, tick, "", $"Load left {reader.BitsLeft / 8} bytes unread. It must read all that Save writes.");
                RequireSame(new Step(loaded, null), new Step(step.State, null), "a loaded state saves other bytes", () => "Save and Load do not match, or Save goes through a Dictionary.");
                return loaded;
            }

            /// <summary>Chooses the next tick's seats and inputs. Bots and guesses get a copy, which they must leave as it is.</summary>
            void FillRow(TState copy, Step before)
            {
                row.Clear();
                for (int seat = 0; seat < setup.Seats; seat++) Churn(seat);
                seating.PlayBots(setup.Seed % 2 == 1 ? copy as IBot<TInput> : null);
                for (int seat = 0; seat < setup.Seats; seat++)
                {
                    Entry entry = seating.EntryOf(seat);
                    if (entry.Presence == Presence.Present && dice.Below(50) == 0) entry.Age = 1 + (int)dice.Below(20);
                    row[seat] = frames.Resolve(entry, seat, copy as IGuess<TInput>);
                }
                seating.Advance();
                RequireSame(new Step(copy, null), new Step(before.State, null), "Bot or Guess changes the state", () => "They may only read it.");
            }

            void Churn(int seat)
            {
                Presence presence = seating[seat];
                if (presence == Presence.Empty && (tick == 1 || dice.Below(20) == 0)) seating.Join(seat, $"bot {seat} at {tick}", null, bot: true);
                else if (presence == Presence.Away && dice.Below(20) == 0) seating.SetAway(seat, false);
                else if (presence == Presence.Present && dice.Below(400) == 0) seating.SetAway(seat, true);
                else if (presence == Presence.Present && dice.Below(800) == 0) seating.Leave(seat);
            }

            /// <summary>Plays a few ticks with wrong inputs, goes back, and plays the right one.</summary>
            Step RollBack(TState state, Step before)
            {
                state.Load(new BitReader().Reset(before.Saved));
                guessed.Clear();
                for (int seat = 0; seat < setup.Seats; seat++)
                {
                    bool present = row[seat].Presence == Presence.Present;
                    guessed[seat] = present ? new Entry { Presence = Presence.Present, Input = row[(seat + 1) % setup.Seats].Input } : row[seat];
                }
                bool seatsChange = Enumerable.Range(0, setup.Seats).Any(seat => row[seat].Presence is Presence.Joined or Presence.Left);
                for (int ahead = 0, depth = seatsChange ? 1 : 1 + (int)dice.Below(MaxRollback); ahead < depth; ahead++)
                {
                    if (Advance(state, guessed, ahead).Result != null) break;
                }
                state.Load(new BitReader().Reset(before.Saved));
                return Advance(state, row);
            }

            Step Advance(TState state, Row inputs, int ahead = 0)
            {
                Frame<TInput> frame = frames.Decode(stepping = tick + ahead, inputs);
                state.Step(frame);
                return new Step(state, frame);
            }

            void RequireSame(Step got, Step want, string what, Func<string> advice)
            {
                FieldDifference? first =
                    !got.Saved.AsSpan().SequenceEqual(want.Saved) ? Name(got, want) :
                    !got.Events.SequenceEqual(want.Events) ? FieldDifference.First(new ObjectComparer(new { got.Events }, new { want.Events }).Differences) :
                    ReplayVerdict.Hex(got.Result) != ReplayVerdict.Hex(want.Result) || (got.Result == null) != (want.Result == null)
                        ? new FieldDifference("the result", got.Result == null ? "none" : ReplayVerdict.Hex(got.Result), want.Result == null ? "none" : ReplayVerdict.Hex(want.Result)) :
                    null;
                if (first is FieldDifference found) throw Problem(what, found, advice());
            }

            static FieldDifference? Name(Step got, Step want) =>
                FieldDifference.First(got.State is DescribedState described ? described.Diff((DescribedState)(object)want.State) : new ObjectComparer(got.State, want.State).Differences) ??
                FieldDifference.First(FieldDifference.OfBytes("", got.Saved, want.Saved));

            /// <summary>Const fields are shared and never saved again, so only a new Init can show that a Step wrote to one.</summary>
            void RequireConstKept(TState played)
            {
                if (!(played is DescribedState described) || !Fingerprinter.Of(described).HasConst) return;
                TState untouched = new StateFactory<TState, TInput>(create, () => setup).Load(new Step(played, null).Saved);
                if (FieldDifference.First(described.Diff((DescribedState)(object)untouched)) is FieldDifference first)
                {
                    throw Problem("a const field has been changed, at this tick or earlier", first, "Only Init may write to it: remove the tag.");
                }
            }

            string Unrepeatable(TState state, Action again)
            {
                string[] statics = Statics.ChangedBy(again, typeof(TState), new ObjectComparer(state, states.Load(new Step(state, null).Saved)).Types);
                return statics.Length > 0
                    ? $"It changes the static field {string.Join(" and ", statics)}: move that into the state."
                    : "It reads something outside the state and the frame: a static field, a clock, System.Random or an object's hash code.";
            }

            DeterminismException Problem(string what, FieldDifference first, string advice) => new DeterminismException(setup.Seed, tick, first.Field, $"{what}: {first}. {advice}");

            /// <summary>What came of a tick.</summary>
            sealed class Step
            {
                public readonly TState State;
                public readonly byte[] Saved;
                public readonly GameEvent[] Events;
                public readonly byte[]? Result;

                public Step(TState state, Frame<TInput>? frame)
                {
                    var w = new BitWriter();
                    state.Save(w);
                    (State, Saved, Events, Result) = (state, w.Span.ToArray(), frame?.Events.Span.ToArray() ?? Array.Empty<GameEvent>(), frame?.Result);
                }
            }
        }
    }

    /// <summary>A determinism check has failed.</summary>
    public sealed class DeterminismException : Exception
    {
        internal DeterminismException(ulong seed, long tick, string field, string problem, Exception? inner = null)
            : base($"At tick {tick} with seed {seed}, {problem}", inner) => (Seed, Tick, Field) = (seed, tick, field);

        /// <summary>The seed of the match.</summary>
        public ulong Seed { get; }
        /// <summary>The first tick that went wrong; 0 for Init.</summary>
        public long Tick { get; }
        /// <summary>The first field that differs; empty if the game threw.</summary>
        public string Field { get; }
    }
}
