using System;
using System.Collections.Generic;
using System.Security.Cryptography;
using static Instep.Durations;

namespace Instep
{
    /// <summary>Follows a match from its log: Lockstep, FrameSync and Rollback.</summary>
    internal abstract class LogFollower<TInput> : Follower where TInput : struct, IInput
    {
        const int ReadAhead = 1024; // ticks of the log that are decoded before they are played
        const int MaxAsks = 16;
        const long LogKept = 20 * Second; // so that a repair can be played forward

        readonly List<(long Tick, bool Whole)> asks = new List<(long, bool)>();
        long settled; // the last tick whose own input is accounted for

        protected LogFollower(Session session) : base(session) { }

        public override long Edge => Done?.Tick ?? Session.Within(Math.Max(Log.Final, Confirmed));

        public override bool Finished => Done != null;

        protected Log Log { get; private set; } = null!;

        protected FrameDecoder<TInput> Frames { get; private set; } = null!;

        protected int Seats => Session.Welcome.Setup.Seats;

        /// <summary>Whether the log has grown since this was last cleared.</summary>
        protected bool Grown { get; set; }

        /// <summary>How the match ended here.</summary>
        protected (long Tick, ulong Hash, byte[] Result)? Done { get; set; }

        public override bool Agrees(Outcome outcome) => outcome.Ending == Ending.Disputed || (Done?.Tick == outcome.Tick && Done?.Hash == outcome.Hash);

        public override void Start(in Start start)
        {
            Log = new Log(Seats, start.Key, (int)Rate.Ceil(LogKept + 2 * Second));
            BitReader.Require(Log.Horizon <= start.Tick);
            (Frames, settled, Grown) = (new FrameDecoder<TInput>(Session.Welcome.Setup), start.Tick, true);
            asks.Clear();
            Session.Inputs.SkipTo(start.Tick);
            if (Session.HasState && start.Packed.Count == 0 && start.Tick > 0 && start.Tick == Confirmed) TellDone();
            else StartOver(start);
        }

        public override void Read(Receiver live)
        {
            for (; Log.Final < Confirmed + ReadAhead && live.TryRead(out ArraySegment<byte> block); Grown = true) Log.Read(block);
            settled = Math.Max(settled, Log.First - 1);
            while (!Session.Spectating && settled < Log.Final) Session.Inputs.Settle(++settled, Log.At(settled, Session.Seat).Landed);
        }

        public override void Ask(long tick, bool whole)
        {
            if (asks.Count < MaxAsks) asks.Add((tick, whole));
        }

        /// <summary>Goes on from a state other than the newest final one.</summary>
        protected abstract void StartOver(in Start start);

        /// <summary>A copy of the saved state of a final tick, if it is still held.</summary>
        protected virtual byte[]? CopyFinal(long tick) => null;

        /// <summary>Answers what the server has asked, and forgets what is too old.</summary>
        protected void AnswerAndForget()
        {
            for (int i = 0; Session.Started && i < asks.Count; i++)
            {
                if (asks[i].Tick > Confirmed && Done == null) continue;
                Offer(asks[i].Tick, asks[i].Whole);
                asks.RemoveAt(i--);
            }
            Log.Forget(Confirmed - Rate.Ceil(LogKept));
        }

        /// <summary>Tells the server that the match has ended at the newest final tick.</summary>
        protected void Finish(ulong hash, byte[]? result)
        {
            Done = (Confirmed, hash, result ?? Array.Empty<byte>());
            Session.Audit.Send();
            if (Session.Started) TellDone();
        }

        void TellDone()
        {
            if (Done == null || !Session.Witnesses) return;
            BitWriter w = Session.Channel.Begin(Kind.Done);
            w.WriteVarint(Done.Value.Tick);
            w.WriteVarint(Done.Value.Hash);
            w.WriteBlob(Done.Value.Result);
            Session.Channel.Tell();
        }

        void Offer(long tick, bool whole)
        {
            Channel channel = Session.Channel;
            Connection? asker = channel.Connection;
            byte[]? state = CopyFinal(tick);
            Session.Host.Run(() =>
            {
                using var sha = SHA256.Create();
                bool tooLarge = state?.Length > Limits.State;
                byte[]? sha256 = state == null || tooLarge ? null : sha.ComputeHash(state), packed = state != null && (whole || tooLarge) ? Snapshot.Pack(state) : null;
                return () =>
                {
                    if (channel.Connection != asker) return;
                    BitWriter w = channel.Begin(Kind.Offer);
                    w.WriteVarint(tick);
                    w.WriteBlob(sha256);
                    w.WriteBlob(packed);
                    channel.Tell();
                };
            });
        }
    }
}
