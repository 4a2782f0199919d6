package rewind

import (
	"encoding/binary"
	"unsafe"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// A record is a run of little-endian 64-bit words. Each thing has its ID; a word with the number of
// its values in the low half and the hash of its snap counters in the high half; and its values.
type words []byte

const (
	wordSize   = 8
	headerSize = 2 * wordSize
)

func (w words) at(i int) uint64     { return binary.LittleEndian.Uint64(w[i*wordSize:]) }
func (w words) num(i int) fixed.Num { return fixed.Num(w.at(i)) }
func (w words) quat() fixed.Quat {
	return fixed.Quat{X: w.num(0), Y: w.num(1), Z: w.num(2), W: w.num(3)}
}

func (s *shape) size() (n int) {
	for _, v := range s.values {
		n += v.size()
	}
	return n
}

// appendRecord appends what the fields tagged rewind hold in s.
func (p *Plan) appendRecord(b []byte, s *schema.State) []byte {
	put := binary.LittleEndian.AppendUint64
	p.each(s, func(t thing) {
		b = put(put(b, t.id), t.snaps<<32|uint64(t.size()))
		for _, v := range t.values {
			at := unsafe.Add(t.at, v.offset)
			if v.node.Kind.Scalar() {
				b = put(b, v.node.Load(at))
			}
			for _, part := range v.node.Fields {
				b = put(b, load(part, at))
			}
		}
	})
	return b
}

// An index finds the things in one record.
type index struct {
	record words
	starts map[uint64]int
}

// read takes any bytes, since a record may come from a snapshot.
func (x *index) read(record words) {
	if x.starts == nil {
		x.starts = map[uint64]int{}
	}
	clear(x.starts)
	x.record = record
	for start := 0; len(record)-start >= headerSize; {
		header := record[start:]
		size := uint64(uint32(header.at(1))) * wordSize
		if size > uint64(len(header)-headerSize) {
			return
		}
		x.starts[header.at(0)] = start
		start += headerSize + int(size)
	}
}

// find returns a thing's values and the hash of its snap counters, if the record has it.
func (x *index) find(t thing) (values words, snaps uint32, ok bool) {
	start, ok := x.starts[t.id]
	if !ok {
		return nil, 0, false
	}
	head := x.record[start:].at(1)
	return x.record[start+headerSize:], uint32(head >> 32), uint32(head) == uint32(t.size())
}
