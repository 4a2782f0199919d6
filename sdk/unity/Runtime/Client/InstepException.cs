using System;

namespace Instep
{
    /// <summary>Why a join was refused, or a client stopped before the end of its match.</summary>
    public enum Failure
    {
        /// <summary>The match has another version of the game, its types or the protocol.</summary>
        Version,
        /// <summary>No seat is free.</summary>
        Full,
        /// <summary>The player has a seat already, and did not show its ticket.</summary>
        Seated,
        /// <summary>The token is missing or wrong, or the player is not invited.</summary>
        Denied,
        /// <summary>The server has no such match.</summary>
        NoMatch,
        /// <summary>The match is over and closed.</summary>
        MatchOver,
        /// <summary>The backend has removed the player.</summary>
        Kicked,
        /// <summary>A newer connection or ticket has the seat.</summary>
        SeatLost,
        /// <summary>The ticket is too old: join again.</summary>
        Expired,
        /// <summary>The server has stayed too busy.</summary>
        Busy,
        /// <summary>The server refused for another reason, which the message gives.</summary>
        Refused,
        /// <summary>No server answers.</summary>
        Unreachable,
        /// <summary>A ticket, an answer or a state cannot be read.</summary>
        Unreadable,
        /// <summary>A <see cref="FrameStream{TInput}"/> would have had to load a state.</summary>
        NeedsState,
        /// <summary>The game's own code threw the inner exception.</summary>
        Game,
    }

    /// <summary>An error with a <see cref="Instep.Failure"/> to act on.</summary>
    public sealed class InstepException : Exception
    {
        /// <summary>For a client or a platform of your own.</summary>
        public InstepException(Failure failure, string message, Exception? inner = null) : base(message, inner) => Failure = failure;

        /// <summary>What kind of error it is.</summary>
        public Failure Failure { get; }

        /// <summary>With <see cref="Failure.MatchOver"/> from a join, how the match ended, if the token or saved ticket was for a seat in it.</summary>
        public Outcome? Outcome { get; internal set; }

        /// <summary>Whether a server that is restarting would explain it.</summary>
        internal bool Transient { get; set; }

        internal static void ThrowUnlessBusy(Refusal why)
        {
            if (why == Refusal.Busy) return;
            throw why switch
            {
                Refusal.Expired => new InstepException(Failure.Expired, "The ticket has expired: join again."),
                Refusal.Gone => new InstepException(Failure.MatchOver, "The match is over."),
                Refusal.SeatLost => new InstepException(Failure.SeatLost, "The seat was taken by a newer connection or ticket."),
                Refusal.Kicked => new InstepException(Failure.Kicked, "Kicked from the match."),
                _ => new InstepException(Failure.Refused, $"Refused by the server for reason {(int)why}: update the client."),
            };
        }
    }
}
