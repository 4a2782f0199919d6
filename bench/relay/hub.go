//go:build linux

package relay

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/instep/instep/bench/child"
	"github.com/instep/instep/internal/serve/host"
)

// The peers all speak one protocol. A client sends its number and an input. Each
// tick a room sends its players a frame: a byte of the tick's number, and then a
// seat and an input for each that has come.
const (
	inputSize   = 3
	messageSize = 4 + inputSize
	entrySize   = 1 + inputSize
	pollEvery   = 2*time.Millisecond + slack
	anyPort     = "127.0.0.1:0"
)

// measuredBit, in an input's first byte, marks it as sent during the measurement.
const measuredBit = 1

// message returns a player's message, and counts it.
func (t *tally) message(player int, input []byte) (m [messageSize]byte) {
	binary.BigEndian.PutUint32(m[:], uint32(player))
	copy(m[4:], input)
	m[4] &^= measuredBit
	if t.countInput() {
		m[4] |= measuredBit
	}
	return m
}

// frame counts the measured inputs in a frame.
func (t *tally) frame(b []byte) {
	var measured int64
	for entry := 1; entry+entrySize <= len(b); entry += entrySize {
		measured += int64(b[entry+1] & measuredBit)
	}
	t.delivered.Add(measured)
}

// A hub is the rooms of a peer's server.
type hub struct {
	origin time.Time
	turn   int // rooms tick in turn, evenly spread
	frame  []byte

	mu       sync.Mutex
	rooms    []hubRoom
	lateness host.Histogram
}

type hubRoom struct {
	entries []byte
	players [Seats]func(frame []byte)
}

func newHub(players int) *hub {
	bounds := []float64{.001, .002, .003, .004, .005, .0075, .01, .02, .05, .1, .25, 1}
	return &hub{
		origin: time.Now(), rooms: make([]hubRoom, (players+Seats-1)/Seats),
		lateness: host.Histogram{Bounds: bounds, Counts: make([]uint64, len(bounds)+1)},
	}
}

// receive takes a message from a client, who gets its frames through send.
func (h *hub) receive(m []byte, send func(frame []byte)) {
	if len(m) != messageSize {
		return
	}
	player := int(binary.BigEndian.Uint32(m))
	h.mu.Lock()
	defer h.mu.Unlock()
	if player/Seats < len(h.rooms) {
		r := &h.rooms[player/Seats]
		r.entries = append(append(r.entries, byte(player%Seats)), m[4:]...)
		r.players[player%Seats] = send
	}
}

// tick sends the frames that are due.
func (h *hub) tick() {
	for now := time.Since(h.origin); ; h.turn++ {
		due := time.Duration(h.turn) * time.Second / time.Duration(TickRate*len(h.rooms))
		if due > now {
			return
		}
		h.mu.Lock()
		r := &h.rooms[h.turn%len(h.rooms)]
		h.frame, r.entries = append(append(h.frame[:0], byte(h.turn/len(h.rooms))), r.entries...), r.entries[:0]
		players := r.players
		bucket, _ := slices.BinarySearch(h.lateness.Bounds, (time.Since(h.origin) - due).Seconds())
		h.lateness.Counts[bucket]++
		h.mu.Unlock()
		for _, send := range players {
			if send != nil {
				send(h.frame)
			}
		}
	}
}

// run starts ticking on a timer, between calls of poll and flush, and returns the counts.
func (h *hub) run(addr string, poll, flush func()) func() (child.Counts, error) {
	go func() {
		for ; ; time.Sleep(pollEvery) {
			poll()
			h.tick()
			flush()
		}
	}()
	return func() (child.Counts, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		c := child.Counts{Addr: addr, Lateness: h.lateness}
		c.Lateness.Counts = slices.Clone(c.Lateness.Counts)
		return c, nil
	}
}

// A pipe is either end of a library's connection. What it reads is good until the next read.
type pipe struct {
	read  func() ([]byte, error)
	write func([]byte)
}

// serve is a server as a library has it: a goroutine reads each connection.
func (h *hub) serve(p pipe) {
	for m, err := p.read(); err == nil; m, err = p.read() {
		h.receive(m, p.write)
	}
}

func (p pipe) client(player int, t *tally) client {
	go func() {
		for frame, err := p.read(); err == nil; frame, err = p.read() {
			t.frame(frame)
		}
	}()
	return func(_ time.Duration, input []byte) {
		m := t.message(player, input)
		p.write(m[:])
	}
}

func nothing() {}
