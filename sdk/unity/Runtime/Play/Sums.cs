using System;

namespace Instep
{
    /// <summary>
    /// Adds up an input's sums from frame to frame. Each tick takes what its range allows. What a tick took is owed again
    /// if the tick turns out to be missing, so every count lands once.
    /// </summary>
    internal sealed class Sums
    {
        const int MaxTaken = 1 << 14;

        readonly Slice<long> owed = new Slice<long>(); // by part of the input
        readonly Deque<(long Tick, int Part, long Amount)> taken = new Deque<(long, int, long)>(64); // by the ticks that are not final

        /// <summary>What the last tick took, by part of the input.</summary>
        public Slice<long> Amounts { get; } = new Slice<long>();

        public void Add(Sample sample)
        {
            while (owed.Count < sample.Parts.Count) owed.Add(0);
            for (int i = 0; i < sample.Parts.Count; i++) Owe(i, sample.Parts[i].Amount);
        }

        /// <summary>Sets Amounts to what is owed, as far as it fits a tick.</summary>
        public void Take(long tick, Sample sample)
        {
            Amounts.Resize(0);
            for (int i = 0; i < sample.Parts.Count; i++)
            {
                long amount = i < owed.Count ? Math.Clamp(owed[i], sample.Parts[i].Min, sample.Parts[i].Max) : 0;
                Amounts.Add(amount);
                if (amount == 0) continue;
                owed[i] -= amount;
                if (taken.Count == MaxTaken) taken.Drop();
                taken.Push() = (tick, i, amount);
            }
        }

        /// <summary>Forgets what the ticks up to a final one took, or owes it again.</summary>
        public void Settle(long tick, bool counted)
        {
            for (; taken.Count > 0 && taken[0].Tick <= tick; taken.Drop())
            {
                if (taken[0].Tick == tick && !counted) Owe(taken[0].Part, taken[0].Amount);
            }
        }

        /// <summary>Owes again what the ticks from next on took, since they never came.</summary>
        public void Restart(long next)
        {
            for (; taken.Count > 0 && taken.Last.Tick >= next; taken.Keep(taken.Count - 1)) Owe(taken.Last.Part, taken.Last.Amount);
        }

        void Owe(int part, long amount)
        {
            long total = owed[part], sum = total + amount;
            owed[part] = ((sum ^ total) & (sum ^ amount)) < 0 ? long.MaxValue ^ total >> 63 : sum;
        }
    }
}
