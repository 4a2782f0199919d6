package transport

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"
)

// maxWaiting is how many packets are held for Read. More wait in the system's buffer.
const maxWaiting = 16 * batchSize

// A portableSocket has a goroutine that reads packets one by one into a batch.
type portableSocket struct {
	conn   *net.UDPConn
	locals locals
	ready  chan struct{}
	done   chan struct{}

	mu             sync.Mutex
	room           sync.Cond // in filling
	filling, taken batch
	closed         bool
}

type batch struct {
	packets []Packet // each one's Age is counted to began, so not above zero
	data    []byte
	began   time.Time
}

func portableSockets(conn *net.UDPConn) ([]Socket, error) {
	s := &portableSocket{conn: conn, ready: make(chan struct{}, 1), done: make(chan struct{})}
	s.room.L, s.filling.began = &s.mu, time.Now()
	go s.fill()
	return []Socket{s}, nil
}

func (s *portableSocket) fill() {
	defer close(s.done)
	data, message := make([]byte, 1<<16), make([]byte, controlSize)
	for {
		n, m, _, from, err := s.conn.ReadMsgUDPAddrPort(data, message)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err == nil { // other errors report an earlier packet that could not be delivered
			s.add(Packet{From: unmap(from), Local: s.locals.name(message[:m]), Data: data[:min(n, readSize)]})
		}
	}
}

func (s *portableSocket) add(p Packet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.filling.packets) == maxWaiting && !s.closed {
		s.room.Wait()
	}
	b := &s.filling
	b.data = append(b.data, p.Data...)
	p.Data, p.Age = b.data[len(b.data)-len(p.Data):], time.Until(b.began)
	b.packets = append(b.packets, p)
	signal(s.ready)
}

func (s *portableSocket) Read() ([]Packet, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken, s.filling = s.filling, batch{s.taken.packets[:0], s.taken.data[:0], time.Now()}
	for i := range s.taken.packets {
		s.taken.packets[i].Age += s.filling.began.Sub(s.taken.began)
	}
	s.room.Signal()
	return s.taken.packets, len(s.taken.packets) == maxWaiting
}

func (s *portableSocket) Ready() <-chan struct{} { return s.ready }

func (s *portableSocket) NewWriter() Writer { return &portableWriter{socket: s} }

func (s *portableSocket) close() error {
	s.mu.Lock()
	s.closed = true
	s.room.Signal()
	s.mu.Unlock()
	err := s.conn.Close()
	<-s.done
	return err
}

type portableWriter struct {
	socket  *portableSocket
	dropped int
}

func (w *portableWriter) Write(to netip.AddrPort, from Local, packet []byte) {
	if _, _, err := w.socket.conn.WriteMsgUDPAddrPort(packet, w.socket.locals.message(from), to); err != nil {
		w.dropped++
	}
}

func (w *portableWriter) Flush() (dropped int) {
	dropped, w.dropped = w.dropped, 0
	return dropped
}
