package judge

import (
	"math"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

const nobody = uint8(instep.NoSeat)

// A group is one place in a state's type that has things to draw: a position field,
// or the elements of a list that have none, such as "Ships[].Pos" or "Bombs[]".
type group struct {
	path      string
	named     bool    // IDs or keys say which row is which. Else their motion must
	listed    bool    // its rows can come and go: they are in a slice or a Table
	placed    bool    // it has positions
	snaps     bool    // its rows are slots of an array with a snap counter, so the game says when they jump
	predict   bool    // it is under the tag predict
	precision float64 // to which views round its positions
}

// A row is one thing in one state.
type row struct {
	id    uint64 // a hash of the IDs and keys around it
	snap  uint64 // a hash of the snap counters around it
	pos   point
	owner uint8
}

type point [3]fixed.Num

// between returns the point a fraction of the way to another.
func (p point) between(to point, w float64) point {
	for i := range p {
		p[i] += fixed.Num(w * (float64(to[i]) - float64(p[i])))
	}
	return p
}

func (p point) minus(q point) point { return point{p[0] - q[0], p[1] - q[1], p[2] - q[2]} }
func (p point) plus(q point) point  { return point{p[0] + q[0], p[1] + q[1], p[2] + q[2]} }

// distance returns how far apart two points are along the axis where that is most.
func (p point) distance(q point) (d float64) {
	for i := range p {
		d = max(d, math.Abs(float64(p[i])-float64(q[i])))
	}
	return d / float64(fixed.One)
}

// A list is the rows of one group in one state.
type list struct {
	rows  []row
	index map[uint64]int // by id, made when first needed
}

// find returns the index of the row with an ID, or -1. It looks first at a likely index.
func (l *list) find(id uint64, likely int) int {
	if likely >= 0 && likely < len(l.rows) && l.rows[likely].id == id {
		return likely
	}
	if l.index == nil {
		l.index = make(map[uint64]int, len(l.rows))
		for i, r := range l.rows {
			l.index[r.id] = i
		}
	}
	if i, ok := l.index[id]; ok {
		return i
	}
	return -1
}

// A layout finds the rows in the states of one type.
type layout struct {
	groups []group
	root   *place // nil if there are no groups
	sizes  []int  // of each group in the last state, as a guess at the next
}

// A place is a node of the type that has a group in it or below it.
type place struct {
	*schema.Node
	group int // or -1
	inner []*place
}

func newLayout(plan *schema.Plan) *layout {
	l := new(layout)
	l.root = l.compile(plan.Root, nil, true, false, false)
	l.sizes = make([]int, len(l.groups))
	return l
}

// compile returns the place of n, which is an element of collection unless that is nil.
func (l *layout) compile(n, collection *schema.Node, named, listed, snaps bool) *place {
	if n.Const {
		return nil
	}
	p, isRow := &place{Node: n, group: -1}, n.Position
	if collection != nil {
		identified := collection.Kind == schema.Table || n.KeyField != nil
		named, listed = named && identified, listed || collection.Kind != schema.Array
		snaps = !listed && n.SnapField != nil
		isRow = isRow || collection.Kind != schema.Array && n.Has&schema.TagPosition == 0 && (identified || n.OwnerField != nil)
	}
	if isRow {
		p.group = len(l.groups)
		l.groups = append(l.groups, group{n.Path, named, listed, n.Position, snaps, n.Predict, n.Precision.Float64()})
	}
	add := func(inner *place) {
		if inner != nil {
			p.inner = append(p.inner, inner)
		}
	}
	for _, f := range n.Fields {
		add(l.compile(f, nil, named, listed, snaps))
	}
	if n.Elem != nil {
		add(l.compile(n.Elem, n, named, listed, snaps))
	}
	if !isRow && len(p.inner) == 0 {
		return nil
	}
	return p
}

// read returns the rows of a state, by group.
func (l *layout) read(s *schema.State) []list {
	lists := make([]list, len(l.groups))
	for g := range lists {
		lists[g].rows = make([]row, 0, l.sizes[g]+1)
	}
	if l.root != nil {
		l.root.read(lists, s.Ptr, row{owner: nobody})
	}
	for g := range lists {
		l.sizes[g] = len(lists[g].rows)
	}
	return lists
}

// read adds the rows at ptr. r has what they take from the structs around them.
func (p *place) read(lists []list, ptr unsafe.Pointer, r row) {
	if f := p.OwnerField; f != nil {
		r.owner = uint8(f.Load(f.At(ptr)))
	}
	if f := p.SnapField; f != nil {
		r.snap = mix(r.snap, f.Load(f.At(ptr)))
	}
	if f := p.KeyField; f != nil {
		r.id = mix(r.id, f.Load(f.At(ptr)))
	}
	for axis := 0; p.Position && axis < len(p.Fields); axis++ {
		r.pos[axis] = *(*fixed.Num)(p.Fields[axis].At(ptr))
	}
	if p.group >= 0 {
		lists[p.group].rows = append(lists[p.group].rows, r)
	}
	for _, inner := range p.inner {
		switch p.Kind {
		case schema.Struct:
			inner.read(lists, inner.At(ptr), r)
		case schema.Table:
			c, around := p.Rows(ptr), r.id
			for c.Next() {
				r.id = mix(around, uint64(c.ID))
				inner.read(lists, c.Ptr, r)
			}
		default:
			for i := range p.Len(ptr) {
				inner.read(lists, p.Index(ptr, i), r)
			}
		}
	}
}

// mix adds a number to a hash. The multiplier is 2^64 over the golden ratio.
func mix(hash, n uint64) uint64 {
	hash = (hash + n + 1) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}
