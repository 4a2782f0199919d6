using System;
using System.IO;
using System.Runtime.InteropServices;

namespace Instep
{
    internal sealed partial class Session
    {
        readonly BitReader reader = new BitReader();
        bool welcomed, disputed;
        int? pausedBy;
        int[]? waitingFor;
        long outcomeAt;

        /// <summary>The latest.</summary>
        public Welcome Welcome { get; private set; }

        /// <summary>0 before the first welcome.</summary>
        public Rate Rate { get; private set; }

        /// <summary>The match's last tick; 0 while that is not known.</summary>
        public long Length { get; set; }

        /// <summary>The epoch that the follower's state is from.</summary>
        public uint Epoch { get; set; }

        /// <summary>Whether the follower has ever started.</summary>
        public bool HasState { get; private set; }

        /// <summary>Whether the present connection has given a state to go on from.</summary>
        public bool Started { get; private set; }

        public Outcome? Outcome { get; private set; }

        /// <summary>Takes a packet and the time at which it arrived. A bad one is dropped and counted.</summary>
        public void Receive(long at, ArraySegment<byte> packet)
        {
            if (Over) return;
            Now = at;
            Stats.BytesReceived += packet.Count;
            try
            {
                bool wasOut = Started && Now - Channel.Heard > Pacer.Outage;
                Channel.Arrival arrival = Channel.Receive(Now, packet);
                if (arrival == Channel.Arrival.Dropped) Stats.Dropped++;
                if (arrival == Channel.Arrival.Connected) Resume();
                if (arrival != Channel.Arrival.Opened) return;
                Pacer.Link = (Channel.Quality.Rtt, Channel.Quality.Jitter, Channel.Quality.MeasuredLoss);
                if (wasOut) Recovered(Welcome.Mode == Mode.StateSync ? Source.Server : Source.Log);
                Read(Channel.Connection!);
            }
            catch (Exception e)
            {
                Fail(e);
            }
        }

        /// <summary>Drops the connection in favour of a new one.</summary>
        public void HangUp()
        {
            Channel.HangUp();
            Channel.Redial(Now);
            welcomed = Started = false;
        }

        /// <summary>Lets the picture and the events go back to a tick, if the server has restarted and so may have lost later ones.</summary>
        public void RewindIfForked(long tick)
        {
            if (Epoch == Welcome.Epoch) return;
            Pacer.Rewind(tick);
            Events.Reopen(tick);
            Shown = default;
        }

        /// <summary>Opens a connection by saying what state the client could go on from.</summary>
        void Resume()
        {
            welcomed = Started = false;
            BitWriter w = Channel.Begin(Kind.Resume);
            w.Write(Follower.Held != null);
            w.WriteVarint((long)Epoch);
            w.WriteVarint(Follower.Held ?? 0);
            w.WriteVarint((long)Chat.Heard);
            w.WriteString($"C# {RuntimeInformation.FrameworkDescription} {RuntimeInformation.ProcessArchitecture}");
            w.WriteVarint((ulong)Features.Supported);
            Channel.Tell();
            if (ready && HasState) Channel.Tell(Kind.Ready);
        }

        void Read(Connection connection)
        {
            while (connection.ControlIn.TryRead(out ArraySegment<byte> message))
            {
                Handle((Kind)reader.Reset(message).ReadByte());
                if (Channel.Connection != connection) return;
            }
            foreach (ArraySegment<byte> datagram in connection.Datagrams) ReadDatagram(datagram, connection.RoundTrip);
            Quality link = connection.Quality;
            if (link.Rtt > 0) (Stats.Rtt, Stats.Jitter, Stats.Loss) = (Durations.ToTimeSpan(link.Rtt), Durations.ToTimeSpan(link.Jitter), link.MeasuredLoss);
            if (Started)
            {
                Follower.Read(connection.LiveIn);
                Pacer.Arrived(Now, Follower.Edge);
            }
            if (connection.AckDue) Flush();
        }

