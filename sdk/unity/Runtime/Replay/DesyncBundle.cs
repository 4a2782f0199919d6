using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using System.Xml.Linq;

namespace Instep
{
    /// <summary>Which of a bundle's two states this build arrives at, when it plays the bundle's inputs.</summary>
    public enum RerunGives
    {
        /// <summary>The bundle lacks the inputs or states to tell.</summary>
        Unknown,
        /// <summary>That of the bundle's seat.</summary>
        SeatState,
        /// <summary>That of the match, or of the other side of a dispute.</summary>
        OtherState,
        /// <summary>A third state: Step is not deterministic, or both were wrong.</summary>
        Neither,
    }

    /// <summary>What a server keeps of a desync or a dispute: two states of one tick, and the inputs that led there. Print it for a report.</summary>
    public sealed class DesyncBundle<TState, TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        const int MaxDifferences = 1000, MaxPrinted = 20;

        readonly string match, platform, otherPlatform;

        /// <summary>Opens a file from a server's desyncs folder, compares its states and plays its inputs.</summary>
        /// <exception cref="InstepException">The file is damaged, or from another game or version.</exception>
        public DesyncBundle(GameInfo game, byte[] file, Func<TState> create)
        {
            var records = new RecordFile(game, file);
            XElement desync = records.Desync ?? throw RecordFile.Unreadable("This is not a desync bundle: a server keeps those in the desyncs folder of its --data.");
            if (!records.Complete) throw RecordFile.Unreadable("The bundle is cut short: copy it again.");
            XElement? rival = desync.Element("rival");
            (Seat, Tick, StateTick) = ((int)RecordFile.Number(desync, "seat"), (long)RecordFile.Number(desync, "tick"), (long)RecordFile.Number(desync, "state_tick"));
            (match, platform, otherPlatform) = (records.Match, desync.Text("client"), rival?.Text("client") ?? "");
            OtherSeat = rival == null ? (int?)null : (int)RecordFile.Number(rival, "seat");

            SeekPoint start = records.SeekPoints.LastOrDefault();
            var run = new Rerun<TState, TInput>(records, create, start.Key);
            (byte[]? seats, byte[]? others) = (null, null);
            (SeatState, OtherState) = (Load(run.States, records.Theirs, ref seats), Load(run.States, records.Ours, ref others));
            Differences = SeatState == null || OtherState == null ? Array.Empty<FieldDifference>() : Compare(run.States, seats!, others!).Take(MaxDifferences).ToArray();

            run.Restart(start);
            while (run.Simulation.Tick < StateTick && run.Next()) continue;
            bool Is(byte[]? state) => state != null && run.Simulation.Last.State.Span.SequenceEqual(state);
            Rerun = run.Simulation.Tick != StateTick ? RerunGives.Unknown :
                Is(others) ? RerunGives.OtherState :
                Is(seats) ? RerunGives.SeatState :
                others == null || (seats == null && rival != null) ? RerunGives.Unknown : RerunGives.Neither;
        }

        /// <summary>The seat that left the match's state, or one side of a dispute.</summary>
        public int Seat { get; }
        /// <summary>The other side of a dispute; null if the match had a right state.</summary>
        public int? OtherSeat { get; }
        /// <summary>The first tick that differed.</summary>
        public long Tick { get; }
        /// <summary>The tick of the two states: the same, unless nobody still had that one.</summary>
        public long StateTick { get; }
        /// <summary>The seat's state; null if it sent none that can be loaded.</summary>
        public TState? SeatState { get; }
        /// <summary>The match's state, or the other side's.</summary>
        public TState? OtherState { get; }
        /// <summary>The fields in which the seat's state differs from the other; the first 1,000.</summary>
        public IReadOnlyList<FieldDifference> Differences { get; }
        /// <summary>Which side this build agrees with.</summary>
        public RerunGives Rerun { get; }

        /// <inheritdoc/>
        public override string ToString()
        {
            string other = OtherSeat == null ? "the match" : $"seat {OtherSeat}";
            var report = new StringBuilder($"In match {match}, seat {Seat} ({platform}) differs from {other}{(OtherSeat == null ? "" : $" ({otherPlatform})")} at tick {Tick}.\n");
            if (SeatState == null || OtherState == null) report.Append("The bundle does not have both states, so there is nothing to compare.\n");
            else if (Differences.Count == 0) report.Append("The states are equal, so only the results or checksums that the players reported differ.\n");
            foreach (FieldDifference difference in Differences.Take(MaxPrinted)) report.Append($"  {difference}\n");
            if (Differences.Count > MaxPrinted) report.Append("  and more\n");
            report.Append(Rerun switch
            {
                RerunGives.OtherState => $"A re-run here gives the state of {other}.",
                RerunGives.SeatState => $"A re-run here gives the state of seat {Seat}.",
                RerunGives.Neither => "A re-run here gives neither state: try Determinism.Check.",
                _ => "The bundle does not have enough for a re-run to tell who is right.",
            });
            return new string(report.ToString().Select(c => char.IsControl(c) && c != '\n' ? '?' : c).ToArray()); // players wrote parts of it
        }

        /// <summary>A player sent the state, so it may be anything.</summary>
        static TState? Load(StateFactory<TState, TInput> states, ArraySegment<byte> packed, ref byte[]? saved)
        {
            try
            {
                return packed.Count == 0 ? null : states.Load(saved = Snapshot.Unpack(packed));
            }
            catch (Exception e) when (e is InvalidDataException || e is InstepException)
            {
                return null;
            }
        }

        /// <summary>A tool may use reflection, so a game with its own Save and Load gets names here too.</summary>
        IEnumerable<FieldDifference> Compare(StateFactory<TState, TInput> states, byte[] seats, byte[] others)
        {
            List<FieldDifference> fields = SeatState is DescribedState ? new List<FieldDifference>() : new ObjectComparer(SeatState!, OtherState!).Differences;
            return fields.Count > 0 ? fields : states.Compare(seats, others);
        }
    }
}
