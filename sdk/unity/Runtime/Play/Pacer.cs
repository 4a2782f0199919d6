using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>What a picture shows, in match time. The two differ only in StateSync.</summary>
    internal struct Instant
    {
        public long Own, Others;

        public Instant(long own, long others) => (Own, Others) = (own, others);
    }

    /// <summary>What a pacer needs to know of a match and of its player's options.</summary>
    internal struct PacerSettings
    {
        public Rate Rate;
        public Mode Mode;
        public bool Spectating, Predicts;
        public int StateRate, InputDelay, SendRate;
        public long MaxPrediction, InterpDelay;
        public Lean Lean;

        /// <summary>How far beyond the newest data the playout may run.</summary>
        public readonly long MaxReckon => Mode == Mode.StateSync ? 250 * Ms : Predicts ? 0 : 100 * Ms;

        /// <summary>The time between the server's ticks or views.</summary>
        public readonly long Interval => Rate.At(Mode == Mode.StateSync ? (Rate.PerSecond + StateRate - 1) / StateRate : 1);

        /// <summary>Outside FrameSync a late input halts the match, or makes others simulate again.</summary>
        public readonly Price InputPrice => new Price { Late = Scale(Mode == Mode.FrameSync ? 2 * Ms : 12 * Ms) };

        /// <summary>With prediction or without a seat, the playout does not delay the answer to an input.</summary>
        public readonly Price ArrivalPrice => new Price { Late = Scale(Predicts || Spectating ? 12 * Ms : Ms / 2), Stall = Scale(20 * Ms), Grace = MaxReckon };

        readonly long Scale(long price) => Lean == Lean.Quick ? price / 4 : Lean == Lean.Smooth ? price * 8 : price;
    }

    /// <summary>What a pacer needs to know of its session in each Update.</summary>
    internal struct Progress
    {
        public long Edge; // the newest tick that the server has told of
        public long Last; // the match's last; 0 while that is not known
        public bool Started, Decided, Paused, Quiet;
    }

    /// <summary>
    /// A client's two places in match time. The input clock runs ahead of the server's, by the time that an input takes to get
    /// there. The playout runs behind it, by the time that a tick takes to come back. docs/internals/architecture.md describes both, and
    /// Go's clock.Pacer gives the same results for the same calls.
    /// </summary>
    internal sealed class Pacer
    {
        /// <summary>A silence that no margin should cover, so what follows it teaches the clocks nothing.</summary>
        public const long Outage = 350 * Ms;
        /// <summary>A gap between Updates that is a hitch and not the frame rate.</summary>
        public const long LongFrame = 250 * Ms;
        /// <summary>How far beyond the match clock an input may be.</summary>
        public const long MaxAhead = 4 * Second;
        const long Rounding = Ms * 7 / 10; // covers the whole milliseconds in which a server reports times
        const double Lossless = 0.002; // such a link need miss no input, so one gets up to MaxSafety for jitter and drift
        const long MaxSafety = 4 * Ms;
        const long FirstMargin = Second / 30; // until the server has reported on some inputs
        const long Surge = 50 * Ms; // how far beyond its estimate a delay must be to be followed at once
        const long LockstepSlack = 250 * Ms; // how late a tick may be before the match is taken to be waiting

        /// <summary>What acks have shown of the connection. The caller keeps it up to date.</summary>
        public (long Rtt, long Jitter, double Loss) Link;

        readonly Delay frames = new Delay { Price = new Price { Late = 3 * Ms } }, transits = new Delay(FirstMargin), arrivals = new Delay();
        PacerSettings settings;
        TimeSync sync = new TimeSync();
        Playout playout = new Playout();
        long lastRtt, lastTransit, lastLateness; // the newest samples
        long calmAt; // arrivals before this are the backlog of an outage
        long trusted; // the first input that no outage held up
        long slowest; // of the seats' round trips, in Lockstep
        long edge; // at the last call of Arrived

        public Pacer(long now) => Updated = now;

        public long Updated { get; private set; }

        /// <summary>The time between the last two Updates.</summary>
        public long Elapsed { get; private set; }

        /// <summary>How long it may be until the next Update.</summary>
        public long Frame => frames.Get(0);

        /// <summary>The input clock, once it has been set on this connection. A tick's input is sampled when it passes the tick before.</summary>
        public long? Input { get; private set; }

        /// <summary>How far ahead of the server's clock the input clock is meant to be.</summary>
        public long Lead { get; private set; }

        /// <summary>How far behind it the playout is meant to be.</summary>
        public long Buffer { get; private set; }

        /// <summary>Whether the match time is known.</summary>
        public bool Timed => sync.Known;

        /// <summary>The estimate of the server's steady clock less the client's.</summary>
        public long Offset => sync.Offset;

        public long MaxReckon => settings.MaxReckon;

        /// <summary>How long to allow for an input to reach the server.</summary>
        public long Transit
        {
            get
            {
                long transit = transits.Get(Link.Rtt / 2 + FirstMargin + (settings.SendRate > 0 ? Second / settings.SendRate : 0));
                // After a blip the newest round trip is short again. If it is long too, the link has changed.
                long now = Math.Min(lastTransit, lastRtt);
                if (now > transit + Surge) transit = now;
                return settings.Mode == Mode.Lockstep ? Math.Max(transit, Link.Rtt / 2) : transit; // a match that waits hides how late an input was
            }
        }

        /// <summary>How far to expect the newest data to lag the match clock.</summary>
        public long Lateness => arrivals.Get(Link.Rtt * 3 / 4 + settings.Interval);

        Rate Rate => settings.Rate;

        public long Match(long now) => sync.Match(now, Link.Rtt);

        /// <summary>Makes ready for a new connection. What was learned of the link is kept.</summary>
        public void Restart(in PacerSettings wanted)
        {
            (settings, sync, Input) = (wanted, new TimeSync(), null);
            (transits.Price, arrivals.Price) = (wanted.InputPrice, wanted.ArrivalPrice);
        }

        /// <summary>Lets the playout go back to a tick.</summary>
        public void Rewind(long tick) => (playout, edge) = (new Playout(), tick);

        /// <summary>Keeps what an outage has held up out of the estimates.</summary>
        public void IgnoreBacklog(long now, long nextInput) => (trusted, calmAt) = (nextInput, now + Link.Rtt + Outage);

        public void BeginFrame(long now)
        {
            (Elapsed, Updated) = (now - Updated, now);
            frames.Add(now, Math.Min(Elapsed, LongFrame));
        }

        /// <summary>Takes a reading of the server's clocks, and the round trip that its packet closed (0 if none).</summary>
        public void Observe(long now, long rtt, in Reading reading, long slowestRtt)
        {
            if (rtt > 0) lastRtt = rtt;
            else if (!sync.Known) rtt = Link.Rtt;
            (bool known, long before) = (sync.Known, sync.Offset);
            sync.Observe(now, rtt, reading);
            slowest = slowestRtt;
            if (!known) return;
            // Delays are measured against the estimate of the server's clock. When that moves, the link is still the same.
            transits.Shift(before - sync.Offset);
            arrivals.Shift(sync.Offset - before);
        }

        /// <summary>Takes the server's report of how long an input took to reach it. Offset is what it was when the input was sent.</summary>
        public void InputArrived(long now, long tick, long transit, long offset)
        {
            lastTransit = transit + offset - sync.Offset;
            // No error of the offset explains less than this. It means that the match clock halted or skipped.
            if (tick >= trusted && lastTransit >= -Link.Rtt) transits.Add(now, lastTransit);
        }

        /// <summary>Takes the newest tick that the server has told of, after each packet.</summary>
        public void Arrived(long now, long newest)
        {
            if (newest > edge && sync.Known)
            {
                lastLateness = Match(now) - Rate.At(newest) + settings.Interval;
                if (now >= calmAt) arrivals.Add(now, Match(now) - Rate.At(edge));
            }
            edge = newest;
        }

        /// <summary>Moves both clocks on, and returns the times at which to draw.</summary>
        public Instant Steer(long now, in Progress progress)
        {
            bool timed = progress.Started && Timed;
            SteerPlayout(now, progress, timed);
            if (timed && !settings.Spectating) SteerInput(now, progress);
            long own = playout.At;
            if (settings.Predicts && Input != null) own = Math.Min(Input.Value - Rate.At(settings.InputDelay), own + settings.MaxPrediction);
            // The seat's own rows are not drawn older than the others, as far as inputs or views reach.
            if (settings.Mode == Mode.StateSync) own = Math.Max(own, Math.Min(playout.At, Math.Max(Input ?? 0, Rate.At(progress.Edge))));
            return new Instant(own, playout.At);
        }

        void SteerPlayout(long now, in Progress progress, bool timed)
        {
            long end = Rate.At(progress.Edge), reckon = progress.Paused ? 0 : MaxReckon;
            if (progress.Last > 0) reckon = Math.Min(reckon, Math.Max(0, Rate.At(progress.Last) - end));
            if (progress.Last > 0 && progress.Edge >= progress.Last && (progress.Decided || !timed))
            {
                playout.Advance(Elapsed, end, end, 0);
            }
            else if (timed)
            {
                bool chosen = settings.InterpDelay > 0 && settings.Mode == Mode.StateSync;
                Buffer = chosen ? Link.Rtt / 2 + settings.InterpDelay : Math.Max(Lateness, lastLateness - Surge);
                playout.Advance(Elapsed, Match(now) - Buffer, end, reckon);
            }
        }

        void SteerInput(long now, in Progress progress)
        {
            bool lockstep = settings.Mode == Mode.Lockstep;
            long lead = Transit + Rounding + Frame;
            if (Link.Loss < Lossless) lead += Math.Min(Link.Jitter, MaxSafety);
            if (lockstep) lead += Math.Max(0, slowest - Link.Rtt); // so that all seats have one input delay
            if (!settings.Predicts) lead = Math.Max(lead, Rate.At(settings.InputDelay));
            Lead = Math.Clamp(lead, Ms, MaxAhead * 7 / 8) - Rate.At(1);

            long target = Math.Min(Match(now), lockstep ? Rate.At(progress.Edge) + Lateness + LockstepSlack : long.MaxValue) + Lead;
            if (Input == null || !settings.Predicts)
            {
                Input = Math.Max(Input ?? target, target); // nobody sees this clock, so it may jump or wait
                return;
            }
            long next = Steering.Gently.Steer(Input.Value, Elapsed, target);
            Input = !sync.Running || progress.Quiet || Elapsed > LongFrame ? Math.Max(Input.Value, Math.Min(next, target)) : next;
        }
    }
}
