package judge

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	// inquiryWait is how long an inquiry waits for the players while the match goes on.
	inquiryWait = 15 * time.Second
	// lastInquiryWait is how long it may hold up the outcome, since players leave when they get that.
	lastInquiryWait = 2 * time.Second
	// Neither side of a dispute is known to be right, so a state of up to this many bytes is
	// kept whatever the size of the other. A larger one must be at most twice the other.
	inquirySlack = 1 << 20
)

// An inquiry collects the evidence of a dispute. It asks one seat of each side for its state,
// and then shows each the other's, because only a client can name the field that differs.
// A match has at most one.
type inquiry struct {
	tick   instep.Tick
	opened time.Duration
	sides  [2]side
	closed bool
}

// A side is one of the two seats in an inquiry.
type side struct {
	seat     instep.Seat
	platform string
	peer     *peer.Peer // nil if it cannot be asked
	owes     debt
	packed   []byte
	found    wire.Difference
}

// A debt is what an inquiry waits for from a side.
type debt uint8

const (
	owesNothing debt = iota
	owesState
	owesDifference
)

// inquire opens an inquiry into the first two electors whose votes differ, if there are such.
// tickOf gives the tick at which to compare them.
func inquire[V comparable](j *Judge, now time.Duration, vote func(*Seat) (V, bool), tickOf func(a, b V) instep.Tick) {
	if j.inquiry != nil {
		return
	}
	var first *Seat
	var firstVote V
	for _, s := range j.electorate(now) {
		switch v, voted := vote(s); {
		case !voted:
		case first == nil:
			first, firstVote = s, v
		case v != firstVote:
			tick := tickOf(firstVote, v)
			j.inquiry = &inquiry{tick: tick, opened: now, sides: [2]side{first.askState(now, tick), s.askState(now, tick)}}
			return
		}
	}
}

func (s *Seat) askState(now time.Duration, tick instep.Tick) side {
	if !s.peer.Active(now) {
		return side{seat: s.seat}
	}
	s.peer.Urgent = true
	s.peer.Expect(1)
	s.peer.Tell(&wire.Ask{Tick: tick, Whole: true})
	return side{seat: s.seat, platform: s.peer.Platform, peer: s.peer, owes: owesState}
}

// owing returns the seat's side of an open inquiry, if that waits for something from its connection.
func (s *Seat) owing(what debt) *side {
	q := s.judge.inquiry
	for i := 0; q != nil && !q.closed && i < len(q.sides); i++ {
		if q.sides[i].peer == s.peer && q.sides[i].owes == what {
			return &q.sides[i]
		}
	}
	return nil
}

// TakeOffer takes a state that an inquiry has asked for, and ignores other offers.
func (s *Seat) TakeOffer(m *wire.Offer) {
	q, own := s.judge.inquiry, s.owing(owesState)
	if own == nil || m.Tick != q.tick || len(m.SHA256) > 0 && len(m.Packed) == 0 {
		return
	}
	own.owes = owesNothing
	if len(m.SHA256) > 0 {
		own.packed = slices.Clone(m.Packed)
	}
	if q.state(0) == nil || q.state(1) == nil {
		return
	}
	for i := range q.sides {
		if side := &q.sides[i]; side.peer.Features.Has(wire.FeatureCompare) {
			side.owes, side.peer.Urgent = owesDifference, true
			side.peer.Tell(&wire.Compare{Tick: q.tick, Packed: q.state(1 - i)})
		}
	}
}

// TakeDifference takes the client's answer to Compare.
func (s *Seat) TakeDifference(m *wire.Difference) {
	if own := s.owing(owesDifference); own != nil {
		own.owes, own.found = owesNothing, *m
	}
}

// state returns a side's packed state, unless it is too large to be believed.
func (q *inquiry) state(side int) []byte {
	if own := q.sides[side].packed; len(own) <= max(2*len(q.sides[1-side].packed), inquirySlack) {
		return own
	}
	return nil
}

// runInquiry closes the inquiry once nothing more will come, or at a deadline. It reports
// whether there is none left open.
func (j *Judge) runInquiry(now, deadline time.Duration) bool {
	q := j.inquiry
	if q == nil || q.closed {
		return true
	}
	waiting := slices.ContainsFunc(q.sides[:], func(s side) bool { return s.owes != owesNothing && j.seats[s.seat].peer == s.peer })
	if waiting && now < deadline && j.config.Outcome() == nil {
		return false
	}
	e := q.evidence()
	*q = inquiry{closed: true}
	j.config.Logger.Warn("dispute", "what", e.String(), "platform", e.Platform, "rival_platform", e.Rival.Platform)
	j.keep(e)
	return true
}

func (q *inquiry) evidence() match.Evidence {
	a, b := &q.sides[0], &q.sides[1]
	found := a.found
	if found.Field == "" {
		found = wire.Difference{Field: b.found.Field, Got: b.found.Want, Want: b.found.Got}
	}
	return match.Evidence{
		Desync:   match.Desync{Seat: a.seat, Tick: q.tick, Field: found.Field, Got: found.Got, Want: found.Want},
		Platform: a.platform, Rival: &match.Rival{Seat: b.seat, Platform: b.platform},
		StateTick: q.tick, Theirs: q.state(0), Ours: q.state(1),
	}
}
