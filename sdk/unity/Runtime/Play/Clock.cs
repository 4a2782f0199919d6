using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>Converts between ticks and match time, which is the time since tick 0 less any spent halted.</summary>
    internal readonly struct Rate
    {
        public readonly int PerSecond;

        public Rate(int perSecond) => PerSecond = perSecond;

        public long At(long tick) => -FloorDiv(-tick * Second, PerSecond);

        /// <summary>The last tick at or before a time; so also the whole ticks in a duration.</summary>
        public long Floor(long time) => FloorDiv(time * PerSecond, Second);

        public long Ceil(long time) => Floor(time - 1) + 1;

        /// <summary>How far a time is from its tick to the next, in [0, 1).</summary>
        public double Fraction(long time) => (double)(time - At(Floor(time))) * PerSecond / Second;

        /// <summary>By how many ticks a time is past a tick; 0 if it is not.</summary>
        public float TicksPast(long tick, long time) => (float)Math.Max(0, time - At(tick)) * PerSecond / Second;

        static long FloorDiv(long a, long b) => (a < 0 ? a - b + 1 : a) / b;
    }

    /// <summary>What a server says of its clocks in one packet.</summary>
    internal readonly struct Reading
    {
        public readonly long Steady, Match; // a clock that never halts, and the match's
        public readonly bool Running;

        public Reading(long steady, long match, bool running) => (Steady, Match, Running) = (steady, match, running);
    }

    /// <summary>Estimates the server's match time from its readings.</summary>
    internal sealed class TimeSync
    {
        Reading last;
        long offset; // the server's steady clock minus ours
        long best, bestAt; // the round trip of the sample behind the offset

        public bool Known => best > 0;

        public long Offset => offset;

        public bool Running => last.Running;

        /// <summary>Takes a reading that arrived now and closed a round trip (0 if none).</summary>
        public void Observe(long now, long rtt, in Reading reading)
        {
            if (reading.Steady >= last.Steady) last = reading;
            if (rtt == 0) return;
            // A sample is off by at most half its round trip. A faster one is better; an old one loses worth as clocks drift.
            long sample = reading.Steady + rtt / 2 - now;
            if (best == 0 || Math.Abs(sample - offset) > rtt / 2 + 5 * Ms || rtt < best / 2) offset = sample;
            else if (rtt <= best + (now - bestAt) / 200) offset += (sample - offset) / 3;
            else return;
            (best, bestAt) = (rtt, now);
        }

        /// <summary>The match time now. It runs on from the last reading only for a while.</summary>
        public long Match(long now, long rtt) => last.Match + Math.Min(now + offset - last.Steady, last.Running ? rtt + Second : rtt / 2);
    }

    /// <summary>How a clock that a player sees moves towards its target. Within 16 ms of it the clock runs up to 4% fast or slow.</summary>
    internal readonly struct Steering
    {
        public static readonly Steering Gently = new Steering(Second, 250 * Ms), Quickly = new Steering(100 * Ms, 500 * Ms);

        readonly long settle; // the time in which it would make up the rest, at its present pace
        readonly long leap; // it jumps when it is further behind than this

        Steering(long settle, long leap) => (this.settle, this.leap) = (settle, leap);

        /// <summary>Moves a clock on by elapsed and towards a target, at from half to twice its normal speed.</summary>
        public long Steer(long at, long elapsed, long target)
        {
            const long near = 16 * Ms, slowSettle = 400 * Ms;
            long off = target - (at + elapsed), distance = Math.Abs(off);
            if (off > leap) return target;
            long perMille = 1000 * Math.Min(distance, near) / slowSettle + 1000 * Math.Max(0, distance - near) / settle;
            return at + elapsed + Math.Sign(off) * Math.Min(distance, elapsed * Math.Min(perMille, off < 0 ? 500 : 1000) / 1000);
        }
    }

    /// <summary>The clock of what is drawn from the server's data.</summary>
    internal sealed class Playout
    {
        bool started;

        public long At { get; private set; }

        /// <summary>Steers towards a target. It may run past the edge of the data by reckon: it slows for the second half of that, and then stops.</summary>
        public void Advance(long elapsed, long target, long edge, long reckon)
        {
            if (!started)
            {
                (At, started) = (Math.Min(target, edge), true);
                return;
            }
            long next = Steering.Quickly.Steer(At, elapsed, target), slow = edge + reckon / 2;
            if (next > slow) next = Math.Min(next, Math.Max(slow, At + elapsed * 2 / 3));
            At = Math.Max(At, Math.Min(next, edge + reckon));
        }
    }
}
