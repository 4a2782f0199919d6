using System;

namespace Instep
{
    /// <summary>
    /// Runs a C# game in Lockstep, FrameSync or Rollback. Its states are null until the match has loaded.
    /// They are for reading, and good until the next Update.
    /// </summary>
    public sealed class FrameClient<TState, TInput> : Client<TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        readonly FrameFollower<TState, TInput> follower;
        readonly Loaded<TState> from, to, confirmed;
        readonly Picture<TState> picture;

        /// <summary>Starts to connect. It makes a few blank states with create, and moves the game between them by Save and Load.</summary>
        /// <exception cref="InstepException">The ticket is for another game or version, or for StateSync.</exception>
        public FrameClient(GameInfo game, Ticket ticket, Func<TState> create, ClientOptions? options = null) : base(game, ticket, options, stateSync: false)
        {
            var states = new StateFactory<TState, TInput>(create, () => Setup);
            (from, to, confirmed) = (new Loaded<TState>(states.Blank), new Loaded<TState>(states.Blank), new Loaded<TState>(states.Blank));
            picture = new Picture<TState>(states.Blank, fades: options?.NoFade != true);
            Driver.Start(follower = new FrameFollower<TState, TInput>(Session, states, Driver.Disk));
        }

        /// <summary>
        /// The state to draw: blended between two ticks, with the corrections of rollbacks fading out. For a game with its own
        /// Save and Load it is <see cref="From"/>.
        /// </summary>
        public TState? View => Session.HasState ? picture.Draw(follower.Line, Tick, Fraction, Session.Now) : null;

        /// <summary>The state to draw from.</summary>
        public TState? From => Session.HasState ? from.With(follower.Line[Tick]) : null;

        /// <summary>The state to draw towards: that of the next tick, if there is one yet.</summary>
        public TState? To => Session.HasState ? to.With(follower.Line[Math.Min(Tick + 1, follower.Line.Head)]) : null;

        /// <summary>How far to draw between the two, from 0 to 1.</summary>
        public float Fraction => Session.HasState ? (float)Session.Rate.Fraction(Session.Shown.Own) : 0;

        /// <summary>The tick of <see cref="From"/>.</summary>
        public long Tick => Session.HasState ? Math.Clamp(Session.Rate.Floor(Session.Shown.Own), follower.Line.First, follower.Line.Head) : 0;

        /// <summary>The newest final state.</summary>
        public TState? Confirmed => Session.HasState ? confirmed.With(follower.Line[ConfirmedTick]) : null;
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
        public FrameStream(GameInfo game, Ticket ticket, ClientOptions? options = null) : base(game, ticket, options, stateSync: false) =>
            Driver.Start(follower = new StreamFollower<TInput>(Session));

        /// <summary>How far to draw from the last frame but one to the last, from 0 to 1.</summary>
        public float Fraction => Session.HasState && Session.Rate.Floor(Session.Shown.Own) < ConfirmedTick ? (float)Session.Rate.Fraction(Session.Shown.Own) : 1;

        /// <summary>The next frame that is due, or null. Call it after each Update until there is none, or your time is up.</summary>
        public Frame<TInput>? NextFrame() => Session.HasState ? follower.Next() : null;

        /// <summary>Gives the hash of your state after the last frame, so that the server can tell when players differ.</summary>
        public void Check(ulong hash) => follower.Check(hash);
    }
}
