package check

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/schema"
)

// stepUntouched steps a state that has never been copied, and so is what the
// game's code says it is. In all others, a copy has given each slice its own
// array. The two differ when a write through one slice shows in another;
// sharing that is only read makes no difference, and passes.
func (c *checker) stepUntouched(tick instep.Tick) error {
	c.running = activity{function: "Step", tick: tick}
	want := c.at(tick).record
	eachSlice(c.plan.Root, c.untouched.Ptr, clip)
	c.plan.ClearScratch(c.untouched)
	// The state may keep slices of its inputs, which a used runner would overwrite.
	c.rules.NewRunner(c.rules.Seats, c.rules.TickRate).StepRaw(c.untouched, tick, want.frame, &c.outcome)

	err := c.compare(c.untouched, &c.outcome, want, Aliased, fmt.Sprintf(aliased, "two slices or tables"))
	if e, ok := errors.AsType[*Error](err); ok {
		if a, b, ok := c.sharers(e.Field); ok {
			e.Cause = fmt.Sprintf(aliased, a+" and "+b)
		} else if c.plan.Root.Has&schema.TagOpaque != 0 {
			e.Fault, e.Cause = Unrestorable, restoredDiffers
		}
	}
	return err
}

// clip gives a slice the shape that Step is promised, without moving it.
func clip(_ *schema.Node, slice reflect.Value) {
	if slice.Len() == 0 {
		slice.SetZero()
	}
	slice.SetCap(slice.Len())
}

// sharers names two overlapping slices of the untouched state; if it can, the first holds field.
func (c *checker) sharers(field string) (a, b string, ok bool) {
	type span struct {
		path       string
		start, end uintptr
	}
	var spans []span
	eachSlice(c.plan.Root, c.untouched.Ptr, func(n *schema.Node, slice reflect.Value) {
		if size := uintptr(slice.Len()) * n.Elem.Size; size > 0 {
			spans = append(spans, span{n.Path, slice.Pointer(), slice.Pointer() + size})
		}
	})
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(spans); i++ {
		switch x, y := spans[i-1], spans[i]; {
		case y.start >= x.end:
		case within(field, x.path):
			return x.path, y.path, true
		case within(field, y.path):
			return y.path, x.path, true
		default:
			a, b, ok = x.path, y.path, true
		}
	}
	return a, b, ok
}

var index = regexp.MustCompile(`\[\d+\]`)

// within reports whether a field such as "Ships[3].Pos.X" lies at or below a node's path, such as "Ships[].Pos".
func within(field, path string) bool {
	rest, ok := strings.CutPrefix(index.ReplaceAllString(field, "[]"), path)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// eachSlice visits the slices in the value at p, outer ones first.
func eachSlice(n *schema.Node, p unsafe.Pointer, visit func(*schema.Node, reflect.Value)) {
	if !n.Holds(schema.Slice) {
		return
	}
	switch n.Kind {
	case schema.Struct:
		for _, f := range n.Fields {
			eachSlice(f, f.At(p), visit)
		}
	case schema.Table:
		for row := n.Rows(p); row.Next(); {
			eachSlice(n.Elem, row.Ptr, visit)
		}
	case schema.Slice:
		visit(n, reflect.NewAt(n.Type, p).Elem())
		fallthrough
	case schema.Array:
		for i := 0; i < n.Len(p) && n.Elem.Holds(schema.Slice); i++ {
			eachSlice(n.Elem, n.Index(p, i), visit)
		}
	}
}
