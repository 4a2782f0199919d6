using System;
using System.Threading;
using System.Threading.Tasks;
using static Instep.Durations;

namespace Instep
{
    /// <summary>How a client reaches its match. While it is out of touch, this asks where the match has gone, and tries new sockets.</summary>
    internal sealed class Route : IDisposable
    {
        const long StaleAfter = 3 * Second; // a socket may be dead, as after a change of network
        const long GoneAfter = 3 * Second; // of being told that the match is no more

        readonly Ticket ticket;
        readonly CancellationTokenSource life = new CancellationTokenSource();
        Addresses at;
        Udp udp;
        Task<Addresses>? search;
        long opened, down, next, known; // when the socket was opened, the client last connected, to search again, and no server had denied the match
        int attempts;

        public Route(long now, Ticket ticket)
        {
            (this.ticket, at, udp) = (ticket, ticket.Addresses, new Udp(ticket.Addresses.Udp, 0));
            opened = down = known = now;
            next = now + Second; // the ticket is likely to be right
        }

        /// <summary>How long to wait between attempts that have failed for a time. It is spread, so that clients do not all return at once.</summary>
        public static long BackOff(long failing) => Math.Clamp(failing / 4, 200 * Ms, 5 * Second) / 512 * (256 + Guid.NewGuid().ToByteArray()[0]);

        public void Send(ArraySegment<byte> packet) => udp.Send(packet);

        public void Drain(Session session) => udp.Drain(session);

        public void Heal(long now, Session session)
        {
            bool connected = session.Stage != Stage.Connecting && session.Stage != Stage.Reconnecting;
            if (udp.Broken ? now - opened > 200 * Ms : !connected && now - Math.Max(opened, session.Channel.Heard) > StaleAfter) Reopen(now);
            if (udp.Opening) session.Channel.Hurry();
            if (connected)
            {
                (down, next, known, search) = (now, now, now, null);
            }
            else if (search == null && now >= next)
            {
                search = Ask(at.Urls, ticket, life.Token);
            }
            else if (search != null && search.IsCompleted)
            {
                Found(now, session, search);
                (search, next) = (null, now + BackOff(now - down));
            }
        }

        /// <summary>Asks the match's servers how it ended.</summary>
        public Task<Outcome?> AskOutcome() => Task.Run(() => Http.Outcome(at.Urls, ticket, life.Token));

        public void Dispose()
        {
            life.Cancel();
            udp.Dispose();
        }

        static Task<Addresses> Ask(string[] servers, Ticket ticket, CancellationToken cancel) => Task.Run(() => Http.Locate(servers, ticket, cancel));

        void Found(long now, Session session, Task<Addresses> answer)
        {
            if (answer.Exception?.InnerException is InstepException { Failure: Failure.MatchOver or Failure.NoMatch } gone)
            {
                if (now - Math.Max(known, session.Channel.Heard) > GoneAfter) session.Fail(gone);
                return;
            }
            known = now;
            if (answer.Status != TaskStatus.RanToCompletion) return;
            bool moved = answer.Result.Udp != at.Udp;
            at = answer.Result;
            if (moved) Reopen(now);
        }

        void Reopen(long now)
        {
            udp.Dispose();
            (udp, opened) = (new Udp(at.Udp, ++attempts), now);
        }
    }
}
