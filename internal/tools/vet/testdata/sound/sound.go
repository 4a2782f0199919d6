// Package sound is a game that comes close to each finding and has none.
package sound

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/tools/vet/testdata/physics"
)

type State struct {
	X     fixed.Num
	Name  string
	List  []int64
	Dice  instep.Rand
	Shots instep.Table[int64]
}

type Input struct{ Move int8 }

var Game = instep.Game[State, Input]{Name: "sound", TickRate: 30, Init: start}

func init() {
	Game.Step = step
	Game.Bot = func(*State, instep.Seat, *instep.Rand) Input { return Input{int8(rand.Float64() * 9)} }
}

type limits struct{ most int64 }

func (l *limits) allow(n int64) bool { return n < l.most }

func (l limits) doubled() limits { l.most *= 2; return l }

var (
	errOptions = errors.New("bad options")
	speed      = fixed.FromFloat(1.5)
	costs      = map[string]int64{"tank": 3}
	limit      = limits{most: 9}
	squares    [8]int64
	primes     = func() (list []int64) {
		add := func(n int64) { list = append(list, n) }
		add(2)
		return list
	}()
	//instep:allow only a profiler reads it
	steps int
)

func init() { fillSquares() }

func fillSquares() {
	for i := range squares {
		squares[i] = int64(i * i)
	}
}

func start(s *State, setup instep.Setup) error {
	var options struct{ Speed fixed.Num }
	if err := json.Unmarshal(setup.Options, &options); err != nil {
		return fmt.Errorf("%w: %s", errOptions, err.Error())
	}
	s.X, s.Dice = options.Speed, instep.NewRand(setup.Seed)
	return nil
}

func step(s *State, f *instep.Frame[Input]) {
	pointers(s)
	constants(s)
	collide(s)
	s.X = s.X*2 + s.X/3 + 3*fixed.One + speed.Mul(s.Dice.Num())
	s.Name = fmt.Sprintf("%d", bits.Len(uint(Game.TickRate))) + strings.Repeat("x", int(time.Second/time.Millisecond))
	for _, name := range slices.Sorted(maps.Keys(costs)) {
		s.Shots.Add(costs[name] + squares[2] + primes[0])
	}
	for range costs {
		s.X++
	}
	slices.Sort(s.List)
	slices.SortStableFunc(s.List, cmp.Compare)
	mine := squares
	mine[0] = int64(binary.LittleEndian.Uint16([]byte(s.Name)))
	total := int64(0)
	add := func(n int64) { total += n }
	each(s.List, add)
	if limit.allow(total + limit.doubled().most) {
		f.End(nil)
	}

	steps++
	fmt.Println(f.Tick) //instep:allow tracing
	//instep:allow the result is not kept,
	// so it cannot differ
	_ = physics.Pixels(total)
	trace()
}

func each(list []int64, do func(int64)) {
	func() {
		for _, n := range list {
			do(n)
		}
	}()
}

// trace is for debugging.
//
//instep:allow changes no state
func trace() {
	fmt.Println(time.Now())
}

func Draw(s *State) {
	each(s.List, func(n int64) { fmt.Println(physics.Pixels(n), time.Now()) })
}
