package browser

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

type order struct{ Units [2]uint16 }

type input struct {
	X      int8 `instep:"min=-50,max=50"`
	Big    uint64
	fire   bool
	Aim    fixed.Angle
	At     fixed.Vec2
	Chat   string  `instep:"max=8"`
	Orders []order `instep:"queue,max=2"`
}

func inputFrom(t *testing.T, text string) (input, error) {
	plan, err := schema.CompileInput(reflect.TypeFor[input]())
	if err != nil {
		t.Fatal(err)
	}
	in := input{X: 9, Chat: "stale"}
	err = setInput(plan.Root, unsafe.Pointer(&in), text)
	return in, err
}

func TestInputFromJSON(t *testing.T) {
	for text, want := range map[string]input{
		`{}`:                                   {},
		`{"X": null}`:                          {}, // as JSON.stringify writes NaN
		`{"X": -3.6}`:                          {X: -4},
		`{"X": 1000, "Big": 1e30}`:             {X: 50, Big: math.MaxUint64},
		`{"X": -1e30, "Big": -1}`:              {X: -50},
		`{"X": true, "fire": 1}`:               {X: 1, fire: true},
		`{"fire": true, "Chat": "gg"}`:         {fire: true, Chat: "gg"},
		`{"At": {"X": 1.5, "Y": -2}}`:          {At: fixed.Vec2{X: fixed.One + fixed.Half, Y: fixed.Int(-2)}},
		`{"Aim": -1.5707963267948966}`:         {Aim: fixed.Degrees(fixed.Int(270))},
		`{"Orders": [{"Units": [7]}, {}, {}]}`: {Orders: []order{{Units: [2]uint16{7}}, {}, {}}},
	} {
		if got, err := inputFrom(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestWrongInputNamesTheField(t *testing.T) {
	for text, want := range map[string]string{
		`{"x": 1}`:                           `the input has no field "x": it has X, Big, fire`,
		`{"At": 1}`:                          "At has the type fixed.Vec2, so it cannot be 1",
		`{"X": "left"}`:                      `X has the type int8, so it cannot be "left"`,
		`{"Orders": [{"Units": [1, 2, 3]}]}`: "Orders[].Units has room for 2 elements, not 3",
		`7`:                                  "the input has the type",
	} {
		if _, err := inputFrom(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
