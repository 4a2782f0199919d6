package check_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/check"
)

type worker struct {
	Load  int32
	Force int32 `instep:"scratch"`
}

type workshop struct {
	Total   int64
	Spare   []*worker `instep:"scratch"`
	Workers instep.Table[worker]
	Search  struct {
		open  []int32
		marks [4]bool
		next  uint8
	} `instep:"scratch"`
}

func TestScratchIsFilledWithRubbishAndNamed(t *testing.T) {
	for name, c := range map[string]struct {
		step  func(s *workshop)
		field string
	}{
		"set before it is read": {func(s *workshop) {
			s.Search.open, s.Spare = append(s.Search.open[:0], 1, 2), s.Spare[:0]
			for _, w := range s.Workers.All() {
				w.Force, s.Spare = s.Search.open[1], append(s.Spare, w)
			}
			s.Spare[0].Load += s.Spare[0].Force
		}, ""},
		"never emptied": {func(s *workshop) {
			s.Search.open = append(s.Search.open, 1)
			s.Total = int64(len(s.Search.open))
		}, "Search"},
		"taken to be zero": {func(s *workshop) {
			if s.Search.marks[2] {
				s.Total++
			}
		}, "Search"},
		"a cache": {func(s *workshop) {
			if s.Search.open == nil {
				s.Search.open = []int32{7}
			}
			s.Total += int64(s.Search.open[0])
		}, "Search"},
		"an index": {func(s *workshop) { s.Search.marks[s.Search.next] = true }, "Search"},
		"in a row": {func(s *workshop) { s.Total += int64(s.Workers.Get(1).Force) }, "Workers[].Force"},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := rules.Of(instep.Game[workshop, struct{}]{
				Name: "workshop", Seats: 1, TickRate: 10,
				Init: func(s *workshop, _ instep.Setup) error { s.Workers.Add(worker{}); return nil },
				Step: func(s *workshop, _ *instep.Frame[struct{}]) { c.step(s) },
			})
			if err != nil {
				t.Fatal(err)
			}
			err = check.Run(r, check.Options{Ticks: 40})
			e, _ := errors.AsType[*check.Error](err)
			if c.field == "" && err != nil || c.field != "" && (e == nil || e.Fault != check.ReadScratch || !strings.Contains(e.Error(), "field "+c.field+" held")) {
				t.Errorf("got %v, want the field %q", err, c.field)
			}
		})
	}
}
