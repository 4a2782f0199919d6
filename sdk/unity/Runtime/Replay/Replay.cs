using System;
using System.Collections.Generic;
using System.Linq;

namespace Instep
{
    /// <summary>A recorded match, standing at one tick. Its states are for reading, and good until it moves.</summary>
    public sealed class Replay<TState, TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        const int SeekSeconds = 10;
        const long MaxOwnPoints = 64 << 20; // bytes of the seek points that it makes, since a relay's file has few

        readonly RecordFile file;
        readonly Func<TState> create;
        readonly Rerun<TState, TInput> run;
        readonly Picture<TState> picture;
        readonly List<SeekPoint> points; // by tick, from tick 0
        long ownPoints;

        /// <summary>Opens a file from a server's replays folder or its replay route, at tick 0. A file that is cut plays as far as it goes.</summary>
        /// <exception cref="InstepException">The file is damaged, or from another game or version.</exception>
        public Replay(GameInfo game, byte[] file, Func<TState> create)
        {
            (this.file, this.create) = (new RecordFile(game, file), create);
            if (this.file.Desync != null) throw RecordFile.Unreadable("This is a desync bundle, not a replay: open it with DesyncBundle.");
            LastTick = Math.Max(0, Math.Min(this.file.Final, Outcome?.Tick ?? long.MaxValue));
            points = FilePoints.Prepend(default).ToList();
            run = new Rerun<TState, TInput>(this.file, create);
            picture = new Picture<TState>(run.States.Blank, fades: false);
            run.Restart(default);
        }

        /// <summary>The match's name.</summary>
        public string Match => file.Match;

        /// <summary>What the match started from.</summary>
        public Setup Setup => file.Setup;

        /// <summary>How the server says that it ended; null if it was still running.</summary>
        public Outcome? Outcome => file.Outcome;

        /// <summary>The last tick that the file has.</summary>
        public long LastTick { get; }

        /// <summary>Whether the file has the match to its end.</summary>
        public bool IsWhole => file.Complete && LastTick == Outcome?.Tick;

        /// <summary>Where it stands.</summary>
        public long Tick => run.Simulation.Tick;

        /// <summary>The state of that tick.</summary>
        public TState State => run.Simulation.State;

        /// <summary>The inputs and seats that made that tick; null at tick 0.</summary>
        public Frame<TInput>? Frame => run.Simulation.Frame;

        /// <summary>What that tick emitted.</summary>
        public ReadOnlySpan<GameEvent> Events => Frame == null ? default : Frame.Events.Span;

        IEnumerable<SeekPoint> FilePoints => file.SeekPoints.Where(point => point.Tick > 0 && point.Tick <= LastTick && point.Packed.Count > 0).OrderBy(point => point.Tick);

        /// <summary>Plays one tick.</summary>
        /// <returns>False at the end.</returns>
        public bool Step()
        {
            if (Tick >= LastTick || !run.Next()) return false;
            if (Tick % (SeekSeconds * Setup.TickRate) == 0) KeepSeekPoint();
            return true;
        }

        /// <summary>Moves to a tick, from 0 to <see cref="LastTick"/>. It always plays that tick itself, so Frame and Events tell of it.</summary>
        public void Seek(long tick)
        {
            if (tick < 0 || tick > LastTick) throw new ArgumentOutOfRangeException(nameof(tick), tick, $"The replay has ticks 0 to {LastTick}.");
            SeekPoint from = points[PointBefore(tick)];
            if (tick < Tick || from.Tick > Tick) run.Restart(from);
            while (Tick < tick)
            {
                if (!Step()) throw new ArgumentOutOfRangeException(nameof(tick), tick, $"The game ends at tick {Tick}.");
            }
        }

        /// <summary>Moves to a time of the match, and returns the state to draw there, blended between ticks. A time past an end is that end.</summary>
        public TState ViewAt(TimeSpan time)
        {
            double at = Math.Clamp(time.TotalSeconds * Setup.TickRate, 0, LastTick);
            Seek((long)Math.Ceiling(at));
            return picture.DrawLastStep(run.Simulation.Line, 1 - (Tick - at));
        }

