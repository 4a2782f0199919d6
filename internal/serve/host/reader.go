package host

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/serve/transport"
)

const (
	// A socket is read before every tick, unless it was less than fresh ago.
	fresh = time.Millisecond
	// While packets come, it is also read often enough that at most backlog of them wait,
	// which the smallest buffer can hold. The time between reads stays within these bounds.
	minReadGap, maxReadGap = 2 * time.Millisecond, 17 * time.Millisecond
	backlog                = 160
	// After idleAfter with no packet, its loop sleeps until one comes.
	idleAfter = 200 * time.Millisecond
	// maxRead bounds the packets read between two looks at the schedule.
	maxRead = 512

	never = time.Duration(math.MaxInt64)
)

// A reader is a socket, which any loop may read.
type reader struct {
	socket transport.Socket
	readAt atomic.Int64 // a time
	due    atomic.Int64 // when it should next be read

	mu      sync.Mutex // held while reading
	heardAt time.Duration
	closed  bool
}

// read passes on the packets that have come, unless the socket was read within age.
func (r *reader) read(l *loop, age time.Duration) {
	h := l.host
	if h.now()-time.Duration(r.readAt.Load()) < age {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now, last := h.now(), time.Duration(r.readAt.Load())
	if now-last < age || r.closed {
		return
	}
	n, size, more := 0, 0, true
	for more && n < maxRead {
		var packets []transport.Packet
		packets, more = r.socket.Read()
		now, n = h.now(), n+len(packets)
		for _, p := range packets {
			from := link.Addr{AddrPort: p.From, Via: uint64(p.Local)}
			if reply := h.receive(now-p.Age, from, p.Data); reply != nil {
				l.send(from, reply)
			}
			size += len(p.Data)
		}
	}
	if n > 0 {
		h.meters.in.add(n, size)
		r.heardAt = now
	}
	due := now + min(max((now-last)*backlog/time.Duration(max(n, 1)), minReadGap), maxReadGap)
	if more {
		due = now
	} else if r.heardAt == 0 || now-r.heardAt > idleAfter {
		due = never
	}
	r.readAt.Store(int64(now))
	r.due.Store(int64(due))
}

// close ends the reading, even by the loop of a stuck match that wakes later.
func (r *reader) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}

// next returns when the socket should be read, or never if that can wait for a packet.
func (r *reader) next(h *Host) time.Duration {
	due, last := time.Duration(r.due.Load()), time.Duration(r.readAt.Load())
	if due != never && last < time.Duration(h.pollUntil.Load()) {
		return min(due, last+minReadGap)
	}
	return due
}
