using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static Instep.Durations;

namespace Instep
{
    /// <summary>How a client reaches its match. While it is not connected, this asks where the match is, and tries new sockets and other transports.</summary>
    internal sealed class Route : IDisposable
    {
        const long Patience = Second; // for a transport that is silent though the server answers HTTP
        const long StaleAfter = 3 * Second; // a socket may be dead, as after a change of network
        const long GoneAfter = 3 * Second; // of being told that the match no longer exists
        const long SpareAfter = 300 * Ms; // of silence: the socket may belong to a network that is gone
        const long MinSpareLife = 500 * Ms; // or three round trips, for a spare to be heard on
        const int MaxDrained = 1024; // packets in one Update

        readonly Ticket ticket;
        readonly ClientPlatform platform;
        readonly TransportKind[] transports;
        readonly CancellationTokenSource life = new CancellationTokenSource();
        readonly DelayLine up = new DelayLine(), down = new DelayLine();
        Addresses at;
        IPacketSocket socket;
        // A second socket, opened while the first is silent. Packets go on both, and the one that hears first is kept. The
        // server moves a connection to a new socket in one round trip, with no HTTP and no handshake.
        IPacketSocket? spare;
        long spareAt, heard; // when the spare was opened, and when a packet last came; 0 before the first
        Task<Addresses>? search;
        long opened, drained; // when the socket was opened, and last read
        long connectedAt, searchAt, knownAt; // when the client was last connected, is to search (or began to), and no server had denied the match
        long? blamedFrom; // since when the server has answered HTTP while this transport was tried
        int attempts, current;

        /// <exception cref="InstepException">The server offers none of the transports.</exception>
        public Route(long now, Ticket ticket, ClientPlatform platform, TransportKind? only)
        {
            (this.ticket, this.platform, at) = (ticket, platform, ticket.Addresses);
            transports = platform.Transports.Where(kind => (only ?? kind) == kind && at.Of(kind) != "").ToArray();
            if (transports.Length == 0)
            {
                throw new InstepException(Failure.Unreachable, $"The server and this platform do not both have {only?.ToString() ?? string.Join(" or ", platform.Transports)}.");
            }
            socket = platform.Open(Transport, at.Of(Transport), 0);
            opened = drained = connectedAt = knownAt = now;
            searchAt = now + Second; // the ticket is likely to be right
        }

        public TransportKind Transport => transports[current];

        public Impairment? Impairment { get; set; }

        /// <summary>How long to wait between attempts that have failed for a time. It is spread, so that clients do not all return at once.</summary>
        public static long BackOff(long failing) => Math.Clamp(failing / 4, 200 * Ms, 5 * Second) / 512 * (256 + Guid.NewGuid().ToByteArray()[0]);

        public void Send(ArraySegment<byte> packet)
        {
            if (up.Admit(Scheduler.Now, packet, Impairment)) Transmit(packet);
        }

        /// <summary>Passes on the packets that have come, and sends those that were held back.</summary>
        public void Drain(Session session)
        {
            long last = drained;
            for (int n = 0; n < MaxDrained && TryReceive(out ArraySegment<byte> packet, out TimeSpan waited); n++)
            {
                long arrived = Scheduler.Now - Math.Max(0, FromTimeSpan(waited));
                if (down.Admit(arrived, packet, Impairment)) session.Receive(arrived, packet);
            }
            drained = Scheduler.Now;
            while (down.TryTake(drained, out ArraySegment<byte> packet, out long due)) session.Receive(due, packet);
            SendHeld(drained + Math.Min(drained - last, 30 * Ms) / 2); // each leaves in the frame that is nearest to its time
        }

