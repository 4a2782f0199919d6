package csharp

import (
	"os"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/rules"
)

// sdk/unity/test.sh compiles what is generated, and compares its encoding with Go's.

func generate(t *testing.T, game instep.AnyGame, namespace string) (string, error) {
	t.Helper()
	r, err := rules.Of(game)
	if err != nil {
		t.Fatal(err)
	}
	source, err := Generate(r, namespace)
	return string(source), err
}

func gameOf[S, I any](name string) instep.AnyGame {
	return instep.Game[S, I]{Name: name, Version: "\"é\"", Seats: 1, TickRate: 1, Step: func(*S, *instep.Frame[I]) {}}
}

func TestSampleIsUpToDate(t *testing.T) {
	const path = "../../../sdk/unity/Samples~/Arena/Arena.g.cs"
	sample, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := generate(t, arena.Game, ""); err != nil || got != strings.ReplaceAll(string(sample), "\r", "") {
		t.Fatalf("write %s again with gen csharp --game arena (error: %v)", path, err)
	}
}

func TestNames(t *testing.T) {
	type text struct {
		Text, class uint8
		Class       [2][3]int16
	}
	_ = text{class: 1}
	type state struct {
		Rows []struct{ Inner text }
	}
	got, err := generate(t, gameOf[state, struct{ Go bool }]("3d tanks"), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"namespace _3dTanks", `"\u0022\u00e9\u0022"`, "struct Text_", "byte Class;", "short[][] Class_;", "Slice<RowsItem> Rows;", "struct Input : IInput",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	if _, err := generate(t, arena.Game, "My Game;"); err == nil || !strings.Contains(err.Error(), "namespace") {
		t.Errorf("a bad namespace gave %v", err)
	}
	if _, err := generate(t, gameOf[struct{ A uint8 }, fixed.Vec2]("g"), ""); err == nil || !strings.Contains(err.Error(), "wrap") {
		t.Errorf("a vector as the input gave %v", err)
	}
}
