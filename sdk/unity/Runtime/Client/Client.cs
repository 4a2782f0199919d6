using System;

namespace Instep
{
    /// <summary>What a frame loop needs of any client, also of one that is not written in C#. <see cref="Client{TInput}"/> explains the members.</summary>
    public interface IClient<TInput> : IDisposable where TInput : struct
    {
        /// <inheritdoc cref="Client{TInput}.Status"/>
        Status Status { get; }

        /// <inheritdoc cref="Client{TInput}.Error"/>
        InstepException? Error { get; }

        /// <inheritdoc cref="Client{TInput}.Update"/>
        bool Update(in TInput input);

        /// <inheritdoc cref="Client{TInput}.SetPaused"/>
        void SetPaused(bool paused);

        /// <inheritdoc cref="Client{TInput}.Disconnect"/>
        void Disconnect();
    }

    /// <summary>
    /// One seat or spectator in a match. Call <see cref="Update"/> once a rendered frame, at any rate. It connects and
    /// reconnects by itself and never blocks. A client belongs to one thread.
    /// </summary>
    public abstract class Client<TInput> : IClient<TInput> where TInput : struct, IInput
    {
        readonly InputCodec<TInput> codec = new InputCodec<TInput>();
        readonly Sample sample = new Sample();

        private protected Client(GameInfo game, Ticket ticket, bool stateSync)
        {
            ticket.Check(game, stateSync);
            Seat = ticket.Seat;
        }

        /// <summary>From 0, or <see cref="Ticket.NoSeat"/> for a spectator.</summary>
        public int Seat { get; }

        /// <summary>What the match started from, once the server has answered.</summary>
        public Setup Setup => Driver.Setup;

        /// <summary>Its stage, and at the end the outcome.</summary>
        public Status Status => Driver.Status;

        /// <summary>Measurements of the link, rollbacks and desyncs.</summary>
        public Stats Stats => Driver.Stats;

        /// <summary>Why it stopped, if that was not the end of the match or your own call.</summary>
        public InstepException? Error => Driver.Error;

        /// <summary>Whether the last Update had no room for its presses and orders, because 4,096 are waiting. Call Update with them again later.</summary>
        public bool InputFull { get; private set; }

        /// <summary>The tick of the newest final state; in StateSync, of the newest view.</summary>
        public long ConfirmedTick => Driver.ConfirmedTick;

        /// <summary>The transport that it uses or is trying; null in an offline match.</summary>
        public TransportKind? Transport => (Driver as Driver)?.Transport;

        /// <summary>Only an online client has one.</summary>
        internal Session Session => ((Driver)Driver).Session;

        private protected IDriver Driver { get; set; } = null!;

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
        public bool TryGetEvent(out MatchEvent e) => Driver.TryGetEvent(out e);

        /// <summary>Takes the oldest unread message.</summary>
        public bool TryGetMessage(out Message message)
        {
            message = default;
            return Driver is Driver && Session.Chat.TryTake(out message);
        }

        /// <summary>Sends up to 1,000 bytes to some seats, reliably and outside the game. No seats means all the others,
        /// so use <see cref="SendTo"/> for a list that may be empty.</summary>
        /// <returns>False for a spectator, offline, after the end, or past 5 messages a second and 20 at once.</returns>
        public bool Send(ReadOnlySpan<byte> data, params int[] to) =>
            Driver is Driver && !Session.Over && !Session.Spectating && Session.Chat.TrySay(Session.Now, data, to);

        /// <summary>Sends to exactly the seats given. With none, nobody gets the message.</summary>
        /// <returns>As <see cref="Send"/>.</returns>
        public bool SendTo(ReadOnlySpan<byte> data, int[] seats) => seats.Length == 0 || Send(data, seats);

        /// <summary>Says that the game has loaded, for <see cref="ClientOptions.ManualReady"/>.</summary>
        public void Ready() => Driver.Ready();

        /// <summary>Asks for a pause, or for the end of this seat's.</summary>
        public void SetPaused(bool paused) => Driver.SetPaused(paused);

        /// <summary>Says that the device has moved to another network, so that it takes a new socket at once and not after 300 ms of silence.</summary>
        public void NetworkChanged() => (Driver as Driver)?.NetworkChanged();

        /// <summary>Stops without leaving. The seat is kept, and its ticket can be used again.</summary>
        public void Disconnect() => Driver.Close(keepTicket: true);

        /// <summary>Leaves the match, which frees the seat.</summary>
        public void Dispose() => Driver.Close(keepTicket: false);

        /// <summary>Makes the driver of an online client, which the caller then starts.</summary>
        private protected Driver GoOnline(Ticket ticket, ClientOptions? options)
        {
            if (ticket.Local != null) throw new InstepException(Failure.Version, "Only a FrameClient can play offline, because only it runs the rules.");
            var online = new Driver(ticket, options ?? new ClientOptions());
            Driver = online;
            return online;
        }
    }
}
