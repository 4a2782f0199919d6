package transport

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"
)

// A Local names the address that a packet came to, on a port that has several.
// The reply must leave from it, or the client's NAT will not know it. Zero
// leaves the choice to the system.
type Local uint16

const maxLocals = 256

// locals numbers the control messages in which the system tells where packets
// came to. Given back with a packet, the same message says where it leaves from.
type locals struct {
	mu    sync.Mutex
	known atomic.Pointer[[][]byte] // replaced, never changed
}

func (l *locals) all() [][]byte {
	if known := l.known.Load(); known != nil {
		return *known
	}
	return nil
}

// name returns a message's number, which is zero once there are maxLocals others.
func (l *locals) name(message []byte) Local {
	if len(message) == 0 {
		return 0
	}
	tidyLocal(message)
	same := func(b []byte) bool { return bytes.Equal(b, message) }
	i := slices.IndexFunc(l.all(), same)
	if i < 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		known := l.all()
		i = slices.IndexFunc(known, same)
		if i < 0 && len(known) < maxLocals {
			more := append(slices.Clip(known), bytes.Clone(message))
			l.known.Store(&more)
			i = len(known)
		}
	}
	return Local(i + 1)
}

func (l *locals) message(name Local) []byte {
	if name == 0 {
		return nil
	}
	return l.all()[name-1]
}
