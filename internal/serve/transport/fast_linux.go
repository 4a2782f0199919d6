package transport

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A message is the kernel's struct mmsghdr.
type message struct {
	unix.Msghdr
	size uint32
}

// A fastSocket is a bare descriptor. In Go's poller, each packet would wake a thread.
type fastSocket struct {
	mu     sync.RWMutex // lets close wait for writers
	fd     int          // -1 once closed
	v6     bool
	locals *locals

	bell         int // an eventfd that stops watch
	arm, ready   chan struct{}
	watchStopped chan struct{}

	messages [batchSize]message
	slots    [batchSize]readSlot
	packets  [batchSize]Packet
}

type readSlot struct {
	vector  unix.Iovec
	control [controlSize]byte
	from    sockaddr
	data    [readSize]byte
}

// fastSockets gives each core a socket on the first one's port. That one was bound
// without SO_REUSEPORT, so that a port which another server has is still refused.
func fastSockets(first *net.UDPConn) (sockets []Socket, err error) {
	share := func(fd uintptr) error { return unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) }
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		failed := raw.Control(func(fd uintptr) { err = share(fd) })
		return errors.Join(failed, err)
	}}
	conns := []*net.UDPConn{first}
	err = control(first, share)
	for err == nil && len(conns) < runtime.GOMAXPROCS(0) {
		var conn net.PacketConn
		conn, err = config.ListenPacket(context.Background(), "udp", first.LocalAddr().String())
		if err == nil {
			conns = append(conns, conn.(*net.UDPConn))
			err = prepare(conn.(*net.UDPConn))
		}
	}
	known := new(locals)
	for _, conn := range conns {
		if err == nil {
			err = control(conn, func(fd uintptr) error {
				s, err := newFastSocket(fd, boundTo(first).Addr().Is6(), known)
				if err == nil {
					sockets = append(sockets, s)
				}
				return err
			})
		}
		conn.Close()
	}
	if err != nil {
		return nil, errors.Join(err, (&Port{Sockets: sockets}).Close())
	}
	return sockets, nil
}

func newFastSocket(fd uintptr, v6 bool, known *locals) (s *fastSocket, err error) {
	s = &fastSocket{v6: v6, locals: known, arm: make(chan struct{}, 1), ready: make(chan struct{}, 1), watchStopped: make(chan struct{})}
	if err := unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1); err != nil {
		return nil, err
	}
	s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	s.bell, err = unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(err, unix.Close(s.fd))
	}
	for i := range s.slots {
		slot := &s.slots[i]
		slot.vector = unix.Iovec{Base: &slot.data[0], Len: readSize}
		s.messages[i].Msghdr = unix.Msghdr{
			Name: &slot.from[0], Namelen: uint32(len(slot.from)), Iov: &slot.vector, Iovlen: 1,
			Control: &slot.control[0], Controllen: controlSize,
		}
	}
	go s.watch()
	return s, nil
}

// watch waits for a packet each time that Ready asks.
func (s *fastSocket) watch() {
	defer close(s.watchStopped)
	fds := []unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}, {Fd: int32(s.bell), Events: unix.POLLIN}}
	for range s.arm {
		_, _ = unix.Poll(fds, -1) // if it is interrupted, the reader finds nothing and asks again
		signal(s.ready)
	}
}

func (s *fastSocket) Ready() <-chan struct{} {
	signal(s.arm)
	return s.ready
}

func (s *fastSocket) Read() ([]Packet, bool) {
	n, now := transfer(unix.SYS_RECVMMSG, s.fd, s.messages[:]), time.Now().UnixNano()
	for i := range n {
		m, slot := &s.messages[i], &s.slots[i]
		age, local := splitStamp(slot.control[:m.Controllen], now)
		s.packets[i] = Packet{From: slot.from.get(), Local: s.locals.name(local), Age: age, Data: slot.data[:m.size]}
		m.Namelen, m.Controllen = uint32(len(slot.from)), controlSize
	}
	return s.packets[:n], n == batchSize
}

// splitStamp takes the time of arrival, which comes first, off a packet's control messages.
func splitStamp(control []byte, now int64) (age time.Duration, rest []byte) {
	size := unix.CmsgSpace(int(unsafe.Sizeof(unix.Timespec{})))
	if len(control) < size || (*unix.Cmsghdr)(unsafe.Pointer(&control[0])).Level != unix.SOL_SOCKET {
		return 0, control
	}
	stamp := (*unix.Timespec)(unsafe.Pointer(&control[unix.CmsgLen(0)]))
	return time.Duration(max(now-stamp.Nano(), 0)), control[size:] // the wall clock may have been set back
}

// transfer calls recvmmsg or sendmmsg, and returns how many messages it did. It
// never blocks, so it need not tell Go's scheduler.
func transfer(call uintptr, fd int, messages []message) int {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&messages[0])), uintptr(len(messages)), unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

func (s *fastSocket) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	fd := s.fd
	if fd < 0 {
		return net.ErrClosed
	}
	close(s.arm)
	_, err := unix.Write(s.bell, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	<-s.watchStopped
	s.fd = -1
	return errors.Join(err, unix.Close(s.bell), unix.Close(fd))
}

func (s *fastSocket) NewWriter() Writer { return &fastWriter{socket: s} }

// A fastWriter's memory grows to its largest batch, so one for a small match stays small.
type fastWriter struct {
	socket   *fastSocket
	slots    []writeSlot
	data     []byte
	messages []message
	dropped  int
}

type writeSlot struct {
	vector unix.Iovec
	to     sockaddr
	from   Local
}

func (w *fastWriter) Write(to netip.AddrPort, from Local, packet []byte) {
	w.data = append(w.data, packet...)
	slot := writeSlot{from: from, vector: unix.Iovec{Base: &w.data[len(w.data)-len(packet)]}}
	slot.vector.SetLen(len(packet))
	slot.to.set(to, w.socket.v6)
	w.slots = append(w.slots, slot)
	if len(w.slots) == batchSize {
		w.send()
	}
}

func (w *fastWriter) send() {
	s, messages := w.socket, w.messages[:0]
	for i := range w.slots {
		slot := &w.slots[i]
		m := unix.Msghdr{Name: &slot.to[0], Namelen: uint32(len(slot.to)), Iov: &slot.vector, Iovlen: 1}
		if control := s.locals.message(slot.from); control != nil {
			m.Control = &control[0]
			m.SetControllen(len(control))
		}
		messages = append(messages, message{Msghdr: m})
	}
	w.slots, w.data, w.messages = w.slots[:0], w.data[:0], messages

	s.mu.RLock()
	defer s.mu.RUnlock()
	for len(messages) > 0 {
		n := transfer(unix.SYS_SENDMMSG, s.fd, messages)
		if n == 0 { // the first has no route, or found the buffer full: the rest may still be sent
			n, w.dropped = 1, w.dropped+1
		}
		messages = messages[n:]
	}
}

func (w *fastWriter) Flush() (dropped int) {
	if len(w.slots) > 0 {
		w.send()
	}
	dropped, w.dropped = w.dropped, 0
	return dropped
}
