package room

import (
	"cmp"
	"errors"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// ErrSimulated is why Referee refuses a match that is not relayed.
var ErrSimulated = errors.New("the server simulates this match itself: a referee needs one with simulate off")

// Referee returns the claims for a referee's ticket, less their expiry. Of several
// referees, the one that connects last has the place.
func (r *Room) Referee() (link.Claims, error) {
	switch {
	case r.Spec.Simulate != match.Off:
		return link.Claims{}, ErrSimulated
	case r.ending.outcome != nil:
		return link.Claims{}, ErrOver
	}
	r.judge.Referee().Expect()
	if r.Journal != nil {
		r.Journal.Holder(match.Holder{Seat: match.RefereeSeat})
	}
	r.grants++
	return r.claims(match.RefereeSeat, 0), nil
}

func isReferee(c link.Claims) bool { return c.Seat == uint8(match.RefereeSeat) }

// handleReferee takes a message from a referee, which says only what it has found.
func (r *Room) handleReferee(p *connection, m wire.Message) {
	if p.Stage != peer.Playing {
		return
	}
	switch m := m.(type) {
	case *wire.Sums:
		p.takeChecksums(r.now, m)
	case *wire.Offer:
		r.archive.TakeOffer(p.Peer, m)
	case *wire.Done:
		if p.referee.TakeDone(r.now, m) {
			r.wake()
		}
	}
}

// A refereeDownlink sends a referee the log at once, and from as early as it can. The
// later snapshots came from players, who are what a referee is there to check.
type refereeDownlink struct{ logDownlink }

func (d *refereeDownlink) serve(now time.Duration, _ bool, o *match.Outcome) {
	if d.to.Stage != peer.Waiting {
		return
	}
	newest := o.Limit(d.to.horizon.Final)
	from := cmp.Or(d.ownState(newest), d.from.archive.Oldest())
	if from == nil {
		from = d.findStart(now, newest)
	}
	if from != nil {
		d.start(from)
	}
}

func (*refereeDownlink) eager() bool { return true }

func (d *refereeDownlink) takeChecksum(_ time.Duration, tick instep.Tick, sum uint16) {
	d.to.referee.AddChecksum(tick, sum)
}
