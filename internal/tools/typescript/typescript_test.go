package typescript

import (
	"os"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/rules"
)

func generate(t *testing.T, game instep.AnyGame) string {
	r, err := rules.Of(game)
	if err != nil {
		t.Fatal(err)
	}
	return string(Generate(r))
}

// The example's code is checked against that file by the TypeScript compiler.
func TestExampleHasTodaysTypes(t *testing.T) {
	kept, err := os.ReadFile("../../../examples/phaser/src/arena.d.ts")
	if got := generate(t, arena.Game); err != nil || got != strings.ReplaceAll(string(kept), "\r\n", "\n") {
		t.Errorf("%v: run npm run types in examples/phaser, which gives\n%s", err, got)
	}
}

type (
	Map         struct{ class uint8 }
	Pair[T any] struct{ A T }
	awkward     struct {
		Level  Map
		Small  Pair[int8]
		Truths Pair[bool]
		Grid   [2][]struct{ At fixed.Vec2 }
		Rows   instep.Table[[]string]
	}
	orders struct {
		Goal fixed.Vec2
		IDs  []uint64 `instep:"max=2"`
	}
)

func TestNamesNeverCollide(t *testing.T) {
	got := generate(t, instep.Game[awkward, orders]{Name: "a\nb", Seats: 1, TickRate: 1, Step: func(s *awkward, _ *instep.Frame[orders]) { s.Level.class++ }})
	for _, want := range []string{
		`game "a\nb"`, "Level: Map2;", "interface Map2 {\n  class: number;", "Small: Pair;", "interface Pair2 {\n  A: boolean;",
		"Grid: {\n    At: Vec2;\n  }[][];", "Rows: Map<number, string[]>;", "Goal?: Vec2Input;", "IDs?: (number | bigint)[];",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}
