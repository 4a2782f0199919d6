package judge

import (
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// causes finds out which events a seat has no part in, by playing their tick again
// without that seat. Only StateSync needs this, and there Step already runs on states
// from which things have been taken out.
type causes struct {
	rules   *rules.Rules
	runner  *rules.Runner
	before  *schema.State // the state before the tick
	frame   []rules.Entry
	outcome rules.Outcome
}

// without returns the events of a tick if a seat is empty, and all that it predicts is gone.
func (c *causes) without(seat instep.Seat, tick instep.Tick, frame []rules.Entry) (events []instep.Event) {
	var panicked error // then the tick cannot do without the seat
	defer rules.Catch(&panicked)
	state := c.rules.State.New()
	c.rules.State.Copy(state, c.before)
	remover{state, uint8(seat)}.remove(c.rules.State.Root, state.Ptr)
	c.rules.State.Tidy(state)
	c.frame = append(c.frame[:0], frame...)
	c.frame[seat] = rules.Entry{Presence: instep.Empty}
	c.runner.Step(state, tick, c.frame, &c.outcome)
	return c.outcome.Events
}

// A remover takes what a seat predicts out of a state.
type remover struct {
	state *schema.State
	seat  uint8
}

func (r remover) predicts(n *schema.Node, p unsafe.Pointer) bool {
	if n.OwnerField == nil {
		return n.Predict && n.Has&schema.TagOwner == 0
	}
	owner := uint8(n.OwnerField.Load(n.OwnerField.At(p)))
	return owner == r.seat || owner == nobody && n.Predict
}

func (r remover) remove(n *schema.Node, p unsafe.Pointer) {
	switch {
	case n.Const || n.Has&(schema.TagOwner|schema.TagPredict) == 0 && !n.Predict:
	case r.predicts(n, p):
		n.Zero(p)
		if f := n.OwnerField; f != nil {
			f.Store(f.At(p), uint64(nobody))
		}
	case n.Kind == schema.Struct:
		for _, f := range n.Fields {
			r.remove(f, f.At(p))
		}
	case n.Kind == schema.Array:
		for i := range n.Len(p) {
			r.remove(n.Elem, n.Index(p, i))
		}
	case n.Kind == schema.Slice:
		kept := 0
		for i := range n.Len(p) {
			if elem := n.Index(p, i); !r.predicts(n.Elem, elem) {
				r.keep(n.Elem, n.Index(p, kept), elem)
				kept++
			}
		}
		r.state.Resize(n, p, kept)
	case n.Kind == schema.Table:
		c := n.Rows(p)
		r.state.ResetTable(n, p, n.Issued(p))
		for c.Next() {
			if !r.predicts(n.Elem, c.Ptr) {
				r.keep(n.Elem, r.state.AppendRow(n, p, c.ID), c.Ptr)
			}
		}
	}
}

func (r remover) keep(n *schema.Node, dst, src unsafe.Pointer) {
	if dst != src {
		n.Move(dst, src)
	}
	r.remove(n, dst)
}
