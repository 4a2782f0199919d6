package room

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/judge"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/wire"
)

// reserveFor is how long a seat is kept for a ticket whose holder has not played.
const reserveFor = 30 * time.Second

// Why Seat or Spectate may refuse.
var (
	ErrOver       = errors.New("the match is over")
	ErrFull       = errors.New("the match is full")
	ErrNotInvited = errors.New("the player is not on the match's roster")
	ErrSeated     = errors.New("the player already has a seat: connect with its ticket, or join with a token")
	ErrKicked     = errors.New("the player was kicked from this match")
)

type seat struct {
	match.Holder
	lane    *matchlog.Lane
	judged  *judge.Seat
	conn    *connection   // the connection that has the seat, if any
	touched time.Duration // when it was last granted or connected
	leftAt  instep.Tick   // the last tick of its last player
	occupant
}

// An occupant is what starts afresh when a seat goes to another player.
type occupant struct {
	ready    bool
	lagging  bool        // missed the late window, so is not waited for
	chain    instep.Tick // the last tick whose orders landed
	chainAt  uint64      // the journal holds that tick's input once the log is written up to here
	paused   time.Duration
	mail     mailbox
	finished bool // has seen the outcome and gone
}

func newOccupant() occupant {
	return occupant{mail: mailbox{allowance: link.Bucket{Rate: 2 * wire.ChatRate, Burst: 2 * wire.ChatBurst}}}
}

func (s *seat) taken() bool { return s.Newest != 0 && !s.Left }

func (r *Room) openSeats(holders []match.Holder) {
	r.seats = make([]seat, r.Spec.Seats)
	for i := range r.seats {
		s := &r.seats[i]
		s.Seat, s.lane, s.touched, s.occupant = instep.Seat(i), r.log.Lane(instep.Seat(i)), r.now, newOccupant()
		s.judged = r.judge.Seat(s.Seat)
		s.chain, s.leftAt = s.lane.LastTick, s.lane.Next-1 // the most that a saved log can say
		if i < len(r.Spec.Roster) {
			s.Player = r.Spec.Roster[i]
		}
	}
	for _, h := range holders {
		if int(h.Seat) < len(r.seats) {
			r.seats[h.Seat].Holder = h
		} else if h.Seat == match.RefereeSeat {
			r.judge.Referee().Expect()
		}
	}
	for i := range r.seats {
		// A holder can reach the journal before the log that led to it.
		s := &r.seats[i]
		if s.Refused {
			s.chain = min(s.chain, s.Chain)
			r.recordChain(s, true)
		}
		if s.Left {
			r.logLeave(s)
		}
	}
}

// Seat gives a player a seat, and returns the claims for a ticket, less their
// expiry. A player who has a seat gets a new ticket for it only if proven, by a
// token or the old ticket. The old one works until the new one is used.
func (r *Room) Seat(now time.Duration, p instep.Player, proven bool) (link.Claims, error) {
	r.now = now
	if err := match.CheckPlayer(p); err != nil {
		return link.Claims{}, err
	}
	s, known := r.seatOf(p.ID), true
	switch {
	case s != nil && s.Kicked:
		return link.Claims{}, ErrKicked
	case s != nil && s.taken() && !proven:
		return link.Claims{}, ErrSeated
	case r.ending.outcome != nil && (s == nil || !s.taken()):
		return link.Claims{}, ErrOver
	case s == nil && r.Spec.Roster != nil:
		return link.Claims{}, ErrNotInvited
	case s == nil:
		s, known = r.freeSeat(), false
		if s == nil {
			return link.Claims{}, ErrFull
		}
	}
	r.grants++
	if !known || s.Left && r.Spec.Roster == nil {
		s.Holder = match.Holder{Seat: s.Seat, Player: p, Oldest: r.grants}
	}
	if !known { // leaving and coming back earns no more pauses or repairs
		s.occupant = newOccupant()
		s.judged.Reset()
	}
	s.Newest, s.Left, s.touched = r.grants, false, now
	r.record(s)
	return r.claims(s.Seat, 0), nil
}

// Spectate returns the claims for a spectator's ticket, less their expiry. Its
// delay is the match's or the one asked for, whichever is longer.
func (r *Room) Spectate(delay time.Duration) (link.Claims, error) {
	delay = r.audiences.delayFor(delay)
	switch {
	case delay > match.MaxDelay:
		return link.Claims{}, fmt.Errorf("a spectator's delay is at most %v", match.MaxDelay)
	case r.ending.outcome != nil:
		return link.Claims{}, ErrOver
	case !r.audiences.hasRoom(delay):
		return link.Claims{}, ErrFull
	}
	r.grants++
	return r.claims(instep.NoSeat, delay), nil
}

func (r *Room) claims(seat instep.Seat, delay time.Duration) link.Claims {
	return link.Claims{Match: r.Spec.ID, Instance: r.Spec.Instance, Seat: uint8(seat), Grant: r.grants, Delay: delay}
}

// Holder returns the ID of the player whose seat a ticket is good for, if any.
func (r *Room) Holder(c link.Claims) (player string, ok bool) {
	if c.Instance != r.Spec.Instance || int(c.Seat) >= len(r.seats) || r.seats[c.Seat].refusal(c.Grant) != 0 {
		return "", false
	}
	return r.seats[c.Seat].Player.ID, true
}

// refusal says why a ticket is no good for the seat, or is 0.
func (s *seat) refusal(grant uint32) link.Refusal {
	switch {
	case grant < s.Oldest || grant > s.Newest:
		return link.SeatLost
	case s.Kicked:
		return link.Kicked
	}
	return 0
}

func (r *Room) seatOf(player string) *seat {
	if i := slices.IndexFunc(r.seats, func(s seat) bool { return s.Player.ID == player }); i >= 0 {
		return &r.seats[i]
	}
	return nil
}

// freeSeat prefers a seat that was never used, since a player who left may return.
func (r *Room) freeSeat() (free *seat) {
	for i := range r.seats {
		if s := &r.seats[i]; !s.taken() && (free == nil || s.Newest < free.Newest) {
			free = s
		}
	}
	return free
}

// HasFreeSeat reports whether a new player could join.
func (r *Room) HasFreeSeat() bool {
	return r.Spec.Roster == nil && r.ending.outcome == nil && r.freeSeat() != nil
}

// Kick removes a seat's player, whose tickets and ID are refused while the seat
// goes to nobody else. It reports false if the seat has no player.
func (r *Room) Kick(now time.Duration, seat instep.Seat) bool {
	r.now = now
	if int(seat) >= len(r.seats) || r.seats[seat].Player.ID == "" {
		return false
	}
	s := &r.seats[seat]
	s.Kicked = true
	if s.conn != nil {
		r.dismiss(s.conn, link.Kicked)
	}
	r.vacate(s)
	r.Log.Info("player kicked", "seat", s.Seat, "player", s.Player.ID)
	return true
}

// vacate frees a seat whose player has left.
func (r *Room) vacate(s *seat) {
	r.logLeave(s)
	s.judged.Leave()
	s.Left, s.ready = true, false
	r.record(s)
	r.wake()
}

func (r *Room) logLeave(s *seat) {
	if s.lane.Presence != instep.Empty && r.ending.outcome == nil {
		r.log.Leave(s.Seat)
		s.leftAt = s.lane.Next - 1
	}
}

func (r *Room) record(s *seat) {
	if r.Journal != nil {
		r.Journal.Holder(s.Holder)
	}
}
