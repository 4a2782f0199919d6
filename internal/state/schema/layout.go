package schema

import (
	"math"
	"reflect"
)

// layout is what is worked out about a node ahead of time, so that most memory
// can be handled in long runs of bytes and not field by field.
type layout struct {
	kinds     uint16       // a bit for the kind of this node and of each below it
	wire      int          // encoded bytes: exact if Flat, else the least possible
	dense     bool         // its memory is its encoding: flat, with no padding
	spans     []span       // a Struct's flat fields, neighbours merged, padding included
	deep      []*Node      // a Struct's other fields
	scratch   []*Node      // a Struct's scratch fields
	inList    bool         // for a scratch field: a slice or table is around it
	moves     []move       // how to encode a Flat node that has padding; nil if it is too large
	pool      int          // a Slice's or Table's index in memory.pools
	storeType reflect.Type // what a Table points to
}

// span is a run of bytes within a value.
type span struct{ offset, size uintptr }

// Holds reports whether n or any node below it is of a kind.
func (n *Node) Holds(k Kind) bool { return n.kinds&(1<<k) != 0 }

// lay fills in the layout of a node whose children have theirs.
func (n *Node) lay() {
	n.kinds = 1 << n.Kind
	if n.Elem != nil {
		n.kinds |= n.Elem.kinds
	}
	switch {
	case n.Kind.Scalar():
		n.Flat, n.wire = true, int(n.Size)
		switch n.Kind {
		case Int:
			n.Min, n.Max = math.MinInt64>>(64-8*n.Size), math.MaxInt64>>(64-8*n.Size)
		case Uint:
			n.Max = math.MaxUint64 >> (64 - 8*n.Size)
		}
	case n.Kind.HasFields():
		n.layFields()
	case n.Kind == Array:
		n.Flat, n.wire = n.Elem.Flat, n.Count*n.Elem.wire
	case n.Kind == Table:
		n.wire = 8
	default:
		n.wire = 4
	}
	n.dense = n.Flat && n.wire == int(n.Size)
	if n.Flat && !n.dense {
		n.moves = n.planMoves()
	}
}

func (n *Node) layFields() {
	merge := false
	for _, f := range n.Fields {
		n.kinds |= f.kinds
		n.wire += f.wire
		switch {
		case !f.Flat:
			n.deep, merge = append(n.deep, f), false
		case f.Size == 0:
		case merge && !n.scratchBetween(n.spans[len(n.spans)-1].offset, f.Offset):
			last := &n.spans[len(n.spans)-1]
			last.size = f.Offset + f.Size - last.offset
		default:
			n.spans, merge = append(n.spans, span{f.Offset, f.Size}), true
		}
	}
	n.Flat = len(n.deep)+len(n.scratch) == 0
}
