using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>What an offline ticket asks for.</summary>
    internal sealed class OfflineMatch
    {
        public readonly Setup Setup;
        public readonly int Bots;
        public readonly long Length;

        public OfflineMatch(Setup setup, int bots, long length) => (Setup, Bots, Length) = (setup, bots, length);
    }

    /// <summary>Plays a match by the wall clock, with one player and bots. Every tick is final at once.</summary>
    internal sealed class OfflineDriver<TState, TInput> : IDriver where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        const long LongestFrame = 250 * Ms; // the match stands still for the rest of a longer one, as at a breakpoint

        readonly OfflineMatch match;
        readonly StateFactory<TState, TInput> states;
        readonly Simulation<TState, TInput> simulation;
        readonly Seating<TInput> seating;
        readonly Commands commands = new Commands();
        readonly SentInput input = new SentInput();
        readonly Events events = new Events();
        readonly Rate rate;
        readonly int seat;
        long now, time; // of the last Update: the clock's, and the match's
        bool ready, paused;
        Outcome? outcome;

        public OfflineDriver(Ticket ticket, StateFactory<TState, TInput> states, bool ready)
        {
            (match, seat, this.states, this.ready) = (ticket.Local!, ticket.Seat, states, ready);
            (simulation, seating, rate) = (new Simulation<TState, TInput>(Setup, states), new Seating<TInput>(Setup), new Rate(Setup.TickRate));
            int humans = seat == Ticket.NoSeat ? 0 : 1;
            if (humans > 0) seating.Join(seat, ticket.Player, null, bot: false);
            for (int bot = humans; bot < Setup.Seats && bot - humans < match.Bots; bot++) seating.Join(bot, $"bot {bot}", null, bot: true);
        }

        /// <summary>Null until the first Update.</summary>
        public Timeline? Line { get; private set; }

        public Setup Setup => match.Setup;

        public Status Status => new Status
        {
            Stage = Over ? Stage.Over : Line == null ? Stage.Loading : ready ? Stage.Playing : Stage.Waiting,
            PausedBy = paused ? seat : (int?)null,
            Outcome = outcome,
        };

        public Stats Stats => default;

        public InstepException? Error { get; private set; }

        public long ConfirmedTick => Line?.Final ?? 0;

        public bool Over { get; private set; }

        public (long Now, long Shown) Times => (now, Math.Min(time, rate.At(ConfirmedTick)));

        bool Ended => simulation.Last.Result != null || (match.Length > 0 && simulation.Tick >= match.Length);

        public bool Update(Sample sample)
        {
            if (Over) return true;
            long before = now;
            now = Scheduler.Now;
            bool taken = seat == Ticket.NoSeat || commands.Take(time, sample);
            try
            {
                if (Line == null) Start();
                else if (ready && !paused) Play(Math.Min(now - before, LongestFrame), sample);
            }
            catch (Exception e)
            {
                (Error, Over) = (e as InstepException ?? new InstepException(Failure.Game, $"The game threw {e.GetType().Name}: {e.Message}", e), true);
            }
            return taken;
        }

        public bool TryGetEvent(out MatchEvent e) => events.TryTake(out e);

        public void Ready() => ready = true;

        public void SetPaused(bool on) => paused = on;

        public void Close(bool keepTicket) => Over = true;

        void Start()
        {
            simulation.Reset(0, states.SavedInitial());
            Line = simulation.Line;
        }

        void Play(long elapsed, Sample sample)
        {
            time += elapsed;
            while (!Ended && simulation.Tick <= rate.Floor(time)) Step(sample);
            if (!Ended || time < rate.At(simulation.Tick)) return;
            (outcome, Over) = (new Outcome(simulation.Tick, simulation.Hash, simulation.Last.Result ?? Array.Empty<byte>()), true);
        }

        void Step(Sample sample)
        {
            if (seat != Ticket.NoSeat)
            {
                input.Tick = simulation.Tick + 1;
                commands.Fill(input, sample, time, out _);
                commands.Settle(input.Tick, counted: true);
                seating.InputOf(seat).Set(input.Data.Span);
            }
            seating.PlayBots(simulation.State as IBot<TInput>);
            simulation.Step(seating.EntryOf);
            seating.Advance();
            events.Confirm(simulation.Tick, simulation.Frame!.Events, 0);
        }
    }
}
