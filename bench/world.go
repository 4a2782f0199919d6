//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/instep/instep"
	"github.com/instep/instep/bench/child"
	"github.com/instep/instep/fixed"
)

// The world is a square with 10,000 rows in it, of which 2,000 walk as the herd does. Each of
// 100 seats steers one, and sees 60 lengths around it. colyseus/world.js plays the same game.
const worldSeats, worldWalkers, worldItems, worldSide = 100, 2000, 8000, 500

type world struct {
	Rand    instep.Rand
	Players instep.Table[owned]  `instep:"near=60"`
	Animals instep.Table[entity] `instep:"near=60"`
	Items   instep.Table[item]   `instep:"near=60"`
}

type item struct {
	Pos  fixed.Vec2 `instep:"position,precision=1/64"`
	Kind uint8
}

// worldGame returns the game in a world that is some times as large, at the same density.
func worldGame(times int) instep.Game[world, steer] {
	const tickRate = 30
	side := fixed.Int(int64(times)).Sqrt() * worldSide
	stride, degree := fixed.Vec2{X: fixed.Ratio(5, tickRate)}, fixed.Degrees(fixed.Ratio(1, tickRate))
	walk := func(e *entity) {
		e.Heading += fixed.Angle(e.Turn) * degree
		if to := e.Pos.Add(stride.Rotate(e.Heading)); min(to.X, to.Y) >= 0 && max(to.X, to.Y) < side {
			e.Pos = to
		} else {
			e.Heading += 1 << 31 // half a turn
		}
	}
	return instep.Game[world, steer]{
		Name: "world", Seats: worldSeats, TickRate: tickRate,
		Init: func(s *world, setup instep.Setup) error {
			s.Rand = instep.NewRand(setup.Seed)
			place := func() fixed.Vec2 { return fixed.Vec2{X: side.Mul(s.Rand.Num()), Y: side.Mul(s.Rand.Num())} }
			for i := range times * worldWalkers {
				e := entity{Pos: place(), Heading: s.Rand.Angle()}
				if i < setup.Seats {
					s.Players.Add(owned{e, instep.Seat(i)})
				} else {
					s.Animals.Add(e)
				}
			}
			for i := range times * worldItems {
				s.Items.Add(item{place(), uint8(i % 16)})
			}
			return nil
		},
		Step: func(s *world, f *instep.Frame[steer]) {
			for _, p := range s.Players.All() {
				p.Turn = f.Inputs[p.Owner].Turn
				walk(&p.entity)
			}
			for _, e := range s.Animals.All() {
				if s.Rand.Below(tickRate) == 0 {
					e.Turn = int8(int(s.Rand.Below(181)) - 90)
				}
				walk(e)
			}
		},
	}
}

// stillWorld is the world with a Step that does nothing. The clients play it, so that all of them fit
// on one core: like Colyseus's, they decode each state and predict no motion.
func stillWorld() instep.AnyGame {
	game := worldGame(1)
	game.Step = func(*world, *instep.Frame[steer]) {}
	return &game
}

// worlds is one match of the world, on each server.
type worlds struct {
	Core   byName `json:"core_share"`
	CPU    byName `json:"cpu_us"`       // per state sent to a client
	Bytes  byName `json:"bytes_per_s"`  // to a client, at the full rate of states
	States byName `json:"states_per_s"` // that a client got
}

var worldNames = []string{"instep", "colyseus float32", "colyseus int16"}

func measureWorlds(o options) (*worlds, error) {
	if err := installColyseus(); err != nil {
		return nil, err
	}
	o.players = worldSeats
	colyseus := func(fields string) (child.Run, error) {
		fmt.Fprintln(os.Stderr, "measuring Colyseus's views with", fields)
		return child.Measure([]string{"node", "colyseus/world.js", fields}, []string{"node", "colyseus/clients.js", "world"}, nil, o.length())
	}
	ours, err1 := duel(o, "world", 0)
	wide, err2 := colyseus("float32")
	narrow, err3 := colyseus("int16")
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	w := &worlds{byName{}, byName{}, byName{}, byName{}}
	for i, run := range []child.Run{ours, wide, narrow} {
		name, states := worldNames[i], float64(run.States)
		if run.States == 0 || run.Desyncs > 0 {
			return nil, fmt.Errorf("%s sent %d states, with %d desyncs", name, run.States, run.Desyncs)
		}
		w.Core[name], w.CPU[name] = float64(run.Server)/float64(run.Took), micros(run.Server)/states
		w.Bytes[name], w.States[name] = 20*float64(run.Down.Bytes)/states, states/worldSeats/run.Took.Seconds()
	}
	return w, nil
}

func (w *worlds) String() string {
	var t table
	t.add("Server|States a second|Of a core|CPU a state, µs|Bytes a second to a seat")
	for _, name := range worldNames {
		t.add("%s|%.1f|%.0f%%|%.0f|%.0f", name, w.States[name], 100*w.Core[name], w.CPU[name], w.Bytes[name])
	}
	return t.String()
}
