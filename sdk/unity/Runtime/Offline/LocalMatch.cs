using System;

namespace Instep
{
    /// <summary>
    /// A match with no server and no clock, which moves on one tick at a time: for tests, and for several players at one machine.
    /// To play offline through the same client and behaviour as online, see <see cref="Ticket.Offline"/>.
    /// </summary>
    public sealed class LocalMatch<TState, TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        readonly Simulation<TState, TInput> simulation;
        readonly Seating<TInput> seating;
        readonly Picture<TState> picture;
        readonly int seats;

        /// <summary>A match at tick 0, with every seat empty.</summary>
        public LocalMatch(GameInfo game, Func<TState> create, ulong seed = 1, byte[]? options = null)
        {
            var setup = new Setup(seed, game.Seats, game.TickRate, options);
            var states = new StateFactory<TState, TInput>(create, () => setup);
            (simulation, seating, picture, seats) = (new Simulation<TState, TInput>(setup, states), new Seating<TInput>(setup), new Picture<TState>(states.Blank, false), game.Seats);
            simulation.Reset(0, states.SavedInitial());
        }

        /// <summary>The last tick that was played.</summary>
        public long Tick => simulation.Tick;

        /// <summary>The state of that tick. A test may change it, to set up a situation.</summary>
        public TState State => simulation.State;

        /// <summary>What that tick emitted.</summary>
        public ReadOnlySpan<GameEvent> Events => simulation.Frame is Frame<TInput> frame ? frame.Events.Span : default;

        /// <summary>What the game gave to End; null while it goes on.</summary>
        public byte[]? Result => simulation.Last.Result;

        /// <summary>Seats a player, from the next tick.</summary>
        public void Join(int seat, string? player = null, byte[]? data = null) => seating.Join(seat, player ?? $"player {seat}", data, bot: false);

        /// <summary>Seats a bot, from the next tick. See <see cref="IBot{TInput}"/>.</summary>
        public void JoinBot(int seat) => seating.Join(seat, $"bot {seat}", null, bot: true);

        /// <summary>Makes the next tick a seat's last.</summary>
        public void Leave(int seat) => seating.Leave(seat);

        /// <summary>Says that a player has lost the connection, or is back.</summary>
        public void SetAway(int seat, bool away) => seating.SetAway(seat, away);

        /// <summary>Plays one tick, with the inputs of the first seats. The other players do nothing, and bots choose their own.</summary>
        /// <returns>False once the game has ended.</returns>
        public bool Step(params TInput[] inputs)
        {
            if (inputs.Length > seats) throw new ArgumentException($"There are {inputs.Length} inputs, and the game has {seats} seats.");
            if (Result != null) return false;
            for (int seat = 0; seat < seats; seat++)
            {
                if (!seating.IsBot(seat)) seating.Give(seat, seat < inputs.Length ? inputs[seat] : default);
            }
            seating.PlayBots(State as IBot<TInput>);
            simulation.Step(seating.EntryOf);
            seating.Advance();
            return Result == null;
        }

        /// <summary>The state to draw, a fraction from 0 to 1 of the way from the tick before the last to the last.</summary>
        public TState View(double fraction) => picture.DrawLastStep(simulation.Line, fraction);
    }
}
