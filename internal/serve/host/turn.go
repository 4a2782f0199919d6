package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/state/rules"
)

// turn gives the room what has come for it, and its tick if that is due.
func (m *Match) turn() {
	if err := m.tryTurn(); err != nil {
		m.crash(err)
	}
	m.spare.clear()
}

func (m *Match) tryTurn() (err error) {
	defer rules.Catch(&err)
	r := m.room
	slices.SortStableFunc(m.spare.arrivals, func(a, b arrival) int { return cmp.Compare(a.at, b.at) }) // sockets are read one by one
	for i := range m.spare.arrivals {
		a := &m.spare.arrivals[i]
		m.now = max(m.now, a.at)
		if a.caller != nil {
			r.Admit(m.now, a.caller)
			a.caller = nil
		} else {
			r.Receive(m.now, a.from, m.spare.data[a.start:a.end])
		}
	}
	m.now = m.host.now()
	for _, task := range m.spare.tasks {
		task()
		if isClosed(m.stopped) {
			return nil
		}
	}
	if m.spare.written && m.journal != nil && m.journal.Err() != nil {
		m.log.Warn("match lost to another server", "error", m.journal.Err())
		m.host.meters.lostMatches.Add(1)
		m.leave()
	} else if due := m.now >= r.Next(); due || m.spare.written {
		m.tick(due)
	}
	return nil
}

func (m *Match) tick(due bool) {
	r := m.room
	if due {
		if m.beat != 0 && m.now >= m.beat {
			m.host.meters.lateness.observe((m.now - m.beat).Seconds())
		}
		r.Advance(m.now)
		m.beat = r.Next()
		if m.journal != nil {
			m.loop.writing.Store(true)
			m.journal.Commit()
			m.loop.writing.Store(false)
		}
	}
	r.Flush(m.now)
	m.publish()
	if r.Closed() {
		m.retire()
	} else if m.now-m.sampledAt >= sampleEvery {
		m.takeSample()
	}
}

// crash stops the match at a panic that its room did not catch.
func (m *Match) crash(err error) {
	p, _ := errors.AsType[*rules.PanicError](err)
	m.log.Error("panic", "error", p.Value, "stack", string(p.Stack))
	m.abandon(fmt.Sprintf("the server failed: %v", p.Value))
}

func (m *Match) send(to link.Addr, packet []byte) { m.loop.send(to, packet) }

// background is the room's Go.
func (m *Match) background(work func() (then func())) {
	final := m.describe().Final
	go func() {
		if then, err := m.tryWork(work, final); err != nil {
			m.crash(err)
		} else {
			m.later(then)
		}
	}()
}

func (m *Match) tryWork(work func() (then func()), final instep.Tick) (then func(), err error) {
	defer rules.Catch(&err)
	if m.spec.Simulate == match.OnDemand { // the work is to run the game, so if this server dies the next must rehearse it
		m.mark(store.CrashMark{To: max(final, 1)})
		defer m.mark(store.CrashMark{})
	}
	defer m.guard(m.stopSlow)()
	return work(), nil
}
