using System;

namespace Instep
{
    /// <summary>The values of enum instep_code.</summary>
    internal enum NativeCode
    {
        Ok, Failed, MatchOver, Version, Kicked, SeatLost, InputFull, Expired, Unreachable, Full, Seated, Denied, NoMatch, Closed, BadInput, NotJoined, Panicked,
    }

    /// <summary>
    /// Converts the structs that are the same in every game's header. Their layouts never change, and a test of package
    /// csharp compares the offsets here with the library's.
    /// </summary>
    internal sealed class NativeRecords
    {
        public const int EventSize = 56, MessageSize = 24;

        enum StatusAt { Stage = 0, OwnTick = 96, OthersTick = 104, Final = 112, Behind = 128, Silence = 136, Paused = 144, PausedBy = 145, Disputed = 146, Outcome = 152, WaitingFor = 216 }

        enum OutcomeAt { Ending = 0, Tick = 16, Hash = 24, Result = 32, Reason = 48 }

        enum StatsAt
        {
            Transport = 0, RTT = 16, Jitter = 24, Loss = 32, Buffer = 40, Rollbacks = 48, MaxRollback = 56, Stalls = 72, InputsMissed = 88, BytesSent = 96,
            BytesReceived = 104, Dropped = 112, Reconnects = 120, RecoveredFrom = 128, Desyncs = 144, LastDesync = 152, OrdersExpired = 224,
        }

        enum DesyncAt { Tick = 8, Field = 16, Got = 32, Want = 48 }

        enum EventAt { Kind = 0, Phase = 2, CaughtUp = 3, Subject = 4, Value = 8, At = 16, Tick = 40, Key = 48 }

        enum MessageAt { From = 0, Data = 8 }

        public Status Status;
        public Stats Stats;
        public long ConfirmedTick;
        public (double Own, double Others) Shown;

        Text transport, source, field, got, want;
        long desyncTick;

        public TransportKind Transport => transport.ToString() == "websocket" ? TransportKind.WebSocket : TransportKind.Udp;

        public void ReadStatus(NativeImage m)
        {
            Status.Stage = (Stage)m.Int8((int)StatusAt.Stage);
            Status.Behind = m.Int64((int)StatusAt.Behind);
            Status.Silence = m.Milliseconds((int)StatusAt.Silence);
            Status.PausedBy = m.Bool((int)StatusAt.Paused) ? m.Int8((int)StatusAt.PausedBy) : (int?)null;
            Status.Disputed = m.Bool((int)StatusAt.Disputed);
            Status.Outcome ??= OutcomeOf(m.At((int)StatusAt.Outcome));
            ConfirmedTick = m.Int64((int)StatusAt.Final);
            Shown = (m.Double((int)StatusAt.OwnTick), m.Double((int)StatusAt.OthersTick));

            int count = m.List((int)StatusAt.WaitingFor, out NativeImage seats);
            bool same = count == Status.WaitingFor.Count;
            for (int i = 0; same && i < count; i++) same = seats.Int8(i) == Status.WaitingFor[i];
            if (!same) Status.AwaitedSeats = Array.ConvertAll(m.Bytes((int)StatusAt.WaitingFor).ToArray(), seat => (int)seat);
        }

        public void ReadStats(NativeImage m)
        {
            int Count(StatsAt at) => (int)m.Int64((int)at);
            (Stats.Rtt, Stats.Jitter, Stats.Buffer) = (m.Milliseconds((int)StatsAt.RTT), m.Milliseconds((int)StatsAt.Jitter), m.Milliseconds((int)StatsAt.Buffer));
            (Stats.Loss, Stats.BytesSent, Stats.BytesReceived) = (m.Double((int)StatsAt.Loss), m.Int64((int)StatsAt.BytesSent), m.Int64((int)StatsAt.BytesReceived));
            (Stats.Rollbacks, Stats.MaxRollback, Stats.Stalls) = (Count(StatsAt.Rollbacks), Count(StatsAt.MaxRollback), Count(StatsAt.Stalls));
            (Stats.InputsMissed, Stats.OrdersExpired) = (Count(StatsAt.InputsMissed), Count(StatsAt.OrdersExpired));
            (Stats.Reconnects, Stats.Dropped, Stats.Desyncs) = (Count(StatsAt.Reconnects), Count(StatsAt.Dropped), Count(StatsAt.Desyncs));
            transport = m.Text((int)StatsAt.Transport, transport);
            source = m.Text((int)StatsAt.RecoveredFrom, source);
            Stats.RecoveredFrom = source.ToString() switch { "disk" => Source.Disk, "server" => Source.Server, "peer" => Source.Peer, _ => Source.Log };
            if (Stats.Desyncs > 0) ReadDesync(m.At((int)StatsAt.LastDesync));
        }

        void ReadDesync(NativeImage m)
        {
            var now = (m.Int64((int)DesyncAt.Tick), m.Text((int)DesyncAt.Field, field), m.Text((int)DesyncAt.Got, got), m.Text((int)DesyncAt.Want, want));
            if (Stats.LastDesync != null && now.Equals((desyncTick, field, got, want))) return;
            (desyncTick, field, got, want) = now;
            Stats.LastDesync = field.Utf8.IsEmpty ? $"tick {desyncTick}" : $"tick {desyncTick}: {field} is {got}, want {want}";
        }

        static Outcome? OutcomeOf(NativeImage m) => m.Bytes((int)OutcomeAt.Ending).IsEmpty ? null : new Outcome(
            m.String((int)OutcomeAt.Ending), m.Int64((int)OutcomeAt.Tick), (ulong)m.Int64((int)OutcomeAt.Hash),
            m.Bytes((int)OutcomeAt.Result).ToArray(), m.String((int)OutcomeAt.Reason));

        public static MatchEvent EventOf(NativeImage m)
        {
            var e = new GameEvent
            {
                Kind = (ushort)m.Int16((int)EventAt.Kind),
                Subject = (uint)m.Int32((int)EventAt.Subject),
                Value = m.Int64((int)EventAt.Value),
                At = m.Vec3((int)EventAt.At),
            };
            return new MatchEvent(e, m.Int64((int)EventAt.Tick), (ulong)m.Int64((int)EventAt.Key), (Phase)m.Int8((int)EventAt.Phase), m.Bool((int)EventAt.CaughtUp));
        }

        public static Message MessageOf(NativeImage m) => new Message(m.Int8((int)MessageAt.From), m.Bytes((int)MessageAt.Data).ToArray());

        /// <summary>Writes an instep_options.</summary>
        public static void Write(NativeWriter w, ClientOptions options)
        {
            w.Reserve(120);
            w.CString(0, options.SnapshotDir ?? "");
            w.CString(8, options.Transport?.ToString().ToLowerInvariant() ?? "");
            w.Put(32, options.InputDelay);
            w.Put(36, options.SendRate);
            w.Put(40, (int)Math.Ceiling(options.InterpDelay.TotalMilliseconds));
            w.Put(44, (int)Math.Ceiling(options.CatchUpBudget.TotalMilliseconds));
            w.Put(48, (byte)options.Lean);
            w.Put(49, options.ManualReady);
        }

        public static Failure FailureOf(NativeCode code) => code switch
        {
            NativeCode.MatchOver => Failure.MatchOver,
            NativeCode.Version => Failure.Version,
            NativeCode.Kicked => Failure.Kicked,
            NativeCode.SeatLost => Failure.SeatLost,
            NativeCode.Expired => Failure.Expired,
            NativeCode.Unreachable => Failure.Unreachable,
            NativeCode.Panicked => Failure.Game,
            _ => Failure.Refused,
        };
    }
}
