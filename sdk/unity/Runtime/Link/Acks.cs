using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>A set of recent packet numbers: bit i stands for Newest - i. Numbers start at 1.</summary>
    internal struct Window
    {
        public const long NoHold = 127 * Ms; // the ack is too old to time the round trip
        public const int NumberBits = 12;
        const int Groups = 4;

        public long Newest;
        public ulong Recent;

        public readonly bool Has(long n) => n <= Newest && Newest - n < 64 && ((Recent >> (int)(Newest - n)) & 1) == 1;

        /// <summary>Whether n was seen, or is too old to tell.</summary>
        public readonly bool Stale(long n) => n < 1 || Newest - n >= 64 || Has(n);

        /// <summary>Whether it holds any packet first + i for which bit i of mask is set.</summary>
        public readonly bool Meets(long first, ulong mask)
        {
            for (; mask != 0; mask >>= 1, first++)
            {
                if ((mask & 1) == 1 && Has(first)) return true;
            }
            return false;
        }

        public void Add(long n)
        {
            if (n > Newest) (Newest, Recent) = (n, n - Newest < 64 ? Recent << (int)(n - Newest) : 0);
            Recent |= 1UL << (int)(Newest - n);
        }

        /// <summary>Describes the newest packet and the 32 before it, leaving out the groups of eight that have no gap.</summary>
        public readonly void WriteAck(BitWriter w, long hold)
        {
            if (Newest == 0)
            {
                w.WriteBits(0, 24);
                return;
            }
            w.WriteBits(1, 1);
            w.WriteBits((ulong)Newest, NumberBits);
            w.WriteBits((ulong)(Math.Clamp(hold, 0, NoHold) / Ms), 7);
            for (int i = 0; i < Groups; i++) w.WriteBits(Group(i) != 0xff ? 1UL : 0, 1);
            for (int i = 0; i < Groups; i++)
            {
                if (Group(i) != 0xff) w.Write(Group(i));
            }
        }

        /// <summary>Reads the ack of a peer that has been sent the packets up to sent.</summary>
        public static Window ReadAck(BitReader r, long sent, out long hold)
        {
            bool any = r.ReadBit();
            long back = (sent - (long)r.ReadBits(NumberBits)) & ((1 << NumberBits) - 1);
            hold = (long)r.ReadBits(7) * Ms;
            ulong gaps = r.ReadBits(Groups);
            if (!any) return default;
            BitReader.Require(back < sent);
            var acks = new Window { Newest = sent - back, Recent = 1 };
            for (int i = 0; i < Groups; i++) acks.Recent |= (((gaps >> i) & 1) == 1 ? r.ReadBits(8) : 0xff) << (1 + 8 * i);
            return acks;
        }

        readonly byte Group(int i) => (byte)(Recent >> (1 + 8 * i));
    }

    /// <summary>What acks have shown of a link.</summary>
    internal sealed class Quality
    {
        public const double Lossy = 0.018; // above this it pays to repeat more

        long floor; // the round trip of an empty path; it creeps up so that a new route is learned
        long hold; // how long the peer has lately sat on an ack
        int counted; // acks behind Loss, which moves faster while they are few

        /// <summary>Smoothed; 0 before the first sample.</summary>
        public long Rtt { get; private set; }

        public long Jitter { get; private set; }

        /// <summary>The share of our packets that did not arrive. It starts high, until the link has shown itself.</summary>
        public double Loss { get; private set; } = 2.5 * Lossy;

        /// <summary>Loss without its cautious start, for people to read.</summary>
        public double MeasuredLoss { get; private set; }

        /// <summary>How long to wait for an ack before sending again.</summary>
        public long Patience => Rtt == 0 ? 200 * Ms : Rtt + 3 * Jitter + Math.Max(hold, 40 * Ms) + 10 * Ms;

        public bool Congested => Rtt > 2 * floor + 100 * Ms;

        /// <summary>Whether the round trip shows any queue on the path.</summary>
        public bool Queueing => Rtt > floor + 2 * Jitter + 30 * Ms;

        public void Sample(long rtt, long held)
        {
            if (Rtt == 0) (Rtt, Jitter, floor) = (rtt, rtt / 8, rtt);
            Jitter += (Math.Abs(rtt - Rtt) - Jitter) / 8;
            Rtt += (rtt - Rtt) / 8;
            floor = Math.Min(rtt, floor + (rtt - floor) / 256);
            hold = Math.Max(held, hold - hold / 32);
        }

        /// <summary>Folds in the 24 oldest packets of an ack; newer ones may only be out of order.</summary>
        public void Count(Window acks)
        {
            if (acks.Newest <= 33) return;
            counted = Math.Min(counted + 1, 240);
            Loss += ((24 - Bits.Ones(acks.Recent >> 9)) / 24.0 - Loss) / (16 + counted);
            MeasuredLoss += ((24 - Bits.Ones(acks.Recent >> 9)) / 24.0 - MeasuredLoss) / counted;
        }
    }

    /// <summary>Limits a rate. It starts full.</summary>
    internal sealed class Bucket
    {
        readonly double rate, burst; // a second, and at once
        double used;
        long at;

        public Bucket(double rate, double burst) => (this.rate, this.burst) = (rate, burst);

        public bool Take(long now)
        {
            if (now > at) (used, at) = (Math.Max(0, used - rate * (now - at) / Second), now);
            if (used + 1 > burst) return false;
            used++;
            return true;
        }
    }
}
