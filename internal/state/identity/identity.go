// Package identity says which thing in one state is which thing in another.
// Blending, fading, dead reckoning, the merging of a prediction with a view,
// and deltas all ask here, so they agree.
//
// A thing's name is, from the most certain to the least:
//
//  1. its field, for a struct outside any list;
//  2. its ID, in a Table, unless plain Add gave that out after two timelines parted;
//  3. its key, in a slice or array whose elements have one;
//  4. nothing. Then two elements are the same only if the one can have moved to
//     the other, going by how things of that kind have moved before.
//
// In doubt, two things are different. Standing still for one tick and then
// jumping is hard to see, and sliding towards something else is not.
package identity

import (
	"math"
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// noOwner is instep.NoSeat.
const noOwner = 255

// A Matcher matches the things in states of one type, and remembers how they
// have moved. It belongs to one goroutine.
type Matcher struct {
	plan    *schema.Plan
	kinds   map[*schema.Node]*Kind
	history history
}

// New returns a Matcher that has seen nothing move yet.
func New(p *schema.Plan) *Matcher {
	return &Matcher{plan: p, kinds: map[*schema.Node]*Kind{}}
}

// Plan returns the plan of the states that m matches.
func (m *Matcher) Plan() *schema.Plan { return m.plan }

// A Relation says how the two states of a match came about.
type Relation uint8

const (
	// Steps are two states of one timeline, in order. Nothing is remembered of
	// them or used from memory, so the result depends on the states alone.
	Steps Relation = iota
	// Tracked are Steps whose ticks are known. Match a timeline's states in order.
	Tracked
	// Instants are two pictures of nearly the same time: with and without a
	// correction, or from one frame and the next.
	Instants
	// Timelines are what the server sent, and a prediction of a later time.
	Timelines
	// Copies have the same things in the same places.
	Copies
)

// A Gap is what lies between two states.
type Gap struct {
	Relation Relation
	Start    int64 // the first state's tick, if they are Tracked
	Ticks    int64 // for how long things may have moved apart

	first, common unsafe.Pointer
	size          uintptr
}

// Forked returns g for two states that grew from a common one, which may be nil
// if it is not known. first is the first of the two.
func (m *Matcher) Forked(g Gap, first, common *schema.State) Gap {
	if common != nil {
		g.first, g.common, g.size = first.Ptr, common.Ptr, m.plan.Root.Size
	}
	return g
}

// lastCommon returns the highest ID from Add that both states gave to the same
// row, for a Table of the first. A Table inside a row has no fixed place in
// the common state, and all of its IDs are trusted.
func (g *Gap) lastCommon(table *schema.Node, p unsafe.Pointer) uint32 {
	if offset := uintptr(p) - uintptr(g.first); offset < g.size {
		return table.Issued(unsafe.Add(g.common, offset)).Last
	}
	return math.MaxUint32
}

// ticks returns the length of the gap, within bounds that keep products from overflowing.
func (g *Gap) ticks() int64 { return min(max(g.Ticks, 1), 256) }
