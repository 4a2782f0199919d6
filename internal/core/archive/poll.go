package archive

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/snapshot"
)

const (
	answerWithin = 3 * time.Second // and two round trips
	slowestDonor = 8 << 10         // bytes a second, after answerWithin
)

// A poll gets a relay a snapshot that it cannot check itself. One player, the
// donor, sends the state, which must have the SHA-256 that most players give.
type poll struct {
	ballots []*ballot
	donor   *ballot
	askedAt time.Duration // when the donor was asked
	packed  []byte        // what the donor sent
	sha     string        // of that state
	hashed  bool          // sha has been worked out
}

// A ballot is one player's part in a poll.
type ballot struct {
	peer     *peer.Peer
	answered bool
	sha      string // empty if the player does not have the state
	donated  bool
}

func (a *Archive) runPoll(now time.Duration, q *Request) {
	if q.poll == nil {
		q.poll = openPoll(now, q.Tick, a.Voters.Witnesses(now, q.Tick))
	}
	v := q.poll
	v.ballots = slices.DeleteFunc(v.ballots, func(b *ballot) bool {
		if b.answered {
			return b.sha == ""
		}
		return !b.peer.Active(now) || now-q.Placed > answerWithin+2*b.peer.Conn.RTT
	})
	sha, votes := peer.Plurality(v.ballots, func(b *ballot) (string, bool) { return b.sha, b.answered })
	settled := 2*votes > len(v.ballots)
	switch {
	case settled && v.hashed && v.sha == sha:
		q.Done, q.Got = true, a.store(q.Tick, v.packed, match.FromPeer, 0)
	case !settled:
		q.Done = !slices.ContainsFunc(v.ballots, func(b *ballot) bool { return !b.answered })
	case v.hashed || v.packed == nil && v.stalled(now):
		if v.hashed && v.packed != nil {
			a.BadSnapshots++
			a.config.Logger.Warn("a player's snapshot is not the majority's", "seat", uint8(v.donor.peer.Seat), "tick", q.Tick)
		}
		q.Done = !v.askDonor(now, q.Tick, func(b *ballot) bool { return b.sha == sha || !b.answered })
	}
}

func openPoll(now time.Duration, tick instep.Tick, witnesses []*peer.Peer) *poll {
	v := new(poll)
	for _, p := range witnesses {
		v.ballots = append(v.ballots, &ballot{peer: p})
		p.Tell(&wire.Ask{Tick: tick})
	}
	// Ask a donor before the votes are in: most often it is with the majority.
	v.askDonor(now, tick, func(*ballot) bool { return true })
	return v
}

// askDonor asks for the whole state. It picks the eligible player with the shortest
// round trip who has not been asked before, and reports whether there was one.
func (v *poll) askDonor(now time.Duration, tick instep.Tick, eligible func(*ballot) bool) bool {
	v.donor, v.askedAt, v.packed, v.hashed = nil, now, nil, false
	for _, b := range v.ballots {
		if !b.donated && b.peer.Active(now) && eligible(b) && (v.donor == nil || b.peer.Conn.RTT < v.donor.peer.Conn.RTT) {
			v.donor = b
		}
	}
	if v.donor != nil {
		v.donor.donated = true
		v.donor.peer.Expect(1)
		v.donor.peer.Tell(&wire.Ask{Tick: tick, Whole: true})
	}
	return v.donor != nil
}

// stalled reports whether the donor is gone, has no state to give, or sends too slowly.
func (v *poll) stalled(now time.Duration) bool {
	p := v.donor.peer
	allowed := answerWithin + 2*p.Conn.RTT + time.Duration(len(p.Conn.Control.In.Bytes()))*time.Second/slowestDonor
	return !p.Active(now) || !slices.Contains(v.ballots, v.donor) || now-v.askedAt > allowed
}

// TakeOffer takes a player's answer to a poll.
func (a *Archive) TakeOffer(p *peer.Peer, m *wire.Offer) {
	if len(m.Packed) > 0 {
		p.Expect(-1)
	}
	if err := snapshot.CheckSize(m.Packed); err != nil {
		if !a.tooLarge {
			a.config.Logger.Error("a player cannot supply a snapshot, so late joins and repairs may fail", "seat", uint8(p.Seat), "tick", m.Tick, "error", err)
		}
		a.tooLarge, m = true, &wire.Offer{Tick: m.Tick}
	}
	for _, q := range a.requests {
		v := q.poll
		if v == nil || q.Tick != m.Tick {
			continue
		}
		i := slices.IndexFunc(v.ballots, func(b *ballot) bool { return b.peer == p })
		if i < 0 {
			continue
		}
		b := v.ballots[i]
		if !b.answered {
			b.answered, b.sha = true, string(m.SHA256)
			a.config.Wake()
		}
		if b == v.donor && v.packed == nil && len(m.Packed) > 0 {
			packed := slices.Clone(m.Packed)
			v.packed = packed
			a.config.Go(func() func() {
				sha := shaOf(packed)
				return func() { v.sha, v.hashed = sha, true }
			})
		}
	}
}

// shaOf returns the SHA-256 of the state in a snapshot, or "" if that is damaged.
func shaOf(packed []byte) string {
	encoded, err := snapshot.Unpack(packed)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(encoded)
	return string(sum[:])
}
