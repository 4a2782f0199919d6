package link

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/instep/instep/internal/base/ring"
)

const (
	maxSpan     = 1120      // bytes; any span fits an empty packet
	maxSpans    = maxFlight // unacknowledged, for one stream
	maxIslands  = 512       // received ranges beyond a gap
	segmentHead = 2 + 6
	// A receiver acknowledges a packet only if it has room for all of it. So one packet
	// must not hold bytes that are far apart, or the old ones would never be acknowledged.
	maxStride = 4 << 10
	keepSpare = 16 << 10 // an emptied buffer larger than this is freed
	// keepControl is keepSpare for Control, whose large messages, such as a state, are rare.
	keepControl = 256
)

// A Tape is a byte stream whose old part can be cut off. Offsets count from the
// first byte ever written, so any number of Senders can share one.
type Tape struct {
	buf   []byte
	start uint64 // the offset of buf[dead]
	dead  int
}

// NewTape returns a tape whose first byte will have the given offset.
func NewTape(start uint64) *Tape { return &Tape{start: start} }

// Start returns the offset of the oldest byte held.
func (t *Tape) Start() uint64 { return t.start }

// End returns the offset after the newest byte.
func (t *Tape) End() uint64 { return t.start + uint64(len(t.buf)-t.dead) }

func (t *Tape) empty() bool { return len(t.buf) == t.dead }

// Slice returns the bytes between two offsets, good until the tape changes.
func (t *Tape) Slice(from, to uint64) []byte {
	return t.buf[t.dead:][from-t.start : to-t.start]
}

// Append adds b as it is.
func (t *Tape) Append(b []byte) { t.buf = append(t.buf, b...) }

// AppendMessage adds b after its length.
func (t *Tape) AppendMessage(b []byte) {
	t.buf = append(binary.AppendUvarint(t.buf, uint64(len(b))), b...)
}

// Cut forgets the bytes before an offset.
func (t *Tape) Cut(offset uint64) {
	if offset <= t.start {
		return
	}
	t.dead += int(offset - t.start)
	t.start = offset
	switch live := t.buf[t.dead:]; {
	case len(live) == 0 && cap(t.buf) > keepSpare:
		t.buf, t.dead = nil, 0
	case len(live) <= t.dead:
		t.buf, t.dead = t.buf[:copy(t.buf, live)], 0
	}
}

// freeIfLarge frees an empty buffer that is larger than keepControl.
func (t *Tape) freeIfLarge() {
	if t.empty() && cap(t.buf) > keepControl {
		t.buf, t.dead = nil, 0
	}
}

// SplitMessage takes one message of at most limit bytes off the front of b. The
// size is 0 while the message is incomplete.
func SplitMessage(b []byte, limit int) (message []byte, size int, err error) {
	length, n := binary.Uvarint(b)
	switch {
	case n < 0 || length > uint64(limit):
		return nil, 0, Oversized
	case n == 0 || int(length) > len(b)-n:
		return nil, 0, nil
	}
	return b[n : n+int(length)], n + int(length), nil
}

// A span is a piece of a stream that is sent and acknowledged as one.
type span struct {
	from, to uint64
	first    uint64 // a packet that carried it
	carriers uint64 // bit i: packet first+i carried it too
	sentAt   time.Duration
	copies   int
	acked    bool
}

// A Sender delivers a Tape reliably and in order.
type Sender struct {
	tape   *Tape
	shared bool
	origin uint64 // the tape offset that the receiver calls 0
	next   uint64 // the first byte never sent
	limit  uint64 // of a shared tape, the first byte that may not be sent yet
	grown  int    // bytes allowed since the last Flush, leaving out the backlog that the first Allow gave
	spans  ring.Deque[span]
}

// Tape returns the tape to write to, for a sender that follows no shared one.
func (s *Sender) Tape() *Tape { return s.tape }

// Follow makes a shared tape the source, from an offset on. Nothing goes until Allow.
func (s *Sender) Follow(t *Tape, from uint64) {
	*s = Sender{tape: t, shared: true, origin: from, next: from, limit: from}
}

// Allow lets the bytes of a shared tape before an offset go.
func (s *Sender) Allow(offset uint64) {
	if s.limit > s.origin && offset > s.limit {
		s.grown += int(offset - s.limit)
	}
	s.limit = max(s.limit, offset)
}

// Acked returns the offset of the first byte that may not have arrived.
func (s *Sender) Acked() uint64 {
	if s.spans.Len() == 0 {
		return s.next
	}
	return s.spans.At(0).from
}

// Backlog returns the number of bytes that may go and are not yet acknowledged.
func (s *Sender) Backlog() int { return int(s.end() - s.Acked()) }

func (s *Sender) unsent() int { return int(s.end() - s.next) }

// Lost reports whether a shared tape was cut before the receiver had all of it.
func (s *Sender) Lost() bool { return s.Acked() < s.tape.start }

func (s *Sender) end() uint64 {
	if s.shared {
		return s.limit
	}
	return s.tape.End()
}

func (s *Sender) fresh() bool { return s.next < s.end() && s.spans.Len() < maxSpans }

