package wire

import (
	"encoding/binary"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/state/schema"
)

// A client's live stream is a run of records. A first byte below recordWhole is
// the next tick's input: a mask of which of the last input's first seven bytes
// are replaced, and then those. So an idle seat costs one byte a tick.
const (
	recordWhole = 0x80 + iota // a length, then the next tick's input
	recordTick                // which tick comes next
	recordChain               // the next input has orders; the tick of the last that had, or 0
)

// An Input is one seat's command for one tick.
type Input struct {
	Tick instep.Tick
	Data []byte
	// An input with orders lands only if the one at After was the seat's last
	// with orders to land. So a late one cannot be overtaken by the next.
	Orders bool
	After  instep.Tick
}

// An InputStream is the state of one end of a client's live stream. The zero value is ready.
type InputStream struct {
	in     Input // the last one read or written; while reading, with what is known of the next
	record []byte
}

// Write appends an input to the stream.
func (s *InputStream) Write(t *link.Tape, in Input) {
	b := s.record[:0]
	if in.Tick != s.in.Tick+1 {
		b = binary.AppendUvarint(append(b, recordTick), uint64(in.Tick))
	}
	if in.Orders {
		b = binary.AppendUvarint(append(b, recordChain), uint64(in.After))
	}
	last, short := s.in.Data, min(len(in.Data), 7)
	if len(in.Data) == len(last) && string(in.Data[short:]) == string(last[short:]) {
		mask := len(b)
		b = append(b, 0)
		for i, c := range in.Data[:short] {
			if c != last[i] {
				b[mask] |= 1 << i
				b = append(b, c)
			}
		}
	} else {
		b = append(binary.AppendUvarint(append(b, recordWhole), uint64(len(in.Data))), in.Data...)
	}
	t.Append(b)
	s.record, s.in.Tick, s.in.Data = b, in.Tick, append(last[:0], in.Data...)
}

// Read takes the next input, if it has come whole. Its Data is good until the next Read.
func (s *InputStream) Read(r *link.Receiver) (in Input, ok bool, err error) {
	for b := r.Bytes(); len(b) > 0; b = r.Bytes() {
		kind, size := b[0], 0
		b = b[1:]
		switch kind {
		case recordTick, recordChain:
			v, n := binary.Uvarint(b)
			if n < 0 || v > 1<<32 {
				return in, false, ErrMalformed
			} else if n == 0 {
				return in, false, nil
			}
			if kind == recordTick {
				s.in.Tick = instep.Tick(v) - 1
			} else {
				s.in.Orders, s.in.After = true, instep.Tick(v)
			}
			r.Discard(1 + n)
			continue
		case recordWhole:
			var data []byte
			data, size, err = link.SplitMessage(b, schema.MaxInput)
			if size == 0 {
				return in, false, err
			}
			s.in.Data = append(s.in.Data[:0], data...)
		default:
			if kind>>min(len(s.in.Data), 7) != 0 {
				return in, false, ErrMalformed
			}
			for i := range 7 {
				if kind>>i&1 == 0 {
					continue
				} else if size == len(b) {
					return in, false, nil // the bytes replaced so far are replaced again next time
				}
				s.in.Data[i] = b[size]
				size++
			}
		}
		r.Discard(1 + size)
		s.in.Tick++
		in, s.in.Orders, s.in.After = s.in, false, 0
		return in, true, nil
	}
	return in, false, nil
}
