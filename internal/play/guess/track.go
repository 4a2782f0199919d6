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
	offset     uintptr // from the start of the input
	tickLength float64 // the length of a tick, in thirtieths of a second and at most 1
}

func appendFields(fields []field, n *schema.Node, offset uintptr, tickLength float64) []field {
	switch {
	case n.Press || len(fields) == maxFields:
	case n.Kind.Scalar():
		fields = append(fields, field{n, offset, tickLength})
	case n.Kind.HasFields():
		for _, f := range n.Fields {
			fields = appendFields(fields, f, offset+f.Offset, tickLength)
		}
	case n.Kind == schema.Array:
		for i := range uintptr(n.Count) {
			fields = appendFields(fields, n.Elem, offset+i*n.Elem.Size, tickLength)
		}
	}
	return fields
}

func (f *field) load(in unsafe.Pointer) int64 { return int64(f.Load(unsafe.Add(in, f.offset))) }

func (f *field) store(in unsafe.Pointer, v int64) { f.Store(unsafe.Add(in, f.offset), uint64(v)) }

// continuous reports whether values between two real ones mean anything. An unsigned
// number may be a set of buttons or the index of a weapon.
func (f *field) continuous() bool { return f.Signed() || f.Kind == schema.Angle }

// between returns the signed distance from one value to another. For an angle it is the shorter one.
func (f *field) between(from, to int64) float64 {
	if f.Kind == schema.Angle {
		return float64(int32(to - from))
	}
	return float64(to) - float64(from)
}

// moved returns a continuous value changed by a whole amount, within the field's range.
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
	// minChange is the share of a field's usual step below which a forecast is not
	// worth the rollback that it would cause.
	minChange = 0.1
)

// A changeRate measures how often a player ends a short hold. A player who taps keys is
// likely to release one soon. A player who holds them down is not.
type changeRate struct{ changes, time float64 }

// note takes one tick of a hold. Both sums fade over a quarter of a minute.
func (m *changeRate) note(changed bool, tickLength float64) {
	keep := 1 - tickLength/500
	m.changes, m.time = m.changes*keep, m.time*keep+tickLength
	if changed {
		m.changes++
	}
}

// scale returns what to multiply features by. A new player is assumed to change twice a second.
func (m *changeRate) scale() float64 { return math.Pow(10*(m.changes+2)/(m.time+30), 0.7) }

// A sample is a field's value, situation and features at one tick.
type sample struct {
	value     int64
	situation int
	features  features
}

// A track follows one field of one player, and learns from it.
type track struct {
	*field
	fit   fit
	past  ring.Deque[sample] // the newest, back to one horizon ago
	ahead []int64            // the forecast, by age

	value, before int64         // now, and before it last changed
	held          float64       // thirtieths of a second since then
	fast, slow    float64       // the distances from value to two running means
	step, steps   float64       // the mean size of recent changes, and how many those are
	changeRates   [2]changeRate // by side
}

func newTrack(f *field, fit fit, horizon int) track {
	return track{field: f, fit: fit, ahead: make([]int64, horizon)}
}

// side is 0 at rest, and otherwise 1.
func (t *track) side() int { return int(min(uint64(t.value), 1)) }

// interrupt marks a gap in the ticks, so that nothing is learned across it.
func (t *track) interrupt() { t.past.Keep(0) }

func (t *track) observe(in unsafe.Pointer, weight float64) {
	*t.past.Push() = t.move(t.load(in))
	if t.past.Len() > len(t.ahead) {
		then := t.past.At(0)
		t.fit[then.situation].add(then.features, weight, func(age int) float64 { return t.between(then.value, t.past.At(age).value) })
		t.past.Drop(1)
	}
}

// move goes on by one tick, at which the field has the value v.
func (t *track) move(v int64) sample {
	back := t.between(v, t.value)
	if t.held < 20 {
		t.changeRates[t.side()].note(v != t.value, t.tickLength)
	}
	t.held += t.tickLength
	if v != t.value {
		t.value, t.before, t.held, t.steps = v, t.value, t.tickLength, min(t.steps+1, 50)
		t.step += (math.Abs(back) - t.step) / t.steps
	}
	t.fast, t.slow = (t.fast+back)*(1-t.tickLength/3), (t.slow+back)*(1-t.tickLength/30)

	distances := features{t.between(v, 0), t.between(v, t.before), back, t.fast, t.slow}
	if t.Kind == schema.Angle {
		distances[0] = 0 // it has no position of rest
	}
	class, _ := slices.BinarySearch(heldFor[:], t.held)
	now := sample{value: v, situation: 2*class + t.side()}
	now.features.addScaled(&distances, t.changeRates[t.side()].scale())
	return now
}

// forecast fills in ahead.
func (t *track) forecast() {
	now := t.past.Last()
	r := &t.fit[now.situation]
	gain, worth, weights := r.gain(now.features), 0.0, 0.0
	for i := range t.ahead { // an early change has longer to act
		weight := float64(len(t.ahead) - i)
		worth, weights = worth+weight*math.Abs(gain.dot(&r.future[i])), weights+weight
	}
	if worth < weights*minChange*t.step {
		gain = features{}
	}
	remainder := 0.0 // what rounding took from earlier ticks, so that a slow turn adds up
	for i := range t.ahead {
		change := gain.dot(&r.future[i])
		switch {
		case t.continuous():
			// A piece that accelerates slowly reacts to a half-pushed stick as to a full
			// one. So the first ticks use only a part of the forecast change.
			remainder += change * min(1, 0.5+0.15*t.tickLength*float64(i))
			t.ahead[i] = t.moved(t.value, math.Round(remainder))
			remainder -= math.Round(remainder)
		case change/t.between(t.value, t.before) > 0.5:
			t.ahead[i] = t.before
		default:
			t.ahead[i] = t.value
		}
	}
}
