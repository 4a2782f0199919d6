package matchlog

import (
	"math"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/bits"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// A Reader decodes a log and holds a window of its ticks. After an error it is
// of no more use.
type Reader struct {
	final   instep.Tick
	horizon instep.Tick
	lanes   []Lane
	first   instep.Tick // of rows
	rows    ring.Deque[[]cell]
	listed  []bool // scratch: the lanes that a block has a part for
}

// A cell is a rules.Entry in less memory.
type cell struct {
	input    []byte
	player   *instep.Player
	age      int32
	presence instep.Presence
}

// NewReader starts at a Key, of which it needs only Lanes. Entries are good for
// the ticks after Horizon.
func NewReader(seats int, key []byte) (*Reader, error) {
	final, lanes, err := readLanes(key, seats)
	if err != nil {
		return nil, err
	}
	r := &Reader{final: final, horizon: horizon(final, lanes), lanes: lanes, first: final + 1, listed: make([]bool, seats)}
	r.extend(r.horizon)
	return r, nil
}

// Horizon returns that of the key at which the reader started.
func (r *Reader) Horizon() instep.Tick { return r.horizon }

// Final returns the final mark.
func (r *Reader) Final() instep.Tick { return r.final }

// First returns the oldest tick held.
func (r *Reader) First() instep.Tick { return r.first }

// Next returns a seat's first tick that is not logged yet.
func (r *Reader) Next(seat instep.Seat) instep.Tick { return r.lanes[seat].Next }

// Forget drops the final ticks up to and including tick.
func (r *Reader) Forget(tick instep.Tick) {
	if n := min(tick, r.final) + 1 - r.first; n > 0 {
		r.rows.Drop(int(n))
		r.first += n
	}
}

// Entry returns what the log says of a seat at a tick from First on. Where it
// says nothing yet, that is what it will say if no input comes. The input is
// good until the next Read.
func (r *Reader) Entry(tick instep.Tick, seat instep.Seat) rules.Entry {
	l := &r.lanes[seat]
	if tick >= l.Next {
		return l.missing(tick)
	}
	c := r.cell(tick, int(seat))
	e := rules.Entry{Presence: c.presence, Input: c.input, Age: int(c.age)}
	if c.player != nil {
		e.Player = *c.player
	}
	return e
}

func (l *Lane) missing(tick instep.Tick) rules.Entry {
	if l.Presence == instep.Empty {
		return rules.Entry{}
	}
	e := rules.Entry{Presence: l.Presence, Input: l.last, Age: int(min(tick-l.LastTick, math.MaxInt32))}
	if l.Presence == instep.Joined && tick == l.Next {
		e.Player = l.player
	} else if l.Presence == instep.Joined {
		e.Presence = instep.Present
	}
	return e
}

// ReadFrom decodes the block at the front of a log's bytes and returns its size,
// or 0 if there is no whole block.
func (r *Reader) ReadFrom(log []byte) (size int, err error) {
	block, size, err := link.SplitMessage(log, MaxBlock)
	if size == 0 {
		return 0, err
	}
	var in bits.Reader
	in.Reset(block)
	final := r.final + instep.Tick(in.Count(MaxReach))
	for seat := range r.lanes {
		r.listed[seat] = r.lanes[seat].Presence != instep.Empty
	}
	for in.Bool() {
		seat := int(in.Bits(7))
		if seat >= len(r.listed) {
			return 0, bits.ErrMalformed
		}
		r.listed[seat] = true
	}
	for seat, on := range r.listed {
		if !on {
			continue
		}
		ops := 1
		if in.Bool() {
			ops = 0
			if in.Bool() {
				ops = 2 + in.Count(in.Left())
			}
		}
		for ; ops > 0 && in.Err() == nil; ops-- {
			r.readOp(&in, seat)
		}
	}
	if in.Err() != nil {
		return 0, in.Err()
	}
	for seat := range r.lanes {
		r.skipTo(seat, final+1)
	}
	r.final = final
	return size, nil
}

func (r *Reader) readOp(in *bits.Reader, seat int) {
	l := &r.lanes[seat]
	op := opSame
	for op < opSkip && in.Bool() {
		op++
	}
	if op == opSkip {
		op += int(in.Bits(2))
	}
	reach := int(r.final + MaxReach - l.Next)
	if reach < 0 || op != opSkip && (op == opJoin) != (l.Presence == instep.Empty) {
		in.Fail()
		return
	}
	switch op {
	case opChanged:
		for i := range l.last {
			if in.Bool() {
				l.last[i] = byte(in.Bits(8))
			}
		}
	case opWhole:
		l.last = in.Raw(l.last[:0], in.Count(schema.MaxInput))
	case opSkip:
		r.skipTo(seat, l.Next+1+instep.Tick(in.Count(reach)))
	case opJoin:
		l.join(readPlayer(in))
	case opAway:
		l.Presence = instep.Away
	case opLeave:
		r.put(seat, rules.Entry{Presence: instep.Left})
		l.leave()
	}
	if op < opSkip {
		e := l.missing(l.Next)
		e.Age = 0
		if e.Presence == instep.Away {
			e.Presence = instep.Present
		}
		r.put(seat, e)
		l.land()
	}
}

func (r *Reader) skipTo(seat int, tick instep.Tick) {
	for l := &r.lanes[seat]; l.Next < tick; l.skipTo(l.Next + 1) {
		r.put(seat, l.missing(l.Next))
	}
}

// extend makes sure of a row for every tick up to one.
func (r *Reader) extend(tick instep.Tick) {
	for r.rows.Len() <= int(tick-r.first) {
		if row := r.rows.Push(); *row == nil {
			*row = newRow(len(r.lanes))
		}
	}
}

func (r *Reader) cell(tick instep.Tick, seat int) *cell {
	return &(*r.rows.At(int(tick - r.first)))[seat]
}

// put stores the entry for a lane's next tick.
func (r *Reader) put(seat int, e rules.Entry) {
	tick := r.lanes[seat].Next
	r.extend(tick)
	c := r.cell(tick, seat)
	*c = cell{input: append(c.input[:0], e.Input...), age: int32(e.Age), presence: e.Presence}
	if e.Presence == instep.Joined {
		c.player = &instep.Player{ID: e.Player.ID, Data: e.Player.Data}
	}
}

func newRow(seats int) []cell {
	const usual = 8 // bytes of input that need no allocation of their own
	row, slab := make([]cell, seats), make([]byte, seats*usual)
	for i := range row {
		row[i].input = slab[i*usual : i*usual : (i+1)*usual]
	}
	return row
}
