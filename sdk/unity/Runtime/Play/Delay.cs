using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>How much delay it is worth adding to every tick, to save one slot of the history from being late, or from stalling.</summary>
    internal struct Price
    {
        public long Late;
        public long Stall; // 0 if being late cannot stall
        public long Grace; // how late is a stall
    }

    /// <summary>
    /// Estimates how long to wait for something that travels over a link. It keeps the worst sample of each slot of a quarter
    /// of a second, as two parts. The level is what even the best of the last three slots took, and follows a new route in
    /// under a second. The excess is the rest: jitter, loss and blips. The margin covers as much of that as is worth its price.
    /// </summary>
    internal sealed class Delay
    {
        const long SlotTime = 240 * Ms;
        const int LevelSlots = 3, KeptSlots = 80;
        const long LevelStep = 25 * Ms; // the least change of level that is taken at once

        public Price Price;

        readonly long[] recent = new long[LevelSlots], excess = new long[KeptSlots], sorted = new long[KeptSlots];
        long worst, closedAt, level, margin;
        bool open;
        int slots; // closed so far

        public Delay(long margin = 0) => this.margin = margin;

        public void Add(long now, long sample)
        {
            if (!open || sample > worst) worst = sample;
            open = slots > 0 && now - closedAt < SlotTime;
            if (open) return;
            closedAt = now;
            CloseSlot();
        }

        /// <summary>Moves all that has been measured.</summary>
        public void Shift(long by)
        {
            (worst, level) = (worst + by, level + by);
            for (int i = 0; i < LevelSlots; i++) recent[i] += by;
        }

        /// <summary>The time to wait. Until the level is known, that is at least the guess.</summary>
        public long Get(long guess) => slots < LevelSlots ? Math.Max(guess, level + margin) : level + margin;

        void CloseSlot()
        {
            recent[slots % LevelSlots] = worst;
            if (slots == 1) recent[0] = worst; // the first slot is one sample, and would set the level too low
            // The excess is over the level that was in use, so it also covers a clock that drifts.
            // It is never negative: the end of a slow spell is no reason to wait less than the new level.
            excess[slots % KeptSlots] = Math.Max(0, worst - level);
            slots++;
            int known = Math.Min(slots, LevelSlots);
            long least = worst;
            for (int i = 0; i < known; i++) least = Math.Min(least, recent[i]);
            long step = least - level;
            if (slots <= LevelSlots || step > LevelStep)
            {
                level = least; // these slots were a new level, and not jitter
                for (int slot = slots - known; slot < slots; slot++) excess[slot % KeptSlots] = recent[slot % LevelSlots] - least;
            }
            else
            {
                level += step < -LevelStep ? step : step / 4;
            }

            int count = Math.Min(slots, KeptSlots);
            for (int i = 0; i < count; i++) // Array.Sort allocates on Mono
            {
                int at = i;
                for (; at > 0 && sorted[at - 1] > excess[i]; at--) sorted[at] = sorted[at - 1];
                sorted[at] = excess[i];
            }
            long want = Cheapest(count, Price.Late);
            if (Price.Stall > 0) want = Math.Max(want, Cheapest(count, Price.Stall) - Price.Grace);
            margin += (want - margin) / (want > margin ? 2 : 4);
        }

        /// <summary>The margin for which margin + price × (slots beyond it) is least. In a short history a slot counts up to twice.</summary>
        long Cheapest(int count, long price)
        {
            price = price * KeptSlots / Math.Max(count, KeptSlots / 2);
            long best = sorted[count - 1], least = best;
            for (int i = count - 1; i >= 0; i--)
            {
                long cost = sorted[i] + price * (count - 1 - i);
                if (cost < least) (best, least) = (sorted[i], cost);
            }
            return best;
        }
    }
}
