package schema_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// world has something of every kind, nested.
type world struct {
	Tick    int64
	dice    instep.Rand
	Terrain []uint16 `instep:"const"`
	Teams   [2]team
	Units   instep.Table[unit]
	Shots   instep.Table[shot]
	Trail   []shot
	Grid    [][]int8
	Marks   []struct{}
	Physics engine  `instep:"opaque"`
	Spare   *engine `instep:"opaque"`
}

type team struct {
	Name  string `instep:"const"`
	Motto string
	Score int32
}

type unit struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position,precision=1/64"`
	Path  []fixed.Vec2
	Alive bool
	Cargo instep.Table[int16]
}

type shot struct {
	Hot     bool
	Speed   fixed.Num
	Bounces int16
	Heading fixed.Angle
}

// engine stands for a library's world, which holds what a state may not.
type engine struct{ bodies map[byte]bool }

func (e *engine) AppendBinary(b []byte) ([]byte, error) {
	if e.bodies[0xff] {
		return nil, errors.New("a body escaped")
	}
	start := len(b)
	for body := range e.bodies {
		b = append(b, body)
	}
	slices.Sort(b[start:])
	return b, nil
}

func (e *engine) UnmarshalBinary(b []byte) error {
	for i, body := range b {
		if body == 0xfe {
			panic("bad body")
		}
		if body == 0xff || i > 0 && body <= b[i-1] {
			return errors.New("bad order")
		}
		e.add(body)
	}
	return nil
}

func (e *engine) add(body byte) {
	if e.bodies == nil {
		e.bodies = map[byte]bool{}
	}
	e.bodies[body] = true
}

// step does at random the things that could tell two copies of a state apart.
func (w *world) step() {
	w.Tick++
	r := &w.dice
	for id, u := range w.Units.All() {
		switch r.Below(8) {
		case 0:
			w.Units.Remove(id)
		case 1: // the twin shares its Path and Cargo until the step ends
			twin := w.Units.Get(w.Units.Add(*u))
			twin.Cargo.Add(int16(id))
			u.Cargo.Add(-1)
		case 2: // whether the write lands would depend on capacity
			old := u.Path
			u.Path = append(u.Path, fixed.Vec2{X: r.Num()})
			if len(old) > 0 {
				old[0].Y++
			}
		case 3:
			u.Path = u.Path[:len(u.Path)/2]
		case 4:
			u.Cargo.Remove(instep.ID(r.Below(4)))
		default:
			u.Alive = u.Path == nil
			for i := range u.Path {
				u.Path[i].X += fixed.Num(id)
			}
		}
	}
	if w.Units.Len() < 6 {
		w.Units.Add(unit{Owner: instep.Seat(r.Below(2))})
	}
	for range r.Below(5) {
		s := shot{Hot: r.Below(2) == 0, Speed: -r.Num(), Bounces: -3, Heading: r.Angle()}
		w.Shots.Add(s)
		w.Trail = append(w.Trail, s)
	}
	for id := range w.Shots.All() {
		if r.Below(6) == 0 {
			w.Shots.Remove(id)
		}
	}
	w.Trail = w.Trail[r.Below(uint32(len(w.Trail)/3+1)):]
	w.Grid = append(w.Grid[:min(len(w.Grid), int(r.Below(4)))], make([]int8, r.Below(3)))
	w.Marks = make([]struct{}, r.Below(3))
	w.Teams[r.Below(2)].Motto = "onward"[:r.Below(7)]
	w.Physics.add(byte(r.Below(8)))
	w.Spare = nil
	if r.Below(2) == 0 {
		w.Spare = &w.Physics
	}
}

func compile[S any](t testing.TB) *schema.Plan {
	t.Helper()
	p, err := schema.Compile(reflect.TypeFor[S]())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// stateOf returns a sealed state that holds v.
func stateOf[S any](t testing.TB, v S) (*schema.Plan, *schema.State) {
	t.Helper()
	p := compile[S](t)
	s := p.New()
	*as[S](s) = v
	p.Seal(s)
	return p, s
}

func as[S any](s *schema.State) *S { return (*S)(s.Ptr) }

func playedWorld(t testing.TB, seed uint64, ticks int) (*schema.Plan, *schema.State) {
	p, s := stateOf(t, world{dice: instep.NewRand(seed), Terrain: []uint16{1, 2, 3}, Teams: [2]team{{Name: "red"}, {Name: "blue"}}})
	for range ticks {
		as[world](s).step()
		p.Tidy(s)
	}
	return p, s
}

func clone(p *schema.Plan, s *schema.State) *schema.State {
	c := p.New()
	p.Copy(c, s)
	return c
}

func encode(t testing.TB, p *schema.Plan, s *schema.State) []byte {
	t.Helper()
	b, err := p.Encode(nil, s)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func mustMatch(t testing.TB, p *schema.Plan, got, want *schema.State) {
	t.Helper()
	diff := p.Diff(got, want, 5)
	if len(diff) > 0 || p.Hash(got) != p.Hash(want) || !bytes.Equal(encode(t, p, got), encode(t, p, want)) {
		t.Fatalf("the states differ: %v; hashes %x and %x", diff, p.Hash(got), p.Hash(want))
	}
}

func words(values ...uint32) (b []byte) {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, v)
	}
	return b
}
