//go:build linux

package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/rules"
)

// The town is 2 MB of bodies. In each tick, a different hundredth of them moves.
const townBodies, townTickRate = 2_000_000 / int(unsafe.Sizeof(body{})), 30

// A town has its bodies either in the slice or in the table.
type town struct {
	Bodies []body
	Rows   instep.Table[body]
}

func (s *town) fill(inTable bool) {
	for i := range townBodies {
		b := body{Pos: fixed.Vec2{X: fixed.Int(int64(1 + i%250)), Y: fixed.Int(int64(1 + i/250))}}
		if inTable {
			s.Rows.Add(b)
		} else {
			s.Bodies = append(s.Bodies, b)
		}
	}
}

func (s *town) step(tick instep.Tick) {
	const stride = fixed.One / 8
	for i := int(tick % 100); i < townBodies; i += 100 {
		if s.Bodies != nil {
			s.Bodies[i].Pos.X += stride
		} else {
			s.Rows.Get(instep.ID(i + 1)).Pos.X += stride
		}
	}
}

// largeState is what a tick of the town costs beside its Step, over one copy() of the state.
type largeState struct {
	Slice []ratio `json:"slice"`
	Table []ratio `json:"table"`
}

func (l largeState) String() string {
	var t table
	t.add("Work|In a slice, µs|Over `copy()`|In a `Table`, µs|Over `copy()`")
	for i, r := range l.Slice {
		t.add("%s|%.0f|%.1f|%.0f|%.1f", r.Name, r.Time/1000, r.Ratio, l.Table[i].Time/1000, l.Table[i].Ratio)
	}
	return t.String()
}

func measureLargeState(options) (largeState, error) {
	const warmUp, turns = 2 * townTickRate, 101
	slice, err1 := measureTown(false, warmUp, turns)
	rows, err2 := measureTown(true, warmUp, turns)
	return largeState{slice, rows}, errors.Join(err1, err2)
}

// measureTown plays the town with one frame a tick. Each figure is that of the median
// tick, so it leaves out the snapshots, which are packed in the background.
// Times are the thread's CPU time.
func measureTown(inTable bool, warmUp, turns int) ([]ratio, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var stepping time.Duration
	r, err := rules.Of(instep.Game[town, steer]{
		Name: "town", Seats: 1, TickRate: townTickRate,
		Init: func(s *town, _ instep.Setup) error {
			s.fill(inTable)
			return nil
		},
		Step: func(s *town, f *instep.Frame[steer]) {
			began := threadTime()
			s.step(f.Tick)
			stepping += threadTime() - began
		},
	})
	if err != nil {
		return nil, err
	}
	p, err := newPair(r, instep.Rollback)
	if err != nil {
		return nil, err
	}
	var now time.Duration
	from, to := slices.Repeat([]body{{Health: 1}}, townBodies), make([]body, townBodies)
	state, err := r.Init(instep.Setup{})
	if err != nil {
		return nil, err
	}
	parts := []struct {
		name string
		run  func()
		took []time.Duration
	}{
		{name: "One `copy()`", run: func() { copy(to, from) }},
		{name: "One hash", run: func() { r.State.Hash(state) }},
		{name: "A live server's tick", run: func() { p.runServer(now) }},
		{name: "A client's `Update`", run: func() { err = p.runClient(now, r.Input.New()) }},
		{name: "A client's `View`", run: func() { p.player.View() }},
	}
	for tick := 0; tick < warmUp+turns && err == nil; tick++ {
		now += time.Second / townTickRate
		p.runWork()
		copy(to, from) // so that the floor finds its memory in the cache
		for i := range parts {
			stepping = 0
			began := threadTime()
			parts[i].run()
			parts[i].took = append(parts[i].took, threadTime()-began-stepping)
		}
	}
	if err != nil {
		return nil, err
	}
	if _, final := p.player.Confirmed(); int(final) < turns || p.player.Stats().Desyncs > 0 {
		return nil, fmt.Errorf("the client confirmed %d ticks, with %d desyncs", final, p.player.Stats().Desyncs)
	}
	var l []ratio
	for _, part := range parts {
		took := float64(median(part.took[warmUp:]))
		l = append(l, ratio{Name: part.name, Time: took, Ratio: took / float64(median(parts[0].took[warmUp:])), Floor: "copy"})
	}
	return l, nil
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // it fails only for an unknown clock
	return time.Duration(now.Nano())
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
