package view

import (
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/schema"
)

// crowd has n units at a tick; each tick, one dies and one spawns.
func crowd(n, tick int, rows func(...unit) *schema.State) *schema.State {
	var units []unit
	for i := range n + tick {
		units = append(units, at(instep.Seat(i%4), int64(100*i+tick)))
	}
	s := rows(units...)
	for id := range tick {
		in(s).Units.Remove(instep.ID(id + 1))
	}
	if w := in(s); w.List != nil {
		w.List = w.List[tick:]
	}
	plan.Tidy(s)
	return s
}

type job struct {
	name string
	run  func()
}

// jobs returns what a frame may do to n units. Copy is the yardstick.
func jobs(n int) []job {
	b, dst := New(plan), plan.New()
	past := []Sample{{crowd(n, 0, table), 0}, {crowd(n, 1, table), 1}, {crowd(n, 2, table), 2}}
	from, to := past[0].State, past[1].State
	long, shifted := crowd(n, 0, list), crowd(n, 1, list)
	correcting, fading := b.NewFader(), corrected(from, to)
	var points []Point
	track, stream := b.NewTrack(), []Sample{{long, 0}, {shifted, 1}}
	return []job{
		{"Copy", func() { plan.Copy(dst, from) }},
		{"Blend", func() { b.Blend(dst, from, to, 0.3) }},
		{"BlendSlice", func() { b.Blend(dst, long, long, 0.3) }},
		{"BlendShiftedSlice", func() { b.Blend(dst, long, shifted, 0.3) }},
		{"TrackShiftedSlice", func() { track.Draw(dst, stream, 0.3) }},
		{"Reckon", func() { b.Reckon(dst, past, 1.5) }},
		{"CorrectAll", func() { correcting.Reset(); correcting.Correct(from, to, from, 4) }},
		{"FadeAll", func() { plan.Copy(dst, to); fading.Apply(dst, time.Nanosecond) }},
		{"Positions", func() { points = b.Positions(points[:0], to) }},
	}
}

func TestNoAllocationOnceWarm(t *testing.T) {
	for _, j := range jobs(300) {
		j.run()
		if n := testing.AllocsPerRun(5, j.run); n > 0 {
			t.Errorf("%s allocates %v times", j.name, n)
		}
	}
}

func Benchmark5000(b *testing.B) {
	for _, j := range jobs(5000) {
		b.Run(j.name, func(b *testing.B) {
			for range 4 { // warm up
				j.run()
			}
			b.ReportAllocs()
			for b.Loop() {
				j.run()
			}
		})
	}
}
