using System;

namespace Instep
{
    /// <summary>
    /// Runs a C# game in Lockstep, FrameSync or Rollback. Its states are null until the match has loaded.
    /// They are for reading, and good until the next Update.
    /// </summary>
    public sealed class FrameClient<TState, TInput> : Client<TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        readonly Func<Timeline?> timeline;
        readonly Loaded<TState> from, to, confirmed;
        readonly Picture<TState> picture;

        /// <summary>Starts to connect. It makes a few blank states with create, and moves the game between them by saving and loading.</summary>
        /// <exception cref="InstepException">The ticket is for another game or version, or for StateSync.</exception>
        public FrameClient(GameInfo game, Ticket ticket, Func<TState> create, ClientOptions? options = null) : base(game, ticket, stateSync: false)
        {
            var states = new StateFactory<TState, TInput>(create, () => Setup);
            (from, to, confirmed) = (new Loaded<TState>(states.Blank), new Loaded<TState>(states.Blank), new Loaded<TState>(states.Blank));
            picture = new Picture<TState>(states.Blank, fades: options?.NoFade != true);
            if (ticket.Local != null)
            {
                var offline = new OfflineDriver<TState, TInput>(ticket, states, ready: options?.ManualReady != true);
                Driver = offline;
                timeline = () => offline.Line;
                return;
            }
            Driver online = GoOnline(ticket, options);
            var follower = new FrameFollower<TState, TInput>(Session, states, online.Disk);
            online.Start(follower);
            timeline = () => Session.HasState ? follower.Line : null;
        }

        /// <summary>
        /// The state to draw: blended between two ticks, with the corrections of rollbacks fading out. For a game with its own
        /// Save and Load it is <see cref="From"/>.
        /// </summary>
        public TState? View => timeline() is Timeline line ? picture.Draw(line, Tick, Overshoot > 0 ? -Overshoot : Fraction, Driver.Times.Now) : null;

        /// <summary>For a game that blends by itself: the state to draw from.</summary>
        public TState? From => timeline() is Timeline line ? from.With(line[Tick]) : null;

        /// <summary>The state to draw towards: that of the next tick, if there is one yet.</summary>
        public TState? To => timeline() is Timeline line ? to.With(line[Math.Min(Tick + 1, line.Head)]) : null;

        /// <summary>How far to draw between the two, from 0 to 1.</summary>
        public float Fraction => timeline() != null && Overshoot == 0 ? (float)Rate.Fraction(Driver.Times.Shown) : 0;

        /// <summary>
        /// While the next tick is late, how many ticks past <see cref="To"/> to draw: at most 100 ms worth, and otherwise 0.
        /// View does so by itself. A game that blends by itself can move things on by their velocity for this long.
        /// </summary>
        public float Overshoot => timeline() is Timeline line && line[line.Head].Result == null ? Rate.TicksPast(line.Head, Driver.Times.Shown) : 0;

        /// <summary>The tick of <see cref="From"/>.</summary>
        public long Tick => timeline() is Timeline line ? Math.Clamp(Rate.Floor(Driver.Times.Shown), line.First, line.Head) : 0;

        /// <summary>The newest final state.</summary>
        public TState? Confirmed => timeline() is Timeline line ? confirmed.With(line[ConfirmedTick]) : null;

        Rate Rate => new Rate(Setup.TickRate);
    }

    /// <summary>
    /// The plain stream of final frames, for a game with its own loop. It never predicts, saves or loads, so a client that
    /// comes late plays from tick 1, and one that goes wrong cannot be repaired.
    /// </summary>
    public sealed class FrameStream<TInput> : Client<TInput> where TInput : struct, IInput
    {
        readonly StreamFollower<TInput> follower;

        /// <summary>Starts to connect.</summary>
        /// <exception cref="InstepException">The ticket is for another game or version, or for StateSync.</exception>
        public FrameStream(GameInfo game, Ticket ticket, ClientOptions? options = null) : base(game, ticket, stateSync: false) =>
            GoOnline(ticket, options).Start(follower = new StreamFollower<TInput>(Session));

        /// <summary>How far to draw from the last frame but one to the last, from 0 to 1.</summary>
        public float Fraction => Session.HasState && Session.Rate.Floor(Session.Shown.Own) < ConfirmedTick ? (float)Session.Rate.Fraction(Session.Shown.Own) : 1;

        /// <summary>While the next frame is late, how many ticks to move things on by their velocity: at most 100 ms worth, and otherwise 0.</summary>
        public float Overshoot => Session.HasState && !Session.Follower.Finished && ConfirmedTick == Session.Follower.Edge ? Session.Rate.TicksPast(ConfirmedTick, Session.Shown.Own) : 0;

        /// <summary>The next frame that is due, or null. Call it after each Update until there is none, or your time is up.</summary>
        public Frame<TInput>? NextFrame() => Session.HasState ? follower.Next() : null;

        /// <summary>Gives the hash of your state after the last frame, so that the server can tell when players differ.</summary>
        public void Check(ulong hash) => follower.Check(hash);
    }
}
