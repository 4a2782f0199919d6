package guess

import (
	"math"
	"slices"
	"unsafe"

	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/state/schema"
)

// maxFields is how many numbers of an input are predicted. The rest are repeated.
const maxFields = 32

// A field is a number that an input holds down.
type field struct {
	*schema.Node
	offset uintptr // from the start of the input
	pace   float64 // the length of a tick, in thirtieths of a second and at most 1
}

func appendFields(fields []field, n *schema.Node, offset uintptr, pace float64) []field {
	switch {
	case n.Press || len(fields) == maxFields:
	case n.Kind.Scalar():
		fields = append(fields, field{n, offset, pace})
	case n.Kind.HasFields():
		for _, f := range n.Fields {
			fields = appendFields(fields, f, offset+f.Offset, pace)
		}
	case n.Kind == schema.Array:
		for i := range uintptr(n.Count) {
			fields = appendFields(fields, n.Elem, offset+i*n.Elem.Size, pace)
		}
	}
	return fields
}

func (f *field) load(in unsafe.Pointer) int64 { return int64(f.Load(unsafe.Add(in, f.offset))) }

func (f *field) store(in unsafe.Pointer, v int64) { f.Store(unsafe.Add(in, f.offset), uint64(v)) }

// smooth reports whether values between two real ones mean anything. An unsigned
// number may be a set of buttons or the index of a weapon.
func (f *field) smooth() bool { return f.Signed() || f.Kind == schema.Angle }

// between returns the way from one value to another, which for an angle is the short one.
func (f *field) between(from, to int64) float64 {
	if f.Kind == schema.Angle {
		return float64(int32(to - from))
	}
	return float64(to) - float64(from)
}

// moved returns a smooth value changed by a whole amount, within the field's range.
func (f *field) moved(v int64, by float64) int64 {
	to := v + int64(finite(by))
	if f.Kind == schema.Int {
		return min(max(to, f.Min), int64(f.Max))
	}
	return to
}

// heldFor holds the upper bounds of the classes of time unchanged, in thirtieths of a second.
var heldFor = [...]float64{1, 2, 3, 4, 5, 7, 10, 15, 31}

const (
	situations = 2 * (len(heldFor) + 1)
	// slight is the share of a field's usual step below which a forecast is not
	// worth the rollback that it would cause.
	slight = 0.1
)

// A temper is how readily a player ends a short hold. One who taps keys is likely
// to let go soon, and one who leans on them is not.
type temper struct{ changes, time float64 }

// note takes one tick of a hold. Both sums fade over a quarter of a minute.
func (m *temper) note(changed bool, pace float64) {
	keep := 1 - pace/500
	m.changes, m.time = m.changes*keep, m.time*keep+pace
	if changed {
		m.changes++
	}
}

// scale returns what to multiply clues by. A stranger is taken to change twice a second.
func (m *temper) scale() float64 { return math.Pow(10*(m.changes+2)/(m.time+30), 0.7) }

// A moment is what a field had done up to one tick.
type moment struct {
	value     int64
	situation int
	clues     clues
}

// A track follows one field of one player, and learns from it.
type track struct {
	*field
	fit   fit
	past  ring.Deque[moment] // those whose future is not all known, and the newest
	ahead []int64            // the forecast, by age

	value, before int64     // now, and before it last changed
	held          float64   // thirtieths of a second since then
	fast, slow    float64   // the way from value to two running means
	step, steps   float64   // the mean size of recent changes, and how many those are
	tempers       [2]temper // by side
}

func newTrack(f *field, fit fit, horizon int) track {
	return track{field: f, fit: fit, ahead: make([]int64, horizon)}
}

// side is 0 at rest, and otherwise 1.
func (t *track) side() int { return int(min(uint64(t.value), 1)) }

// interrupt keeps the ticks before a gap from learning from those after it.
func (t *track) interrupt() { t.past.Keep(0) }

func (t *track) observe(in unsafe.Pointer, weight float64) {
	*t.past.Push() = t.move(t.load(in))
	if t.past.Len() > len(t.ahead) {
		then := t.past.At(0)
		t.fit[then.situation].add(then.clues, weight, func(age int) float64 { return t.between(then.value, t.past.At(age).value) })
		t.past.Drop(1)
	}
}

// move goes on by one tick, at which the field has the value v.
func (t *track) move(v int64) moment {
	back := t.between(v, t.value)
	if t.held < 20 {
		t.tempers[t.side()].note(v != t.value, t.pace)
	}
	t.held += t.pace
	if v != t.value {
		t.value, t.before, t.held, t.steps = v, t.value, t.pace, min(t.steps+1, 50)
		t.step += (math.Abs(back) - t.step) / t.steps
	}
	t.fast, t.slow = (t.fast+back)*(1-t.pace/3), (t.slow+back)*(1-t.pace/30)

	ways := clues{t.between(v, 0), t.between(v, t.before), back, t.fast, t.slow}
	if t.Kind == schema.Angle {
		ways[0] = 0 // it has no position of rest
	}
	class, _ := slices.BinarySearch(heldFor[:], t.held)
	now := moment{value: v, situation: 2*class + t.side()}
	now.clues.addScaled(&ways, t.tempers[t.side()].scale())
	return now
}

// forecast fills in ahead.
func (t *track) forecast() {
	now := t.past.Last()
	r := &t.fit[now.situation]
	gain, worth, weights := r.gain(now.clues), 0.0, 0.0
	for i := range t.ahead { // an early change has longer to act
		weight := float64(len(t.ahead) - i)
		worth, weights = worth+weight*math.Abs(gain.dot(&r.future[i])), weights+weight
	}
	if worth < weights*slight*t.step {
		gain = clues{}
	}
	owed := 0.0 // what rounding took from earlier ticks, so that a slow turn adds up
	for i := range t.ahead {
		change := gain.dot(&r.future[i])
		switch {
		case t.smooth():
			// A piece that is slow to speed up acts on part of a stick as on all of
			// it, so the first ticks go only part of the way to the mean.
			owed += change * min(1, 0.5+0.15*t.pace*float64(i))
			t.ahead[i] = t.moved(t.value, math.Round(owed))
			owed -= math.Round(owed)
		case change/t.between(t.value, t.before) > 0.5:
			t.ahead[i] = t.before
		default:
			t.ahead[i] = t.value
		}
	}
}
