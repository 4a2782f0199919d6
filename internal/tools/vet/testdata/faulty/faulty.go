// Package faulty has one of each finding.
package faulty

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/tools/vet/testdata/physics"
)

type State struct {
	N    int64
	X, V fixed.Num
	List []int64
}

type Input struct{ Move int8 }

var Game = instep.Game[State, Input]{
	Init: func(s *State, _ instep.Setup) error {
		_, err := os.ReadFile("level.txt") // want `os.ReadFile is I/O.*Setup.Options.*by Init\)`
		return err
	},
	Step: step,
	Guess: func(_ *State, _ instep.Seat, last Input, _ int) Input {
		return Input{Move: rand.N(last.Move)} // want `rand.N is random.*instep.Rand.*by Guess\)`
	},
}

func step(s *State, _ *instep.Frame[Input]) {
	s.N = physics.Fall(s.N)
	numbers(s)
	order(s, nil)
	threads(nil)
	variables(s)
	waivers(s)
	pointers(s)
	constants(s)
}

func numbers(s *State) {
	s.N = int64(float64(s.N) * 0.9)                 // want `floats .* use fixed.Num`
	s.X = fixed.FromFloat(math.Sqrt(s.V.Float64())) // want `floats`
	s.X = s.X * s.V                                 // want `use a.Mul\(b\)`
	s.X *= s.V                                      // want `use a.Mul\(b\)`
	s.X /= fixed.Num(len(s.List))                   // want `use a.Div\(b\), with fixed.Int`
}

func order(s *State, m map[int64]int64) {
	for k := range m { // want `range visits a map in random order`
		s.N = k
	}
	s.N = physics.Sum(m)
	s.List = slices.Collect(maps.Keys(m))                           // want `maps.Keys visits a map`
	sort.Slice(s.List, func(i, j int) bool { return i < j })        // want `sort.Slice .* use slices.SortStableFunc`
	slices.SortFunc(s.List, func(a, b int64) int { return int(a) }) // want `slices.SortFunc may put`
}

func threads(c chan int) {
	go fmt.Sprint() // want `go statement`
	select {        // want `select depends`
	case <-c:
	default:
	}
	fmt.Println() // want `fmt.Println is I/O`
	println()     // want `println is I/O`
}

type counter struct{ n int64 }

func (c *counter) next() int64 { bump(&c.n); return c.n }

func bump(n *int64) { *n++ }

var (
	ticks   int64
	seen    = map[int64]bool{}
	ids     counter
	shots   atomic.Int64
	dice    = instep.NewRand(1)
	scratch [4]int64
	started = time.Now() // want `time.Now .*faulty.variables > faulty.started`
	sines   [90]int64
)

func init() {
	for i := range sines {
		sines[i] = int64(1000 * math.Sin(float64(i))) // want `floats.*faulty.init`
	}
}

func variables(s *State) {
	ticks++          // want `writes package variable faulty.ticks, which no rollback`
	seen[s.N] = true // want `faulty.seen`
	delete(seen, 1)  // want `faulty.seen`
	s.N = ids.next() // want `faulty.ids`
	shots.Add(1)     // want `faulty.shots`
	s.X = dice.Num() // want `faulty.dice`
	alias := scratch[:]
	alias[0] = 1 // want `faulty.scratch`
	s.N = ticks + started.Unix() + sines[3]
}

func waivers(*State) {
	println() //instep:allow one line only
	println() // want `println`
	// want-below `give the waiver a reason`
	println() //instep:allow
}
