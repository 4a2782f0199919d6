//go:build linux

package relay

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"net/netip"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/instep/instep/bench/child"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/serve/transport"
)

// The floor is the least that a sealed relay can do: instep's own batched socket,
// and AES-GCM under a key for each player. It has no acks, repeats, log or journal.
// A packet is the player's number, its own number and the sealed rest.
const floorHeader = 8

type floorEnd struct {
	cipher.AEAD
	player, sent uint32
	nonce        [12]byte
}

func newFloorEnd(player int) (e floorEnd) {
	block, _ := aes.NewCipher(binary.BigEndian.AppendUint64(make([]byte, 8), uint64(player)))
	e.AEAD, _ = cipher.NewGCM(block)
	e.player = uint32(player)
	return e
}

func (e *floorEnd) seal(dst, body []byte) []byte {
	e.sent++
	dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst[:0], e.player), e.sent)
	copy(e.nonce[:], dst)
	return e.Seal(dst, e.nonce[:], body, nil)
}

func (e *floorEnd) open(dst, packet []byte) ([]byte, error) {
	copy(e.nonce[:], packet[:floorHeader])
	return e.Open(dst, e.nonce[:], packet[floorHeader:], nil)
}

func serveFloor(players int, _ string) (func() (child.Counts, error), error) {
	port, err := transport.Listen(netip.MustParseAddrPort(anyPort))
	if err != nil {
		return nil, err
	}
	type conn struct {
		floorEnd
		addr netip.AddrPort
		send func([]byte)
	}
	h, w, conns, buffer := newHub(players), port.Sockets[0].NewWriter(), make([]*conn, players), make([]byte, 0, link.MaxPacket)
	receive := func(p transport.Packet) {
		if len(p.Data) < floorHeader || int(binary.BigEndian.Uint32(p.Data)) >= players {
			return
		}
		player := int(binary.BigEndian.Uint32(p.Data))
		c := conns[player]
		if c == nil {
			c = &conn{floorEnd: newFloorEnd(player), addr: p.From}
			conns[player], c.send = c, func(frame []byte) { w.Write(c.addr, 0, c.seal(buffer, frame)) }
		}
		if m, err := c.open(append(buffer, p.Data[:4]...), p.Data); err == nil {
			h.receive(m, c.send)
		}
	}
	return h.run(port.Addr().String(), func() {
		for _, socket := range port.Sockets {
			for more := true; more; {
				var packets []transport.Packet
				packets, more = socket.Read()
				for _, p := range packets {
					receive(p)
				}
			}
		}
	}, func() { w.Flush() }), nil
}

func dialFloor(addr string, player int, t *tally) (client, error) {
	s, err := dialBare(addr, t)
	e, buffer := newFloorEnd(player), make([]byte, 0, 256)
	return func(_ time.Duration, input []byte) {
		for packet := s.read(); len(packet) > floorHeader; packet = s.read() {
			if frame, err := e.open(buffer, packet); err == nil {
				t.frame(frame)
			}
		}
		m := t.message(player, input)
		s.write(e.seal(buffer, m[4:]))
	}, err
}

// A bareSocket is a client's UDP socket, on which nothing waits: it is read once a tick.
type bareSocket struct {
	fd int
	t  *tally
}

// arrived is the generator's one buffer for reading.
var arrived [link.MaxPacket]byte

func dialBare(addr string, t *tally) (bareSocket, error) {
	to, err1 := netip.ParseAddrPort(addr)
	fd, err2 := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK, 0)
	if err := errors.Join(err1, err2); err != nil {
		return bareSocket{}, err
	}
	return bareSocket{fd, t}, unix.Connect(fd, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
}

func (s bareSocket) read() []byte {
	n := s.call(unix.SYS_RECVFROM, arrived[:])
	s.t.down.add(n)
	return arrived[:n]
}

func (s bareSocket) write(packet []byte) { s.t.up.add(s.call(unix.SYS_SENDTO, packet)) }

func (s bareSocket) call(number uintptr, b []byte) int {
	n, _, errno := unix.RawSyscall6(number, uintptr(s.fd), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)), 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}
