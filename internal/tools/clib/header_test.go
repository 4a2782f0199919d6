package clib

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/rules"
)

type pair[T any] struct{ A, B T }

type awkward struct {
	Class, New, MaxHP, maxHp, Größe int8
	Nothing                         struct{}
	Grid                            [2][3]uint16
	Rows                            [][2]fixed.Vec2
	Nested                          [][]string
	Empties                         []struct{}
	Pairs                           instep.Table[pair[fixed.Quat]]
	Other                           pair[bool]
	Inner                           struct{ Dice instep.Rand }
	Work                            []int `instep:"scratch"`
}

const usesAwkward = `#include "game.h"
int use(const n2_a_b_state *s, instep_handle h) {
	n2_a_b_input nothing = {0};
	return s->class_ + s->new_ + s->max_hp + s->max_hp_2 + s->grid[1][2] + (int)s->rows.items[0][1].y + s->nested.items[0].items[0].items[0] +
		(int)s->pairs.items[0].b.w + (int)s->pairs.ids[0] + s->other.a + (int)s->inner.dice + instep_update(h, &nothing);
}`

// The header checks the size of each struct itself.
func TestAnAwkwardGamesHeaderIsCleanCAndCPlusPlus(t *testing.T) {
	r, err := rules.Of(instep.Game[awkward, struct{}]{
		Name: "2 a*/b", Seats: 1, TickRate: 1, Step: func(s *awkward, _ *instep.Frame[struct{}]) { s.maxHp++ },
	})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, text := range map[string][]byte{"game.h": Header(r), "use.c": []byte(usesAwkward)} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, language := range [][]string{{"gcc", "c", "c99"}, {"g++", "c++", "c++11"}} {
		if _, err := exec.LookPath(language[0]); err != nil && os.Getenv("CI") == "" {
			t.Skip("it needs gcc and g++")
		}
		out, err := exec.Command(language[0], "-x", language[1], "-std="+language[2], "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", filepath.Join(dir, "use.c")).CombinedOutput()
		if err != nil {
			t.Errorf("as %s: %v\n%s", language[2], err, out)
		}
	}
}
