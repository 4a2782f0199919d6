package instep_test

import (
	"fmt"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// A game's Step is a plain function, so a test can call it with its own frame.
func ExampleGame() {
	type State struct{ Distance [2]int32 }
	type Input struct {
		Speed int8 `instep:"min=0,max=3"`
	}
	race := instep.Game[State, Input]{
		Name: "race", Version: "1", Seats: 2, TickRate: 30,
		Step: func(s *State, f *instep.Frame[Input]) {
			for seat, in := range f.Inputs {
				s.Distance[seat] += int32(in.Speed)
				if s.Distance[seat] >= 10 {
					f.End(fmt.Appendf(nil, "seat %d wins", seat))
				}
			}
		},
	}

	var s State
	for tick := instep.Tick(1); ; tick++ {
		f := &instep.Frame[Input]{Tick: tick, Inputs: []Input{{Speed: 2}, {Speed: 3}}}
		race.Step(&s, f)
		if result, ended := f.Result(); ended {
			fmt.Printf("tick %d: %s\n", tick, result)
			break
		}
	}
	// Output: tick 4: seat 1 wins
}

func ExampleTable() {
	type Rock struct{ Size int32 }
	var rocks instep.Table[Rock]
	rocks.Add(Rock{Size: 1})
	rocks.Add(Rock{Size: 8})

	// Big rocks split in two. The loop does not visit the halves.
	for id, rock := range rocks.All() {
		if rock.Size > 1 {
			rocks.Remove(id)
			rocks.Add(Rock{Size: rock.Size / 2})
			rocks.Add(Rock{Size: rock.Size / 2})
		}
	}
	for id, rock := range rocks.All() {
		fmt.Println(id, rock.Size)
	}
	// Output:
	// 1 1
	// 3 4
	// 4 4
}

func ExampleRand() {
	dice := instep.NewRand(42) // in a game: s.Dice = instep.NewRand(setup.Seed)
	rewound := dice
	fmt.Println(dice.Below(6) == rewound.Below(6))
	// Output: true
}

func ExampleSeen() {
	type Soldier struct {
		Pos    fixed.Vec2 `instep:"position,rewind"`
		Health int32
	}
	type State struct{ Soldiers [2]Soldier }
	type Input struct {
		Shot struct {
			Fired bool
			At    fixed.Vec2
		} `instep:"press"`
	}
	step := func(s *State, f *instep.Frame[Input]) {
		for seat, in := range f.Inputs {
			if !in.Shot.Fired {
				continue
			}
			seen := instep.Seen(s, f, instep.Seat(seat))
			for i, target := range seen.Soldiers {
				if i != seat && target.Pos.Sub(in.Shot.At).Len() < fixed.Half {
					s.Soldiers[i].Health -= 25
				}
			}
		}
	}

	s := State{Soldiers: [2]Soldier{{Health: 100}, {Health: 100}}}
	f := instep.Frame[Input]{Inputs: make([]Input, 2), Seats: []instep.Presence{instep.Present, instep.Present}}
	f.Inputs[0].Shot.Fired = true
	step(&s, &f)
	fmt.Println(s.Soldiers[1].Health)
	// Output: 75
}
