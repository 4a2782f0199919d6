package host

import (
	"math"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
)

const (
	// An inbox waits for its match's next tick, unless it has this many packets.
	fullInbox = 64
	// Packets beyond these bounds are dropped.
	maxArrivals, maxInboxBytes = 8192, 1 << 20
	// eagerFor is how long after a handshake a match takes its packets at once.
	eagerFor = time.Second
)

// An inbox holds what has come for a match since its last turn.
type inbox struct {
	arrivals []arrival
	data     []byte // of the arrivals, end to end
	tasks    []func()
	written  bool // the journal has finished a write, or failed
}

// An arrival is a sealed packet, or a caller who has passed the gate.
type arrival struct {
	at         time.Duration
	from       link.Addr
	start, end int // in data
	caller     *link.Caller
}

func (b *inbox) clear() {
	clear(b.tasks)
	*b = inbox{arrivals: b.arrivals[:0], data: b.data[:0], tasks: b.tasks[:0]}
}

// deliver leaves an arrival for the match, and reports false if there is no room.
func (m *Match) deliver(a arrival, packet []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := &m.inbox
	if len(b.arrivals) == maxArrivals || len(b.data)+len(packet) > maxInboxBytes {
		return false
	}
	a.start, a.end = len(b.data), len(b.data)+len(packet)
	b.arrivals, b.data = append(b.arrivals, a), append(b.data, packet...)
	if a.caller != nil {
		m.eagerUntil = a.at + eagerFor
	}
	lockstep := m.spec.Mode == instep.Lockstep // its clock may be halted for this packet
	if lockstep {
		m.host.pollUntil.Store(int64(a.at + eagerFor))
	}
	if lockstep || a.at < m.eagerUntil || len(b.arrivals) >= fullInbox {
		m.requestTurn()
	}
	return true
}

// post has the match's loop run a task soon, unless that many are waiting.
func (m *Match) post(limit int, task func()) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.inbox.tasks) >= limit {
		return false
	}
	if !isClosed(m.stopped) {
		m.inbox.tasks = append(m.inbox.tasks, task)
		m.requestTurn()
	}
	return true
}

// later is post for the host's own tasks, which are few.
func (m *Match) later(task func()) { m.post(math.MaxInt, task) }

// written is how the journal says that a write is done.
func (m *Match) written() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inbox.written = true
	m.requestTurn()
}

// requestTurn asks for a turn now. The caller holds mu.
func (m *Match) requestTurn() {
	if !m.turnRequested && m.loop != nil {
		m.turnRequested = true
		m.loop.call(m)
	}
}

// collect swaps the inbox for the spare one, unless the match has moved to another loop.
func (m *Match) collect(l *loop) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.loop != l {
		return false
	}
	m.inbox, m.spare, m.turnRequested = m.spare, m.inbox, false
	return true
}

// moveTo gives the match to a loop. The caller may touch its room no more.
func (m *Match) moveTo(l *loop) {
	m.room.Scratch = &l.scratch
	m.mu.Lock()
	defer m.mu.Unlock()
	m.loop, m.turnRequested = l, false
	m.requestTurn()
}
