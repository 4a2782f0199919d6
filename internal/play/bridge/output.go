package bridge

import (
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/flat"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// outputs holds the image writers of one client or replay, so that they are freed together.
type outputs struct {
	game    *Game
	writers []*flat.Writer
}

func (o *outputs) writer(t *flat.Type) *flat.Writer {
	w := flat.NewWriter(t, o.game.allocate)
	o.writers = append(o.writers, w)
	return w
}

func (o *outputs) free() {
	for _, w := range o.writers {
		w.Free()
	}
}

// An output is a value that is filled in and then written as an image, without allocating.
type output[T any] struct {
	value  T
	writer *flat.Writer
}

func (r *output[T]) image() []byte { return r.writer.Write(unsafe.Pointer(&r.value)) }

// stateImage returns nil for a nil state.
func stateImage(w *flat.Writer, s *schema.State) []byte {
	if s == nil {
		return nil
	}
	return w.Write(s.Ptr)
}

// positions lists the position fields of states.
type positions struct {
	output[[]Point]
	plan    *schema.Plan
	blender *view.Blender
	found   []view.Point
}

func newPositions(o *outputs) positions {
	return positions{output: output[[]Point]{writer: o.writer(Records.Points)}, plan: o.game.Rules.State}
}

// of returns the image of a state's points. A nil state has none.
func (p *positions) of(s *schema.State) []byte {
	if p.blender == nil {
		p.blender = view.New(p.plan)
	}
	p.found, p.value = p.found[:0], p.value[:0]
	if s != nil {
		p.found = p.blender.Positions(p.found, s)
	}
	for _, at := range p.found {
		p.value = append(p.value, Point{Key: uint32(at.Key), Owner: instep.Seat(at.Owner), X: at.X, Y: at.Y, Z: at.Z})
	}
	return p.image()
}
