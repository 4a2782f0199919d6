package check

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// stepOnRubbish runs a tick with rubbish in every scratch field.
func (c *checker) stepOnRubbish(tick instep.Tick) error {
	if c.plan.Root.Has&schema.TagScratch == 0 {
		return nil
	}
	if c.dirty == nil {
		c.dirty = c.plan.New()
	}
	rand := instep.NewRand(c.options.Seed + uint64(tick))
	return c.stepPrepared(c.dirty, c.at(tick).record, "of the state", func(_ string, field reflect.Value) { scramble(field, &rand) })
}

// stepPrepared runs a tick on s, after prepare has set each scratch field, and expects a result.
func (c *checker) stepPrepared(s *schema.State, want *record, suspect string, prepare func(string, reflect.Value)) error {
	cause := fmt.Sprintf(readScratch, suspect)
	if p, ok := errors.AsType[*rules.PanicError](c.runPrepared(s, want.tick, prepare)); ok {
		return &Error{Tick: want.tick, Fault: ReadScratch, Err: p, Cause: cause}
	}
	return c.compare(s, &c.outcome, want, ReadScratch, cause)
}

func (c *checker) runPrepared(s *schema.State, tick instep.Tick, prepare func(string, reflect.Value)) (err error) {
	defer rules.Catch(&err)
	c.plan.Copy(s, c.at(tick-1).state)
	c.plan.EachScratch(s, prepare)
	c.runner.StepRaw(s, tick, c.at(tick).frame, &c.outcome)
	return nil
}

// blameScratch looks for the scratch field that makes a tick come out otherwise
// than it does when all of them are zero. It returns nil if there is none.
func (c *checker) blameScratch(tick instep.Tick) error {
	if c.dirty == nil {
		return nil
	}
	s, zero := c.plan.New(), func(_ string, field reflect.Value) { field.SetZero() }
	if c.runPrepared(s, tick, zero) != nil {
		return nil
	}
	clean := &record{tick: tick, outcome: c.outcome}
	c.outcome = rules.Outcome{}
	clean.encoded, _ = c.plan.Encode(nil, s) // if it fails, so does the comparison below
	for range retries {
		if c.stepPrepared(s, clean, "", zero) != nil {
			return nil // the tick depends on chance
		}
	}

	var paths []string
	used := map[string]reflect.Value{} // a value that Step left in each field, for the lengths of its slices
	note := func(path string, field reflect.Value) {
		if !used[path].IsValid() {
			paths = append(paths, path)
		} else if field.IsZero() {
			return
		}
		used[path] = field
	}
	c.plan.EachScratch(c.at(tick-1).state, note)
	c.plan.EachScratch(c.dirty, note)
	rand := instep.NewRand(c.options.Seed)
	for _, suspect := range slices.Repeat(paths, retries) {
		err := c.stepPrepared(s, clean, suspect, func(path string, field reflect.Value) {
			field.SetZero()
			if path == suspect {
				field.Set(used[path])
				scramble(field, &rand)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// scramble fills the numbers, bools and strings of a value with rubbish. A slice
// keeps its length and capacity, and gets a new array, since the old one may be
// part of a state. Pointers and maps are left as they are.
func scramble(v reflect.Value, rand *instep.Rand) {
	switch {
	case v.CanInt():
		v.SetInt(int64(rand.Uint64()))
	case v.CanUint():
		v.SetUint(rand.Uint64())
	case v.CanFloat():
		v.SetFloat(float64(rand.Uint64()))
	case v.Kind() == reflect.Bool:
		v.SetBool(rand.Below(2) == 0)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint(rand.Uint64()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			f := v.Field(i)
			scramble(reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem(), rand) // exported or not
		}
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			scramble(v.Index(i), rand)
		}
	case v.Kind() == reflect.Slice && v.Cap() > 0:
		scrambleSlice(v, rand)
	}
}

func scrambleSlice(v reflect.Value, rand *instep.Rand) {
	all := reflect.MakeSlice(v.Type(), v.Cap(), v.Cap())
	reflect.Copy(all, v.Slice(0, v.Cap()))
	// A long slice of numbers repeats its first elements, which is much faster than a draw for each.
	fresh := all.Len()
	if first := all.Index(0); first.CanInt() || first.CanUint() {
		fresh = min(fresh, 251)
	}
	for i := range fresh {
		scramble(all.Index(i), rand)
	}
	for ; fresh < all.Len(); fresh *= 2 {
		reflect.Copy(all.Slice(fresh, all.Len()), all.Slice(0, fresh))
	}
	v.Set(all.Slice(0, v.Len()))
}
