using System;

namespace Instep
{
    /// <summary>Hands out final frames, at the pace of the playout, to a game that keeps its own state.</summary>
    internal sealed class StreamFollower<TInput> : LogFollower<TInput> where TInput : struct, IInput
    {
        Row row = null!;
        Frame<TInput>? open; // handed out, and not yet looked at for its end
        long taken, due;
        ulong hash;

        public StreamFollower(Session session) : base(session) { }

        public override bool CanPredict => false;

        public override long Confirmed => taken;

        public override long? Held => Session.HasState ? taken : (long?)null;

        public Frame<TInput>? Next()
        {
            Close();
            if (!Session.Started || Session.Over || Done != null || taken >= Math.Min(due, Log.Final)) return null;
            row.Clear();
            for (int seat = 0; seat < Seats; seat++) row[seat] = Frames.Resolve(Log.At(taken + 1, seat), seat, null);
            return open = Frames.Decode(++taken, row);
        }

        public void Check(ulong stateHash)
        {
            if (open != null && !Session.Over) Session.Audit.Add(taken, hash = stateHash);
        }

        public override void Repair(in Repair repair) =>
            throw new InstepException(Failure.NeedsState, $"The game left the match's state at tick {repair.Bad}. Only a FrameClient can be repaired.");

        public override Instant Run(Instant want)
        {
            Close();
            AnswerAndForget();
            due = Session.Within(Rate.Floor(want.Own) + 1);
            long shown = Math.Min(want.Own, Rate.At(Edge) + Session.Pacer.MaxReckon);
            return new Instant(shown, shown);
        }

        protected override void StartOver(in Start start)
        {
            if (start.Tick != 0 || start.Packed.Count > 0 || taken > 0)
            {
                throw new InstepException(Failure.NeedsState, $"The match can only be entered from a saved state, at tick {start.Tick}: use a FrameClient.");
            }
            row = new Row(Seats);
        }

        void Close()
        {
            if (Done != null || Session.Over) return;
            if (open != null) Session.Events.Confirm(taken, open.Events, 0);
            if (open?.Result != null || Session.Within(taken + 1) <= taken) Finish(hash, open?.Result);
            open = null;
        }
    }
}
