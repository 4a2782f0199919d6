package client

import (
	"context"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
)

// Errors for errors.Is. Those returned may say more.
var (
	// ErrMatchOver is how a match ends, whatever its outcome.
	ErrMatchOver = player.ErrMatchOver
	// ErrVersion means that the match has another version of the game, or other types.
	ErrVersion = session.ErrVersion
	// ErrKicked means that the backend or the server removed the player.
	ErrKicked = player.ErrKicked
	// ErrSeatLost means that a newer connection or ticket has taken the seat.
	ErrSeatLost = player.ErrSeatLost
	// ErrInputFull means that 4,096 presses and orders are waiting to land, so those
	// of this Update were not taken. Play goes on.
	ErrInputFull = player.ErrInputFull
	// ErrExpired means that the ticket is too old.
	ErrExpired = player.ErrExpired
	// ErrUnreachable means that no server answered Join, or that Update gave up on one.
	ErrUnreachable = player.ErrUnreachable
	// ErrFull means that the match has no free seat, or no room for a spectator.
	ErrFull = session.ErrFull
	// ErrSeated means that the player has a seat, and showed no token or ticket for it.
	ErrSeated = session.ErrSeated
	// ErrDenied means that the token is missing or wrong, or the player is not on the roster.
	ErrDenied = session.ErrDenied
	// ErrNoMatch means that the server has no such match, and will not make it.
	ErrNoMatch = session.ErrNoMatch
)

// A Request says which match to join, and as whom.
type Request struct {
	// Match is made if it does not exist. Empty means any with a free seat.
	Match string
	// Player is the ID that Step gets. If it is empty, the server makes one up.
	Player string
	// Token is from the studio's backend, for a server that has a secret. It names
	// the match and the player.
	Token string
	// Spectate asks to watch, Delay behind the match or as far as it demands.
	Spectate bool
	Delay    time.Duration
	// Referee asks to follow a relayed match as its referee, which a Token with that role
	// implies. The client has no seat. Call Update as for a spectator: its checksums,
	// snapshots and result then outrank the players' vote.
	Referee bool
	// Mode and Options count if this request makes the match. Rollback is the zero Mode,
	// which means the game's own unless ModeSet is true. So set ModeSet whenever Mode
	// comes from a menu or a flag.
	Mode    instep.Mode
	Options []byte
	// SnapshotDir is the Options.SnapshotDir of an earlier run. If the ticket there
	// fits the request and its match goes on, the player gets its seat back.
	SnapshotDir string
	// ModeSet says that Mode is a choice, even if it is Rollback.
	ModeSet bool
}

// A Ticket admits its holder to one seat, from any device, so keep it secret. Its
// JSON is the answer of POST /v1/join. A game may read Match, Player, Seat, Mode
// and Expires; the rest is for [Dial].
type Ticket match.Ticket

// Join asks the server at a URL such as "http://127.0.0.1:7420" for a ticket. It
// tries for up to 20 seconds while the server is busy or a proxy cannot reach it, and
// for 10 seconds while connections are refused.
func Join(ctx context.Context, url string, game instep.AnyGame, req Request) (Ticket, error) {
	r, err := rules.Of(game)
	if err != nil {
		return Ticket{}, err
	}
	join := match.Join{Match: req.Match, Player: req.Player, Spectate: req.Spectate, Referee: req.Referee, DelayMS: req.Delay.Milliseconds(), Options: req.Options}
	if req.Mode != 0 || req.ModeSet {
		join.Mode = &req.Mode
	}
	t, err := session.Join(ctx, url, r, session.Request{Join: join, Token: req.Token, SnapshotDir: req.SnapshotDir})
	return Ticket(t), err
}

// OutcomeOf returns how the match ended, if err is an [ErrMatchOver] from [Join] and the
// request's token or saved ticket was for a seat in that match. Otherwise it returns nil.
func OutcomeOf(err error) *Outcome { return session.OutcomeOf(err) }

// SavedTicket returns the ticket that a client kept in its Options.SnapshotDir.
// With none there, as after the end of a match, the error is fs.ErrNotExist.
func SavedTicket(dir string) (Ticket, error) {
	t, err := session.SavedTicket(dir)
	return Ticket(t), err
}
