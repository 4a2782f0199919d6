package delta

import (
	"bytes"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

func TestACodecThatHasServedOtherSeatsGivesTheSameBytes(t *testing.T) {
	type flock struct {
		Odd   bool // so that the list starts within a byte
		Birds [2 * minShared]struct {
			X fixed.Num `instep:"precision=1/64"`
		}
	}
	p, truth, s := start[flock](t)
	used, random := New(p), instep.NewRand(1)
	var views []*schema.State
	for tick := range 40 {
		s.Odd = random.Below(2) == 0
		for range random.Below(3) { // often none, so that lists repeat
			s.Birds[random.Below(2*minShared)].X += random.Num()
		}
		view := p.New()
		p.Copy(view, truth)
		used.Filter(view, 0)
		views = append(views, view)
		for seat := 0; seat < 20 && tick > 5; seat++ {
			newer := 1 + int(random.Below(2))
			older := newer + 1 + int(random.Below(3))
			a, b := Base{views[tick-newer], newer}, Base{views[tick-older], older}
			if got, want := used.Encode(nil, view, a, b), roundTrip(t, p, view, a, b); !bytes.Equal(got, want) {
				t.Fatalf("tick %d against %d and %d ticks before: got %x, want %x", tick, newer, older, got, want)
			}
		}
	}
}
