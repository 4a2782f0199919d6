package sim

import (
	"fmt"
	"io"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/testkit/simnet"
)

// epoch is the wall time at which every world begins.
var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// A server drives the room as a real one does.
type server struct {
	world   *World
	gate    *link.Gate
	rand    io.Reader
	journal journal
	room    *room.Room // nil while it is down
	work    simnet.Queue[func() (then func())]

	frozen, crashed int // faults in force
}

// WriteReplay writes the replay file of the match so far.
func (w *World) WriteReplay(to io.Writer) error { return w.server.journal.WriteReplay(to) }

func (s *server) open(w *World) error {
	*s = server{world: w, gate: link.NewGate([]byte("sim")), rand: w.entropy(), journal: journal{Memory: store.NewMemory(w.spec), world: w}}
	return s.start(room.Saved{})
}

func (s *server) start(saved room.Saved) (err error) {
	w := s.world
	c := room.Config{
		Spec: w.spec, Rand: s.rand, Journal: &s.journal, Send: s.send,
		Go: func(work func() func()) { s.work.Push(w.now+workTime, work) },
		OnDesync: func(e match.Evidence) {
			if e.Rival == nil { // a dispute blames no seat
				w.desyncs = append(w.desyncs, e.Desync)
			}
		},
	}
	if w.spec.Simulate != match.Off {
		c.Rules = w.rules
	}
	if w.hooks.Room != nil {
		w.hooks.Room(&c)
	}
	s.room, err = room.Restore(w.now, c, saved)
	return err
}

func (s *server) crash() {
	s.crashed++
	s.journal.loseWrites()
	s.room, s.work = nil, simnet.Queue[func() func()]{}
}

func (s *server) recover() {
	s.crashed--
	if s.crashed > 0 {
		return
	}
	saved, err := s.journal.Restart()
	if err == nil {
		err = s.start(saved)
	}
	if err != nil {
		s.world.fail(fmt.Errorf("the server could not start again: %w", err))
	}
	s.world.network.Server.Discard(s.world.now)
}

func (s *server) running() bool { return s.room != nil && s.frozen == 0 }

// matchTime returns the match's clock, or 0 while the server does not run.
func (s *server) matchTime() time.Duration {
	if !s.running() {
		return 0
	}
	return s.room.MatchTime(s.world.now)
}

// issue gives a client a ticket, as a join with a token does.
func (s *server) issue(c *client) (err error) {
	var claims link.Claims
	switch roster := s.world.spec.Roster; {
	case c.seat == instep.NoSeat:
		claims, err = s.room.Spectate(c.delay)
	case int(c.seat) < len(roster):
		claims, err = s.room.Seat(s.world.now, roster[c.seat], true)
	default:
		claims, err = s.room.Seat(s.world.now, instep.Player{ID: fmt.Sprint("p", c.seat)}, true)
	}
	if err == nil {
		claims.Expires = epoch.AddDate(1, 0, 0)
		c.key, c.sealed = s.gate.Issue(claims, s.rand)
		c.delay = claims.Delay
	}
	return err
}

func (s *server) send(to link.Addr, packet []byte) {
	w := s.world
	if i := w.network.Index(to); i >= 0 {
		packet = w.filter(w.clients[i], false, packet)
		if packet != nil {
			w.clients[i].link.SendDown(w.now, packet)
		}
	}
}

// next returns when turn is due.
func (s *server) next() time.Duration {
	if !s.running() {
		return simnet.Never
	}
	return min(s.world.network.Server.Next(), s.work.Next(), s.journal.pending.Next(), s.room.Next())
}

func (s *server) turn() {
	w, inbox := s.world, &s.world.network.Server
	for p := inbox.Take(w.now); p != nil; p = inbox.Take(w.now) {
		s.receive(p.Addr, p.Data)
	}
	for s.work.Next() <= w.now {
		s.work.Pop()()()
	}
	wrote := s.journal.finishWrites()
	if w.now >= s.room.Next() {
		s.room.Advance(w.now)
	} else if !wrote {
		return
	}
	if err := w.follow(); err != nil {
		w.fail(fmt.Errorf("tick %d: %w", w.truth.tick, err))
	}
	s.room.Flush(w.now)
	if s.room.Outcome() != nil && s.journal.idle() {
		w.endedAt = min(w.endedAt, w.now)
	}
}

func (s *server) receive(from link.Addr, packet []byte) {
	now := s.world.now
	if _, _, sealed := link.Route(packet); sealed {
		s.room.Receive(now, from, packet)
	} else if caller, reply, _ := s.gate.Handshake(epoch.Add(now), from, packet); caller != nil {
		s.room.Admit(now, caller)
	} else if reply != nil {
		s.send(from, reply)
	}
}