        /// <summary>Looks for a way to the match while the server is silent.</summary>
        public void Maintain(long now, Session session)
        {
            WatchSpare(now, session.Channel.Quality.Rtt);
            bool connected = session.Stage != Stage.Connecting && session.Stage != Stage.Reconnecting;
            bool stale = !connected && now - Math.Max(opened, session.Channel.Heard) > StaleAfter * (socket.State == SocketState.Opening ? 2 : 1);
            if (socket.State == SocketState.Closed ? now - opened > BetweenSockets(now) : stale) Reopen(now);
            if (socket.State == SocketState.Opening) session.Channel.Hurry();
            if (connected || Impairment?.Cut == true)
            {
                (connectedAt, searchAt, knownAt, search, blamedFrom) = (now, now, now, null, null);
            }
            else if (search == null && now >= searchAt)
            {
                (search, searchAt) = (Locate(at.Urls), now);
            }
            else if (search != null && search.IsCompleted)
            {
                Found(now, session, search);
                (search, searchAt) = (null, now + BackOff(now - connectedAt));
            }
        }

        /// <summary>Asks the match's servers how it ended.</summary>
        public Task<Outcome?> AskOutcome() => platform.Tasks.Start(() => new Http(platform, life.Token).Outcome(at.Urls, ticket));

        public void Dispose()
        {
            life.Cancel();
            SendHeld(long.MaxValue);
            DropSpare();
            socket.Dispose();
        }

        long BetweenSockets(long now) => Math.Clamp((now - connectedAt) / 8, 200 * Ms, StaleAfter);

        Task<Addresses> Locate(string[] servers) => platform.Tasks.Start(() => new Http(platform, life.Token).Locate(servers, ticket));

        void SendHeld(long by)
        {
            while (up.TryTake(by, out ArraySegment<byte> packet, out _)) Transmit(packet);
        }

        void Transmit(ArraySegment<byte> packet)
        {
            socket.Send(packet);
            spare?.Send(packet);
        }

        /// <summary>Takes a packet from the socket or its spare. Whichever has one stays, and the other is closed.</summary>
        bool TryReceive(out ArraySegment<byte> packet, out TimeSpan waited)
        {
            if (!socket.TryReceive(out packet, out waited))
            {
                if (spare == null || !spare.TryReceive(out packet, out waited)) return false;
                (socket, spare, opened) = (spare, socket, spareAt);
            }
            DropSpare();
            heard = Scheduler.Now;
            return true;
        }

        void WatchSpare(long now, long rtt)
        {
            if (heard == 0 || now - Math.Max(heard, opened) <= SpareAfter || Impairment?.Cut == true) return;
            long life = spare?.State == SocketState.Opening ? StaleAfter : Math.Max(Math.Max(MinSpareLife, 3 * rtt), (now - heard) / 16);
            if (spare != null && now - spareAt <= life) return;
            DropSpare(); // the next may find the new network up
            (spare, spareAt) = (platform.Open(Transport, at.Of(Transport), ++attempts), now);
        }

        void DropSpare()
        {
            spare?.Dispose();
            spare = null;
        }

        /// <summary>Only a server that answers HTTP is a reason to blame the transport: an outage must not leave a client on a worse one.</summary>
        void Found(long now, Session session, Task<Addresses> answer)
        {
            if (answer.Exception?.InnerException is InstepException { Failure: Failure.MatchOver or Failure.NoMatch } gone)
            {
                if (now - Math.Max(knownAt, session.Channel.Heard) > GoneAfter) session.Fail(gone);
                return;
            }
            knownAt = now;
            if (answer.Status != TaskStatus.RanToCompletion)
            {
                blamedFrom = null;
                return;
            }
            bool moved = answer.Result.Of(Transport) != at.Of(Transport);
            at = answer.Result;
            blamedFrom ??= now;
            long patience = (Patience + 2 * (now - searchAt)) * (socket.State == SocketState.Opening ? 2 : 1);
            bool failed = transports.Length > 1 && now - Math.Max(blamedFrom.Value, session.Channel.Heard) > patience;
            if (!moved && !failed) return;
            if (!moved) current = (current + 1) % transports.Length;
            blamedFrom = now;
            Reopen(now);
        }

        /// <summary>Takes a new socket in place of the old.</summary>
        public void Reopen(long now)
        {
            DropSpare();
            socket.Dispose();
            (socket, opened) = (platform.Open(Transport, at.Of(Transport), ++attempts), now);
        }
    }
}
