using System;
using Instep.Schema;

namespace Instep
{
    /// <summary>Returns a seat's entity in a view, or null if it has none.</summary>
    public delegate TEntity? FindEntity<TState, TEntity>(TState view, int seat) where TEntity : struct;

    /// <summary>Moves an entity on by one tick, as the server's Step does. The world is the newest view, and only for reading.</summary>
    public delegate void StepEntity<TState, TInput, TEntity>(ref TEntity entity, TInput input, TState world);

    /// <summary>The player's own entity, ahead of the server.</summary>
    public abstract class Prediction<TEntity> where TEntity : struct
    {
        private protected TEntity Shown;

        private protected Prediction() { }

        /// <summary>Whether there is an entity.</summary>
        public bool Exists { get; private protected set; }

        /// <summary>The entity to draw: blended for this instant, with corrections fading out.</summary>
        public ref readonly TEntity Value => ref Shown;
    }

    /// <summary>
    /// Plays a Go game in StateSync, with the types that its <c>gen csharp</c> wrote. Its states are null until the match
    /// has loaded. They are for reading, and good until the next Update.
    /// </summary>
    public sealed class StateClient<TState, TInput> : Client<TInput> where TState : class, IShaped<TState>, new() where TInput : struct, IInput
    {
        readonly ViewFollower<TState> follower;

        /// <summary>Starts to connect.</summary>
        /// <exception cref="InstepException">The ticket is for another game, version, layout or mode.</exception>
        public StateClient(GameInfo game, Ticket ticket, ClientOptions? options = null) : base(game, ticket, stateSync: true) =>
            GoOnline(ticket, options).Start(follower = new ViewFollower<TState>(Session, () => new TState()));

        /// <summary>The world to draw: blended between two of the server's views, a little in the past.</summary>
        public TState? View => Session.HasState ? follower.Picture() : null;

        /// <summary>The newest view that the server has sent.</summary>
        public TState? Confirmed => Session.HasState ? follower.Newest : null;

        /// <summary>
        /// Predicts an entity of the player's, so that it answers input at once. When a view contradicts the prediction,
        /// the inputs since are played again from that view.
        /// </summary>
        /// <param name="shape">From the generated class <c>Shapes</c>.</param>
        /// <param name="find">Where the entity is in a view.</param>
        /// <param name="step">The part of the rules that moves it.</param>
        public Prediction<TEntity> Predict<TEntity>(Shape<TEntity> shape, FindEntity<TState, TEntity> find, StepEntity<TState, TInput, TEntity> step)
            where TEntity : struct
        {
            var predictor = new Predictor<TState, TInput, TEntity>(Session, shape, find, step);
            follower.Predictors.Add(predictor);
            return predictor;
        }
    }
}