// ResendAll makes all that is unacknowledged go again with the next packet.
func (s *Sender) ResendAll() {
	for i := range s.spans.Len() {
		s.spans.At(i).sentAt = math.MinInt64
	}
}

// due reports whether anything is new, or has waited since before overdue.
func (s *Sender) due(overdue time.Duration) bool {
	for i := range s.spans.Len() {
		if sp := s.spans.At(i); !sp.acked && sp.sentAt < overdue {
			return !s.Lost()
		}
	}
	return s.fresh() && !s.Lost()
}

func (s *Sender) ack(w window) {
	if s.spans.Len() == 0 {
		return
	}
	for i := range s.spans.Len() {
		sp := s.spans.At(i)
		sp.acked = sp.acked || w.meets(sp.first, sp.carriers)
	}
	for s.spans.Len() > 0 && s.spans.At(0).acked {
		s.spans.Drop(1)
	}
	if !s.shared {
		s.tape.Cut(s.Acked())
	}
}

// fill adds to packet number n, oldest first, the spans that fit and are overdue
// or were sent fewer than copies times, and then up to most new bytes.
func (s *Sender) fill(b []byte, kind byte, n uint64, copies, most int, now, overdue time.Duration) []byte {
	if s.Lost() {
		return b
	}
	var from, to uint64 // neighbouring spans share one segment
	room := func(at uint64) int {
		used := len(b) + int(to-from) + segmentHead
		if from != to && at-from > maxStride {
			return 0
		} else if from != to && at != to {
			used += segmentHead
		}
		return MaxPacket - tagSize - used
	}
	emit := func() {
		if from != to {
			b = appendFrameHead(b, kind, int(to-from))
			b = append(binary.AppendUvarint(b, from-s.origin), s.tape.Slice(from, to)...)
		}
	}
	take := func(sp *span) {
		if sp.from != to {
			emit()
			from = sp.from
		}
		to = sp.to
		if n-sp.first >= 64 {
			sp.first, sp.carriers = n, 0
		}
		sp.carriers |= 1 << (n - sp.first)
		sp.sentAt = now
		sp.copies++
	}
	for i := range s.spans.Len() {
		sp := s.spans.At(i)
		repeat := sp.copies < copies && n-sp.first < 64
		if !sp.acked && (repeat || sp.sentAt < overdue) && int(sp.to-sp.from) <= room(sp.from) {
			take(sp)
		}
	}
	if size := min(room(s.next), most); s.fresh() && size > 0 {
		sp := s.spans.Push()
		*sp = span{from: s.next, to: min(s.next+uint64(size), s.end()), first: n}
		s.next = sp.to
		take(sp)
	}
	emit()
	return b
}

// A Receiver puts a stream back in order.
type Receiver struct {
	// Limit is the most bytes held, read or not. What is beyond it goes
	// unacknowledged and so comes again.
	Limit int

	tape    Tape        // with holes beyond whole
	read    uint64      // the first byte not yet taken
	whole   uint64      // the first byte not yet here
	islands [][2]uint64 // ranges beyond whole, in order
}

// put stores as much of a segment as there is room for, and reports whether that is all.
func (r *Receiver) put(from uint64, b []byte) bool {
	last := from + uint64(len(b))
	to := min(last, r.read+uint64(r.Limit))
	if to <= max(from, r.whole) || from > r.whole && len(r.islands) == maxIslands {
		return last <= max(from, r.whole)
	}
	r.tape.Cut(r.read)
	if from < r.whole {
		from, b = r.whole, b[r.whole-from:]
	}
	if end := r.tape.End(); to > end {
		r.tape.buf = slices.Grow(r.tape.buf, int(to-end))[:len(r.tape.buf)+int(to-end)]
	}
	copy(r.tape.Slice(from, to), b)

	i := 0
	for i < len(r.islands) && r.islands[i][1] < from {
		i++
	}
	j := i
	for ; j < len(r.islands) && r.islands[j][0] <= to; j++ {
		from, to = min(from, r.islands[j][0]), max(to, r.islands[j][1])
	}
	if from == r.whole {
		r.whole, r.islands = to, slices.Delete(r.islands, i, j)
	} else {
		r.islands = slices.Replace(r.islands, i, j, [2]uint64{from, to})
	}
	return last <= r.read+uint64(r.Limit)
}

// freeIfLarge frees the buffer if all of it has been read, and it is larger than keepControl.
func (r *Receiver) freeIfLarge() {
	r.tape.Cut(r.read)
	r.tape.freeIfLarge()
}

// Bytes returns what has come in order and is unread. It is good until the next packet.
func (r *Receiver) Bytes() []byte { return r.tape.Slice(r.read, r.whole) }

// Discard marks n bytes as read.
func (r *Receiver) Discard(n int) { r.read += uint64(n) }

// Message takes the next whole message, or returns nil. It is good until the next packet.
func (r *Receiver) Message() ([]byte, error) {
	message, size, err := SplitMessage(r.Bytes(), r.Limit-binary.MaxVarintLen32)
	r.Discard(size)
	return message, err
}
