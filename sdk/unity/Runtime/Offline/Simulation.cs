using System;

namespace Instep
{
    /// <summary>Runs a game over final ticks, with no guessing and no going back. It keeps the last two states, for drawing.</summary>
    internal sealed class Simulation<TState, TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        public readonly Timeline Line;

        readonly FrameDecoder<TInput> frames;
        readonly Loaded<TState> working;
        readonly int seats;

        /// <summary>It has no state until Reset.</summary>
        public Simulation(in Setup setup, StateFactory<TState, TInput> states) =>
            (Line, frames, working, seats) = (new Timeline(setup.Seats, 2), new FrameDecoder<TInput>(setup), new Loaded<TState>(states.Blank), setup.Seats);

        public long Tick => Line.Head;

        public Moment Last => Line[Line.Head];

        public TState State => working.With(Last);

        /// <summary>Of the last step; null before the first.</summary>
        public Frame<TInput>? Frame { get; private set; }

        public ulong Hash => (State as IHashed)?.Hash() ?? XxHash64.Of(Last.State.Span);

        public void Reset(long tick, ReadOnlySpan<byte> state)
        {
            Line.Reset(tick).State.Set(state);
            Frame = null;
        }

        /// <summary>Plays the next tick. If the game throws, the simulation stays at the last one.</summary>
        public void Step(Func<int, Entry> entryOf)
        {
            TState state = State;
            Moment moment = Line.Push();
            try
            {
                for (int seat = 0; seat < seats; seat++) moment.Played[seat] = frames.Resolve(entryOf(seat), seat, state as IGuess<TInput>);
                state.Step(Frame = frames.Decode(Line.Head, moment.Played));
                working.SaveTo(moment);
            }
            catch
            {
                Line.Rewind(Line.Head - 1);
                working.Forget();
                throw;
            }
            moment.Result = Frame.Result;
            Line.Confirm();
        }
    }
}
