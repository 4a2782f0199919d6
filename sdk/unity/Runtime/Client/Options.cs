using System;

namespace Instep
{
    /// <summary>What to ask a server for. The defaults ask for a seat in any match that has one free.</summary>
    public sealed class JoinRequest
    {
        /// <summary>The match's name. It is made if it does not exist.</summary>
        public string? Match { get; set; }
        /// <summary>The player's ID. Without one, the server makes one up.</summary>
        public string? Player { get; set; }
        /// <summary>A JWT from your backend, for a server with a secret.</summary>
        public string? Token { get; set; }
        /// <summary>Watches, and takes no seat.</summary>
        public bool Spectate { get; set; }
        /// <summary>How far behind a spectator watches.</summary>
        public TimeSpan Delay { get; set; }
        /// <summary>As in <see cref="ClientOptions"/>. If it holds the ticket of a running match that fits this request, that seat is taken again.</summary>
        public string? SnapshotDir { get; set; }
        /// <summary>Asks to be the referee of a match, on a server with no secret. Elsewhere the token's role says so.</summary>
        public bool Referee { get; set; }
        /// <summary>The HTTP and storage to use. Null is <see cref="ClientPlatform.Default"/>.</summary>
        public ClientPlatform? Platform { get; set; }

        /// <summary>If this join makes the match: its mode. The default is the game's.</summary>
        public Mode? Mode { get; set; }
        /// <summary>If this join makes the match: its <see cref="Setup.Options"/>.</summary>
        public byte[]? Options { get; set; }
        /// <summary>If this join makes the match: its last tick. 0 leaves that to the game.</summary>
        public long Length { get; set; }
    }

    /// <summary>How much delay a client accepts to hide the jitter and loss of its link. On an even link they all give the same.</summary>
    public enum Lean
    {
        /// <summary>Waits for what is often late, and dead-reckons over the rest.</summary>
        Balanced,
        /// <summary>Answers sooner. More inputs come too late, and more pictures are dead-reckoned.</summary>
        Quick,
        /// <summary>Answers later, so that few inputs are late and the picture seldom stalls.</summary>
        Smooth,
    }

    /// <summary>Tunes a client. The defaults are a good choice.</summary>
    public sealed class ClientOptions
    {
        /// <summary>Ticks between sampling an input and showing it. More of them means fewer rollbacks.</summary>
        public int InputDelay { get; set; }
        /// <summary>Packets of inputs a second. 0 is one a tick.</summary>
        public int SendRate { get; set; }
        /// <summary>In StateSync, how far others are drawn behind the newest view. Zero adapts to the link.</summary>
        public TimeSpan InterpDelay { get; set; }
        /// <summary>Chooses between a quick answer and a smooth picture on an uneven link.</summary>
        public Lean Lean { get; set; }
        /// <summary>How long one Update may spend catching up.</summary>
        public TimeSpan CatchUpBudget { get; set; } = TimeSpan.FromMilliseconds(8);
        /// <summary>A folder for one client's ticket and snapshots, from which it gets back in after a crash. Null keeps none.</summary>
        public string? SnapshotDir { get; set; }
        /// <summary>Waits for a call of Ready before it plays.</summary>
        public bool ManualReady { get; set; }
        /// <summary>Shows corrections at once, in View and in a <see cref="Prediction{TEntity}"/>.</summary>
        public bool NoFade { get; set; }
        /// <summary>The only transport to use. Null starts with UDP, and changes to WebSocket if UDP is blocked.</summary>
        public TransportKind? Transport { get; set; }
        /// <summary>The sockets, HTTP, storage and threads to use. Null is the platform of the join.</summary>
        public ClientPlatform? Platform { get; set; }
        /// <summary>Latency, jitter and loss to add to the link, for testing.</summary>
        public Impairment? Impairment { get; set; }
    }
}
