using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using System.Xml.Linq;

namespace Instep
{
    /// <summary>Admits its holder to one seat of a match, so it is a secret.</summary>
    public sealed class Ticket
    {
        /// <summary>A spectator's seat.</summary>
        public const int NoSeat = 255;

        static readonly TimeSpan JoinLimit = TimeSpan.FromSeconds(20);
        static readonly TimeSpan RefusedLimit = TimeSpan.FromSeconds(10); // a wrong URL would also explain that nothing listens

        internal readonly byte[] Key, Sealed;
        internal readonly ulong Instance; // tells apart matches that had the same name
        internal readonly Addresses Addresses;
        readonly string game, version;
        readonly ulong layout;

        Ticket(string json, params string[] servers)
        {
            XElement fields = Instep.Json.Parse(json);
            ulong Number(string key) => ulong.Parse(fields.Element(key)?.Value ?? "0", CultureInfo.InvariantCulture);
            (Json, Match, Player, game, version) = (json, fields.Text("match"), fields.Text("player"), fields.Text("game"), fields.Text("version"));
            Addresses = new Addresses(fields, servers);
            try
            {
                (Key, Sealed) = (Convert.FromBase64String(fields.Text("key")), Convert.FromBase64String(fields.Text("sealed")));
                (Instance, layout, Seat) = (Number("instance"), Number("layout"), checked((byte)Number("seat")));
                if (Key.Length != 32 || Sealed.Length == 0 || Addresses.Udp == "") throw new FormatException("It lacks key, sealed or udp.");
                if (Number("protocol") != Limits.Protocol)
                {
                    throw new InstepException(Failure.Version, $"The ticket is for protocol {Number("protocol")}, and this client speaks {Limits.Protocol}.");
                }
                Mode = (Mode)Enum.Parse(typeof(Mode), fields.Text("mode"), ignoreCase: true);
            }
            catch (Exception e) when (e is FormatException || e is OverflowException || e is ArgumentException)
            {
                throw new InstepException(Failure.Unreadable, $"The text is not a ticket: pass the answer of /v1/join as it is. {e.Message}", e);
            }
        }

        /// <summary>The match's name.</summary>
        public string Match { get; }
        /// <summary>The player's ID.</summary>
        public string Player { get; }
        /// <summary>From 0, or <see cref="NoSeat"/>.</summary>
        public int Seat { get; }
        /// <summary>The match's mode.</summary>
        public Mode Mode { get; }
        /// <summary>The ticket as text, for <see cref="Parse"/>.</summary>
        public string Json { get; }

        /// <summary>Reads a ticket that was kept, or that your backend fetched.</summary>
        /// <exception cref="InstepException">It is not a ticket, or of another protocol.</exception>
        public static Ticket Parse(string json) => new Ticket(json);

        /// <summary>Asks a server, such as "http://127.0.0.1:7420", for a ticket. It tries for 20 s while the server is busy or a proxy cannot reach it, and for 10 s while connections are refused.</summary>
        /// <exception cref="InstepException">The server refused, or did not answer.</exception>
        public static Task<Ticket> JoinAsync(string server, GameInfo game, JoinRequest? request = null, CancellationToken cancel = default) =>
            Task.Run(() => Join(server, game, request ?? new JoinRequest(), cancel), cancel);

        /// <summary>Throws unless the ticket is for this build of a game, and for a kind of client.</summary>
        internal void Check(GameInfo info, bool stateSync)
        {
            if (game != info.Name || version != info.Version || (layout != 0 && info.Layout != 0 && layout != info.Layout))
            {
                throw new InstepException(Failure.Version,
                    $"The ticket is for {game} version {version} (layout {layout}), and this is {info.Name} version {info.Version} (layout {info.Layout}).");
            }
            if (stateSync != (Mode == Mode.StateSync))
            {
                throw new InstepException(Failure.Version, $"The match is in {Mode}: use a {(stateSync ? "FrameClient" : "StateClient")}, or ask for another mode.");
            }
        }

        static async Task<Ticket> Join(string server, GameInfo game, JoinRequest request, CancellationToken cancel)
        {
            var clock = Stopwatch.StartNew();
            (Ticket? old, Outcome? ended) = await Resumable(server, game, request, clock, cancel).ConfigureAwait(false);
            string question = Instep.Json.Write(
                ("protocol", Limits.Protocol), ("game", game.Name), ("version", game.Version), ("layout", game.Layout.ToString(CultureInfo.InvariantCulture)),
                ("match", old?.Match ?? request.Match), ("player", old?.Player ?? request.Player), ("proof", old?.Key.Concat(old.Sealed).ToArray()),
                ("spectate", request.Spectate), ("delay_ms", (long)request.Delay.TotalMilliseconds),
                ("mode", (request.Mode ?? game.Mode).ToString().ToLowerInvariant()), ("tick_rate", game.TickRate), ("seats", game.Seats),
                ("options", request.Options), ("length", request.Length));
            try
            {
                return new Ticket(await Patiently(server, "/v1/join", request.Token, question, clock, cancel).ConfigureAwait(false), server);
            }
            catch (InstepException e) when (e.Failure == Failure.MatchOver)
            {
                e.Outcome ??= ended;
                throw;
            }
        }

        /// <summary>Posts, and again with backoff while the server is busy or down.</summary>
        static async Task<string> Patiently(string server, string route, string? token, string question, Stopwatch clock, CancellationToken cancel)
        {
            while (true)
            {
                try
                {
                    return await Http.Post(server, route, token, question, JoinLimit, cancel).ConfigureAwait(false);
                }
                catch (InstepException e) when ((e.Failure == Failure.Busy || e.Transient) && clock.Elapsed < (e.InnerException == null ? JoinLimit : RefusedLimit))
                {
                    await Task.Delay(Durations.ToTimeSpan(Route.BackOff(Durations.FromTimeSpan(clock.Elapsed))), cancel).ConfigureAwait(false);
                }
            }
        }

        /// <summary>The saved ticket, if it fits a request and its match goes on, or else how that ended. Joining one that is gone would make another of its name.</summary>
        static async Task<(Ticket?, Outcome?)> Resumable(string server, GameInfo game, JoinRequest request, Stopwatch clock, CancellationToken cancel)
        {
            static bool Fits(string? wanted, string saved) => string.IsNullOrEmpty(wanted) || wanted == saved;
            Ticket? old = null;
            try
            {
                if (request.Spectate || request.SnapshotDir == null || !(Disk.ReadTicket(request.SnapshotDir) is string json)) return default;
                old = new Ticket(json);
                if (old.Seat == NoSeat || old.game != game.Name || !Fits(request.Match, old.Match) || !Fits(request.Player, old.Player)) return default;
                await Patiently(server, "/v1/locate", null, Instep.Json.Write(("sealed", old.Sealed)), clock, cancel).ConfigureAwait(false);
                return (old, null);
            }
            catch (InstepException e)
            {
                return (e.Failure == Failure.Busy ? old : null, e.Outcome);
            }
        }
    }
}
