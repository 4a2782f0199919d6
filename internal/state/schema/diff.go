package schema

import (
	"fmt"
	"strconv"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// Difference is one place where two states differ. Field is the path of a leaf,
// or of a slice, table, row or opaque field when it is that which differs.
type Difference struct{ Field, Got, Want string }

// Diff returns the first differences between two states, at most limit of them.
// It is empty exactly when their encodings are the same.
func (p *Plan) Diff(got, want *State, limit int) []Difference {
	d := differ{limit: limit}
	d.value(p.Root, got.Ptr, want.Ptr, "")
	return d.found
}

type differ struct {
	found []Difference
	limit int
}

func (d *differ) full() bool { return len(d.found) >= d.limit }

func (d *differ) add(field, got, want string) {
	if !d.full() {
		d.found = append(d.found, Difference{field, got, want})
	}
}

func (d *differ) value(n *Node, got, want unsafe.Pointer, path string) {
	switch {
	case d.full() || n.Equal(got, want):
	case n.Kind.HasFields():
		for _, f := range n.Fields {
			d.value(f, f.At(got), f.At(want), joinPath(path, f.Name))
		}
	case n.Kind == Table:
		d.table(n, got, want, path)
	case n.Elem != nil:
		if a, b := n.Len(got), n.Len(want); a != b {
			d.add(path, fmt.Sprint("length ", a), fmt.Sprint("length ", b))
		}
		for i := range min(n.Len(got), n.Len(want)) {
			d.elem(n.Elem, n.Index(got, i), n.Index(want, i), path, uint32(i))
		}
	default:
		d.add(path, n.text(got), n.text(want))
	}
}

// elem spells out a path only for an element that differs.
func (d *differ) elem(n *Node, got, want unsafe.Pointer, path string, key uint32) {
	if !d.full() && !n.Equal(got, want) {
		d.value(n, got, want, indexPath(path, key))
	}
}

func (d *differ) table(n *Node, got, want unsafe.Pointer, path string) {
	a, b := n.Rows(got), n.Rows(want)
	for moreA, moreB := a.Next(), b.Next(); (moreA || moreB) && !d.full(); {
		switch {
		case !moreB || moreA && a.ID < b.ID:
			d.add(indexPath(path, a.ID), "a row", "no row")
			moreA = a.Next()
		case !moreA || b.ID < a.ID:
			d.add(indexPath(path, b.ID), "no row", "a row")
			moreB = b.Next()
		default:
			d.elem(n.Elem, a.Ptr, b.Ptr, path, a.ID)
			moreA, moreB = a.Next(), b.Next()
		}
	}
	x, y := n.Issued(got), n.Issued(want)
	if x.Last != y.Last {
		d.add(path, fmt.Sprint("last ID ", x.Last), fmt.Sprint("last ID ", y.Last))
	}
	for seat := range max(len(x.BySeat), len(y.BySeat)) {
		if x.Count(seat) != y.Count(seat) {
			const added = "%d rows added for seat %d"
			d.add(path, fmt.Sprintf(added, x.Count(seat), seat), fmt.Sprintf(added, y.Count(seat), seat))
		}
	}
}

// maxQuoted is the longest string, in bytes, that a Difference shows whole.
const maxQuoted = 200

// text shows a leaf or an opaque value in a line, such that values which differ
// look different.
func (n *Node) text(p unsafe.Pointer) string {
	switch n.Kind {
	case String:
		s := *(*string)(p)
		if len(s) > maxQuoted {
			return summary([]byte(s))
		}
		return strconv.Quote(s)
	case Opaque:
		b, err := n.AppendOpaque(nil, p)
		if err != nil {
			return err.Error()
		}
		return summary(b)
	}
	return string(n.appendScalar(nil, p))
}

func summary(b []byte) string {
	return fmt.Sprintf("%d bytes with hash %016x", len(b), xxhash.Sum64(b))
}
