package schema_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

func TestEveryPokedLeafIsFound(t *testing.T) {
	p, want := playedWorld(t, 4, 25)
	saved := encode(t, p, want)
	leaves := p.Leaves(want)
	if len(leaves) < 50 {
		t.Fatalf("only these leaves: %v", leaves)
	}
	for _, leaf := range leaves {
		got := clone(p, want)
		if err := p.CheckPath(leaf); err != nil {
			t.Fatal(err)
		}
		if err := p.Poke(got, leaf); err != nil {
			t.Fatal(err)
		}
		diff := p.Diff(got, want, 10)
		if len(diff) != 1 || diff[0].Field != leaf || diff[0].Got == diff[0].Want || p.Hash(got) == p.Hash(want) {
			t.Fatalf("poking %s gave %v, and hashes %x and %x", leaf, diff, p.Hash(got), p.Hash(want))
		}
	}
	if string(encode(t, p, want)) != string(saved) {
		t.Error("a poke reached the original")
	}
}

func TestDiff(t *testing.T) {
	var a, b world
	for range 3 {
		a.Shots.Add(shot{Bounces: -1})
		b.Shots.Add(shot{Bounces: -1})
	}
	a.Shots.Remove(1)
	b.Shots.Get(2).Speed = fixed.Half
	a.Shots.Add(shot{})
	a.Grid, b.Grid = [][]int8{{-1}}, [][]int8{{2}, nil}
	b.Teams[1].Motto = "a\nb"
	a.Physics.add(1)
	p, got := stateOf(t, a)
	_, want := stateOf(t, b)

	expected := []schema.Difference{
		{Field: "Teams[1].Motto", Got: `""`, Want: `"a\nb"`},
		{Field: "Shots[1]", Got: "no row", Want: "a row"},
		{Field: "Shots[2].Speed", Got: "0", Want: "0.5"},
		{Field: "Shots[4]", Got: "a row", Want: "no row"},
		{Field: "Shots", Got: "last ID 4", Want: "last ID 3"},
		{Field: "Grid", Got: "length 1", Want: "length 2"},
		{Field: "Grid[0][0]", Got: "-1", Want: "2"},
		{Field: "Physics", Got: "1 bytes with hash 8a4127811b21e730", Want: "0 bytes with hash ef46db3751d8e999"},
	}
	for _, limit := range []int{100, 2} {
		if diff := p.Diff(got, want, limit); !reflect.DeepEqual(diff, expected[:min(limit, len(expected))]) {
			t.Errorf("limit %d: got %q", limit, diff)
		}
	}
}

func TestBadPaths(t *testing.T) {
	p, s := playedWorld(t, 1, 1)
	for _, c := range []struct {
		path, want string
		typeAllows bool
	}{
		{"", `the state has no field ""`, false},
		{"Units[1].Helth", `Units[1] has no field "Helth": use one of Owner, Pos`, false},
		{"Units[1].Pos", "Units[1].Pos is a struct: follow it with a dot and one of X, Y", false},
		{"Units.Alive", "Units must be followed by a number", false},
		{"Units[-1].Alive", "Units must be followed by a number", false},
		{"Units[0].Alive", "IDs start at 1", false},
		{"Teams[2].Score", "Teams has no element 2: its length is 2", false},
		{"Tick.X", "Tick is a", false},
		{"Physics", "opaque", false},
		{"Units[99].Alive", "Units has no row with ID 99", true},
		{"Terrain[3]", "Terrain has no element 3", true},
	} {
		if err := p.Poke(s, c.path); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Poke(%q) gave %v, want %q", c.path, err, c.want)
		}
		if err := p.CheckPath(c.path); (err == nil) != c.typeAllows {
			t.Errorf("CheckPath(%q) gave %v", c.path, err)
		}
	}
}

func TestJSON(t *testing.T) {
	type state struct {
		text  string
		Dice  instep.Rand
		Aim   fixed.Angle
		None  []bool
		Empty instep.Table[bool]
		World *engine `instep:"opaque"`
	}
	p, s := stateOf(t, state{text: "</script>\",", Dice: instep.NewRand(255), Aim: 1 << 30})
	const want = `{"text":"\u003c/script\u003e\",","Dice":"0x00000000000000ff","Aim":90,"None":[],"Empty":{},"World":null}`
	if got := p.AppendJSON(nil, s); string(got) != want {
		t.Errorf("got %s", got)
	}
	if p, s := playedWorld(t, 5, 20); !json.Valid(p.AppendJSON(nil, s)) {
		t.Errorf("not JSON: %s", p.AppendJSON(nil, s))
	}
}
