package matchlog

import (
	"bytes"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/bits"
	"github.com/instep/instep/internal/protocol/link"
)

// A Writer appends to a log. Its callers keep each lane in tick order and within
// MaxReach of the final mark.
type Writer struct {
	tape   *link.Tape
	final  instep.Tick
	lanes  []Lane
	drafts []draft // by seat
	size   int     // of all drafts, roughly, in bytes
	block  []byte
}

// A draft is one lane's part of the block being made.
type draft struct {
	bits.Writer
	ops    int
	listed bool // the block has a part for this lane: it was open when the block began, or is named in it
}

// NewWriter starts a log.
func NewWriter(seats int) *Writer { return newWriter(new(link.Tape), 0, newLanes(seats)) }

// Reopen goes on with a log of which blocks is the part after key.
func Reopen(seats int, key Key, blocks []byte) (*Writer, error) {
	r, err := NewReader(seats, key.Lanes)
	if err != nil {
		return nil, err
	}
	tape := link.NewTape(key.Offset)
	for size := 1; size > 0; blocks = blocks[size:] {
		size, err = r.ReadFrom(blocks)
		if err != nil {
			return nil, err
		}
		tape.Append(blocks[:size])
		r.Forget(r.final)
	}
	return newWriter(tape, r.final, r.lanes), nil
}

func newWriter(tape *link.Tape, final instep.Tick, lanes []Lane) *Writer {
	w := &Writer{tape: tape, final: final, lanes: lanes, drafts: make([]draft, len(lanes))}
	for i := range lanes {
		w.drafts[i].listed = lanes[i].Presence != instep.Empty
	}
	return w
}

// Tape returns the sealed blocks.
func (w *Writer) Tape() *link.Tape { return w.tape }

// Final returns the final mark.
func (w *Writer) Final() instep.Tick { return w.final }

// Lane returns where a seat stands, with what is not sealed yet. It is read-only.
func (w *Writer) Lane(seat instep.Seat) *Lane { return &w.lanes[seat] }

// SinceInput returns how many ticks have become final since a seat's last input.
func (w *Writer) SinceInput(seat instep.Seat) instep.Tick { return w.final - w.lanes[seat].LastTick }

// Join seats a player in an empty lane at a tick.
func (w *Writer) Join(seat instep.Seat, tick instep.Tick, p instep.Player) {
	w.SkipTo(seat, tick)
	writePlayer(w.op(seat, opJoin, len(p.ID)+len(p.Data)), p)
	w.lanes[seat].join(p)
}

// SkipTo logs a seat's inputs before a tick as missing.
func (w *Writer) SkipTo(seat instep.Seat, tick instep.Tick) {
	if l := &w.lanes[seat]; tick > l.Next {
		w.op(seat, opSkip, 0).Uint(uint64(tick - l.Next - 1))
		l.skipTo(tick)
	}
}

// Input logs a seated player's input for a tick.
func (w *Writer) Input(seat instep.Seat, tick instep.Tick, input []byte) {
	w.SkipTo(seat, tick)
	l := &w.lanes[seat]
	switch {
	case bytes.Equal(input, l.last):
		w.op(seat, opSame, 0)
	case len(input) == len(l.last):
		out := w.op(seat, opChanged, len(input))
		for i, b := range input {
			if out.Bool(b != l.last[i]) {
				out.Bits(uint64(b), 8)
			}
		}
	default:
		writeBytes(w.op(seat, opWhole, len(input)), input)
	}
	l.last = append(l.last[:0], input...)
	l.land()
}

// Away marks a seated player as away until its next input.
func (w *Writer) Away(seat instep.Seat) {
	w.passJoin(seat)
	w.op(seat, opAway, 0)
	w.lanes[seat].Presence = instep.Away
}

// Leave makes the lane's next tick the player's last.
func (w *Writer) Leave(seat instep.Seat) {
	w.passJoin(seat)
	w.op(seat, opLeave, 0)
	w.lanes[seat].leave()
}

// passJoin moves a lane past its first tick, so that the game sees Joined before Away or Left.
func (w *Writer) passJoin(seat instep.Seat) {
	if l := &w.lanes[seat]; l.Presence == instep.Joined {
		w.SkipTo(seat, l.Next+1)
	}
}

// op starts an entry of about size bytes in a lane's draft.
func (w *Writer) op(seat instep.Seat, op, size int) *bits.Writer {
	if w.size > MaxBlock/2 {
		w.Seal(w.final)
	}
	w.size += size + 4
	d := &w.drafts[seat]
	d.ops++
	if op < opSkip {
		d.Bits(1<<op-1, op+1)
	} else {
		d.Bits(uint64(7|(op-opSkip)<<3), 5)
	}
	return &d.Writer
}

// Seal appends a block with all that was logged since the last one, and moves
// the final mark. It does nothing if there is nothing to say.
func (w *Writer) Seal(final instep.Tick) {
	for final-w.final > MaxReach {
		w.Seal(w.final + MaxReach)
	}
	if w.size == 0 && final == w.final {
		return
	}
	var out bits.Writer
	out.Reset(w.block[:0])
	out.Uint(uint64(final - w.final))
	for seat := range w.drafts {
		if d := &w.drafts[seat]; d.ops > 0 && !d.listed {
			out.Bool(true)
			out.Bits(uint64(seat), 7)
			d.listed = true
		}
	}
	out.Bool(false)
	for seat := range w.drafts {
		d, l := &w.drafts[seat], &w.lanes[seat]
		if d.listed {
			d.moveTo(&out)
		}
		d.listed = l.Presence != instep.Empty
		l.skipTo(final + 1)
	}
	w.block, w.final, w.size = out.Bytes(), final, 0
	w.tape.AppendMessage(w.block)
}

func (d *draft) moveTo(out *bits.Writer) {
	if out.Bool(d.ops != 1) && out.Bool(d.ops != 0) { // one a block is the usual
		out.Uint(uint64(d.ops - 2))
	}
	n := d.Len()
	b := d.Bytes()
	out.Raw(b[:n/8])
	if n%8 != 0 {
		out.Bits(uint64(b[n/8]), n%8)
	}
	d.Reset(b[:0])
	d.ops = 0
}

// Key seals what is pending and fills in k for the end of the log, reusing its memory.
func (w *Writer) Key(k *Key) {
	w.Seal(w.final)
	k.Cursor, k.Horizon = Cursor{w.tape.End(), w.final}, horizon(w.final, w.lanes)
	var out bits.Writer
	out.Reset(k.Lanes[:0])
	writeLanes(&out, w.final, w.lanes)
	k.Lanes = out.Bytes()
}
