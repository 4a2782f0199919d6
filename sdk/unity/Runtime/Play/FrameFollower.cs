using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>Runs a game over the log, and goes back when a guess proves wrong.</summary>
    internal sealed class FrameFollower<TState, TInput> : LogFollower<TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        readonly StateFactory<TState, TInput> states;
        readonly Loaded<TState> working, guessing;
        readonly Disk? disk;
        SavedState? restored; // from the disk, until the first start
        long reach; // the furthest tick that has been simulated
        bool lost; // the state is wrong, and only a fresh start can repair it

        public FrameFollower(Session session, StateFactory<TState, TInput> states, Disk? disk) : base(session) =>
            (this.states, this.disk, working, guessing) = (states, disk, new Loaded<TState>(states.Blank), new Loaded<TState>(states.Blank));

        public Timeline Line { get; private set; } = null!;

        public override long Confirmed => Line.Final;

        public override long? Held => !Session.HasState ? restored?.Tick : lost ? (long?)null : Line.Final;

        long Drift => Rate.Ceil(Events.Drift);

        public override void Restore(SavedState? saved) => (restored, Session.Epoch) = (saved, saved?.Epoch ?? 0);

        public override void Repair(in Repair repair)
        {
            if (Log.First > repair.Tick + 1 || Log.Horizon > repair.Tick)
            {
                lost = true;
                Session.HangUp();
                return;
            }
            byte[]? wrong = CopyFinal(repair.Tick);
            byte[] right = Snapshot.Unpack(repair.Packed);
            Session.Audit.Report(repair, wrong, wrong == null ? null : states.FirstDifference(wrong, right));
            Reset(repair.Tick, right); // if the game ends there, an Over has said so
        }

        public override FieldDifference? Compare(long tick, ArraySegment<byte> packed)
        {
            try
            {
                return CopyFinal(tick) is byte[] own ? states.FirstDifference(own, Snapshot.Unpack(packed)) : null;
            }
            catch (Exception)
            {
                return null; // another player sent the state, and that must not end this client's match
            }
        }

        public override Instant Run(Instant want)
        {
            if (Session.Started && Log.Final >= Line.Final)
            {
                if (Grown) Session.Events.Pass(Rate, Session.Shown.Own, want.Own);
                Reconcile();
                Grown = false;
                long furthest = Log.Final + (Session.Predicts ? Rate.Ceil(Session.Welcome.MaxPrediction) : 0);
                Advance(Session.Within(Session.IsReferee ? furthest : Math.Min(furthest, Rate.Floor(want.Own) + 1))); // the server waits for a referee
                Save(disk?.Checked, Session.Audit.Checked, 2 * Second);
                Save(disk?.Timed, Line.Final, 10 * Second);
            }
            AnswerAndForget();
            long shown = Math.Clamp(want.Own, Rate.At(Line.First), Rate.At(Line.Head) + Session.Pacer.MaxReckon);
            return new Instant(shown, shown);
        }

        protected override void StartOver(in Start start)
        {
            byte[] state;
            if (start.Packed.Count > 0) state = Snapshot.Unpack(start.Packed);
            else if (start.Tick == 0) state = states.SavedInitial();
            else if (start.Tick == restored?.Tick) state = restored.State;
            else throw new InstepException(Failure.Unreadable, $"The server counts on a state of tick {start.Tick}, which this client lacks.");
            Line ??= new Timeline(Seats, (int)Rate.Ceil(Audit.History + Session.Welcome.MaxPrediction));
            Session.RewindIfForked(start.Tick);
            Reset(start.Tick, state);
            (reach, lost, restored) = (start.Tick, false, null);
        }

        protected override byte[]? CopyFinal(long tick) => tick >= Line.First && tick <= Line.Final ? Line[tick].State.Span.ToArray() : null;

        void Reset(long tick, byte[] state)
        {
            Moment moment = Line.Reset(tick);
            moment.State.Set(state);
            moment.Hash = (working.With(moment) as IHashed)?.Hash();
            Session.Events.Rewind(tick);
            Done = null;
        }

        /// <summary>The log, and beyond its end the best guess at what it will say.</summary>
        Entry Known(long tick, int seat)
        {
            Entry entry = Log.At(tick, seat);
            SentInput? own = seat == Session.Seat && tick >= Log.Next(seat) ? Session.Inputs.At(tick) : null;
            if (own == null) return entry;
            bool joins = entry.Presence == Presence.Joined ||
                (entry.Presence == Presence.Empty && (tick == Log.Next(seat) || Session.Inputs.At(tick - 1) == null));
            return new Entry { Presence = joins ? Presence.Joined : Presence.Present, Input = own.Data.Bytes, Player = joins ? Session.Welcome.Player : default };
        }

        /// <summary>Drops the predictions that the log has proved wrong.</summary>
        void Reconcile()
        {
            for (long tick = Line.Final + 1; tick <= Line.Head; tick++)
            {
                for (int seat = 0; seat < Seats; seat++)
                {
                    if (StillHolds(tick, seat)) continue;
                    Session.RolledBack(Line.Head - tick + 1);
                    Line.Rewind(tick - 1);
                    Session.Events.Rewind(tick - 1);
                    return;
                }
            }
        }

        bool StillHolds(long tick, int seat)
        {
            static bool Same(Entry a, Entry b) =>
                a.Presence == b.Presence && a.Age == b.Age && a.Input.AsSpan().SequenceEqual(b.Input) && a.Player.Id.Equals(b.Player.Id);
            Entry known = Known(tick, seat);
            if (Same(known, Line[tick].Known[seat])) return true;
            bool asksGame = known.Age > 0 && typeof(IGuess<TInput>).IsAssignableFrom(typeof(TState));
            return Same(Frames.Resolve(known, seat, asksGame ? (IGuess<TInput>)guessing.With(Line[tick - 1]) : null), Line[tick].Played[seat]);
        }

        /// <summary>Steps towards a tick, and confirms what is final. Only catching up is ever put off to a later Update.</summary>
        void Advance(long target)
        {
            long owed = reach + Rate.Ceil(Math.Min(Session.Pacer.Elapsed, Pacer.LongFrame)) + 1;
            while (true)
            {
                for (CheckEnd(); Done == null && Line.Final < Math.Min(Log.Final, Line.Head); CheckEnd())
                {
                    Moment moment = Line.Confirm();
                    if (Session.Witnesses) Session.Audit.Add(Line.Final, Hash(moment));
                    Session.Events.Confirm(Line.Final, moment.Events, Drift);
                }
                if (Done != null || Line.Head >= target || Line[Line.Head].Result != null || (Line.Head >= owed && !Session.Host.HasTime)) return;
                Step();
                reach = Math.Max(reach, Line.Head);
            }
        }

        void Step()
        {
            TState state = working.With(Line[Line.Head]);
            Moment moment = Line.Push();
            for (int seat = 0; seat < Seats; seat++)
            {
                moment.Known[seat] = Known(Line.Head, seat);
                moment.Played[seat] = Frames.Resolve(moment.Known[seat], seat, state as IGuess<TInput>);
            }
            Frame<TInput> frame = Frames.Decode(Line.Head, moment.Played);
            try
            {
                state.Step(frame);
                working.SaveTo(moment);
            }
            catch
            {
                Line.Rewind(Line.Head - 1); // so that the last good state can still be drawn
                throw;
            }
            moment.Events.Set(frame.Events.Span);
            (moment.Result, moment.Hash) = (frame.Result, (state as IHashed)?.Hash());
            Session.Events.Predict(Line.Head, moment.Events, Drift);
        }

        void CheckEnd()
        {
            Moment last = Line[Line.Final];
            if (Done != null || (last.Result == null && Session.Within(Line.Final + 1) > Line.Final)) return;
            Line.Rewind(Line.Final);
            Finish(Hash(last), last.Result);
        }

        void Save(Disk.Slot? slot, long tick, long every)
        {
            if (slot == null || Done != null || !slot.Due(Session.Now, tick, every)) return;
            if (CopyFinal(tick) is byte[] state) slot.Save(Session.Now, new SavedState(Session.Epoch, tick, state));
        }

        static ulong Hash(Moment moment) => moment.Hash ?? XxHash64.Of(moment.State.Span);
    }
}
