using System;
using System.Collections.Generic;
using System.Globalization;
using System.Xml.Linq;

namespace Instep
{
    /// <summary>What a client is doing.</summary>
    public enum Stage
    {
        /// <summary>The server has not answered yet.</summary>
        Connecting,
        /// <summary>A state is on its way.</summary>
        Loading,
        /// <summary>It waits for the match to start, for Ready, or after the last tick for the outcome.</summary>
        Waiting,
        /// <summary>It runs ticks faster than real time.</summary>
        CatchingUp,
        /// <summary>It plays in step with the match.</summary>
        Playing,
        /// <summary>It has lost the connection, and is trying again.</summary>
        Reconnecting,
        /// <summary>The match is over for it.</summary>
        Over,
    }

    /// <summary>The state of a client and its match.</summary>
    public struct Status
    {
        /// <summary>What the client is doing.</summary>
        public Stage Stage;
        /// <summary>How many ticks it is behind, beyond the delay of its link.</summary>
        public long Behind;
        /// <summary>The time since the server was heard.</summary>
        public TimeSpan Silence;
        /// <summary>The seat that has paused the match, if any.</summary>
        public int? PausedBy;
        /// <summary>Whether a relay's players differ and have no majority.</summary>
        public bool Disputed;
        /// <summary>Null until the server has told it.</summary>
        public Outcome? Outcome;

        internal int[]? AwaitedSeats;

        /// <summary>The seats that keep the match from going on: those of a roster that are not ready, or in Lockstep those whose input is over a quarter of a second late.</summary>
        public IReadOnlyList<int> WaitingFor => AwaitedSeats ?? Array.Empty<int>();
    }

    /// <summary>Where a client got the state to go on from.</summary>
    public enum Source
    {
        /// <summary>It played the log from its own state, or from the start.</summary>
        Log,
        /// <summary>Its own snapshot.</summary>
        Disk,
        /// <summary>A server that runs the game.</summary>
        Server,
        /// <summary>Another player.</summary>
        Peer,
    }

    /// <summary>A client's measures of its link and its work.</summary>
    public struct Stats
    {
        /// <summary>The round trip, and its mean deviation.</summary>
        public TimeSpan Rtt, Jitter;
        /// <summary>The share of its packets that do not arrive.</summary>
        public double Loss;
        /// <summary>How far its inputs run ahead of the server's clock, and its picture behind.</summary>
        public TimeSpan Lead, Buffer;
        /// <summary>How often it simulated again, and the most ticks at once.</summary>
        public int Rollbacks, MaxRollback;
        /// <summary>How often a StateSync prediction was wrong.</summary>
        public int Corrections;
        /// <summary>How often the picture stood still.</summary>
        public int Stalls;
        /// <summary>Own inputs that came too late to count.</summary>
        public int InputsMissed;
        /// <summary>Orders that were dropped because they had waited past their ttl.</summary>
        public int OrdersExpired;
        /// <summary>New connections after the first.</summary>
        public int Reconnects;
        /// <summary>Packets and deltas that were damaged or could not be used.</summary>
        public int Dropped;
        /// <summary>UDP payload.</summary>
        public long BytesSent, BytesReceived;
        /// <summary>Where it got its state, at its last start or after its last outage.</summary>
        public Source RecoveredFrom;
        /// <summary>How often its state was found wrong and repaired.</summary>
        public int Desyncs;
        /// <summary>The last desync or dispute, such as "tick 60: Fighters[1].Hp is 79, want 80". A game with its own Save gets a byte in place of a field.</summary>
        public string? LastDesync;
    }

    /// <summary>How a match came to be over.</summary>
    public enum Ending
    {
        /// <summary>The game called End, or the match reached its length.</summary>
        Finished,
        /// <summary>A relay's players had no majority.</summary>
        Disputed,
        /// <summary>By the backend, a failure of the game on the server, or a roster that did not load.</summary>
        Aborted,
        /// <summary>No player was connected for too long.</summary>
        Abandoned,
    }

    /// <summary>How a match ended, as the server announces it.</summary>
    public sealed class Outcome
    {
        internal Outcome(long tick, ulong hash, byte[] result) => (Ending, Tick, Hash, Result, Reason) = (Ending.Finished, tick, hash, result, "");

        internal Outcome(string ending, long tick, ulong hash, byte[] result, string reason) =>
            (Ending, Tick, Hash, Result, Reason) = (EndingOf(ending), tick, hash, result, reason);

        internal Outcome(BitReader r)
        {
            (Tick, Hash, Result) = (r.ReadTick(), r.ReadVarint(), r.ReadBlob(Limits.Result).AsSpan().ToArray());
            Ending = EndingOf(r.ReadString());
            Reason = r.ReadString();
        }

        internal Outcome(XElement json)
        {
            Tick = long.Parse(json.Text("tick"), CultureInfo.InvariantCulture);
            Hash = ulong.Parse(json.Element("hash")?.Value ?? "0", CultureInfo.InvariantCulture);
            (Result, Ending, Reason) = (Convert.FromBase64String(json.Text("result")), EndingOf(json.Text("ending")), json.Text("reason"));
        }

        static Ending EndingOf(string name) =>
            name switch { "finished" => Ending.Finished, "disputed" => Ending.Disputed, "abandoned" => Ending.Abandoned, _ => Ending.Aborted };

        /// <summary>How it ended.</summary>
        public Ending Ending { get; }
        /// <summary>The last tick.</summary>
        public long Tick { get; }
        /// <summary>The hash of the state at that tick, if the match finished.</summary>
        public ulong Hash { get; }
        /// <summary>What the game gave to End.</summary>
        public byte[] Result { get; }
        /// <summary>Why, if it did not finish.</summary>
        public string Reason { get; }

        /// <summary>A line for a log, such as "Finished at tick 240 with the result 01". The result is in hexadecimal.</summary>
        public override string ToString() =>
            $"{Ending} at tick {Tick}" + (Ending == Ending.Finished ? $" with the result {ReplayVerdict.Hex(Result)}" : "") + (Reason == "" ? "" : $": {Reason}");
    }

    /// <summary>How sure an event is. Each comes as Predicted, and then as one of the other two.</summary>
    public enum Phase
    {
        /// <summary>It is to be shown now.</summary>
        Predicted,
        /// <summary>Its tick is final.</summary>
        Confirmed,
        /// <summary>It did not happen after all.</summary>
        Cancelled,
    }

    /// <summary>A game's event in one of its phases.</summary>
    public readonly struct MatchEvent
    {
        /// <summary>What the game emitted.</summary>
        public readonly GameEvent Event;
        /// <summary>When.</summary>
        public readonly long Tick;
        /// <summary>The same in each phase.</summary>
        public readonly ulong Key;
        /// <summary>How sure it is.</summary>
        public readonly Phase Phase;
        /// <summary>Its tick was skipped and not shown, as after a rejoin. Do not play its sound. After a long outage some events never come.</summary>
        public readonly bool CaughtUp;

        internal MatchEvent(GameEvent e, long tick, ulong key, Phase phase, bool caughtUp) => (Event, Tick, Key, Phase, CaughtUp) = (e, tick, key, phase, caughtUp);

        internal MatchEvent As(Phase phase) => new MatchEvent(Event, Tick, Key, phase, CaughtUp);
    }

    /// <summary>What another seat has sent.</summary>
    public readonly struct Message
    {
        /// <summary>The sender's seat.</summary>
        public readonly int From;
        /// <summary>What it sent.</summary>
        public readonly byte[] Data;

        internal Message(int from, byte[] data) => (From, Data) = (from, data);
    }
}
