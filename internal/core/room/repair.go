package room

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	repairRate   = 1.0 / 20 // a seat earns one more repair every 20 s
	reportWithin = 15 * time.Second
	retryAfter   = 500 * time.Millisecond
	// A client's state is kept as evidence only if it is at most twice the size of the
	// right one, and this many bytes more, or else a cheat could fill the server's disk.
	evidenceSlack = 64 << 10
)

// A repair puts a seat back on the match's state. The client gets the state at
// its first bad tick and finds the field itself, since a relay does not know the game.
type repair struct {
	bad      instep.Tick
	sum      uint16 // the seat's own there
	platform string
	doubtful bool // the seat voted with a majority that proved wrong, or did not vote
	tooMany  bool // it is over the seat's allowance
	request  *request
	sentTo   *peer
	heard    time.Duration // the last sign of progress since it was sent
}

func (r *Room) accuse(s *seat, tick instep.Tick, sum uint16) {
	s.peer.checks.restart(tick)
	s.repair = &repair{bad: tick, sum: sum, platform: s.peer.platform}
	s.repair.tooMany = !s.repairs.Take(r.now, 1)
	if s.repair.tooMany && r.Spec.Simulate != match.OnDemand { // there a simulation may yet clear it
		r.flag(s)
	}
}

// flag gives up on a seat that keeps diverging, or will not be repaired.
func (r *Room) flag(s *seat) {
	r.endRepair(s, nil)
	s.flagged = true
	r.Log.Warn("seat flagged: it keeps leaving the match's state", "seat", s.Seat, "player", s.Player.ID)
	if r.Spec.KickFlagged {
		r.Kick(r.now, s.Seat)
	}
}

func (r *Room) runRepair(s *seat) {
	fix, p := s.repair, s.peer
	switch {
	case p == nil || p.stage != playing || p.tap != nil && fix.sentTo == nil:
		// A new connection starts from a good state, and stream sends a StateSync repair.
	case fix.sentTo != nil:
		if p.conn.Quiet(r.now) || p.conn.Control.Out.Backlog() > 0 || len(p.conn.Control.In.Bytes()) > 0 {
			fix.heard = r.now
		} else if r.now-fix.heard > reportWithin {
			r.flag(s)
		}
	case fix.request == nil:
		fix.request = r.request(fix.bad)
	case !fix.request.done:
	case fix.request.got == nil:
		if r.now-fix.request.placed > retryAfter {
			fix.request = r.request(max(fix.bad, r.bestTick(r.lastTick(r.announced.Final))))
		}
	case r.Spec.Simulate == match.OnDemand && !fix.doubtful && fix.request.got.Tick == fix.bad && fix.request.got.sum == fix.sum:
		r.overturn(s)
	case fix.tooMany:
		r.flag(s)
	default:
		// A state does not say whether the game ended there, and the client's own idea of that may be wrong.
		if o := r.ending.outcome; o != nil && o.Ending == match.Finished && !p.toldOver {
			r.tellOver(p, o)
		}
		r.sendRepair(p, fix.request.got.Tick, fix.request.got.Packed)
	}
}

// overturn clears a seat that a simulation found right, and so doubts all the others.
func (r *Room) overturn(right *seat) {
	fix := right.repair
	right.repair, right.repairs = nil, r.newOccupant().repairs
	for i := range r.seats {
		if s := &r.seats[i]; s != right && s.peer != nil && s.peer.stage == playing && s.repair == nil && !s.flagged {
			wrong := s.peer.checks.right >= fix.bad // it agreed with the majority; the others are not charged
			s.peer.checks.restart(fix.bad)
			s.repair = &repair{
				bad: fix.bad, platform: s.peer.platform, request: fix.request,
				doubtful: true, tooMany: wrong && !s.repairs.Take(r.now, 1),
			}
		}
	}
	// Verdicts since then came from the same majority.
	for i := max(0, int(fix.bad-r.judge.first)); i < r.judge.verdicts.Len(); i++ {
		r.judge.verdicts.At(i).known = false
	}
}

func (r *Room) sendRepair(p *peer, tick instep.Tick, packed []byte) {
	fix := p.seat.repair
	fix.sentTo, fix.heard, p.urgent = p, r.now, true
	p.expect(1)
	r.tell(p, &wire.Repair{Bad: fix.bad, Tick: tick, Packed: packed})
}

func (r *Room) takeReport(p *peer, m *wire.Report) {
	if fix := p.seat.repair; fix != nil && fix.sentTo == p {
		p.expect(-1)
		p.checks.restart(fix.request.got.Tick)
		r.endRepair(p.seat, m)
	}
}

// endRepair tells of a seat's desync, if it has one. Without a report it was not repaired.
func (r *Room) endRepair(s *seat, report *wire.Report) {
	fix := s.repair
	s.repair = nil
	if fix == nil || fix.doubtful && (report == nil || report.Field == "") {
		return
	}
	e := match.Evidence{Desync: match.Desync{Seat: s.Seat, Tick: fix.bad}, Platform: fix.platform, StateTick: fix.bad}
	if report != nil {
		s.done = nil // it will say again how the match ended
		e.Field, e.Got, e.Want, e.Repaired = report.Field, report.Got, report.Want, true
	}
	r.counters.Desyncs++
	r.Log.Warn("desync", "what", e.String(), "player", s.Player.ID, "platform", fix.platform)
	if r.OnDesync == nil {
		return
	}
	if fix.request != nil && fix.request.got != nil {
		e.StateTick, e.Ours = fix.request.got.Tick, fix.request.got.Packed
	}
	if report != nil && len(report.Packed) <= 2*len(e.Ours)+evidenceSlack {
		e.Theirs = slices.Clone(report.Packed)
	}
	if base := r.archive.before(fix.bad - 1); base != nil {
		e.Base, e.Log = base.Snapshot, slices.Clone(r.log.Tape().Slice(base.Key.Offset, max(base.Key.Offset, r.announced.Offset)))
	}
	r.OnDesync(e)
}
