using System;
using System.IO;
using static Instep.Durations;

namespace Instep
{
    /// <summary>What a session needs of the world outside.</summary>
    internal interface IHost
    {
        /// <summary>Whether this Update may run one more tick to catch up.</summary>
        bool HasTime { get; }

        /// <summary>The packet is good only during the call.</summary>
        void Send(ArraySegment<byte> packet);

        /// <summary>Runs slow work elsewhere, and later calls what that returns on the session's thread.</summary>
        void Run(Func<Action?> work);
    }

    /// <summary>Keeps up with a match in the way of one kind of client.</summary>
    internal abstract class Follower
    {
        protected readonly Session Session;

        protected Follower(Session session) => Session = session;

        /// <summary>Whether, mode allowing, it runs ahead of what the server has told.</summary>
        public virtual bool CanPredict => true;

        /// <summary>The tick of a final state that it could go on from.</summary>
        public virtual long? Held => null;

        /// <summary>The newest tick that the server has told of.</summary>
        public abstract long Edge { get; }

        public abstract long Confirmed { get; }

        /// <summary>Whether it has come to the match's last tick.</summary>
        public abstract bool Finished { get; }

        protected Rate Rate => Session.Rate;

        public abstract bool Agrees(Outcome outcome);

        public abstract void Start(in Start start);

        public abstract void Repair(in Repair repair);

        /// <summary>Takes in what has come on the live stream.</summary>
        public abstract void Read(Receiver live);

        /// <summary>Steps towards a time of the picture, and returns what can be shown.</summary>
        public abstract Instant Run(Instant want);

        /// <summary>Takes what the disk had, before the first connection.</summary>
        public virtual void Restore(SavedState? saved) { }

        public virtual void Ask(long tick, bool whole) { }

        /// <summary>Where its own state of a tick first differs from another player's; null if it cannot tell.</summary>
        public virtual FieldDifference? Compare(long tick, ArraySegment<byte> packed) => null;

        public virtual void TakeFragment(BitReader r) { }

        public virtual void BeforeFlush() { }
    }

    /// <summary>
    /// One seat or spectator, with no sockets, clocks or threads. Once a frame its driver passes in the packets that
    /// have come, then calls Take and Update. It behaves as Go's internal/core/player does.
    /// </summary>
    internal sealed partial class Session
    {
        const long GiveUpAfter = 5 * 60 * Second;
        const long EndTimeout = 5 * Second; // how long to wait at the end for a repair, or for a silent server

        public Stats Stats;

        bool ready, stalled;
        bool? pendingPause; // not known to have arrived
        long pauseEnd; // its place in the control stream; 0 until this connection has it

        public Session(long now, Ticket ticket, ClientOptions options, IHost host)
        {
            (Now, Options, Host, Seat, IsReferee, ready) = (now, options, host, ticket.Seat, ticket.IsReferee, !options.ManualReady);
            Channel = new Channel(now, ticket, Send);
            (Pacer, Inputs, Audit) = (new Pacer(now), new Inputs(this), new Audit(this));
        }

        public ClientOptions Options { get; }
        public IHost Host { get; }
        public Channel Channel { get; }
        public Pacer Pacer { get; }
        public Inputs Inputs { get; }
        public Audit Audit { get; }
        public Events Events { get; } = new Events();
        public Chat Chat { get; } = new Chat();
        public Follower Follower { get; set; } = null!;
        public int Seat { get; }

        /// <summary>Of the call in progress.</summary>
        public long Now { get; private set; }

        public Instant Shown { get; private set; }

        public bool Over { get; private set; }

        public InstepException? Error { get; private set; }

        public bool Spectating => Seat == Ticket.NoSeat;

        public bool IsReferee { get; }

        /// <summary>Whether the server wants its checksums and its result.</summary>
        public bool Witnesses => !Spectating || IsReferee;

        public bool Predicts => !Spectating && Follower.CanPredict && (Welcome.Mode == Mode.Rollback || Welcome.Mode == Mode.StateSync);

        /// <summary>Whether the match has started and its time is known.</summary>
        public bool Timed => Started && Pacer.Timed;

        /// <summary>Whether the match's last tick has come.</summary>
        public bool AtEnd => Length > 0 && Follower.Edge >= Length;

        /// <summary>How many ticks the game lags where its link would have it be.</summary>
        public long Behind
        {
            get
            {
                if (!Timed || Follower.Finished || (AtEnd && Outcome != null)) return 0;
                long tick = Follower.Confirmed + (Predicts && Welcome.Mode == Mode.Rollback ? Options.InputDelay : 0);
                return Math.Max(0, Within(Rate.Floor(Pacer.Match(Now) - Pacer.Lateness)) - tick);
            }
        }

        public Stage Stage =>
            Over ? Stage.Over :
            Rate.PerSecond == 0 ? Stage.Connecting :
            !welcomed || Channel.Dialing ? Stage.Reconnecting :
            !Started ? Stage.Loading :
            Follower.Finished && Outcome == null ? Stage.Waiting :
            Rate.At(Behind) > 600 * Ms ? Stage.CatchingUp :
            !Timed || !ready || (Shown.Own <= 0 && Inputs.At(Inputs.Next - 1) == null) ? Stage.Waiting :
            Stage.Playing;

