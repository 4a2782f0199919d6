// Package matchlog encodes and decodes a match's log: each seat's inputs and
// presence, tick by tick, and the mark up to which they are final.
//
// The log is a run of length-prefixed, bit-packed blocks. Each seat has a lane
// that fills strictly in tick order, so a block need not name ticks, and an input
// is coded as its difference from the lane's last. A tick that becomes final
// before its lane reaches it is missing.
package matchlog

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/bits"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/state/schema"
)

const (
	// MaxReach is how many ticks beyond the final one a lane may fill, and how
	// far one block may move the final mark.
	MaxReach = 2048
	// MaxBlock is the size of the largest block, in bytes.
	MaxBlock = 1 << 20
	// MaxPlayerID and MaxPlayerData bound the two parts of an instep.Player, in bytes.
	MaxPlayerID, MaxPlayerData = 128, 4096
)

// What can follow in a lane. On the wire, the first three are 0, 1 and 2 ones
// and a zero; the rest are three ones and two bits.
const (
	opSame    = iota // the last input again
	opChanged        // the last input with some bytes replaced
	opWhole          // an input of another length
	opSkip           // some missing ticks
	opJoin           // a player takes the seat at the lane's next tick
	opAway           // the seat is away from the next tick until its next input
	opLeave          // the next tick is the player's last
)

// A Lane is where one seat's part of the log stands.
type Lane struct {
	Next     instep.Tick     // the first tick not yet logged
	Presence instep.Presence // at Next, if its input turns out missing
	LastTick instep.Tick     // of the last input

	last   []byte
	player instep.Player
}

func (l *Lane) join(p instep.Player) {
	l.Presence, l.player = instep.Joined, p
	l.last, l.LastTick = l.last[:0], l.Next-1
}

// land moves past a tick whose input is now in last.
func (l *Lane) land() {
	l.Presence, l.LastTick = instep.Present, l.Next
	l.Next++
}

// skipTo moves past missing ticks.
func (l *Lane) skipTo(tick instep.Tick) {
	if tick <= l.Next {
		return
	}
	l.Next = tick
	if l.Presence == instep.Joined {
		l.Presence = instep.Present
	}
}

func (l *Lane) leave() {
	l.Presence, l.last = instep.Empty, l.last[:0]
	l.Next++
}

func newLanes(seats int) []Lane {
	lanes := make([]Lane, seats)
	for i := range lanes {
		lanes[i].Next = 1
	}
	return lanes
}

// A Cursor is a place between two blocks.
type Cursor struct {
	Offset uint64
	Final  instep.Tick // the mark there
}

// Advance moves over the blocks of a log that end by an offset and make no tick
// after last final.
func (c *Cursor) Advance(log *link.Tape, offset uint64, last instep.Tick) {
	for c.Offset < offset {
		block, size, _ := link.SplitMessage(log.Slice(c.Offset, offset), MaxBlock)
		var r bits.Reader
		r.Reset(block)
		final := c.Final + instep.Tick(r.Uint())
		if size == 0 || final > last {
			return
		}
		c.Offset, c.Final = c.Offset+uint64(size), final
	}
}

// A Key lets a Reader start in the middle of a log.
type Key struct {
	Cursor
	Horizon instep.Tick // all of every later tick comes after the cursor
	Lanes   []byte      // empty at the start of the log
}

func horizon(final instep.Tick, lanes []Lane) instep.Tick {
	for i := range lanes {
		final = max(final, lanes[i].Next-1)
	}
	return final
}

func writeLanes(w *bits.Writer, final instep.Tick, lanes []Lane) {
	w.Uint(uint64(final))
	for i := range lanes {
		l := &lanes[i]
		w.Uint(uint64(l.Next - final - 1))
		w.Bits(uint64(l.Presence), 2)
		if l.Presence == instep.Empty {
			continue
		}
		w.Uint(uint64(l.Next - l.LastTick - 1))
		writeBytes(w, l.last)
		if l.Presence == instep.Joined {
			writePlayer(w, l.player)
		}
	}
}

func readLanes(b []byte, seats int) (final instep.Tick, lanes []Lane, err error) {
	lanes = newLanes(seats)
	if len(b) == 0 {
		return 0, lanes, nil
	}
	var r bits.Reader
	r.Reset(b)
	final = instep.Tick(r.Uint())
	if final < 0 || final >= 1<<48 {
		r.Fail()
	}
	for i := range lanes {
		l := &lanes[i]
		l.Next = final + 1 + instep.Tick(r.Count(MaxReach))
		l.Presence = instep.Presence(r.Bits(2))
		if l.Presence == instep.Empty {
			continue
		}
		l.LastTick = l.Next - 1 - instep.Tick(r.Uint())
		if l.LastTick < 0 || l.LastTick >= l.Next {
			r.Fail()
		}
		l.last = r.Raw(nil, r.Count(schema.MaxInput))
		if l.Presence == instep.Joined {
			l.player = readPlayer(&r)
		}
	}
	return final, lanes, r.Err()
}

func writeBytes(w *bits.Writer, b []byte) {
	w.Uint(uint64(len(b)))
	w.Raw(b)
}

func writePlayer(w *bits.Writer, p instep.Player) {
	writeBytes(w, []byte(p.ID))
	writeBytes(w, p.Data)
}

func readPlayer(r *bits.Reader) instep.Player {
	id := string(r.Raw(nil, r.Count(MaxPlayerID)))
	return instep.Player{ID: id, Data: r.Raw(nil, r.Count(MaxPlayerData))}
}
