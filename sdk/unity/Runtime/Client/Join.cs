using System.Globalization;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static Instep.Durations;

namespace Instep
{
    /// <summary>One request for a ticket: for the seat of a saved ticket if its match goes on, and else for a new one.</summary>
    internal sealed class Join
    {
        const long Limit = 20 * Second;
        const long RefusedLimit = 10 * Second; // shorter, because a wrong URL would also explain that nothing listens

        readonly string server;
        readonly GameInfo game;
        readonly JoinRequest request;
        readonly ClientPlatform platform;
        readonly CancellationToken cancel;
        readonly long began = Scheduler.Now;

        public Join(string server, GameInfo game, JoinRequest request, ClientPlatform platform, CancellationToken cancel) =>
            (this.server, this.game, this.request, this.platform, this.cancel) = (server, game, request, platform, cancel);

        public async Task<Ticket> Run()
        {
            cancel.ThrowIfCancellationRequested();
            (Ticket? old, Outcome? ended) = await Resumable();
            string question = Json.Write(
                ("protocol", Limits.Protocol), ("game", game.Name), ("version", game.Version), ("layout", game.Layout.ToString(CultureInfo.InvariantCulture)),
                ("match", old?.Match ?? request.Match), ("player", old?.Player ?? request.Player), ("proof", old?.Key.Concat(old.Sealed).ToArray()),
                ("spectate", request.Spectate), ("delay_ms", (long)request.Delay.TotalMilliseconds), ("referee", request.Referee ? (object)true : null),
                ("mode", (request.Mode ?? game.Mode).ToString().ToLowerInvariant()), ("tick_rate", game.TickRate), ("seats", game.Seats),
                ("options", request.Options), ("length", request.Length));
            try
            {
                return new Ticket(await PostWithRetries("/v1/join", request.Token, question), server) { Platform = platform };
            }
            catch (InstepException e) when (e.Failure == Failure.MatchOver)
            {
                e.Outcome ??= ended;
                throw;
            }
        }

        /// <summary>Posts, and again with backoff while the server is busy or down.</summary>
        async Task<string> PostWithRetries(string route, string? token, string question)
        {
            while (true)
            {
                try
                {
                    return await new Http(platform, cancel).Post(server, route, token, question, Limit);
                }
                catch (InstepException e) when ((e.Failure == Failure.Busy || e.Transient) && Scheduler.Now - began < (e.InnerException == null ? Limit : RefusedLimit))
                {
                    await platform.Tasks.Sleep(Route.BackOff(Scheduler.Now - began), cancel);
                }
            }
        }

        /// <summary>
        /// The saved ticket, if it fits the request and its match goes on, or else how that match ended.
        /// The server is asked first, because joining a match that is gone would make a new one of that name.
        /// </summary>
        async Task<(Ticket?, Outcome?)> Resumable()
        {
            Ticket? old = request.Spectate || string.IsNullOrEmpty(request.SnapshotDir) ? null : Ticket.Saved(request.SnapshotDir!, platform);
            if (old == null || !old.Fits(game, request)) return default;
            try
            {
                await PostWithRetries("/v1/locate", null, Json.Write(("sealed", old.Sealed)));
                return (old, null);
            }
            catch (InstepException e)
            {
                return (e.Failure == Failure.Busy ? old : null, e.Outcome);
            }
        }
    }
}
