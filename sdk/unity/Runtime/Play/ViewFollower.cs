using System;
using System.Collections.Generic;
using Instep.Schema;

namespace Instep
{
    /// <summary>Something that runs the seat's own inputs ahead of the views.</summary>
    internal interface IPredictor<TState>
    {
        /// <summary>Holds the prediction against the server's view of a tick.</summary>
        void Check(long tick, TState view);

        /// <summary>Steps to a tick, and draws at a time.</summary>
        void Advance(long target, long time, TState newest);

        /// <summary>Shows what a view has, for want of anything to predict from.</summary>
        void Follow(TState view);
    }

    /// <summary>Follows a StateSync match from the views that the server sends.</summary>
    internal sealed class ViewFollower<TState> : Follower where TState : class, IShaped<TState>
    {
        const int MaxViews = 256, MaxViewBytes = 64 << 20; // if a baseline is dropped, the server sends a whole view
        const int MaxGap = 1024; // ticks between two summaries that are looked at

        readonly Func<TState> create;
        readonly Shape<TState> shape;
        readonly DeltaReader deltas = new DeltaReader();
        readonly BitReader reader = new BitReader();
        readonly Deque<(long Tick, TState State)> views = new Deque<(long, TState)>();
        readonly Slice<GameEvent> events = new Slice<GameEvent>();
        readonly Tracker tracker = new Tracker();
        Joiner joiner = new Joiner();
        TState picture;
        TState? spare;
        bool pictured; // the picture is of the last Update
        bool last; // the newest view is the match's last
        int size; // of the last whole view, in bytes
        ulong constHash;
        long wholes; // on this connection
        long baseline; // the oldest that the server last named
        long told; // the newest summary's tick
        long seated; // when the seat joined; 0 while it is empty
        long verified, compared; // the newest view that has all the own inputs up to its tick; the last that predictions were held against

        public ViewFollower(Session session, Func<TState> create) : base(session)
        {
            (this.create, picture) = (create, create());
            shape = picture.Shape;
        }

        public List<IPredictor<TState>> Predictors { get; } = new List<IPredictor<TState>>();

        public TState Newest => views.Last.State;

        public override long Edge => views.Last.Tick;

        public override long Confirmed => Edge;

        public override bool Finished => last;

        public override bool Agrees(Outcome outcome) => told == 0 || told >= outcome.Tick;

        /// <summary>The views at the shown time: between two, or carried on past the newest.</summary>
        public TState Picture()
        {
            if (pictured) return picture;
            double tick = Rate.Floor(Session.Shown.Others) + Rate.Fraction(Session.Shown.Others);
            int at = views.Count - 1;
            while (at > 0 && views[at].Tick > tick) at--;
            var (from, to) = (views[at], views[at < views.Count - 1 ? at + 1 : Math.Max(at - 1, 0)]);
            shape.Copy(ref picture, ref from.State);
            tracker.Gap = (Math.Min(from.Tick, to.Tick), Math.Max(from.Tick, to.Tick));
            if (to.Tick != from.Tick && tick > from.Tick) shape.Blend(ref picture, ref to.State, Fixed.FromDouble((tick - from.Tick) / (to.Tick - from.Tick)), tracker);
            pictured = true;
            return picture;
        }

        public override void Start(in Start start)
        {
            if (!Session.Started) (wholes, told, joiner) = (0, 0, new Joiner());
            Session.RewindIfForked(start.Tick);
            last = start.Last;
            if (last) Session.Length = start.Tick;
            TakeWhole(start.Tick, Snapshot.Unpack(start.Packed), start.Tick);
        }

        public override void Repair(in Repair repair)
        {
            byte[] right = Snapshot.Unpack(repair.Packed);
            var wrong = new BitWriter();
            TState? view = View(repair.Tick);
            if (view != null) shape.Save(wrong, view);
            byte[]? ours = view == null ? null : wrong.Span.ToArray();
            Session.Audit.Report(repair, ours, ours == null ? null : FieldDifference.First(FieldDifference.OfBytes("", ours, right)));
            TakeWhole(repair.Tick, right, 0); // each later view grew from the wrong one
        }

