package schema_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/rowid"
	"github.com/instep/instep/internal/state/schema"
)

// However a state came to be, it must have the same future.
func TestRestoredStateActsLikeTheOriginal(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p, tidied := playedWorld(t, seed, 0)
			ring := []*schema.State{clone(p, tidied), p.New(), p.New()}
			for tick := 1; tick < 150; tick++ {
				before, copied := ring[(tick-1)%3], ring[tick%3]
				saved := encode(t, p, before)
				restored := p.New()
				if err := p.Decode(restored, saved); err != nil {
					t.Fatal(err)
				}
				p.Copy(copied, before)
				p.Tidy(tidied)
				for _, s := range []*schema.State{tidied, copied, restored} {
					as[world](s).step()
				}
				p.Detach(copied)
				mustMatch(t, p, copied, tidied)
				mustMatch(t, p, restored, tidied)
				if string(encode(t, p, before)) != string(saved) {
					t.Fatalf("tick %d changed the state that it was copied from", tick)
				}
			}
		})
	}
}

func TestNormalForm(t *testing.T) {
	type lists struct{ A, B, Empty []int32 }
	p := compile[lists](t)
	for name, normalise := range map[string]func(*schema.State) *schema.State{
		"Copy": func(s *schema.State) *schema.State { return clone(p, s) },
		"Tidy": func(s *schema.State) *schema.State { p.Tidy(s); return s },
		"Seal": func(s *schema.State) *schema.State { p.Seal(s); return s },
	} {
		s, shared := p.New(), make([]int32, 2, 10)
		*as[lists](s) = lists{shared, shared, shared[:0]}
		got := as[lists](normalise(s))
		got.A[0] = 1
		if cap(got.A) != 2 || cap(got.B) != 2 || got.Empty != nil || got.B[0] != 0 || shared[0] != 0 {
			t.Errorf("%s left %#v, with capacities %d and %d", name, *got, cap(got.A), cap(got.B))
		}
	}
}

func TestCopiesAreDeeplyEqual(t *testing.T) {
	p, s := playedWorld(t, 1, 30)
	_, used := playedWorld(t, 2, 50)
	p.Copy(used, s)
	if !reflect.DeepEqual(as[world](used), as[world](clone(p, s))) {
		t.Error("reflect.DeepEqual tells two copies of a state apart")
	}
}

