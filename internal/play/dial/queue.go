package dial

import (
	"sync"
	"time"

	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/link"
)

// maxQueued is the most packets that a Queue holds.
const maxQueued = 512

// A Queue passes packets from any goroutines to one, and reuses their memory.
// The zero value is ready.
type Queue struct {
	mu                sync.Mutex
	filling, draining ring.Deque[queued]
}

type queued struct {
	at     time.Time
	packet []byte
}

// Put adds a copy of a packet. A full queue drops its oldest, since after a
// freeze the newest packets are the useful ones.
func (q *Queue) Put(packet []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.filling.Len() == maxQueued {
		q.filling.Drop(1)
	}
	slot := q.filling.Push()
	if slot.packet == nil {
		slot.packet = make([]byte, 0, link.MaxPacket)
	}
	slot.at, slot.packet = time.Now(), append(slot.packet[:0], packet...)
}

// Drain empties the queue into use, oldest first, with the time of each Put.
// Put does not wait for use.
func (q *Queue) Drain(use func(at time.Time, packet []byte)) {
	q.mu.Lock()
	q.filling, q.draining = q.draining, q.filling
	q.mu.Unlock()
	for i := range q.draining.Len() {
		slot := q.draining.At(i)
		use(slot.at, slot.packet)
	}
	q.draining.Keep(0)
}
