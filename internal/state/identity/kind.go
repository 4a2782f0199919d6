package identity

import (
	"slices"
	"unsafe"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// Bounds on how much of an element is looked at.
const (
	maxMarks   = 16
	maxVectors = 3
	maxAxes    = 3
)

// A Kind is the things at one place in a type: a struct, or the elements of a list.
type Kind struct {
	place      []uintptr   // the Nums that say where a thing is
	spatial    bool        // they are a vector
	vectors    [][]uintptr // its other vectors, of which one may be its velocity
	marks      []field     // its integers and bools, which tend to stay the same
	owner, key field       // its own, or else the first owner of an inner struct
	snap       field

	history *history
	salt    uint64
	habits

	// Scratch memory. Types do not recurse, so a list is never entered again
	// while the pairs of another list of its Kind are in use.
	a, b   []thing
	pairs  []Pair
	missed []miss
	free   []int
	keys   Keys
}

// A field is a scalar within a thing. Its node is nil if there is none.
type field struct {
	at   uintptr
	node *schema.Node
}

func (f field) load(p unsafe.Pointer) uint64 { return f.node.Load(unsafe.Add(p, f.at)) }

// Of returns the Kind of a struct, or of the element of a list.
func (m *Matcher) Of(n *schema.Node) *Kind {
	if k := m.kinds[n]; k != nil {
		return k
	}
	k := &Kind{history: &m.history, salt: uint64(len(m.kinds))}
	m.kinds[n] = k
	k.owner, k.key, k.snap = own(n.OwnerField), own(n.KeyField), own(n.SnapField)
	var nums []uintptr
	k.collect(n, 0, &nums)
	if k.place == nil && len(k.vectors) > 0 {
		k.place, k.vectors = k.vectors[0], k.vectors[1:]
	}
	k.spatial = k.place != nil
	if !k.spatial {
		k.place = nums[:min(len(nums), maxAxes)]
	}
	k.vectors = slices.DeleteFunc(k.vectors, func(v []uintptr) bool { return len(v) != len(k.place) })
	k.vectors, k.marks = k.vectors[:min(len(k.vectors), maxVectors)], k.marks[:min(len(k.marks), maxMarks)]
	return k
}

func own(f *schema.Node) field {
	if f == nil {
		return field{}
	}
	return field{f.Offset, f}
}

// collect sorts the fields of the value at an offset by what they can tell.
func (k *Kind) collect(n *schema.Node, at uintptr, nums *[]uintptr) {
	switch {
	case n.Owner && (k.owner.node == nil || k.owner.node == n):
		k.owner = field{at, n}
	case n.Kind == schema.Num:
		*nums = append(*nums, at)
	case n.Kind == schema.Bool, n.Kind == schema.Int, n.Kind == schema.Uint:
		k.marks = append(k.marks, field{at, n})
	case n.Kind == schema.Vec2, n.Kind == schema.Vec3:
		var axes []uintptr
		for _, f := range n.Fields {
			axes = append(axes, at+f.Offset)
		}
		if n.Position && k.place == nil {
			k.place = axes
		} else if !n.Position {
			k.vectors = append(k.vectors, axes)
		}
	case n.Kind == schema.Struct:
		if p := n.PositionField; p != nil { // before those of inner structs
			k.collect(p, at+p.Offset, nums)
		}
		for _, f := range n.Fields {
			k.collect(f, at+f.Offset, nums)
		}
	}
}

// Named reports whether the things in a list have IDs or keys.
func Named(list *schema.Node) bool { return list.Kind == schema.Table || list.Elem.KeyField != nil }

func (k *Kind) ownerOf(p unsafe.Pointer) uint8 {
	if k.owner.node == nil {
		return noOwner
	}
	return *(*uint8)(unsafe.Add(p, k.owner.at))
}

// snapped reports whether the game has said that a thing jumped.
func (k *Kind) snapped(a, b unsafe.Pointer) bool {
	return k.snap.node != nil && k.snap.load(a) != k.snap.load(b)
}

// changes counts the marks that differ. One that has gone up or down by one a
// tick is taken for a timer, and does not count.
func (k *Kind) changes(a, b unsafe.Pointer, g *Gap) (n uint8) {
	for _, m := range k.marks {
		change := int64(m.load(b) - m.load(a))
		if change != 0 && (max(change, -change) != g.Ticks || m.node.Kind == schema.Bool) {
			n++
		}
	}
	return n
}

// unmarked reports whether all of a thing's marks are zero.
func (k *Kind) unmarked(p unsafe.Pointer) bool {
	return !slices.ContainsFunc(k.marks, func(m field) bool { return m.load(p) != 0 })
}

// A vec is a place or a step, in 2^-20 of a unit. That leaves room to multiply it by a gap's ticks.
// It is a struct because the compiler keeps a struct in registers, and an array in memory.
type vec struct{ x, y, z int64 }

func read(p unsafe.Pointer, axes []uintptr) vec {
	return vec{readAxis(p, axes, 0), readAxis(p, axes, 1), readAxis(p, axes, 2)}
}

func readAxis(p unsafe.Pointer, axes []uintptr, i int) int64 {
	if i >= len(axes) {
		return 0
	}
	return int64(*(*fixed.Num)(unsafe.Add(p, axes[i])) >> 12)
}

func (v vec) minus(w vec) vec    { return vec{v.x - w.x, v.y - w.y, v.z - w.z} }
func (v vec) times(n int64) vec  { return vec{v.x * n, v.y * n, v.z * n} }
func (v vec) over(n int64) vec   { return vec{v.x / n, v.y / n, v.z / n} }
func (v vec) zero() bool         { return v.x|v.y|v.z == 0 }
func (v vec) size() int64        { return max(v.x, -v.x, v.y, -v.y, v.z, -v.z) }
func (v vec) against(w vec) bool { return v.minus(w).size() > max(v.size(), w.size()) }
