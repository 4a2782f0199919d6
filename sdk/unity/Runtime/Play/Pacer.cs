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

    /// <summary>
    /// A client's two places in match time. The input clock runs ahead of the server's by enough for inputs to arrive
    /// in time. The playout runs behind it by enough for the server's data to arrive in time.
    /// </summary>
    internal sealed class Pacer
    {
        /// <summary>A silence that no margin should cover, so it teaches the clocks nothing.</summary>
        public const long Outage = 350 * Ms;
        /// <summary>A gap between Updates that is a hitch and not the frame rate.</summary>
        public const long LongFrame = 250 * Ms;
        /// <summary>How far StateSync draws beyond its newest view.</summary>
        public const long MaxReckon = 250 * Ms;
        /// <summary>How far beyond the match clock an input may be.</summary>
        public const long MaxAhead = 4 * Second;
        const long MaxRise = 250 * Ms; // of a margin, by one sample

        readonly Session session;
        readonly Peak transit = new Peak();
        TimeSync sync = new TimeSync();
        Playout playout = new Playout();
        long calmAt; // arrivals before this are the backlog of an outage
        long trusted; // the first input that no outage held up
        long slowest; // of the seats' round trips, in Lockstep
        long edge; // the newest tick that had come at the last look

        public Pacer(Session session, long now) => (this.session, Updated) = (session, now);

        public long Updated { get; private set; }

        /// <summary>The time between the last two Updates, and the usual one.</summary>
        public long Elapsed { get; private set; }

        public long Frame { get; private set; }

        /// <summary>The input clock, once it has been set on this connection.</summary>
        public long? Input { get; private set; }

        /// <summary>Whether the match has started and its time is known.</summary>
        public bool Timed => session.Started && sync.Known;

        public long MatchTime => sync.Match(session.Now, Link.Rtt);

        public long PlayoutAt => playout.At;

        /// <summary>How long an input may take to reach the server.</summary>
        public long Transit => transit.Get(Link.Rtt * 3 / 4 + Math.Min(Rate.At(2), 100 * Ms));

        /// <summary>How far the newest data may lag the match clock.</summary>
        public long Lateness => playout.Need.Get(Link.Rtt * 3 / 4 + Interval + Math.Min(Interval, 100 * Ms));

        Quality Link => session.Channel.Quality;

        Rate Rate => session.Rate;

        bool StateSync => session.Welcome.Mode == Mode.StateSync;

        /// <summary>The time between the server's reports.</summary>
        long Interval => Rate.At(StateSync ? (Rate.PerSecond + session.Welcome.StateRate - 1) / session.Welcome.StateRate : 1);

        /// <summary>How far the input clock should run ahead. A tick's input is sampled when that clock passes the tick before.</summary>
        long Lead
        {
            get
            {
                long lead = Transit + Margin(stalls: session.Welcome.Mode == Mode.Lockstep) + Frame;
                if (session.Welcome.Mode == Mode.Lockstep) lead += Math.Max(0, slowest - Link.Rtt); // so that all seats have one input delay
                if (!session.Predicts) lead = Math.Max(lead, Rate.At(session.Options.InputDelay));
                return Math.Clamp(lead, Ms, MaxAhead * 7 / 8) - Rate.At(1);
            }
        }

        public void Tick(long now)
        {
            (Elapsed, Updated) = (now - Updated, now);
            if (Frame == 0) Frame = Math.Min(Elapsed, LongFrame);
            Frame += (Math.Min(Elapsed, LongFrame) - Frame) / 16;
        }

        /// <summary>Forgets what holds only for one connection.</summary>
        public void Restart() => (sync, Input) = (new TimeSync(), null);

        /// <summary>Lets the playout go back to a tick.</summary>
        public void Rewind(long tick) => (playout, edge) = (new Playout(), tick);

        /// <summary>Keeps the backlog that follows an outage out of the margins.</summary>
        public void IgnoreBacklog() => (trusted, calmAt) = (session.Inputs.Next, session.Now + Link.Rtt + Outage);

        public void Take(in Timing timing, long rtt)
        {
            sync.Observe(session.Now, rtt == 0 && !sync.Known ? Link.Rtt : rtt, timing);
            slowest = timing.Slowest;
            SentInput? sent = session.Inputs.At(timing.Input);
            if (sent != null && timing.Input >= trusted) transit.Add(session.Now, Math.Min(sent.Ahead - timing.Early, Transit + MaxRise));
        }

        /// <summary>Lets the playout learn from how late new data has come.</summary>
        public void Arrived(long newEdge)
        {
            if (newEdge > edge && Timed && session.Now >= calmAt) playout.Need.Add(session.Now, Math.Min(MatchTime - Rate.At(edge), Lateness + MaxRise));
            edge = newEdge;
        }

        /// <summary>Moves both clocks on, and returns the time that the picture should show.</summary>
        public Instant Steer(long newest, Instant shown)
        {
            long end = Rate.At(newest) + (StateSync && !session.AtEnd ? MaxReckon : 0);
            if (session.AtEnd && (session.Outcome != null || !Timed))
            {
                playout.Advance(Elapsed, end, end, 0);
            }
            else if (Timed)
            {
                long chosen = StateSync ? FromTimeSpan(session.Options.InterpDelay) : 0, margin = Margin(stalls: !session.Predicts);
                long buffer = chosen > 0 ? Link.Rtt / 2 + chosen : Lateness + margin;
                session.Stats.Buffer = ToTimeSpan(buffer);
                playout.Advance(Elapsed, MatchTime - buffer, end, margin * 3 / 4);
            }
            if (Timed && !session.Spectating) SteerInput(newest);
            long own = playout.At;
            if (session.Predicts && Input != null) own = Math.Min(Input.Value - Rate.At(session.Options.InputDelay), own + session.Welcome.MaxPrediction);
            return new Instant(Math.Max(own, shown.Own), Math.Max(playout.At, shown.Others));
        }

        /// <summary>The time to spare beyond the worst delay seen. A deadline that stalls the picture gets enough for one more loss in a row.</summary>
        long Margin(bool stalls) => 4 * Ms + Link.Jitter / 2 + (stalls && Link.Loss > Quality.Lossy ? Math.Min(Rate.At(1), Connection.RepeatAfter) : 0);

        void SteerInput(long newest)
        {
            // Past this, a Lockstep match is probably waiting for this seat.
            long most = session.Welcome.Mode == Mode.Lockstep ? Rate.At(newest) + Lateness + MaxRise : long.MaxValue;
            long lead = Lead, target = Math.Min(MatchTime, most) + lead, input = Input ?? target;
            long next = Playout.Steer(input, Elapsed, target, session.Predicts ? 250 * Ms : 50 * Ms); // a prediction shows this clock
            bool unsure = Input == null || !sync.Running || session.Channel.Quiet(session.Now) || MatchTime > most || Elapsed > LongFrame;
            Input = unsure ? Math.Max(input, Math.Min(next, target)) : next;
            session.Stats.Lead = ToTimeSpan(lead);
        }
    }
}
