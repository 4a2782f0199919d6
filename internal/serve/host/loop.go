package host

import (
	"container/heap"
	"sync"
	"sync/atomic"
	"time"

	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/serve/transport"
)

// A loop is a goroutine that gives matches their turns. A shared one also sees that
// a socket is read, and runs until the host closes. Any other ends with its one match.
type loop struct {
	host   *Host
	reader *reader // nil unless shared
	// For the watchdog: the loop has run since its last check; the loop is waiting for a disk.
	alive, writing atomic.Bool

	mu     sync.Mutex
	called []*Match // that want a turn before they are due
	wake   chan struct{}

	schedule schedule
	serving  []*Match
	scratch  room.Scratch
	info     room.Info
	writer   transport.Writer
	sent     link.Traffic // since the last flush
}

func (h *Host) newLoop(out transport.Socket) *loop {
	return &loop{host: h, writer: out.NewWriter(), wake: make(chan struct{}, 1)}
}

func (l *loop) call(m *Match) {
	l.mu.Lock()
	l.called = append(l.called, m)
	l.mu.Unlock()
	l.wakeUp()
}

func (l *loop) wakeUp() { signal(l.wake) }

func (l *loop) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		l.read()
		l.serve()
		l.flush()
		if l.reader == nil && len(l.schedule) == 0 || l.host.ctx.Err() != nil {
			return
		}
		l.sleep(timer)
	}
}

// read brings the inboxes up to date, from every socket that no other loop has just read.
func (l *loop) read() {
	if l.reader != nil {
		l.reader.read(l, 0)
	}
	for _, r := range l.host.readers {
		r.read(l, fresh)
	}
}

func (l *loop) sleep(timer *time.Timer) {
	now, until := l.host.now(), never
	if len(l.schedule) > 0 {
		until = l.schedule[0].due
	}
	var ready <-chan struct{}
	if l.reader != nil {
		next := l.reader.next(l.host)
		until = min(until, next)
		if next == never {
			ready = l.reader.socket.Ready()
		}
	}
	switch {
	case until <= now:
		return
	case until == never:
		timer.Stop()
	default: // Go's poller waits whole milliseconds and rounds down, so any other wait would be two
		timer.Reset((until - now + time.Millisecond - 1).Truncate(time.Millisecond) + 30*time.Microsecond)
	}
	select {
	case <-timer.C:
	case <-ready:
	case <-l.wake:
	}
}

// serve gives a turn to the matches that are due or have called.
func (l *loop) serve() {
	select {
	case <-l.wake: // the calls behind it are answered below
	default:
	}
	l.mu.Lock()
	l.serving, l.called = l.called, l.serving[:0]
	l.mu.Unlock()
	for now := l.host.now(); len(l.schedule) > 0 && l.schedule[0].due <= now; {
		l.serving = append(l.serving, heap.Pop(&l.schedule).(*Match))
	}
	for _, m := range l.serving {
		if m.collect(l) {
			l.turn(m)
		}
	}
	clear(l.serving)
	l.alive.Store(true)
}

func (l *loop) turn(m *Match) {
	if m.index >= 0 {
		heap.Remove(&l.schedule, m.index)
	}
	if !isClosed(m.stopped) {
		m.turn()
	}
	switch {
	case isClosed(m.stopped):
		return
	case l.reader == nil:
		m.charge(l.host.now() - m.now)
	case m.sample.spectators >= crowd:
		m.isolate()
		return
	}
	m.due = m.room.Next()
	heap.Push(&l.schedule, m)
}

func (l *loop) send(to link.Addr, packet []byte) {
	l.sent.Packets++
	l.sent.Bytes += int64(len(packet))
	if to.Via <= maxLocal {
		l.writer.Write(to.AddrPort, transport.Local(to.Via), packet)
	} else if s := l.host.session(to.Via); s != nil {
		s.send(packet)
	}
}

func (l *loop) flush() {
	if l.sent.Packets == 0 {
		return
	}
	l.host.meters.out.add(int(l.sent.Packets), int(l.sent.Bytes))
	l.host.meters.sendDrops.Add(int64(l.writer.Flush()))
	l.sent = link.Traffic{}
}

// A schedule is a heap of matches, the one that is due first on top.
type schedule []*Match

func (s schedule) Len() int           { return len(s) }
func (s schedule) Less(i, j int) bool { return s[i].due < s[j].due }

func (s schedule) Swap(i, j int) {
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (s *schedule) Push(m any) {
	m.(*Match).index = len(*s)
	*s = append(*s, m.(*Match))
}

func (s *schedule) Pop() any {
	last := len(*s) - 1
	m := (*s)[last]
	(*s)[last], *s, m.index = nil, (*s)[:last], -1
	return m
}
