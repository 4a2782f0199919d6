using System;
using System.Collections.Concurrent;
using System.Threading.Tasks;

namespace Instep
{
    /// <summary>What a <see cref="Client{TInput}"/> plays on: a session with a server, or an offline match.</summary>
    internal interface IDriver
    {
        Setup Setup { get; }
        Status Status { get; }
        Stats Stats { get; }
        InstepException? Error { get; }
        long ConfirmedTick { get; }
        bool Over { get; }

        /// <summary>The time of the last Update, and the match time of the player's own picture.</summary>
        (long Now, long Shown) Times { get; }

        /// <summary>Reports false if there was no room for the sample's presses and orders.</summary>
        bool Update(Sample sample);

        bool TryGetEvent(out MatchEvent e);

        void Ready();

        void SetPaused(bool paused);

        void Close(bool keepTicket);
    }

    /// <summary>Gives one session its socket, clock, disk and threads.</summary>
    internal sealed class Driver : IDriver, IHost
    {
        readonly ClientPlatform platform;
        readonly Route route;
        readonly ConcurrentQueue<Action> done = new ConcurrentQueue<Action>();
        long deadline; // for catching up in this Update
        bool loading, closed;
        Task<Outcome?>? lateOutcome; // of a match that closed while the client was away

        public Driver(Ticket ticket, ClientOptions options)
        {
            if (options.InputDelay < 0 || options.SendRate < 0) throw new ArgumentException("InputDelay and SendRate cannot be negative.");
            platform = options.Platform ?? ticket.Platform ?? ClientPlatform.Default;
            Session = new Session(Scheduler.Now, ticket, options, this);
            Disk = string.IsNullOrEmpty(options.SnapshotDir) ? null : new Disk(platform, options.SnapshotDir!, ticket, this);
            route = new Route(Scheduler.Now, ticket, platform, options.Transport) { Impairment = options.Impairment };
        }

        public Session Session { get; }

        public Disk? Disk { get; }

        public TransportKind Transport => route.Transport;

        public Setup Setup => Session.Welcome.Setup;

        public Stats Stats => Session.Stats;

        public InstepException? Error => Session.Error;

        public long ConfirmedTick => Session.HasState ? Session.Follower.Confirmed : 0;

        public (long Now, long Shown) Times => (Session.Now, Session.Shown.Own);

        /// <summary>Whether the session has ended, and no outcome is still being asked for.</summary>
        public bool Over => closed;

        public Status Status
        {
            get
            {
                Status status = Session.Status;
                if (Session.Over && !closed) status.Stage = Stage.Waiting;
                if (closed && lateOutcome?.Status == TaskStatus.RanToCompletion) status.Outcome = lateOutcome.Result;
                return status;
            }
        }

        public bool HasTime => Scheduler.Now < deadline;

        public void Send(ArraySegment<byte> packet) => route.Send(packet);

        public void Run(Func<Action?> work) => platform.Tasks.Run(() =>
        {
            try
            {
                if (work() is Action then) done.Enqueue(then);
            }
            catch (Exception e)
            {
                done.Enqueue(() => Session.Fail(e));
            }
        });

        /// <summary>Gives the session its follower. The session connects once the follower has had the snapshot from the disk.</summary>
        public void Start(Follower follower)
        {
            Session.Follower = follower;
            if (Disk == null) return;
            loading = true;
            Run(() =>
            {
                SavedState? saved = Disk.Open();
                return () =>
                {
                    follower.Restore(saved);
                    loading = false;
                };
            });
        }

        public bool TryGetEvent(out MatchEvent e) => Session.Events.TryTake(out e);

        public void Ready() => Session.Ready();

        public void SetPaused(bool paused) => Session.SetPaused(paused);

        public void NetworkChanged()
        {
            if (!closed) route.Reopen(Scheduler.Now);
        }

        public bool Update(Sample sample)
        {
            if (closed) return true;
            platform.Update();
            while (done.TryDequeue(out Action? then)) then();
            route.Drain(Session);
            long now = Scheduler.Now;
            deadline = now + Durations.FromTimeSpan(Session.Options.CatchUpBudget);
            bool taken = Session.Take(now, sample);
            if (!loading) Session.Update(sample);
            if (!Session.Over) route.Maintain(now, Session);
            // After these errors the seat is still there for a later run.
            if (Session.Over && !AwaitsOutcome()) Close(keepTicket: Session.Error?.Failure is Failure.Unreachable or Failure.Game or Failure.Unreadable or Failure.SeatLost);
            return taken;
        }

        bool AwaitsOutcome()
        {
            if (Session.Outcome == null && Session.Error?.Failure is null or Failure.MatchOver) lateOutcome ??= route.AskOutcome();
            return lateOutcome?.IsCompleted == false;
        }

        public void Close(bool keepTicket)
        {
            if (closed) return;
            closed = true;
            if (keepTicket) Session.Stop();
            else Session.Leave();
            route.Dispose();
            if (!keepTicket) Disk?.ForgetTicket(); // at once, since the app may be quitting or about to join again
        }
    }
}
