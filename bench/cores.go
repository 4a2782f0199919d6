//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/state/rules"
)

// cores are the costs of small operations, each as a multiple of its floor's.
type cores []ratio

type ratio struct {
	Name  string  `json:"name"`
	Time  float64 `json:"ns"`
	Ratio float64 `json:"ratio"`
	Floor string  `json:"floor"`
}

var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark(?:Entities/)?(\S+)\s+\d+\s+(\S+) ns/op.*\s(\S+) x-(\S+)`)

func measureCores(options) (c cores, _ error) {
	out, err := exec.Command("go", "test", "-C", "..", "-p=1", "-cpu=1", "-run=^$", "-benchtime=300ms",
		"-bench=^Benchmark(Entities|Mul|Div|Sqrt|Sin|Atan2)$", "./internal/state/schema", "./fixed").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("go test: %w\n%s", err, out)
	}
	for _, m := range benchmarkLine.FindAllStringSubmatch(string(out), -1) {
		r := ratio{Name: m[1], Floor: m[4]}
		r.Time, _ = strconv.ParseFloat(m[2], 64)
		r.Ratio, _ = strconv.ParseFloat(m[3], 64)
		c = append(c, r)
	}
	for _, step := range []struct {
		name string
		move func(*body)
	}{{"Rollback/walk", walk}, {"Rollback/drift", drift}} {
		r, err := measureRollback(step.move)
		if err != nil {
			return nil, err
		}
		r.Name = step.name
		c = append(c, r)
	}
	return c, nil
}

func (c cores) String() string {
	var t table
	t.add("Operation|Time|Beside|Ratio")
	for _, r := range c {
		if r.Time < 1000 {
			t.add("%s|%.1f ns|%s|%.2f", r.Name, r.Time, r.Floor, r.Ratio)
		} else {
			t.add("%s|%.1f µs|%s|%.2f", r.Name, r.Time/1000, r.Floor, r.Ratio)
		}
	}
	return t.String()
}

type body struct {
	Pos, Vel fixed.Vec2
	Heading  fixed.Angle
	Health   int32
}

// walk is a light game: each body turns, steers that way and moves.
func walk(b *body) {
	b.Heading += fixed.Angle(b.Health) << 12
	b.Vel = b.Vel.Scale(fixed.One * 7 / 8).Add(fixed.Vec2{X: fixed.One / 8}.Rotate(b.Heading))
	drift(b)
}

// drift is the least that a Step could do to each body, and so the worst case.
func drift(b *body) { b.Pos = b.Pos.Add(b.Vel) }

// A guess is a log in which one seat holds one input.
type guess []byte

func (g guess) Entry(instep.Tick, instep.Seat) rules.Entry {
	return rules.Entry{Presence: instep.Present, Input: g}
}

// measureRollback times undoing and redoing 8 ticks of 5,000 bodies, in turns with 8 calls of Step.
func measureRollback(move func(*body)) (ratio, error) {
	type world struct{ Bodies []body }
	const depth, turns = 8, 201
	game := instep.Game[world, steer]{
		Name: "bodies", Seats: 1, TickRate: 60,
		Init: func(w *world, _ instep.Setup) error {
			for i := range int32(5000) {
				w.Bodies = append(w.Bodies, body{Health: i})
			}
			return nil
		},
		Step: func(w *world, _ *instep.Frame[steer]) {
			for i := range w.Bodies {
				move(&w.Bodies[i])
			}
		},
	}
	r, err := rules.Of(game)
	if err != nil {
		return ratio{}, err
	}
	state, err := r.Init(instep.Setup{})
	if err != nil {
		return ratio{}, err
	}
	line := timeline.New(r, 1, 60)
	line.Reset(0, state)
	var ours, bare []time.Duration
	for i := range turns {
		log, began := guess{byte(1 + i%2)}, time.Now()
		if undone := line.Reconcile(log); undone != depth && i > 0 {
			return ratio{}, fmt.Errorf("a changed input undid %d ticks", undone)
		}
		for range depth {
			line.Step(log)
		}
		ours, began = append(ours, time.Since(began)), time.Now()
		for range depth {
			game.Step((*world)(state.Ptr), nil)
		}
		bare = append(bare, time.Since(began))
	}
	return ratio{Time: float64(median(ours)), Ratio: float64(median(ours)) / float64(median(bare)), Floor: "8 Steps"}, nil
}
