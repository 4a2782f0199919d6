package schema_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// with returns a struct type with one tagged field, F.
func with[T any](tag string) reflect.Type {
	return reflect.StructOf([]reflect.StructField{{Name: "F", Type: reflect.TypeFor[T](), Tag: reflect.StructTag(`instep:"` + tag + `"`)}})
}

type (
	tree   struct{ Kids []tree }
	forest struct{ Kids instep.Table[forest] }
)

func TestStateRefusals(t *testing.T) {
	type ship struct{ Speed float32 }
	type twoOwners struct {
		A, B instep.Seat `instep:"owner"`
	}
	for _, c := range []struct {
		state         reflect.Type
		place, advice string
	}{
		{with[instep.Table[[2]ship]](""), "field F[][].Speed: float32", "use fixed.Num"},
		{with[int](""), "field F: int", "use int32 or int64"},
		{with[[]uint](""), "field F[]: uint", "use uint32 or uint64"},
		{with[map[int8]bool](""), "field F", "use an instep.Table"},
		{with[*int8](""), "field F", "instep.ID"},
		{with[any](""), "field F", "use a struct"},
		{with[func()](""), "field F", "not data"},
		{with[time.Time](""), "field F", "use instep.Tick"},
		{reflect.TypeFor[tree](), "state tree: field Kids[]", "recursive"},
		{reflect.TypeFor[forest](), "field Kids[]", "recursive"},
		{reflect.TypeFor[int32](), "int32", "not a struct"},
		{with[[schema.MaxState + 1]byte](""), "16777217 bytes", "smaller"},
		{with[int8]("secert"), `field F: unknown tag "secert"`, "noblend, secret"},
		{with[bool]("press"), "field F: tag press is for an input", "use owner"},
		{with[int8]("secret,secret"), "field F", "twice"},
		{with[int8]("secret=1"), "field F", "no value"},
		{with[uint8]("owner"), "field F", "use an instep.Seat"},
		{with[struct{ fixed.Vec2 }]("position"), "field F", "use a fixed.Vec2"},
		{with[fixed.Num]("snap"), "field F", "integer counter"},
		{with[int32]("noblend"), "field F", "fixed.Num"},
		{with[int32]("precision=1/64"), "field F", "fixed.Num"},
		{with[fixed.Num]("precision=1/0"), "field F", "above 0"},
		{with[fixed.Num]("precision"), "field F", "precision=1/64"},
		{with[ship]("opaque"), "field F", "AppendBinary"},
		{with[int8](`secret\`), "field F", "malformed"},
		{reflect.TypeFor[twoOwners](), "field B", "already on A"},
	} {
		_, err := schema.Compile(c.state)
		if err == nil || !strings.Contains(err.Error(), c.place) || !strings.Contains(err.Error(), c.advice) {
			t.Errorf("%v: got %v, want %q and %q", c.state, err, c.place, c.advice)
		}
	}
}

func TestInputTagRefusals(t *testing.T) {
	type jump struct {
		Jump bool `instep:"press"`
	}
	for want, input := range map[string]reflect.Type{
		"is for a state":        with[int8]("secret"),
		"min=1: the range must": with[int8]("min=1"),
		"max=-1: the range":     with[int8]("max=-1"),
		"holds -128 to 127":     with[int8]("max=128"),
		"holds 0 to 255":        with[[2]uint8]("min=-1"),
		"use a sized integer":   with[bool]("max=1"),
		"needs its most":        with[string](""),
		"no place for its max":  with[[]string]("max=2"),
		"use only max":          with[[]int8]("min=0,max=2"),
		"use a slice":           with[int8]("queue"),
		"exclude each other":    with[[]int8]("max=2,queue,press"),
		"inside a slice":        with[[]jump]("max=2"),
		"around another":        with[jump]("press"),
		"belongs in the state":  with[instep.Rand](""),
	} {
		if _, err := schema.CompileInput(input); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "field F") {
			t.Errorf("%v: got %v, want the field and %q", input, err, want)
		}
	}
}

func TestSpecialTypesGoByExactType(t *testing.T) {
	type (
		Table  struct{ N int8 }
		health fixed.Num
		body   struct {
			fixed.Vec2
			Mass health
		}
		fleet struct {
			instep.Table[body]
			Flag int8
		}
		state struct {
			Fleet fleet
			Own   Table
		}
	)
	v := state{Fleet: fleet{Flag: 3}, Own: Table{4}}
	v.Fleet.Add(body{fixed.Vec2{X: fixed.Half}, 2})
	p, s := stateOf(t, v)
	const want = `{"Fleet":{"Table":{"1":{"Vec2":{"X":0.5,"Y":0},"Mass":2}},"Flag":3},"Own":{"N":4}}`
	if got := p.AppendJSON(nil, s); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestTagsAreHandedDown(t *testing.T) {
	p, err := schema.Compile(with[[]fixed.Vec2]("secret, noblend, const, precision=0.25"))
	if err != nil {
		t.Fatal(err)
	}
	want := schema.Tags{Secret: true, NoBlend: true, Const: true, Precision: fixed.One / 4}
	if y := p.Root.Fields[0].Elem.Fields[1]; y.Tags != want || y.Path != "F[].Y" {
		t.Errorf("%s has %+v", y.Path, y.Tags)
	}
}

func TestFingerprint(t *testing.T) {
	seen := map[uint64]reflect.Type{}
	for _, state := range []reflect.Type{
		with[int32](""), with[uint32](""), with[int64](""), with[fixed.Num](""), with[int32]("snap"), with[int32]("secret"),
		with[fixed.Num]("precision=1/2"), with[fixed.Num]("precision=1/4"), with[[2]int32](""), with[[3]int32](""),
		with[[]int32](""), with[instep.Table[int32]](""), with[struct{ A, B int8 }](""), with[struct{ B, A int8 }](""),
	} {
		p, err := schema.Compile(state)
		if err != nil {
			t.Fatal(err)
		}
		sum := schema.Fingerprint(p.Root)
		if other, ok := seen[sum]; ok {
			t.Errorf("%v and %v have one fingerprint", state, other)
		}
		seen[sum] = state
	}
	// Shipped clients and replay files hold this, on every platform.
	if got := schema.Fingerprint(compile[world](t).Root); got != 0x92511c4c88824e59 {
		t.Errorf("the fingerprint of world is now %#x", got)
	}
}
