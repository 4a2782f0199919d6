using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>The seat's own input for one tick. It never changes once sent.</summary>
    internal sealed class SentInput
    {
        public readonly BitWriter Data = new BitWriter();
        public long Tick;
        public long Ahead; // of the match clock, when it was sampled
        public long Offset; // the pacer's, then
    }

    /// <summary>Turns the samples of each frame into one input a tick, and remembers the last ten seconds of them.</summary>
    internal sealed class Inputs
    {
        const int KeptSeconds = 10;
        const long TooLate = 200 * Ms; // behind the match clock, to be worth sending
        const long MinRepeatedTick = 25 * Ms; // shorter ticks need no copy of an input
        const double RepeatLoss = 0.03; // above this, an input without a command gets a copy

        readonly Session session;
        readonly Commands commands = new Commands();
        InputStream stream = new InputStream();
        SentInput[] history = Array.Empty<SentInput>(); // by tick, wrapping
        long settled; // the newest tick that is known to be final
        bool begun;

        public Inputs(Session session) => this.session = session;

        /// <summary>The first tick without an input.</summary>
        public long Next { get; private set; }

        public SentInput? At(long tick) => tick > 0 && history.Length > 0 && Slot(tick).Tick == tick ? Slot(tick) : null;

        /// <summary>Queues a sample's presses and orders, and reports false if there is no room.</summary>
        public bool Take(Sample sample) => commands.Take(session.Now, sample);

        /// <summary>Forgets the inputs that a new connection says never came.</summary>
        public void Restart(in Welcome welcome)
        {
            (Next, settled, stream) = (welcome.Next, 0, new InputStream());
            if (history.Length == 0) history = new SentInput[KeptSeconds * welcome.Setup.TickRate];
            foreach (ref SentInput input in history.AsSpan())
            {
                if ((input ??= new SentInput()).Tick >= Next) input.Tick = 0;
            }
            commands.Restart(welcome);
        }

        /// <summary>Sends an input for each tick that the input clock has come to.</summary>
        public void Issue(Sample sample)
        {
            Pacer pacer = session.Pacer;
            Rate rate = session.Rate;
            if (!session.Timed || pacer.Input == null) return;
            begun = begun || rate.At(session.Behind) <= Second; // a newcomer first catches up, so that it does not join blind
            if (!begun) return;

            long now = pacer.Match(session.Now), last = session.Within(rate.Floor(pacer.Input.Value) + 1);
            if (session.Welcome.Mode != Mode.Lockstep) Next = Math.Max(Next, Math.Min(rate.Floor(now - TooLate), last));
            bool issued = false, carries = false;
            // A command in a tick that is already settled would wait for ever, and hold up all later orders.
            for (Next = Math.Max(Next, Math.Max(last - rate.Ceil(Pacer.MaxAhead), settled + 1)); Next <= last; Next++)
            {
                SentInput input = Slot(Next);
                (input.Tick, input.Ahead, input.Offset, issued) = (Next, rate.At(Next) - now, pacer.Offset, true);
                long? after = null;
                // Of a burst, only the ticks that can be on time carry presses and orders.
                if (Next < last && input.Ahead < pacer.Transit) sample.Compose(null, input.Data);
                else carries |= commands.Fill(input, sample, session.Now, out after);
                session.Stats.OrdersExpired = commands.Expired;
                session.Channel.Connection!.LiveOut.Write(stream.Encode(Next, input.Data.Bytes, after));
            }
            session.Channel.Urgent |= carries;
            // A copy a few milliseconds later costs less than leading by a lost packet would. On a lossy link it pays
            // for a command, and for any input that the picture waits for.
            double loss = session.Channel.Quality.Loss, measured = session.Channel.Quality.MeasuredLoss;
            bool awaited = issued && !session.Predicts && session.Options.SendRate == 0;
            if (rate.At(1) >= MinRepeatedTick && ((carries && loss > Quality.Lossy) || (awaited && measured > RepeatLoss))) session.Channel.RepeatSoon(session.Now, pacer.Frame);
        }

        /// <summary>Notes that the ticks up to one are final, and that Settle will not hear of them.</summary>
        public void SkipTo(long tick) => settled = tick;

        /// <summary>Notes whether the seat's own input counted at a tick that is final.</summary>
        public void Settle(long tick, bool landed)
        {
            settled = tick;
            if (!landed && At(tick) != null) session.Stats.InputsMissed++;
            commands.Settle(tick, landed);
        }

        SentInput Slot(long tick) => history[tick % history.Length];
    }
}
