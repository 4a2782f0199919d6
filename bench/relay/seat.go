//go:build linux

package relay

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"math"
	random "math/rand/v2"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/snapshot"
)

const (
	lead      = 3 // ticks by which inputs are early, counting the one that a packet waits unread
	sumsEvery = 300 * time.Millisecond
)

// A workspace is the working memory of the seats on one goroutine.
type workspace struct {
	scratch link.Scratch
	coder   wire.Coder
}

var generator workspace

// A relay that asks for the state, so as to forget its old log, gets one of about an arena's size.
var (
	state = func() []byte {
		b := make([]byte, 2000)
		_, _ = random.NewChaCha8([32]byte{}).Read(b[:len(b)/2])
		return b
	}()
	stateDigest, packedState = sha256.Sum256(state), snapshot.Pack(state)
)

// A seat sends a relay all that a real client would: inputs, acks and a checksum
// for each tick. But it runs no game, so one core can be thousands of them.
type seat struct {
	*workspace
	spectates bool
	send      func(link.Addr, []byte)
	tally     *tally

	dialer  *link.Dialer
	helloAt time.Duration
	conn    *link.Conn
	log     *matchlog.Reader
	inputs  wire.InputStream
	next    instep.Tick   // to send an input for; 0 until the match runs
	began   time.Duration // the latest that the match's clock can have started
	counted instep.Tick
	sums    wire.Sums
	sumsAt  time.Duration

	measured ring.Deque[instep.Tick] // the ticks of its measured inputs that are not final yet
}

func newSeat(key, sealed []byte, send func([]byte), t *tally) *seat {
	return &seat{workspace: &generator, began: math.MaxInt64, dialer: link.NewDialer(0, key, sealed, rand.Reader), send: func(_ link.Addr, b []byte) { send(b) }, tally: t}
}

func (s *seat) tell(m wire.Message) { s.conn.Control.Out.Tape().AppendMessage(s.coder.Encode(m)) }

func (s *seat) receive(now time.Duration, packet []byte) {
	if s.conn == nil {
		s.conn, _ = s.dialer.Receive(now, packet)
		if s.conn != nil {
			s.conn.RepeatUntilAcked, s.conn.Live.In.Limit, s.conn.Control.In.Limit = true, wire.MaxMessage, wire.MaxMessage
			s.tell(&wire.Resume{})
			s.tell(&wire.Ready{})
		}
		s.helloAt = now
		return
	}
	arrival, _ := s.conn.Open(&s.scratch, now, link.Addr{}, packet)
	for _, d := range arrival.Datagrams {
		s.handle(now, d)
	}
	for b, _ := s.conn.Control.In.Message(); b != nil; b, _ = s.conn.Control.In.Message() {
		s.handle(now, b)
	}
}

func (s *seat) handle(now time.Duration, b []byte) {
	switch m, _ := s.coder.Decode(b); m := m.(type) {
	case *wire.Start:
		s.log, _ = matchlog.NewReader(Seats, m.Key)
		s.counted, s.sums.First = m.Tick, m.Tick+1
	case *wire.Timing:
		if m.Running && m.Match >= 0 {
			s.next = max(s.next, clock.Rate(TickRate).Floor(m.Match)+lead)
			s.began = min(s.began, now-m.Match)
		}
	case *wire.Ask:
		offer := wire.Offer{Tick: m.Tick, SHA256: stateDigest[:]}
		if m.Whole {
			offer.Packed = packedState
		}
		s.tell(&offer)
	}
}

func (s *seat) play(now time.Duration, input []byte) {
	if s.conn == nil {
		if now >= s.helloAt {
			s.send(link.Addr{}, s.dialer.Hello())
			s.helloAt = now + 200*time.Millisecond
		}
		return
	}
	if s.log != nil {
		s.readLog()
	}
	if !s.spectates && s.log != nil && s.next > 0 {
		s.inputs.Write(s.conn.Live.Out.Tape(), wire.Input{Tick: s.next, Data: input})
		if s.tally.countInput() {
			*s.measured.Push() = s.next
		}
		s.next++
		if now-s.sumsAt >= sumsEvery && len(s.sums.Sums) > 0 {
			s.tell(&s.sums)
			s.sums, s.sumsAt = wire.Sums{First: s.counted + 1, Sums: s.sums.Sums[:0]}, now
		}
	}
	if s.conn.Due(now) || s.conn.Pending(now) {
		s.conn.Flush(&s.scratch, now, s.send)
	}
}

func (s *seat) readLog() {
	in := &s.conn.Live.In
	if s.spectates {
		in.Discard(len(in.Bytes()))
	}
	for size, _ := s.log.ReadFrom(in.Bytes()); size > 0; size, _ = s.log.ReadFrom(in.Bytes()) {
		in.Discard(size)
	}
	delivered := 0
	for s.counted < s.log.Final() {
		s.counted++
		for ; s.measured.Len() > 0 && *s.measured.At(0) <= s.counted; s.measured.Drop(1) {
			if *s.measured.At(0) == s.counted {
				delivered += s.inputsAt(s.counted)
			}
		}
		s.sums.Sums = binary.LittleEndian.AppendUint16(s.sums.Sums, uint16(s.counted)) // on which all agree
	}
	s.log.Forget(s.counted)
	s.tally.delivered.Add(int64(delivered))
}

// inputsAt returns how many seats have an input in the log at a tick.
func (s *seat) inputsAt(tick instep.Tick) (n int) {
	for seat := range instep.Seat(Seats) {
		if e := s.log.Entry(tick, seat); e.Age == 0 && e.Presence != instep.Empty {
			n++
		}
	}
	return n
}