        public override void TakeFragment(BitReader r)
        {
            if (last || !joiner.Add(r, out Update update) || update.Tick <= Edge) return;
            TState? newer = View(update.Tick - update.Newer), older = update.Older > 0 ? View(update.Tick - update.Older) : newer;
            if (newer == null || older == null)
            {
                Session.Stats.Dropped++;
                return;
            }
            TState view = spare ??= create();
            deltas.Decode(shape, update.Delta, view, newer, update.Newer, older, update.Older);
            (spare, baseline) = (null, update.Tick - Math.Max(update.Newer, update.Older));
            if (!Session.Spectating) Session.Audit.Add(update.Tick, shape.Hash(ref view, constHash));
            if (update.Verified) verified = update.Tick;
            Push(update.Tick, view);
        }

        public override void Read(Receiver live)
        {
            while (live.TryRead(out ArraySegment<byte> message))
            {
                if ((Kind)reader.Reset(message).ReadByte() == Kind.Summary) ReadSummary(reader);
            }
        }

        public override void BeforeFlush()
        {
            BitWriter w = Session.Channel.Begin(Kind.Got);
            w.WriteVarint(wholes);
            w.WriteVarint(Edge);
            Session.Channel.SendOnce();
        }

        public override Instant Run(Instant want)
        {
            long others = Math.Clamp(want.Others, Rate.At(views[0].Tick), Rate.At(Edge) + (last ? 0 : Session.Pacer.MaxReckon));
            pictured = false;
            Session.Events.Pass(Rate, Session.Shown.Others, others);
            if (seated == 0 || verified < seated || (last && others >= Rate.At(Edge)))
            {
                foreach (IPredictor<TState> predictor in Predictors) predictor.Follow(Newest);
                compared = 0;
                return new Instant(others, others);
            }
            TState? truth = verified != compared ? View(verified) : null;
            long target = Session.Within(Math.Min(Rate.Floor(want.Own) + 1, Edge + Rate.Ceil(Session.Welcome.MaxPrediction)));
            long own = Math.Min(want.Own, Rate.At(target));
            foreach (IPredictor<TState> predictor in Predictors)
            {
                if (truth != null) predictor.Check(verified, truth);
                predictor.Advance(target, own, Newest);
            }
            compared = verified;
            return new Instant(own, others);
        }

        TState? View(long tick)
        {
            for (int i = views.Count - 1; i >= 0; i--)
            {
                if (views[i].Tick == tick) return views[i].State;
            }
            return null;
        }

        void TakeWhole(long tick, byte[] encoded, long dropFrom)
        {
            TState view = create(); // never a spare one, whose const lists are shared
            shape.Load(reader.Reset(encoded), view);
            BitReader.Require(reader.BitsLeft == 0);
            while (views.Count > 0 && Edge >= dropFrom) views.Keep(views.Count - 1);
            (constHash, size, baseline, verified, compared) = (shape.HashConst(ref view), shape.SizeWithoutConst(ref view), tick, tick, 0);
            wholes++;
            Session.Channel.Urgent = true;
            Push(tick, view);
        }

        /// <summary>Adds a view, and takes the oldest for reuse once no delta, picture or repair can need it.</summary>
        void Push(long tick, TState view)
        {
            views.Push() = (tick, view);
            long usual = Audit.History / Durations.Second * Session.Welcome.StateRate, needed = Math.Min(baseline, Rate.Floor(Session.Shown.Others));
            while (views.Count > 4 && (views.Count > Math.Min(MaxViews, MaxViewBytes / Math.Max(size, 1)) || (views.Count > usual && views[1].Tick <= needed)))
            {
                spare = views[0].State;
                views.Drop();
            }
        }

        void ReadSummary(BitReader r)
        {
            long tick = r.ReadTick();
            bool missing = r.ReadFlag();
            ArraySegment<byte> presence = r.ReadBlob(Limits.Seats);
            events.Resize((int)r.ReadVarint(r.BitsLeft / 8 / 6));
            foreach (ref GameEvent e in events) e = r.ReadEvent();
            if (tick <= told) return;
            for (told = told == 0 ? tick - 1 : Math.Max(told, tick - MaxGap); told < tick;) Session.Inputs.Settle(++told, told < tick || !missing);
            if (Session.Seat < presence.Count)
            {
                bool empty = (Presence)presence[Session.Seat] is Presence.Empty or Presence.Left;
                seated = empty ? 0 : seated == 0 ? tick : seated;
            }
            Session.Events.Confirm(tick, events, 0, ahead: true);
        }
    }
}
