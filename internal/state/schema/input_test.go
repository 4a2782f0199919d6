package schema_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

type inputOrder struct {
	Units []uint32 `instep:"max=100"`
	To    fixed.Vec2
}

type inputHand struct {
	Grip uint8 `instep:"max=5"`
	Tap  bool  `instep:"press"`
}

type everyInput struct {
	run    bool
	Move   [2]int8 `instep:"min=-50,max=50"`
	Aim    fixed.Angle
	Wide   int64 `instep:"min=-3"`
	Huge   uint64
	Down   int16 `instep:"min=-4,max=0"`
	Hands  [2]inputHand
	Orders []inputOrder         `instep:"queue,max=4"`
	Cast   struct{ X, Y int16 } `instep:"press"`
	Say    string               `instep:"press,max=200"`
	Keys   []bool               `instep:"max=5"`
	Pings  []uint8              `instep:"queue,max=2"`
}

func inputPlan[I any](t testing.TB) *schema.InputPlan {
	t.Helper()
	p, err := schema.CompileInput(reflect.TypeFor[I]())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func resent(p *schema.InputPlan, in everyInput) (out everyInput) {
	p.Decode(unsafe.Pointer(&out), p.Encode(nil, unsafe.Pointer(&in)))
	return out
}

func TestInputIsClamped(t *testing.T) {
	got := resent(inputPlan[everyInput](t), everyInput{
		run: true, Move: [2]int8{-128, 51}, Aim: math.MaxUint32, Wide: math.MinInt64, Huge: math.MaxUint64, Down: 3,
		Hands: [2]inputHand{{Grip: 6}, {5, true}}, Say: "a" + strings.Repeat("é", 100),
		Keys: make([]bool, 6), Pings: []uint8{1, 2, 3},
	})
	want := everyInput{
		run: true, Move: [2]int8{-50, 50}, Aim: math.MaxUint32, Wide: -3, Huge: math.MaxUint64,
		Hands: [2]inputHand{{Grip: 5}, {5, true}}, Say: "a" + strings.Repeat("é", 99),
		Keys: make([]bool, 5), Pings: []uint8{1, 2},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// checkInputBytes decodes b into in, which may hold an earlier input.
func checkInputBytes(t interface{ Fatalf(string, ...any) }, p *schema.InputPlan, in *everyInput, b []byte) {
	var fresh everyInput
	p.Decode(unsafe.Pointer(in), b)
	p.Decode(unsafe.Pointer(&fresh), append(bytes.Clone(b), make([]byte, schema.MaxInput)...))
	if !reflect.DeepEqual(*in, fresh) || cap(in.Orders) != len(in.Orders) || cap(in.Keys) != len(in.Keys) {
		t.Fatalf("decoded %+v, but with zeros added and into a new input %+v", *in, fresh)
	}
	if n := len(p.Encode(nil, unsafe.Pointer(in))); n > schema.MaxInput {
		t.Fatalf("the input takes %d bytes", n)
	}
	if again := resent(p, *in); !reflect.DeepEqual(again, *in) {
		t.Fatalf("decoded %+v, which is sent as %+v", *in, again)
	}
}

func TestAnyBytesAreAnInput(t *testing.T) {
	p := inputPlan[everyInput](t)
	var in everyInput
	rapid.Check(t, func(t *rapid.T) {
		b := rapid.SliceOfN(rapid.Byte(), 0, 60).Draw(t, "bytes")
		checkInputBytes(t, p, &in, append(b, bytes.Repeat([]byte{0xFF}, rapid.IntRange(0, 1100).Draw(t, "ones"))...))
	})
}

func FuzzInput(f *testing.F) {
	p := inputPlan[everyInput](f)
	f.Add([]byte{})
	f.Add(bytes.Repeat([]byte{0xFF}, 1100))
	f.Fuzz(func(t *testing.T, b []byte) { checkInputBytes(t, p, new(everyInput), b) })
}

func TestActsLandOnceAndInOrder(t *testing.T) {
	p := inputPlan[everyInput](t)
	in := everyInput{Aim: 7, Keys: []bool{true}, Hands: [2]inputHand{{Grip: 1}, {Tap: true}}, Say: "gg", Pings: []uint8{0, 1, 2}}
	in.Cast.Y = -1
	for i := range 5 {
		in.Orders = append(in.Orders, inputOrder{Units: make([]uint32, 100), To: fixed.Vec2{X: fixed.Num(i)}})
	}
	if got := resent(p, in); !reflect.DeepEqual(got.Orders, in.Orders[:2]) || len(got.Pings) != 2 {
		t.Errorf("Encode kept %d orders and %d pings, want the 2 of each that fit", len(got.Orders), len(got.Pings))
	}

	held := everyInput{Aim: 7, Keys: []bool{true}, Hands: [2]inputHand{{Grip: 1}}}
	ticks := make([]everyInput, 3)
	for i := range ticks {
		ticks[i] = in
		p.Hold(unsafe.Pointer(&ticks[i]), unsafe.Pointer(&in))
		if !reflect.DeepEqual(ticks[i], held) || &ticks[i].Keys[0] == &in.Keys[0] {
			t.Fatalf("Hold gave %+v, want a deep copy of %+v", ticks[i], held)
		}
	}
	orders := 0
	p.Commands(unsafe.Pointer(&in), func(field int, value []byte) {
		tick := 0
		for !p.Put(unsafe.Pointer(&ticks[tick]), field, value) {
			tick++
		}
		if p.IsQueue(field) {
			orders++
		} else if p.Put(unsafe.Pointer(&ticks[tick]), field, value) {
			t.Errorf("press %d landed twice in one tick", field)
		}
	})
	want := []everyInput{in, held, held}
	want[0].Orders, want[1].Orders, want[2].Orders = in.Orders[:2], in.Orders[2:4], in.Orders[4:]
	want[0].Pings, want[1].Pings = in.Pings[:2], in.Pings[2:]
	if orders != 8 || !reflect.DeepEqual(ticks, want) {
		t.Errorf("%d orders gave %+v\nwant %+v", orders, ticks, want)
	}
}

func TestAPressWaitsForRoom(t *testing.T) {
	p := inputPlan[everyInput](t)
	order := inputOrder{Units: make([]uint32, 100)}
	full, said := everyInput{Orders: []inputOrder{order, order}}, everyInput{Say: strings.Repeat("x", 200)}
	p.Commands(unsafe.Pointer(&said), func(field int, value []byte) {
		if p.Put(unsafe.Pointer(&full), field, value) || full.Say != "" {
			t.Error("the press went into a full input")
		}
		full.Orders = full.Orders[:1]
		p.Put(unsafe.Pointer(&full), field, value)
	})
	if full.Say != said.Say {
		t.Error("the press did not go in once there was room")
	}
}

func TestInputsThatCannotFitAreRefused(t *testing.T) {
	for field, typ := range map[string]reflect.Type{
		"Deep.Pad": reflect.TypeFor[struct {
			A    bool
			Deep struct{ Pad [1000]uint8 }
		}](),
		"Lines": reflect.TypeFor[struct {
			Lines [1000]struct {
				Words []struct {
					Text string `instep:"max=65535"`
				} `instep:"max=65535"`
			}
		}](),
		"Orders[].Units": reflect.TypeFor[struct {
			Orders []struct {
				Kind  uint8
				Units []uint32 `instep:"max=250"`
			} `instep:"queue,max=1"`
		}](),
		"Pad": reflect.TypeFor[struct {
			Pad    [600]uint8
			Orders []inputOrder `instep:"queue,max=1"`
		}](),
	} {
		if _, err := schema.CompileInput(typ); err == nil || !strings.Contains(err.Error(), "field "+field+":") {
			t.Errorf("got %v, want an error that names %s", err, field)
		}
	}
	inputPlan[struct{ Pad [1000]uint8 }](t)
}

func TestRandomInputsAreLikeAPlayers(t *testing.T) {
	p := inputPlan[everyInput](t)
	random := rand.New(rand.NewPCG(1, 2))
	var in everyInput
	counts := map[string]int{}
	for range 1000 {
		aim := in.Aim
		p.Random(unsafe.Pointer(&in), random.Uint64)
		if sent := resent(p, in); !reflect.DeepEqual(sent, in) {
			t.Fatalf("%+v is sent as %+v", in, sent)
		}
		for what, did := range map[string]bool{"aims": in.Aim != aim, "taps": in.Hands[1].Tap, "says": in.Say != "", "orders": in.Orders != nil} {
			if did {
				counts[what]++
			}
		}
	}
	for _, what := range []string{"aims", "taps", "says", "orders"} {
		if n := counts[what]; n < 10 || n > 150 {
			t.Errorf("the player %s in %d ticks of 1000", what, n)
		}
	}
}

func TestInputsAllocateNothingOnceWarm(t *testing.T) {
	p := inputPlan[everyInput](t)
	in := unsafe.Pointer(&everyInput{Say: strings.Repeat("x", 99), Keys: []bool{true}, Orders: []inputOrder{{Units: []uint32{1}}}})
	out, held := p.New(), p.New()
	var b []byte
	if n := testing.AllocsPerRun(10, func() {
		b = p.Encode(b[:0], in)
		p.Decode(out, b)
		p.Hold(held, in)
	}); n > 0 {
		t.Errorf("%v allocations a tick", n)
	}
}

func TestInputSamplesInTheManual(t *testing.T) {
	type Input struct {
		Jump   bool     `instep:"press"`
		MoveX  int8     `instep:"min=-50,max=50"`
		Orders []uint16 `instep:"queue,max=3"`
		Aim    uint8
		Say    string `instep:"max=7"`
	}
	manual, err := os.ReadFile("../../../docs/internals/deltas.md")
	if err != nil {
		t.Fatal(err)
	}
	for name, in := range map[string]*Input{
		"zero":  {},
		"held":  {Jump: true, MoveX: -2, Aim: 9},
		"lists": {MoveX: 99, Orders: []uint16{258}, Say: "A"},
	} {
		b := fmt.Sprintf("% x", inputPlan[Input](t).Encode(nil, unsafe.Pointer(in)))
		if !regexp.MustCompile(`\| input ` + name + " .*`" + b + "` \\|").Match(manual) {
			t.Errorf("input %s is %s, and the manual differs", name, b)
		}
	}
}
