using System;
using System.Globalization;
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

        internal readonly byte[] Key, Sealed;
        internal readonly ulong Instance; // tells apart matches that had the same name
        internal readonly Addresses Addresses;
        readonly string game, version;
        readonly ulong layout;

        Ticket(GameInfo info, JoinRequest request, OfflineMatch offline)
        {
            (Local, Json, Match, Player, game, version) = (offline, "", "offline", string.IsNullOrEmpty(request.Player) ? "player" : request.Player!, info.Name, info.Version);
            (Key, Sealed, Addresses) = (Array.Empty<byte>(), Array.Empty<byte>(), new Addresses(new XElement("root"), Array.Empty<string>()));
            (Seat, Mode) = (request.Spectate ? NoSeat : 0, request.Mode ?? info.Mode);
        }

        internal Ticket(string json, params string[] servers)
        {
            XElement fields = Instep.Json.Parse(json);
            ulong Number(string key) => ulong.Parse(fields.Element(key)?.Value ?? "0", CultureInfo.InvariantCulture);
            (Json, Match, Player, game, version) = (json, fields.Text("match"), fields.Text("player"), fields.Text("game"), fields.Text("version"));
            (Addresses, IsReferee) = (new Addresses(fields, servers), fields.Text("referee") == "true");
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
        /// <summary>Whether its holder is the match's referee, whose checksums and result outrank the players' vote.</summary>
        public bool IsReferee { get; }

        /// <summary>Null unless the match is offline.</summary>
        internal OfflineMatch? Local { get; }

        /// <summary>The platform that it was fetched with.</summary>
        internal ClientPlatform? Platform { get; set; }

        /// <summary>Reads a ticket that was kept, or that your backend fetched.</summary>
        /// <exception cref="InstepException">It is not a ticket, or of another protocol.</exception>
        public static Ticket Parse(string json) => new Ticket(json);

        /// <summary>The ticket that a client kept in its <see cref="ClientOptions.SnapshotDir"/>, or null if there is none that can be read. Its match may be over.</summary>
        public static Ticket? Saved(string snapshotDir, ClientPlatform? platform = null)
        {
            try
            {
                return Disk.ReadTicket(platform ?? ClientPlatform.Default, snapshotDir) is string json ? new Ticket(json) { Platform = platform } : null;
            }
            catch (InstepException)
            {
                return null;
            }
        }

        /// <summary>Asks a server, such as "http://127.0.0.1:7420", for a ticket. It tries for 20 s while the server is busy or a proxy cannot reach it, and for 10 s while connections are refused.</summary>
        /// <exception cref="InstepException">The server refused, or did not answer.</exception>
        public static Task<Ticket> JoinAsync(string server, GameInfo game, JoinRequest? request = null, CancellationToken cancel = default)
        {
            ClientPlatform platform = request?.Platform ?? ClientPlatform.Default;
            return platform.Tasks.StartAwaitable(new Join(server, game, request ?? new JoinRequest(), platform, cancel).Run);
        }

        /// <summary>A ticket to a match that a <see cref="FrameClient{TState, TInput}"/> plays by itself, with no server.</summary>
        /// <param name="game">The game.</param>
        /// <param name="request">Its Player, Spectate, Options and Length count.</param>
        /// <param name="bots">How many of the other seats have a bot, if there are so many. See <see cref="IBot{TInput}"/>.</param>
        /// <param name="seed">The match's <see cref="Setup.Seed"/>. The default is a random one.</param>
        public static Ticket Offline(GameInfo game, JoinRequest? request = null, int bots = int.MaxValue, ulong? seed = null)
        {
            request ??= new JoinRequest();
            seed ??= BitConverter.ToUInt64(Guid.NewGuid().ToByteArray(), 0);
            return new Ticket(game, request, new OfflineMatch(new Setup(seed.Value, game.Seats, game.TickRate, request.Options), bots, request.Length));
        }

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

        /// <summary>Whether it is for a seat that a request could mean.</summary>
        internal bool Fits(GameInfo info, JoinRequest request)
        {
            static bool Allows(string? wanted, string saved) => string.IsNullOrEmpty(wanted) || wanted == saved;
            return Seat != NoSeat && game == info.Name && Allows(request.Match, Match) && Allows(request.Player, Player);
        }
    }
}
