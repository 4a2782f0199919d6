package faulty

import (
	"cmp"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/tools/vet/testdata/physics"
)

type box struct{ n int64 }

var (
	boxed, spare box
	total        int64
	boxes        instep.Table[box]
	ownTally     physics.Tally
	getter       = func() *box { return &boxed }
)

func get() *box { return &boxed }

func find() (ok bool, b *box) {
	b = get()
	return
}

func either[T any](first bool, a, b *T) *T {
	if first {
		return a
	}
	return either(true, b, a)
}

func (b *box) grow() { b.n++ }

func orSpare(b *box) {
	if b == nil {
		b = &spare
	}
	b.n++ // want `variable faulty.spare`
}

func pointers(s *State) {
	get().n++                           // want `writes package variable faulty.boxed`
	get().grow()                        // want `variable faulty.boxed`
	getter().n++                        // want `variable faulty.boxed`
	physics.Shared().Calls++            // want `variable physics.tally`
	ownTally.Self().Calls++             // want `variable faulty.ownTally`
	boxes.Get(1).n++                    // want `variable faulty.boxes`
	*either(s.N > 0, &total, &s.N) += 2 // want `variable faulty.total`
	*cmp.Or(&s.N, &total) = 2           // want `variable faulty.total`
	_, found := find()
	found.n++ // want `variable faulty.boxed`
	local := func() *int64 { return &total }
	*local() = 1 // want `variable faulty.total`

	p := &s.N
	if s.N > 0 {
		p = &total
	}
	*p++ // want `variable faulty.total`
	q := &s.N
	for range 2 {
		*q++ // want `variable faulty.total`
		q = &total
	}
	for _, r := range []*int64{&s.N, &total} {
		*r++ // want `variable faulty.total`
	}
	late := &s.N
	bump := func() { *late++ } // want `variable faulty.total`
	late = &total
	bump()
	orSpare(nil)
}

const (
	dt      fixed.Num = fixed.One / 60
	gravity           = 10 * fixed.One
)

func constants(s *State) {
	s.X += s.V * dt          // want `use a.Mul\(b\)`
	s.X += physics.Dt * s.V  // want `use a.Mul\(b\)`
	s.X += s.V * 2 * -dt     // want `use a.Mul\(b\)`
	s.V *= fixed.Half        // want `use a.Mul\(b\)`
	s.V *= fixed.One * 9 / 8 // want `use a.Mul\(b\)`
	s.V += dt * dt           // want `use a.Mul\(b\)`
	s.V = s.X / gravity      // want `use a.Div\(b\)`
}
