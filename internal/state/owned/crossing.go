package owned

import (
	"slices"
	"unsafe"

	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// A picture has two timelines: the prediction, and the server's views of an
// earlier time. A thing is drawn from the prediction if it is the seat's at
// either time, or in between. So it crosses over when the seat takes it, and crosses back only when
// the views show that the seat has let go. This file finds those two moments.

// A Crossing is a struct that has just changed from one timeline to the other.
type Crossing struct {
	Node *schema.Node
	Now  unsafe.Pointer // in the picture
	Was  unsafe.Pointer // on the timeline that it has left
}

// A passage is a thing that is drawn from the prediction, and is not the seat's on both timelines.
type passage struct {
	until    int64 // the tick to which the views must come before they have seen all that the seat did with it
	released bool  // the prediction has let go of it
	doubtful bool  // it is new, under an ID that the next view may give to another row
}

// crossings is what one picture leaves for the next.
type crossings struct {
	was, now    map[uint64]passage // by the name of a thing
	lengths     [2]map[uint64]int  // likewise, of the slices without keys in which a thing is in passage
	held        [2][]uint64        // the names of what is the seat's on both timelines: lists, since they are long and seldom searched
	found       []Crossing
	own, others int64 // the ticks of the two timelines
	frozen      bool  // nothing crosses: see Recompose
	releasing   bool
}

// begin starts on a new picture.
func (c *crossings) begin() {
	if c.now == nil {
		c.was, c.now = map[uint64]passage{}, map[uint64]passage{}
		c.lengths = [2]map[uint64]int{{}, {}}
	}
	clear(c.now)
	clear(c.lengths[1])
	c.held[1], c.found = c.held[1][:0], c.found[:0]
}

// end makes the picture the one that the next is compared with.
func (c *crossings) end() {
	c.was, c.now = c.now, c.was
	c.lengths[0], c.lengths[1] = c.lengths[1], c.lengths[0]
	c.held[0], c.held[1] = c.held[1], c.held[0]
	c.releasing = false
	for _, p := range c.was {
		c.releasing = c.releasing || p.released
	}
}

// doubtIDs forgets the rows whose IDs may name other rows from now on.
func (c *crossings) doubtIDs() {
	for name, p := range c.was {
		if p.doubtful {
			delete(c.was, name)
		}
	}
}

// nameRow names a row of the prediction, and keeps it if it is still in passage.
func (o *Part) nameRow(n *node, list source, d *row) {
	c, doubtful := &o.crossing, false
	switch key := n.elem.KeyField; {
	case n.Kind == schema.Table:
		d.name = identity.Mix(list.name, uint64(d.id))
		doubtful = !n.Issued(list.dst).OfSeat(d.id)
	case key != nil:
		d.name = identity.Mix(list.name, key.Load(key.At(d.at)))
	case d.twin == nil || n.Kind == schema.Array:
		return
	default:
		// Its place is the only name that it has, and holds while the slice keeps its length.
		d.name = identity.Mix(list.name, uint64(d.twin.index))
		length, known := c.lengths[0][list.name]
		d.quiet = known && length != n.Len(list.truth)
		if _, passing := c.was[d.name]; passing || d.holds != d.twin.holds {
			c.lengths[1][list.name] = n.Len(list.truth)
		}
	}
	switch was, passing := c.was[d.name]; {
	case d.twin != nil:
		d.kept = d.kept || passing && !d.quiet
	case d.side == ours:
		c.now[d.name] = passage{until: c.own + 1, doubtful: doubtful}
	case passing && n.Kind != schema.Array:
		was.released = true
		d.kept, c.now[d.name] = true, was
	}
}

// cross returns whose a struct with an owner field counts as in the picture,
// given whether it is the seat's on each timeline.
func (o *Part) cross(n *node, s source, predicted, viewed bool, otherwise side) side {
	c, noticed := &o.crossing, s.same && !s.quiet
	was, passing := c.was[s.name]
	// The views may show that the seat lost a thing which it has already taken back.
	passing = passing || predicted && noticed && slices.Contains(c.held[0], s.name)
	switch {
	case predicted && !passing && noticed && c.frozen:
		return theirs
	case predicted:
		c.now[s.name] = passage{until: c.own + 1}
		if !passing && noticed && n.kind.Continues(s.truth, s.dst, &o.gap) {
			c.found = append(c.found, Crossing{n.Node, s.dst, s.truth})
		}
	case viewed, passing && noticed && (c.frozen || c.others < was.until):
		c.now[s.name] = passage{until: was.until, released: true}
	default:
		if passing && noticed && n.kind.Continues(s.dst, s.truth, &o.gap) {
			left := n.newValue() // a crossing is rare, so it may allocate
			o.dst.CopyNode(n.Node, left, s.dst)
			c.found = append(c.found, Crossing{n.Node, s.dst, left})
		}
		return otherwise
	}
	return ours
}
