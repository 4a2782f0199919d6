using System;
using System.Security.Cryptography;
using static Instep.Durations;

namespace Instep
{
    /// <summary>The connection to the match, and any attempt at a new one.</summary>
    internal sealed class Channel
    {
        const long RedialAfter = 500 * Ms; // of silence; the old connection is kept until a new one is up
        const long MinBackoff = 100 * Ms, MaxBackoff = 400 * Ms;
        // An input's copy goes RepeatAfter or more later, if the next Update comes within MaxRepeatWait, and otherwise at once.
        const long RepeatAfter = 4 * Ms, MaxRepeatWait = 20 * Ms;

        readonly Ticket ticket;
        readonly Action<ArraySegment<byte>> send;
        readonly BitWriter message = new BitWriter();
        Dialer? dialer;
        long dialed, helloAt; // when the attempt began, and when to speak next
        long? repeatAt; // when the newest input is to go once more

        public Channel(long now, Ticket ticket, Action<ArraySegment<byte>> send)
        {
            (this.ticket, this.send, Heard) = (ticket, send, now);
            Redial(now);
        }

        public enum Arrival { Dropped, Handshake, Connected, Opened }

        public Connection? Connection { get; private set; }

        /// <summary>Of the latest connection.</summary>
        public Quality Quality { get; private set; } = new Quality();

        /// <summary>Whether something is queued that should not wait for the send rate.</summary>
        public bool Urgent { get; set; }

        public long Heard { get; private set; }

        public long Flushed { get; private set; }

        public bool Dialing => dialer != null;

        public bool Quiet(long now) => Connection?.Quiet(now) ?? true;

        /// <summary>How long it has been trying to connect; 0 if it is not.</summary>
        public long Trying(long now) => Dialing ? now - dialed : 0;

        public void Redial(long now)
        {
            var nonce = new byte[Dialer.NonceSize];
            using (var random = RandomNumberGenerator.Create()) random.GetBytes(nonce);
            (dialer, dialed, helloAt) = (new Dialer(now, ticket.Key, ticket.Sealed, nonce), now, now);
        }

        /// <summary>Makes the next hello go at once, since the socket could not send the last.</summary>
        public void Hurry() => helloAt = 0;

        public void HangUp()
        {
            Connection?.Dispose();
            Connection = null;
        }

        /// <exception cref="InstepException">The server refused the ticket.</exception>
        public Arrival Receive(long now, ArraySegment<byte> packet)
        {
            if (Connection.IsSealed(packet))
            {
                if (Connection == null || !Connection.Open(now, packet)) return Arrival.Dropped;
                (Heard, dialer) = (now, null);
                return Arrival.Opened;
            }
            switch (dialer?.Receive(now, packet))
            {
                case Dialer.Answer.Retry:
                    helloAt = dialed = now;
                    return Arrival.Handshake;
                case Dialer.Answer.Refused:
                    InstepException.ThrowUnlessBusy(dialer.Refusal);
                    return Arrival.Handshake;
                case Dialer.Answer.Accepted:
                    HangUp();
                    (Connection, Quality, Heard, dialer) = (dialer.Connection, dialer.Connection!.Quality, now, null);
                    return Arrival.Connected;
                default:
                    return Arrival.Dropped;
            }
        }

        /// <summary>Says hello, if the connection is silent and it is time to.</summary>
        public void Dial(long now)
        {
            if (!Dialing && (Connection == null || Connection.Silence(now) > RedialAfter)) Redial(now);
            if (dialer == null || now < helloAt) return;
            send(dialer.Hello());
            helloAt = now + Math.Min(MinBackoff + Trying(now) / 16, MaxBackoff);
        }

        /// <summary>Starts a message, for Tell or SendOnce.</summary>
        public BitWriter Begin(Kind kind)
        {
            message.Clear();
            message.Write((byte)kind);
            return message;
        }

        /// <summary>Queues the message reliably on the present connection.</summary>
        public void Tell() => Connection!.ControlOut.WriteMessage(message.Span);

        /// <summary>Queues a message with no fields.</summary>
        public void Tell(Kind kind)
        {
            Begin(kind);
            Tell();
        }

        /// <summary>Puts the message in the next packet only.</summary>
        public void SendOnce() => Connection!.SetDatagram(message.Span);

        public void Flush(long now)
        {
            Connection!.Flush(now, send);
            (Flushed, Urgent) = (now, false);
        }

        /// <summary>Asks for a copy of the newest input. Frame is the time to the next Update.</summary>
        public void RepeatSoon(long now, long frame) => repeatAt = now + (frame <= MaxRepeatWait ? RepeatAfter : 0);

        /// <summary>Sends that copy, unless a later packet has carried the input.</summary>
        public void RepeatIfDue(long now)
        {
            if (repeatAt == null || now < repeatAt) return;
            if (Flushed <= repeatAt) Connection!.Repeat(now, send);
            repeatAt = null;
        }

        /// <summary>Says that the client is gone. Nobody stays to say it again, so on a lossy link it goes several times.</summary>
        public void SayGoodbye(long now)
        {
            if (Connection == null) return;
            Tell(Kind.Leave);
            Connection.ControlOut.ResendAll(); // a lost message would hold this one up for good
            int copies = 1 + Math.Min((int)(Quality.Loss * 100), 3);
            Connection.Flush(now, packet =>
            {
                for (int i = 0; i < copies; i++) send(packet);
            });
        }
    }
}