        /// <summary>Plays the match again from tick 0, and compares it with the recorded checksums, states and outcome. The replay does not move.</summary>
        public ReplayVerdict Verify()
        {
            var fresh = new Rerun<TState, TInput>(file, create);
            fresh.Restart(default);
            Simulation<TState, TInput> game = fresh.Simulation;
            ILookup<long, ushort> sums = file.Checksums.ToLookup(sum => sum.Tick, sum => sum.Sum);
            ILookup<long, SeekPoint> states = FilePoints.ToLookup(point => point.Tick);
            (int compared, long right) = (0, 0); // right is the last tick whose checksum matched
            ReplayVerdict Verdict(string? problem) => new ReplayVerdict(game.Tick, game.Hash, game.Last.Result, compared, problem);
            do
            {
                foreach (SeekPoint point in states[game.Tick])
                {
                    FieldDifference? first = fresh.States.FirstDifference(game.Last.State.Span.ToArray(), Rerun<TState, TInput>.Unpack(point.Packed));
                    if (first != null) return Verdict($"at tick {game.Tick} the re-run differs from the recorded state: {first}");
                }
                foreach (ushort sum in sums[game.Tick])
                {
                    if ((ushort)game.Hash != sum) return Verdict($"the re-run leaves the recorded match after tick {right}: at tick {game.Tick} its checksum is {(ushort)game.Hash:x4}, want {sum:x4}");
                    (compared, right) = (compared + 1, game.Tick);
                }
            }
            while (game.Tick < LastTick && fresh.Next());
            return Verdict(CompareEnd(game, right));
        }

        string? CompareEnd(Simulation<TState, TInput> game, long right)
        {
            byte[]? result = game.Last.Result;
            if (file.Checksums.Any(sum => sum.Tick > game.Tick && sum.Tick <= LastTick)) return $"the re-run ends at tick {game.Tick}, and the recorded match went on";
            if (Outcome?.Ending != Ending.Finished || Outcome.Tick > LastTick) return null;
            if (game.Tick != Outcome.Tick) return $"the re-run ends at tick {game.Tick}, and the recorded match at tick {Outcome.Tick}";
            if (result == null && game.Tick != file.Length) return $"the recorded match finished at tick {Outcome.Tick}, and in the re-run the game goes on";
            if (game.Hash != Outcome.Hash) return $"the re-run leaves the recorded match after tick {right}: at tick {game.Tick} its hash is {game.Hash:x16}, want {Outcome.Hash:x16}";
            return Outcome.Result.AsSpan().SequenceEqual(result) ? null : $"the re-run's result is {ReplayVerdict.Hex(result)}, want {ReplayVerdict.Hex(Outcome.Result)}";
        }

        int PointBefore(long tick)
        {
            int at = points.Count - 1;
            while (at > 0 && points[at].Tick >= tick) at--;
            return at;
        }

        void KeepSeekPoint()
        {
            int before = PointBefore(Tick + 1);
            if (Tick - points[before].Tick < SeekSeconds * Setup.TickRate || run.Ended || ownPoints > MaxOwnPoints) return;
            byte[] packed = Snapshot.Pack(run.Simulation.Last.State.Span.ToArray());
            points.Insert(before + 1, new SeekPoint(Tick, default, packed));
            ownPoints += packed.Length;
        }
    }

    /// <summary>What playing a recorded match again has shown. Its Result settles a disputed match.</summary>
    public sealed class ReplayVerdict
    {
        internal ReplayVerdict(long tick, ulong hash, byte[]? result, int checksums, string? problem) =>
            (Tick, Hash, Result, Checksums, Problem) = (tick, hash, result, checksums, problem);

        /// <summary>Whether the re-run agrees with all that the file records.</summary>
        public bool Ok => Problem == null;
        /// <summary>The first thing that differs, if any.</summary>
        public string? Problem { get; }
        /// <summary>Where the re-run stopped.</summary>
        public long Tick { get; }
        /// <summary>Of the state there.</summary>
        public ulong Hash { get; }
        /// <summary>What the game gave to End; null if it did not end.</summary>
        public byte[]? Result { get; }
        /// <summary>How many recorded checksums matched.</summary>
        public int Checksums { get; }

        /// <inheritdoc/>
        public override string ToString() =>
            Problem ?? $"ok: {Tick} ticks to hash {Hash:x16}; {Checksums} checksums match" + (Result == null ? "" : $"; the game ends with the result {Hex(Result)}");

        internal static string Hex(byte[]? bytes) => bytes?.Length > 0 ? string.Concat(bytes.Select(b => b.ToString("x2"))) : "(empty)";
    }
}
