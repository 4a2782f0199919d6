using System;
using System.Collections.Generic;
using System.Linq;

namespace Instep
{
    /// <summary>Holds each press and order until a tick that carries it is final, so that it lands in exactly one.</summary>
    internal sealed class Commands
    {
        const int MaxCommands = 4096, Usual = 32;
        // A press is given up when its last try, or the press itself, is this old. So it outlasts a spike or a gap of a
        // cellular link, but not a long cut.
        const long MaxTryAge = 2500 * Durations.Ms, MaxPressAge = 4 * Durations.Second;

        readonly Deque<Pending> queue = new Deque<Pending>(Usual); // oldest first
        readonly List<Command> chosen = new List<Command>(Usual);
        readonly Stack<Command> spare = new Stack<Command>(Enumerable.Range(0, Usual).Select(_ => new Command()));
        readonly Sums sums = new Sums();
        long now; // of the last sample
        long landed, chain; // the last ticks with orders: that landed, and that was sent

        /// <summary>How many orders have waited past their ttl.</summary>
        public int Expired { get; private set; }

        /// <summary>Queues all of a sample's commands, or none if they do not fit.</summary>
        public bool Take(long now, Sample sample)
        {
            this.now = now;
            sums.Add(sample);
            int presses = 0;
            for (int i = 0; i < sample.Parts.Count; i++) presses += sample.StartsPress(i) ? 1 : 0;
            if (queue.Count + presses + sample.Orders.Count > MaxCommands) return false;
            for (int i = 0; i < sample.Parts.Count; i++)
            {
                if (sample.StartsPress(i)) sample.CopyPress(sample.Parts[i].Press, Add(now));
            }
            for (int i = 0; i < sample.Orders.Count; i++) sample.CopyOrder(i, Add(now));
            return true;
        }

        /// <summary>
        /// Makes an input from what a sample holds down and the waiting commands that fit, and reports whether any did. Presses that
        /// are too old are dropped, and so are orders past their ttl. If the input has orders, after is the last tick that had.
        /// </summary>
        public bool Fill(SentInput input, Sample sample, long at, out long? after)
        {
            bool full = false;
            after = null;
            chosen.Clear();
            for (int i = 0; i < queue.Count; i++)
            {
                ref Pending pending = ref queue[i];
                if (pending.Done || pending.Tick != 0 || (pending.IsOrder && full)) continue;
                if (!pending.IsOrder && (at - pending.Tried > MaxTryAge || at - pending.Born > MaxPressAge))
                {
                    pending.Done = true;
                }
                else if (pending.Command.Ttl > 0 && now - pending.Born > pending.Command.Ttl)
                {
                    pending.Done = true;
                    Expired++;
                }
                else if (sample.Fits(chosen, pending.Command))
                {
                    chosen.Add(pending.Command);
                    (pending.Tick, pending.Tried) = (input.Tick, at);
                    if (pending.IsOrder) after = chain;
                }
                else
                {
                    full |= pending.IsOrder; // a later order must not overtake this one
                }
            }
            if (after != null) chain = input.Tick;
            sums.Take(input.Tick, sample);
            sample.Compose(chosen, input.Data, sums.Amounts);
            return chosen.Count > 0;
        }

        /// <summary>Retires the commands of a final tick, or lets them wait for another. Orders that follow missing ones wait again too.</summary>
        public void Settle(long tick, bool counted)
        {
            sums.Settle(tick, counted);
            bool broken = false;
            for (int i = 0; i < queue.Count; i++)
            {
                ref Pending pending = ref queue[i];
                if (pending.Done || pending.Tick == 0) continue;
                if ((pending.Tick == tick && !counted) || (pending.IsOrder && broken))
                {
                    pending.Tick = 0;
                    if (pending.IsOrder) (broken, chain) = (true, landed);
                }
                else if (pending.Tick <= tick)
                {
                    pending.Done = true;
                    if (pending.IsOrder) landed = Math.Max(landed, pending.Tick);
                }
            }
            for (; queue.Count > 0 && queue[0].Done; queue.Drop()) spare.Push(queue[0].Command);
        }

        /// <summary>
        /// Lets the commands that a new connection says never came wait again. Those that came stay in flight until their
        /// ticks are final, since a server that crashes before then will ask for them again.
        /// </summary>
        public void Restart(in Welcome welcome)
        {
            landed = chain = welcome.Chain;
            sums.Restart(welcome.Next);
            for (int i = 0; i < queue.Count; i++)
            {
                ref Pending pending = ref queue[i];
                if (pending.IsOrder ? pending.Tick > chain : pending.Tick >= welcome.Next) pending.Tick = 0;
            }
        }

        Command Add(long now)
        {
            queue.Push() = new Pending { Command = spare.Count > 0 ? spare.Pop() : new Command(), Born = now, Tried = now };
            return queue.Last.Command;
        }

        struct Pending
        {
            public Command Command;
            public long Born;
            public long Tried; // when it was last put in an input; at first, Born
            public long Tick; // that carries it; 0 while it waits for one
            public bool Done;

            public readonly bool IsOrder => Command.Press == 0;
        }
    }
}
