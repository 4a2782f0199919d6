// Package delta is StateSync's wire form of a state: what one seat may see of
// it, coded against one or two states that the seat already has.
//
// Rows that changed are gathered into groups and coded a field at a time, so
// that each field gets its own prediction and its own code, and the inner loops
// run over plain numbers. docs/internals/deltas.md specifies the format.
package delta

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/instep/instep/internal/base/bits"
	"github.com/instep/instep/internal/state/schema"
)

// A Codec filters, encodes and decodes the states of one plan. Its results do
// not depend on earlier calls, but it holds memory: use it on one goroutine.
type Codec struct {
	plan                 *schema.Plan
	root                 *shape
	hiddenConst          bool          // Filter has to blank part of the const fields
	blanked, blankedFrom *schema.State // see blankedConst

	columns columns
	w       bits.Writer

	r       bits.Reader
	dst     *schema.State
	room    int   // encoded bytes that the state may still grow by
	rebuilt bool  // rows were added to a table or removed
	err     error // from an opaque field
}

// A Base is a baseline: an earlier filtered view that both sides hold.
type Base struct {
	State *schema.State
	Age   int // ticks before the state being coded, at least 1
}

// maxMemory bounds a decoded state in memory, which padding and headers make
// larger than its encoding. Each delta's growth is bounded too, but adds up.
const maxMemory = 16 * schema.MaxState

var errTooLarge = errors.New("the state would grow past its limit")

// New returns a codec for a plan.
func New(p *schema.Plan) *Codec {
	c := &Codec{plan: p, root: newShape(p.Root)}
	p.Root.Walk(func(n *schema.Node) { c.hiddenConst = c.hiddenConst || n.Const && hidden(n) })
	return c
}

// Encode appends the delta that takes newer to view. older lets it predict
// steady motion; its State may be nil. Const fields and those that Filter
// blanks are left out. If an opaque field fails, Decode will refuse the delta.
func (c *Codec) Encode(dst []byte, view *schema.State, newer, older Base) []byte {
	c.w.Reset(dst)
	c.writeGroup(c.root, c.begin(view, newer, older))
	return c.w.Bytes()
}

// Decode sets dst, which is neither baseline, to the view that Encode was given
// with the same baselines. It ends in normal form and shares newer's const
// fields. After an error, dst is fit only to be overwritten.
func (c *Codec) Decode(dst *schema.State, b []byte, newer, older Base) error {
	c.plan.Copy(dst, newer.State)
	c.r.Reset(b)
	c.dst, c.room, c.rebuilt, c.err = dst, schema.MaxState, false, dst.Err()
	c.readGroup(c.root, c.begin(dst, newer, older))
	if c.r.Left() >= 8 {
		c.r.Fail()
	}
	if c.room < schema.MaxState && c.plan.Size(dst) > maxMemory {
		c.fail(errTooLarge)
	}
	c.fail(c.r.Err())
	if c.err != nil {
		return fmt.Errorf("damaged delta, or one against other baselines: %w", c.err)
	}
	if c.rebuilt {
		c.plan.Tidy(dst)
	}
	return nil
}

// begin sets the slope, and returns the whole state as a group of one row.
func (c *Codec) begin(now *schema.State, newer, older Base) []row {
	if older.State == nil {
		older = newer
	}
	c.columns.slope = newSlope(newer.Age, older.Age)
	c.root.group = append(c.root.group[:0], row{now.Ptr, newer.State.Ptr, older.State.Ptr})
	return c.root.group
}

// fail stops decoding if err is not nil. The first error is the one reported.
func (c *Codec) fail(err error) {
	if err != nil && c.err == nil {
		c.err = err
		c.r.Fail()
	}
}

// A row is one value now and in both baselines. If the newer baseline lacks it,
// a zero value stands in. If only the older lacks it, the newer's value does.
type row struct{ now, newer, older unsafe.Pointer }

// field returns the values that lie at an offset within r's.
func (r row) field(offset uintptr) row {
	return row{unsafe.Add(r.now, offset), unsafe.Add(r.newer, offset), unsafe.Add(r.older, offset)}
}
