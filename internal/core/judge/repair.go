package judge

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/peer"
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
	sum      uint16 // the seat's own checksum there
	platform string
	doubtful bool // the seat voted with a majority that proved wrong, or did not vote
	tooMany  bool // it is over the seat's allowance
	ofView   bool // the seat's downlink supplies the state, and not the archive
	request  *archive.Request
	sentTo   *peer.Peer
	heard    time.Duration // the last sign of progress since it was sent
}

// accuse starts a repair, or flags a seat that has had too many.
func (s *Seat) accuse(now time.Duration, tick instep.Tick, sum uint16) {
	s.sums.restart(tick)
	s.repair = &repair{bad: tick, sum: sum, platform: s.peer.Platform}
	s.repair.tooMany = !s.repairs.Take(now, 1)
	// On demand, a run of the game may yet show that the seat was right.
	if s.repair.tooMany && s.judge.config.Spec.Simulate != match.OnDemand {
		s.flag()
	}
}

// WrongView notes a wrong checksum of a StateSync view. If it reports true, the
// caller packs that view and passes it to RepairFrom, and when it is done to SendRepair.
func (s *Seat) WrongView(now time.Duration, tick instep.Tick, sum uint16) bool {
	s.accuse(now, tick, sum)
	if s.repair != nil {
		s.repair.ofView = true
	}
	return s.repair != nil
}

// WrongLastView notes a wrong checksum that needs no repair, because the seat is
// about to get a whole view anyway.
func (s *Seat) WrongLastView(tick instep.Tick) {
	s.repair = &repair{bad: tick, platform: s.peer.Platform}
	s.endRepair(&wire.Report{})
}

// RepairFrom names the request that will give the right state.
func (s *Seat) RepairFrom(q *archive.Request) {
	if s.repair != nil {
		s.repair.request = q
	}
}

// SendRepair sends the state of a finished request. It reports false, and sends
// nothing, unless a repair is waiting for that request.
func (s *Seat) SendRepair(now time.Duration, q *archive.Request) bool {
	fix, p := s.repair, s.peer
	if fix == nil || fix.request != q {
		return false
	}
	fix.sentTo, fix.heard, p.Urgent = p, now, true
	p.Expect(1)
	p.Tell(&wire.Repair{Bad: fix.bad, Tick: q.Got.Tick, Packed: q.Got.Packed})
	return true
}

// TakeReport takes the client's answer to a repair.
func (s *Seat) TakeReport(m *wire.Report) {
	if fix := s.repair; fix != nil && fix.sentTo == s.peer {
		s.peer.Expect(-1)
		s.sums.restart(fix.request.Got.Tick)
		s.endRepair(m)
	}
}

// flag gives up on a seat that keeps diverging, or does not answer a repair.
func (s *Seat) flag() {
	s.endRepair(nil)
	s.flagged = true
	s.judge.config.Logger.Warn("seat flagged: it keeps leaving the match's state", "seat", s.seat, "player", s.player)
	s.judge.config.OnFlag(s.seat)
}

func (s *Seat) runRepair(now time.Duration) {
	c, fix, p := &s.judge.config, s.repair, s.peer
	switch {
	case p == nil || p.Stage != peer.Playing:
		// A new connection starts from a right state.
	case fix.sentTo != nil:
		if p.Conn.Quiet(now) || p.Conn.Control.Out.Backlog() > 0 || len(p.Conn.Control.In.Bytes()) > 0 {
			fix.heard = now
		} else if now-fix.heard > reportWithin {
			s.flag()
		}
	case fix.ofView:
	case fix.request == nil:
		fix.request = c.Archive.Request(now, fix.bad)
	case !fix.request.Done:
	case fix.request.Got == nil:
		if now-fix.request.Placed > retryAfter {
			fix.request = c.Archive.Request(now, max(fix.bad, c.Archive.BestTick(c.Outcome().Limit(c.Announced.Final))))
		}
	case c.Spec.Simulate == match.OnDemand && !fix.doubtful && fix.request.Got.Tick == fix.bad && fix.request.Got.Checksum == fix.sum:
		s.judge.overturn(now, s)
	case fix.tooMany:
		s.flag()
	case c.Outcome() == nil && s.judge.result.imminent, c.Outcome() != nil && !c.OutcomeStored():
		// The outcome must go first.
	default:
		// A state does not say whether the game ended there, and the client's own idea of that may be wrong.
		if o := c.Outcome(); o != nil && o.Ending == match.Finished {
			p.TellOver(o)
		}
		s.SendRepair(now, fix.request)
	}
}

// overturn clears a seat that a run of the game found right. The majority was
// wrong, so all other seats are repaired.
func (j *Judge) overturn(now time.Duration, right *Seat) {
	fix := right.repair
	right.repair, right.repairs = nil, j.newRecord().repairs
	for i := range j.seats {
		s := &j.seats[i]
		if s == right || s.peer == nil || s.peer.Stage != peer.Playing || !s.Trusted() {
			continue
		}
		wrong := s.peer.Checked >= fix.bad // it agreed with the majority; the others are not charged
		s.sums.restart(fix.bad)
		s.repair = &repair{
			bad: fix.bad, platform: s.peer.Platform, request: fix.request,
			doubtful: true, tooMany: wrong && !s.repairs.Take(now, 1),
		}
	}
	// Verdicts since then came from the same majority.
	for i := max(0, int(fix.bad-j.first)); i < j.verdicts.Len(); i++ {
		j.verdicts.At(i).known = false
	}
}

// endRepair reports the seat's desync, if it has one. Without a report it was not repaired.
func (s *Seat) endRepair(report *wire.Report) {
	c, fix := &s.judge.config, s.repair
	s.repair = nil
	if fix == nil || fix.doubtful && (report == nil || report.Field == "") {
		return
	}
	e := match.Evidence{Desync: match.Desync{Seat: s.seat, Tick: fix.bad}, Platform: fix.platform, StateTick: fix.bad}
	if report != nil {
		s.done = nil // it will say again how the match ended
		e.Field, e.Got, e.Want, e.Repaired = report.Field, report.Got, report.Want, true
	}
	s.judge.Desyncs++
	c.Logger.Warn("desync", "what", e.String(), "player", s.player, "platform", fix.platform)
	if fix.request != nil && fix.request.Got != nil {
		e.StateTick, e.Ours = fix.request.Got.Tick, fix.request.Got.Packed
	}
	if report != nil && len(report.Packed) <= 2*len(e.Ours)+evidenceSlack {
		e.Theirs = slices.Clone(report.Packed)
	}
	s.judge.keep(e)
}

// keep adds the snapshot and log that lead to a desync, and passes the evidence on.
func (j *Judge) keep(e match.Evidence) {
	c := &j.config
	if c.OnDesync == nil {
		return
	}
	if base := c.Archive.Before(e.Tick - 1); base != nil {
		e.Base, e.Log = base.Snapshot, c.Archive.LogAfter(base)
	}
	c.OnDesync(e)
}
