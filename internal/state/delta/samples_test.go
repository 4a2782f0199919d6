package delta

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

func TestSamplesInTheManual(t *testing.T) {
	type Unit struct {
		X      fixed.Num `instep:"precision=1/64"`
		Health uint8
	}
	type State struct {
		Tick  uint32
		Units instep.Table[Unit]
		Name  string
	}
	manual, err := os.ReadFile("../../../docs/internals/deltas.md")
	if err != nil {
		t.Fatal(err)
	}
	p, older, s := start[State](t)
	s.Tick = 10
	s.Units.Add(Unit{fixed.One, 9})
	s.Units.Add(Unit{5 * fixed.One, 9})
	newer := clone(p, older)
	s = (*State)(newer.Ptr)
	s.Tick = 12
	s.Units.Get(1).X += fixed.Half

	for name, change := range map[string]func(*State){
		"none":     func(*State) {},
		"tick":     func(s *State) { s.Tick = 15 },
		"moved":    func(s *State) { s.Units.Get(1).X = fixed.Ratio(145, 64) },
		"exact":    func(s *State) { s.Units.Get(2).X += 3 },
		"replaced": func(s *State) { s.Units.Remove(1); s.Units.Add(Unit{0, 7}) },
		"named":    func(s *State) { s.Name = "Hi" },
	} {
		view := clone(p, newer)
		change((*State)(view.Ptr))
		b := fmt.Sprintf("% x", roundTrip(t, p, view, Base{newer, 3}, Base{older, 5}))
		if !regexp.MustCompile(`\| delta ` + name + " .*`" + b + "` \\|").Match(manual) {
			t.Errorf("delta %s is %s, and the manual differs", name, b)
		}
	}
}