        void ReadDatagram(ArraySegment<byte> datagram, long roundTrip)
        {
            try
            {
                var kind = (Kind)reader.Reset(datagram).ReadByte();
                if (kind == Kind.Fragment && Started) Follower.TakeFragment(reader);
                if (kind != Kind.Timing) return;
                var timing = new Timing(reader);
                Pacer.Observe(Now, roundTrip, timing.Reading, timing.Slowest);
                if (Inputs.At(timing.Input) is SentInput sent) Pacer.InputArrived(Now, timing.Input, sent.Ahead - timing.Early, sent.Offset);
                Audit.Checked = Math.Max(Audit.Checked, timing.Checked);
            }
            catch (InvalidDataException)
            {
                Stats.Dropped++; // a view that is never acknowledged is never a baseline
            }
        }

        void Handle(Kind kind)
        {
            switch (kind)
            {
                case Kind.Close:
                    InstepException.ThrowUnlessBusy((Refusal)reader.ReadVarint(byte.MaxValue));
                    HangUp();
                    break;
                case Kind.Welcome when !welcomed:
                    TakeWelcome(new Welcome(reader));
                    break;
                case Kind.Start when welcomed:
                    Begin(new Start(reader));
                    break;
                case Kind.Repair when Started:
                    Follower.Repair(new Repair(reader));
                    break;
                case Kind.Ask when Started:
                    Follower.Ask(reader.ReadTick(), reader.ReadFlag());
                    break;
                case Kind.Compare when Started:
                    long tick = reader.ReadTick();
                    Audit.Answer(tick, Follower.Compare(tick, reader.ReadBlob(Limits.Packed)));
                    break;
                case Kind.Dispute:
                    disputed = reader.ReadTick() != 0;
                    break;
                case Kind.Pause:
                    pausedBy = reader.ReadFlag() ? (int)reader.ReadVarint(byte.MaxValue) : (int?)null;
                    break;
                case Kind.Waiting:
                    waitingFor = reader.ReadSeats();
                    break;
                case Kind.Chat:
                    Chat.Read(reader);
                    break;
                case Kind.Over:
                    (Outcome, outcomeAt) = (new Outcome(reader), Now);
                    if (Outcome.Ending <= Ending.Disputed) Length = Outcome.Tick;
                    else Leave();
                    break;
            }
        }

        void TakeWelcome(in Welcome welcome)
        {
            if (Rate.PerSecond > 0) Stats.Reconnects++;
            if (welcome.Epoch != Welcome.Epoch) Chat.Heard = 0;
            (Welcome, Rate, Length, welcomed, pausedBy) = (welcome, new Rate(welcome.Setup.TickRate), welcome.Length, true, null);
            (pauseEnd, waitingFor) = (0, null);
            Pacer.Restart(new PacerSettings
            {
                Rate = Rate, Mode = welcome.Mode, Spectating = Spectating, Predicts = Predicts, StateRate = welcome.StateRate, MaxPrediction = welcome.MaxPrediction,
                Lean = Options.Lean, InputDelay = Options.InputDelay, InterpDelay = Durations.FromTimeSpan(Options.InterpDelay), SendRate = Options.SendRate,
            });
            Inputs.Restart(welcome);
            Chat.Restart(welcome.Said);
            Audit.Restart();
        }

        void Begin(in Start start)
        {
            Follower.Start(start);
            if (!Started)
            {
                bool fromDisk = !HasState && start.Packed.Count == 0 && start.Tick > 0;
                Recovered(fromDisk ? Source.Disk : start.Source == "peer" ? Source.Peer : start.Source == "server" ? Source.Server : Source.Log);
                if (ready && !Spectating) Channel.Tell(Kind.Ready);
            }
            (HasState, Started, Epoch) = (true, true, Welcome.Epoch);
        }

        void Recovered(Source source)
        {
            Stats.RecoveredFrom = source;
            Pacer.IgnoreBacklog(Now, Inputs.Next);
        }
    }
}
