using System;
using System.Collections.Concurrent;
using System.Threading.Tasks;

namespace Instep
{
    /// <summary>The socket, clock, disk and threads round one session.</summary>
    internal sealed class Driver : IHost
    {
        readonly Route route;
        readonly ConcurrentQueue<Action> done = new ConcurrentQueue<Action>();
        long deadline; // for catching up in this Update
        bool loading, closed;
        Task<Outcome?>? lateOutcome; // of a match that closed while the client was away

        public Driver(Ticket ticket, ClientOptions options)
        {
            if (options.InputDelay < 0 || options.SendRate < 0) throw new ArgumentException("InputDelay and SendRate cannot be negative.");
            Session = new Session(Udp.Now, ticket, options, this);
            Disk = string.IsNullOrEmpty(options.SnapshotDir) ? null : new Disk(options.SnapshotDir!, ticket, this);
            route = new Route(Udp.Now, ticket);
        }

        public Session Session { get; }

        public Disk? Disk { get; }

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

        public bool HasTime => Udp.Now < deadline;

        public void Send(ArraySegment<byte> packet) => route.Send(packet);

        public void Run(Func<Action?> work) => Task.Run(() =>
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

        /// <summary>Gives the session its follower. It connects once that has been offered what the disk has.</summary>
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

        /// <summary>Reports false if there was no room for the sample's presses and orders.</summary>
        public bool Update(Sample sample)
        {
            if (closed) return true;
            while (done.TryDequeue(out Action? then)) then();
            route.Drain(Session);
            long now = Udp.Now;
            deadline = now + Durations.FromTimeSpan(Session.Options.CatchUpBudget);
            bool taken = Session.Take(now, sample);
            if (!loading) Session.Update(sample);
            if (!Session.Over) route.Heal(now, Session);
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
            if (!keepTicket && Disk != null) Task.Run(Disk.ForgetTicket);
        }
    }
}
