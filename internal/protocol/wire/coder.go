// Package wire defines what a client and a room say to each other over a link.
// Each message lists its fields once, for both reading and writing.
package wire

import (
	"encoding/binary"
	"errors"
	"reflect"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/bits"
)

// ErrMalformed reports a message that is cut or out of range.
var ErrMalformed = errors.New("malformed message")

// A Message is a pointer to one of this package's message types.
type Message interface{ code(c *Coder) }

const numKinds = 50

// kinds gives each message its first byte.
var kinds = [numKinds]Message{
	1: (*Resume)(nil), 2: (*Ready)(nil), 3: (*Sums)(nil), 4: (*Offer)(nil), 5: (*Report)(nil),
	6: (*Done)(nil), 7: (*Leave)(nil), 8: (*Got)(nil),
	15: (*Difference)(nil), 16: (*Pause)(nil), 17: (*Chat)(nil),
	32: (*Welcome)(nil), 33: (*Start)(nil), 34: (*Ask)(nil), 35: (*Repair)(nil), 36: (*Over)(nil),
	37: (*Close)(nil), 38: (*Timing)(nil), 39: (*Summary)(nil), 40: (*Fragment)(nil), 41: (*Dispute)(nil),
	48: (*Compare)(nil), 49: (*Waiting)(nil),
}

var kindOf = func() map[reflect.Type]byte {
	m := make(map[reflect.Type]byte)
	for kind, message := range kinds {
		m[reflect.TypeOf(message)] = byte(kind)
	}
	return m
}()

// A Coder encodes and decodes messages without allocating. The zero value is ready.
type Coder struct {
	reading bool
	failed  bool
	in, out []byte
	decoded [numKinds]Message
}

// Encode returns a message's bytes, good until the next Encode.
func (c *Coder) Encode(m Message) []byte {
	if cap(c.out) > 64<<10 {
		c.out = nil // a snapshot's worth
	}
	c.reading, c.out = false, append(c.out[:0], kindOf[reflect.TypeOf(m)])
	m.code(c)
	return c.out
}

// Decode returns the message in b, which points into b and is good until the next
// of its type. So that the protocol can grow, an unknown kind gives nil and bytes
// after the known fields are ignored.
func (c *Coder) Decode(b []byte) (Message, error) {
	if len(b) == 0 {
		return nil, ErrMalformed
	}
	kind := int(b[0])
	if kind >= numKinds || kinds[kind] == nil {
		return nil, nil
	}
	if c.decoded[kind] == nil {
		c.decoded[kind] = reflect.New(reflect.TypeOf(kinds[kind]).Elem()).Interface().(Message)
	}
	c.reading, c.failed, c.in = true, false, b[1:]
	c.decoded[kind].code(c)
	if c.failed {
		return nil, ErrMalformed
	}
	return c.decoded[kind], nil
}

type integer interface {
	~int | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// unsigned codes a varint of at most limit.
func unsigned[T integer](c *Coder, v *T, limit uint64) {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, uint64(*v))
		return
	}
	u, n := binary.Uvarint(c.in)
	if n <= 0 || u > limit {
		c.failed, u, n = true, 0, len(c.in)
	}
	*v, c.in = T(u), c.in[n:]
}

func signed[T ~int64](c *Coder, v *T, limit uint64) {
	u := bits.Zigzag(int64(*v))
	unsigned(c, &u, limit)
	*v = T(bits.Unzigzag(u))
}

func (c *Coder) tick(v *instep.Tick) { unsigned(c, v, 1<<32) }

func (c *Coder) count(v *uint32) { unsigned(c, v, 1<<32-1) }

// millis codes a duration in whole milliseconds.
func (c *Coder) millis(v *time.Duration) {
	ms := v.Round(time.Millisecond).Milliseconds()
	signed(c, &ms, 1<<42)
	if c.reading {
		*v = time.Duration(ms) * time.Millisecond
	}
}

func (c *Coder) flag(v *bool) {
	var u uint8
	if *v {
		u = 1
	}
	unsigned(c, &u, 1)
	*v = u == 1
}

// flagPair codes two flags as bits 0 and 1 of one number.
func (c *Coder) flagPair(low, high *bool) {
	var u uint8
	if *low {
		u |= 1
	}
	if *high {
		u |= 2
	}
	unsigned(c, &u, 3)
	*low, *high = u&1 != 0, u&2 != 0
}

func (c *Coder) bytes(v *[]byte, limit int) {
	n := len(*v)
	unsigned(c, &n, uint64(limit))
	switch {
	case !c.reading:
		c.out = append(c.out, *v...)
	case n > len(c.in):
		c.failed, *v = true, nil
	default:
		*v, c.in = c.in[:n:n], c.in[n:]
	}
}

// text codes a string, of which a writer sends only the first limit bytes.
func text[T ~string](c *Coder, v *T, limit int) {
	b := []byte((*v)[:min(len(*v), limit)])
	c.bytes(&b, limit)
	if c.reading {
		*v = T(b)
	}
}