        public Status Status => new Status
        {
            Stage = Stage, Behind = Behind, Silence = ToTimeSpan(Math.Max(0, Now - Channel.Heard)), PausedBy = pausedBy, Disputed = disputed, Outcome = Outcome,
            AwaitedSeats = Stage == Stage.Over || Stage == Stage.Reconnecting ? null : waitingFor,
        };

        /// <summary>A tick, or the match's last if that is earlier.</summary>
        public long Within(long tick) => Length > 0 ? Math.Min(tick, Length) : tick;

        /// <summary>Begins a frame by queueing a sample's presses and orders, and reports false if there is no room for them.</summary>
        public bool Take(long now, Sample sample)
        {
            Now = Math.Max(now, Pacer.Updated);
            return Spectating || Inputs.Take(sample);
        }

        /// <summary>Brings the game up to the frame's time.</summary>
        public void Update(Sample sample)
        {
            if (Over) return;
            try
            {
                Pacer.BeginFrame(Now);
                if (HasState) Play(sample);
                SendDue();
                if (HasState && Follower.Finished) WatchEnding();
            }
            catch (Exception e)
            {
                Fail(e);
            }
        }

        public void Ready()
        {
            if (!ready && Started && !Over) Channel.Tell(Kind.Ready);
            ready = true;
        }

        public void SetPaused(bool on) => (pendingPause, pauseEnd) = (on, 0);

        public void Leave()
        {
            if (!Over) Channel.SayGoodbye(Now);
            Stop();
        }

        /// <summary>Ends without a word to the server.</summary>
        public void Stop()
        {
            Over = true;
            Events.End();
            Channel.HangUp();
        }

        /// <summary>Ends with the first error.</summary>
        public void Fail(Exception e)
        {
            if (Over) return;
            Error = e switch
            {
                InstepException known => known,
                InvalidDataException _ => new InstepException(Failure.Unreadable, "The server sent what this client cannot read, or Load does not match Save.", e),
                _ => new InstepException(Failure.Game, $"The game threw {e.GetType().Name}: {e.Message}", e),
            };
            Stop();
        }

        public void RolledBack(long depth) => (Stats.Rollbacks, Stats.MaxRollback) = (Stats.Rollbacks + 1, Math.Max(Stats.MaxRollback, (int)depth));

        void Play(Sample sample)
        {
            if (Started) Follower.Read(Channel.Connection!.LiveIn);
            Instant paced = Pacer.Steer(Now, new Progress
            {
                Edge = Follower.Edge, Last = Length, Started = Started, Decided = Outcome != null, Paused = pausedBy != null, Quiet = Channel.Quiet(Now),
            });
            var want = new Instant(Math.Max(paced.Own, Shown.Own), Math.Max(paced.Others, Shown.Others));
            (Stats.Lead, Stats.Buffer) = (ToTimeSpan(Pacer.Lead), ToTimeSpan(Pacer.Buffer));
            if (ready && Outcome == null) Inputs.Issue(sample);
            // While a long log comes in, the playout is behind too.
            Events.FirstRecent = Rate.Floor(Math.Max(paced.Others - Events.Life, Timed && Outcome == null ? Pacer.Match(Now) - Pacer.Buffer - Second : 0));
            Instant at = Follower.Run(want);
            Events.Release(Rate.Floor(at.Others));
            if (Pacer.Elapsed > 0)
            {
                bool stands = at.Others <= Shown.Others && at.Others > 0 && pausedBy == null && Rate.At(Within(Rate.Floor(at.Others) + 1)) > at.Others;
                if (stands && !stalled) Stats.Stalls++;
                stalled = stands;
            }
            Shown = at;
        }

        void SendDue()
        {
            Channel.Dial(Now);
            if (Channel.Trying(Now) > GiveUpAfter) throw new InstepException(Failure.Unreachable, "The server has not answered for five minutes.");
            Connection? connection = Channel.Connection;
            if (connection == null) return;
            if (welcomed)
            {
                Chat.Post(Channel);
                PostPause(connection.ControlOut);
            }
            bool batching = Options.SendRate > 0 && Now - Channel.Flushed < Second / Options.SendRate - Pacer.Frame / 2;
            if (Channel.Urgent || connection.Due(Now) || (!batching && connection.Pending(Now))) Flush();
            Channel.RepeatIfDue(Now);
        }

        /// <summary>Sends the last SetPaused on each connection, until one has delivered it: after a freeze the old connection is dead.</summary>
        void PostPause(Sender control)
        {
            if (pauseEnd > 0 && pauseEnd <= control.Acked) pendingPause = null;
            if (pendingPause == null || pauseEnd > 0) return;
            BitWriter w = Channel.Begin(Kind.Pause);
            w.Write(pendingPause.Value);
            w.WriteVarint(0);
            Channel.Tell();
            pauseEnd = control.End;
        }

        void Flush()
        {
            Audit.SendIfDue();
            if (Started) Follower.BeforeFlush();
            Channel.Flush(Now);
        }

        void Send(ArraySegment<byte> packet)
        {
            Stats.BytesSent += packet.Count;
            Host.Send(packet);
        }

        /// <summary>Ends the session once its picture has come to the last tick.</summary>
        void WatchEnding()
        {
            bool seen = Outcome != null && Follower.Agrees(Outcome) && Shown.Others >= Rate.At(Follower.Edge);
            bool waited = (Outcome != null && Now - outcomeAt > EndTimeout) || (Now - Channel.Heard > EndTimeout && Channel.Trying(Now) > EndTimeout);
            if (seen || waited) Leave();
        }
    }
}
