using System;

namespace Instep
{
    /// <summary>
    /// One seat or spectator in a match. Call <see cref="Update"/> once a rendered frame, at any rate. It connects and
    /// reconnects by itself and never blocks. A client belongs to one thread.
    /// </summary>
    public abstract class Client<TInput> : IDisposable where TInput : struct, IInput
    {
        private protected readonly Driver Driver;
        readonly InputCodec<TInput> codec = new InputCodec<TInput>();
        readonly Sample sample = new Sample();

        private protected Client(GameInfo game, Ticket ticket, ClientOptions? options, bool stateSync)
        {
            ticket.Check(game, stateSync);
            Driver = new Driver(ticket, options ?? new ClientOptions());
        }

        /// <summary>From 0, or <see cref="Ticket.NoSeat"/> for a spectator.</summary>
        public int Seat => Session.Seat;

        /// <summary>What the match started from, once the server has answered.</summary>
        public Setup Setup => Session.Welcome.Setup;

        /// <summary>What is going on, and at the end the outcome.</summary>
        public Status Status => Driver.Status;

        /// <summary>Measures of the link and the work.</summary>
        public Stats Stats => Session.Stats;

        /// <summary>Why it stopped, if that was not the end of the match or your own call.</summary>
        public InstepException? Error => Session.Error;

        /// <summary>Whether the last Update had no room for its presses and orders, since 4,096 wait to land. Give them again later.</summary>
        public bool InputFull { get; private set; }

        /// <summary>The tick of the newest final state; in StateSync, of the newest view.</summary>
        public long ConfirmedTick => Session.HasState ? Session.Follower.Confirmed : 0;

        internal Session Session => Driver.Session;

        /// <summary>Samples an input and brings the game up to now. Give each press and order in one Update only.</summary>
        /// <returns>False once it is over: see <see cref="Status"/> and <see cref="Error"/>.</returns>
        /// <exception cref="ArgumentException">The input is too large even without its orders.</exception>
        public bool Update(in TInput input)
        {
            codec.Split(input, sample);
            sample.CheckSize();
            InputFull = !Driver.Update(sample);
            return !Driver.Over;
        }

        /// <summary>Takes the oldest unread event.</summary>
        public bool TryGetEvent(out MatchEvent e) => Session.Events.TryTake(out e);

        /// <summary>Takes the oldest unread message.</summary>
        public bool TryGetMessage(out Message message) => Session.Chat.TryTake(out message);

        /// <summary>Sends up to 1,000 bytes to some seats, reliably and outside the game. No seats means all the others.</summary>
        /// <returns>False for a spectator, after the end, or past 5 messages a second and 20 at once.</returns>
        public bool Send(ReadOnlySpan<byte> data, params int[] to) => !Session.Over && !Session.Spectating && Session.Chat.TrySay(Session.Now, data, to);

        /// <summary>Says that the game has loaded, for <see cref="ClientOptions.ManualReady"/>.</summary>
        public void Ready() => Session.Ready();

        /// <summary>Asks for a pause, or for the end of this seat's.</summary>
        public void SetPaused(bool paused) => Session.SetPaused(paused);

        /// <summary>Stops without leaving. The seat is kept, and its ticket can be used again.</summary>
        public void Disconnect() => Driver.Close(keepTicket: true);

        /// <summary>Leaves the match, which frees the seat.</summary>
        public void Dispose() => Driver.Close(keepTicket: false);
    }
}
