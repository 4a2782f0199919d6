package room

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/snapshot"
)

const (
	answerWithin = 3 * time.Second // and two round trips
	slowestDonor = 8 << 10         // bytes a second, after answerWithin
)

// A poll gets a relay a snapshot that it cannot check itself: one player sends
// the state, and it must have the SHA-256 that most players give.
type poll struct {
	ballots []*ballot
	donor   *ballot
	asked   time.Duration // the donor
	packed  []byte        // what it sent
	digest  string        // of that, once worked out
	checked bool
}

type ballot struct {
	peer     *peer
	answered bool
	digest   string
	donated  bool
}

func (r *Room) runPoll(q *request) {
	if q.poll == nil {
		r.openPoll(q)
	}
	v := q.poll
	v.ballots = slices.DeleteFunc(v.ballots, func(b *ballot) bool {
		if b.answered {
			return b.digest == ""
		}
		return !r.active(b.peer) || r.now-q.placed > answerWithin+2*b.peer.conn.RTT
	})
	digest, votes := plurality(v.ballots, func(b *ballot) (string, bool) { return b.digest, b.answered })
	settled := 2*votes > len(v.ballots)
	switch {
	case settled && v.checked && v.digest == digest:
		q.done, q.got = true, r.store(q.tick, v.packed, match.FromPeer, 0)
	case !settled:
		q.done = !slices.ContainsFunc(v.ballots, func(b *ballot) bool { return !b.answered })
	case v.checked || v.packed == nil && r.stalled(v):
		if v.checked && v.packed != nil {
			r.counters.BadSnapshots++
			r.Log.Warn("a player's snapshot is not the majority's", "seat", v.donor.peer.caller.Seat, "tick", q.tick)
		}
		q.done = !r.askDonor(q, func(b *ballot) bool { return b.digest == digest || !b.answered })
	}
}

func (r *Room) openPoll(q *request) {
	q.poll = new(poll)
	for i := range r.seats {
		if s := &r.seats[i]; r.active(s.peer) && s.repair == nil && !s.flagged && s.peer.checks.since <= q.tick {
			q.poll.ballots = append(q.poll.ballots, &ballot{peer: s.peer})
			r.tell(s.peer, &wire.Ask{Tick: q.tick})
		}
	}
	r.askDonor(q, func(*ballot) bool { return true }) // in the hope that it is with the majority
}

// askDonor asks the nearest fit player who has not been asked for the whole state.
func (r *Room) askDonor(q *request, fit func(*ballot) bool) bool {
	v := q.poll
	v.donor, v.asked, v.packed, v.checked = nil, r.now, nil, false
	for _, b := range v.ballots {
		if !b.donated && r.active(b.peer) && fit(b) && (v.donor == nil || b.peer.conn.RTT < v.donor.peer.conn.RTT) {
			v.donor = b
		}
	}
	if v.donor != nil {
		v.donor.donated = true
		v.donor.peer.expect(1)
		r.tell(v.donor.peer, &wire.Ask{Tick: q.tick, Whole: true})
	}
	return v.donor != nil
}

// stalled reports whether the donor is gone, has no state to give, or sends too slowly.
func (r *Room) stalled(v *poll) bool {
	p := v.donor.peer
	allowed := answerWithin + 2*p.conn.RTT + time.Duration(len(p.conn.Control.In.Bytes()))*time.Second/slowestDonor
	return !r.active(p) || !slices.Contains(v.ballots, v.donor) || r.now-v.asked > allowed
}

func (r *Room) takeOffer(p *peer, m *wire.Offer) {
	if len(m.Packed) > 0 {
		p.expect(-1)
	}
	for _, q := range r.archive.requests {
		v := q.poll
		if v == nil || q.tick != m.Tick {
			continue
		}
		i := slices.IndexFunc(v.ballots, func(b *ballot) bool { return b.peer == p })
		if i < 0 {
			continue
		}
		b := v.ballots[i]
		if !b.answered {
			b.answered, b.digest = true, string(m.SHA256)
			r.wake()
		}
		if b == v.donor && v.packed == nil && len(m.Packed) > 0 {
			packed := slices.Clone(m.Packed)
			v.packed = packed
			r.later(func() func() {
				digest := ""
				if encoded, err := snapshot.Unpack(packed); err == nil {
					sum := sha256.Sum256(encoded)
					digest = string(sum[:])
				}
				return func() { v.digest, v.checked = digest, true }
			})
		}
	}
}

// plurality returns the only choice that could have a majority among voters, and its votes.
func plurality[V any, C comparable](voters []V, choice func(V) (C, bool)) (winner C, votes int) {
	lead := 0
	for _, v := range voters {
		switch c, ok := choice(v); {
		case !ok:
		case lead == 0 || c == winner:
			winner, lead = c, lead+1
		default:
			lead--
		}
	}
	for _, v := range voters {
		if c, ok := choice(v); ok && c == winner {
			votes++
		}
	}
	return winner, votes
}
