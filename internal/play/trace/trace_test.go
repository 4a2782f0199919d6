package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

type input struct {
	Move   int8 `instep:"min=-50,max=50"`
	aim    fixed.Angle
	At     fixed.Vec2
	Keys   [2]bool
	Say    string  `instep:"max=8"`
	Jump   bool    `instep:"press"`
	Orders []uint8 `instep:"queue,max=2"`
}

var game = func() *rules.Rules {
	r, err := rules.Of(instep.Game[struct{}, input]{
		Name: "test", Seats: 4, TickRate: 30, Step: func(*struct{}, *instep.Frame[input]) {},
		Bot: func(_ *struct{}, seat instep.Seat, _ *instep.Rand) input { return input{Move: int8(seat), Jump: true} },
	})
	if err != nil {
		panic(err)
	}
	return r
}()

type anyState struct{}

func (anyState) Predicted() (*schema.State, instep.Tick) { return game.State.New(), 0 }

func read(text string) (Trace, error) { return Read(game.Input, "in.jsonl", strings.NewReader(text)) }

func TestFilesReadAlikeHoweverSaved(t *testing.T) {
	want, err := read("{\"Move\":1,\"Jump\":true}\n{\"Move\":50}\n")
	if err != nil || len(want) != 2 {
		t.Fatal(want, err)
	}
	for _, text := range []string{
		"\ufeff{\"Move\":1,\"Jump\":true}\r\n{\"Move\":50}",
		"\n  { \"jump\": true, \"MOVE\": 1.0 }\t\n\r\n{\"Move\":99,\"Orders\":null}\n\n",
		"\xff\xfe" + strings.Join(strings.Split("{\"Move\":1,\"Jump\":true}\r\n{\"Move\":50}", ""), "\x00") + "\x00",
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestBadLinesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{"Mvoe":1}`:                   `unknown field "Mvoe": the input has Move, aim, At`,
		`{"Move":300}`:                 "Move is 300: use a whole number from -50 to 50",
		`{"Move":1,"move":2}`:          "Move is given twice",
		`{"Move":"1"}`:                 `Move is "1": use a whole number`,
		`{"At":{"X":true}}`:            "At.X is true: use a number",
		`{"Jump":1}`:                   "Jump is 1: use true or false",
		`{"Keys":[true,true,true]}`:    "Keys has 3 elements: the most is 2",
		`{"Orders":7}`:                 "Orders is 7: use a list",
		`{"Move":1} {"Move":2}`:        "one whole JSON object on each line",
		`{"Move":`:                     "one whole JSON object on each line",
		`null`:                         "the input is null: use a JSON object",
		strings.Repeat(" ", maxLine+1): "longer than 1 MiB",
	} {
		if _, err := read("{}\n\n" + line); err == nil || !strings.HasPrefix(err.Error(), "in.jsonl:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %s", line, err, want)
		}
	}
	if _, err := read("\n"); err == nil || !strings.Contains(err.Error(), "has no inputs") {
		t.Errorf("an empty file: %v", err)
	}
}

func TestAnExportedInputReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dice, in := instep.NewRand(rapid.Uint64().Draw(t, "seed")), game.Input.New()
		game.Input.Random(in, dice.Uint64)
		(*input)(in).Say = "é\"<"
		line := game.Input.Root.AppendJSON(nil, in)
		trace, err := read(string(line))
		if err != nil {
			t.Fatal(err)
		}
		if got := NewFeed(game, []Trace{trace}, 0, 0).Next(0, nil); !slices.Equal(game.Input.Encode(nil, got), game.Input.Encode(nil, in)) {
			t.Fatalf("%s reads as %s", line, game.Input.Root.AppendJSON(nil, got))
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(`{"Move":-3,"aim":90.5,"At":{"X":1.5},"Keys":[true],"Say":"hi","Jump":true,"Orders":[1,2,3]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if trace, err := read(text); err == nil {
			NewFeed(game, []Trace{trace}, 0, 0).Next(0, nil)
		} else if !strings.HasPrefix(err.Error(), "in.jsonl") {
			t.Errorf("the error names no place: %v", err)
		}
	})
}

func TestSeatsTakeSortedFilesInTurn(t *testing.T) {
	dir := t.TempDir()
	for move, name := range []string{"a.jsonl", "b.jsonl", "c[1].txt"} {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, `{"Move":%d}`, move), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	traces, err := Load(game.Input, []string{filepath.Join(dir, "c[1].txt"), filepath.Join(dir, "*.jsonl")})
	if err != nil {
		t.Fatal(err)
	}
	for seat, want := range []int8{0, 1, 2, 0} {
		if got := (*input)(NewFeed(game, traces, instep.Seat(seat), 0).Next(0, nil)).Move; got != want {
			t.Errorf("seat %d plays file %d, want %d", seat, got, want)
		}
	}
	for _, pattern := range []string{filepath.Join(dir, "*.json"), dir, "["} {
		if _, err := Load(game.Input, []string{pattern}); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", pattern)) {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func TestEachPressIsFedOnceAtAnyFrameRate(t *testing.T) {
	// Ten ticks, with two presses back to back and more orders than fit in one input.
	trace, err := read(`{"Move":7,"Jump":true,"Orders":[1,2,3]}` + "\n" + `{"Move":7,"Jump":true}` + strings.Repeat("\n"+`{"Move":7}`, 8))
	if err != nil {
		t.Fatal(err)
	}
	for _, fps := range []time.Duration{15, 29, 30, 60, 144} {
		feed, jumps := NewFeed(game, []Trace{trace}, 0, 0), 0
		var orders []uint8
		for now := time.Duration(0); now < 990*time.Millisecond; now += time.Second / fps {
			in := (*input)(feed.Next(time.Hour+now, nil))
			orders = append(orders, in.Orders...)
			if in.Jump {
				jumps++
			}
			if in.Move != 7 {
				t.Fatalf("%d fps: Move is %d at %v", fps, in.Move, now)
			}
		}
		if jumps != 6 || !slices.Equal(orders, slices.Repeat([]uint8{1, 2, 3}, 3)) {
			t.Errorf("%d fps: %d jumps and orders %v in three rounds", fps, jumps, orders)
		}
	}
}

func TestTheBotPlaysOnceATick(t *testing.T) {
	feed, jumps := NewFeed(game, nil, 3, 1), 0
	for frame := range time.Duration(100) {
		now := frame * 10 * time.Millisecond
		if frame >= 50 {
			now += time.Minute // nobody plays a frozen game
		}
		if in := (*input)(feed.Next(now, anyState{})); in.Move != 3 {
			t.Fatalf("Move is %d", in.Move)
		} else if in.Jump {
			jumps++
		}
	}
	if jumps != 30 {
		t.Errorf("%d jumps in a second, want 30", jumps)
	}
}