func TestCopyAllocatesNothingOnceWarm(t *testing.T) {
	type state struct {
		Name  string
		Lists [][]shot
		Units instep.Table[unit]
	}
	var big state
	for i := range 40 {
		big.Lists = append(big.Lists, make([]shot, i))
		u := big.Units.Get(big.Units.Add(unit{}))
		u.Cargo.Add(1)
	}
	p, a := stateOf(t, big)
	_, b := stateOf(t, state{Name: "small", Lists: [][]shot{make([]shot, 3)}})
	dst := p.New()
	if n := testing.AllocsPerRun(1, func() {
		p.Copy(dst, b)
		p.Tidy(dst)
		p.Copy(dst, a)
		p.Tidy(dst)
		p.Copy(dst, a)
		p.Tidy(dst)
		p.Tidy(dst)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// An hour at 30 ticks a second, with some rows that outlive all the others.
func TestChurnTakesNoMemory(t *testing.T) {
	type state struct{ Shots instep.Table[shot] }
	p := compile[state](t)
	now, next, tick := p.New(), p.New(), 0
	play := func(ticks int) {
		for range ticks {
			p.Copy(next, now)
			now, next, tick = next, now, tick+1
			shots := &as[state](now).Shots
			for range 1 + 60*max(0, tick%7-5) {
				shots.Add(shot{Hot: tick%5000 == 0})
			}
			for id, s := range shots.All() {
				s.Bounces++
				if s.Bounces > 3 && (!s.Hot || id%64 != 0) {
					shots.Remove(id)
				}
			}
		}
	}
	play(100)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	play(30 * 3600)
	runtime.ReadMemStats(&after)
	if grown := after.TotalAlloc - before.TotalAlloc; grown > 64<<10 {
		t.Errorf("allocated %d bytes", grown)
	}
}

func TestConstIsSharedAndNeverWrittenThrough(t *testing.T) {
	p, first := playedWorld(t, 1, 5)
	second := clone(p, first)
	if &as[world](first).Terrain[0] != &as[world](second).Terrain[0] {
		t.Error("Copy did not share the terrain")
	}
	want := clone(p, first)
	p.Seal(want)

	_, other := stateOf(t, world{Terrain: []uint16{7, 8, 9}})
	if err := p.Decode(first, encode(t, p, other)); err != nil {
		t.Fatal(err)
	}
	mustMatch(t, p, first, other)
	mustMatch(t, p, second, want)

	if p.ConstChanged(second) {
		t.Error("ConstChanged with no change")
	}
	as[world](second).Terrain[1]++
	if !p.ConstChanged(second) || p.Hash(second) != p.Hash(want) {
		t.Error("a write to the terrain must show in ConstChanged, and not in Hash")
	}
}

func TestConstInARowIsOrdinary(t *testing.T) {
	type state struct{ Teams []team }
	p, s := stateOf(t, state{[]team{{Name: "red"}}})
	before := p.Hash(s)
	as[state](s).Teams[0] = team{Name: "blue"}
	if p.Hash(s) == before {
		t.Error("replacing a row did not change the hash")
	}
}

func TestOpaqueFailureIsReported(t *testing.T) {
	p, s := playedWorld(t, 1, 1)
	as[world](s).Physics.add(0xff)
	for _, s := range []*schema.State{s, clone(p, s), clone(p, clone(p, s))} {
		if _, err := p.Encode(nil, s); err == nil || !strings.Contains(err.Error(), "AppendBinary: a body escaped") {
			t.Errorf("Encode gave %v", err)
		}
	}
}

func TestEditing(t *testing.T) {
	type state struct {
		Units instep.Table[unit]
		Grid  [][]int8
	}
	var v state
	for i := range 20 {
		v.Units.Get(v.Units.Add(unit{Owner: instep.Seat(i)})).Cargo.Add(int16(i))
	}
	v.Grid = [][]int8{{1}, {2, 3}}
	p, s := stateOf(t, v)
	units, grid := p.Root.Fields[0], p.Root.Fields[1]

	old := units.Rows(units.At(s.Ptr))
	s.ResetTable(units, units.At(s.Ptr), rowid.Issued{Last: 100})
	for old.Next() {
		units.Elem.Move(s.AppendRow(units, units.At(s.Ptr), 2*old.ID), old.Ptr)
	}
	s.Resize(grid, grid.At(s.Ptr), 1)
	s.Resize(grid, grid.At(s.Ptr), 3)

	got := as[state](s)
	if u := got.Units.Get(40); got.Units.Len() != 20 || u.Owner != 19 || *u.Cargo.Get(1) != 19 || units.Row(units.At(s.Ptr), 40) != unsafe.Pointer(u) {
		t.Errorf("the rebuilt table is %s", p.AppendJSON(nil, s))
	}
	if id := got.Units.Add(unit{}); id != 101 {
		t.Errorf("the next ID is %d", id)
	}
	got.Units.Remove(2)
	if _, _, ok := units.Packed(units.At(s.Ptr)); ok {
		t.Error("a table with a gap is packed")
	}
	tidy := clone(p, s)
	if ids, first, ok := units.Packed(units.At(tidy.Ptr)); !ok || len(ids) != 20 || ids[0] != 4 || (*unit)(first).Owner != 1 {
		t.Errorf("a copy has the packed IDs %v", ids)
	}
	if want := [][]int8{{1}, nil, nil}; !reflect.DeepEqual(got.Grid, want) || cap(got.Grid) != 3 {
		t.Errorf("the resized slice is %v", got.Grid)
	}
}

func TestSize(t *testing.T) {
	type state struct {
		Names []string
		Rows  instep.Table[[96]byte]
	}
	v := state{Names: []string{strings.Repeat("x", 1000)}}
	for range 10 {
		v.Rows.Add([96]byte{})
	}
	if p, s := stateOf(t, v); p.Size(s) < 2000 || p.Size(s) > 2100 {
		t.Errorf("Size is %d", p.Size(s))
	}
}
