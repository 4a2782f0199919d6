package event

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/instep/instep"
)

// The model is a plain list, searched from its start.
func TestOpenEventsAreFoundAsInAList(t *testing.T) {
	type listed struct {
		Event
		orphan bool
	}
	rapid.Check(t, func(t *rapid.T) {
		var open openEvents
		var list []listed
		var keys uint64
		ticks, subjects := rapid.Int64Range(1, 6), rapid.SliceOfN(rapid.Uint32Range(0, 5), 0, 30)
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				tick := instep.Tick(ticks.Draw(t, "tick"))
				for _, subject := range subjects.Draw(t, "subjects") {
					keys++
					e := Event{Event: instep.Event{Subject: instep.ID(subject)}, Tick: tick, Key: keys}
					open.put(e)
					list = append(list, listed{Event: e})
				}
			},
			"take": func(t *rapid.T) {
				tick, orphan := instep.Tick(ticks.Draw(t, "tick")), rapid.Bool().Draw(t, "orphan")
				for _, subject := range subjects.Draw(t, "subjects") {
					e, want := instep.Event{Subject: instep.ID(subject)}, uint64(0)
					i := slices.IndexFunc(list, func(l listed) bool {
						return l.Subject == e.Subject && l.orphan == orphan && max(l.Tick-tick, tick-l.Tick) <= 1
					})
					if i >= 0 {
						want = list[i].Key
						list = slices.Delete(list, i, i+1)
					}
					if got := open.take(&pending{Event: Event{Event: e, Tick: tick}, drift: 1}, search{orphans: orphan, within: wholeDrift}); got.Key != want || open.count != len(list) {
						t.Fatalf("took key %d and has %d left, want %d and %d", got.Key, open.count, want, len(list))
					}
				}
			},
			"rewind": func(t *rapid.T) {
				tick := instep.Tick(ticks.Draw(t, "tick"))
				open.orphan(tick+1, 6)
				var front, back []listed
				for _, l := range list {
					if !l.orphan && l.Tick > tick {
						front = append(front, listed{l.Event, true})
					} else {
						back = append(back, l)
					}
				}
				list = slices.Concat(front, back)
			},
			"drop": func(t *rapid.T) {
				tick := instep.Tick(ticks.Draw(t, "tick"))
				open.drop(tick, func(e Event) { list = slices.DeleteFunc(list, func(l listed) bool { return l.Key == e.Key }) })
				if open.count != len(list) || slices.ContainsFunc(list, func(l listed) bool { return l.Tick <= tick }) {
					t.Fatalf("%d are left of %v", open.count, list)
				}
			},
		})
	})
}

// One op is a tick that is rolled back by four, with its events in a new order each time.
// Ten times the events should take about ten times as long.
func BenchmarkMatchingEvents(b *testing.B) {
	run := func(n, ticks int) time.Duration {
		var v Stream
		list, random := make([]instep.Event, n), rand.New(rand.NewPCG(1, 2))
		for i := range list {
			list[i].Subject = instep.ID(i / 2)
		}
		began := time.Now()
		for final := range instep.Tick(ticks) {
			v.Rewind(final)
			for tick := final + 1; tick <= final+4; tick++ {
				random.Shuffle(n, func(i, j int) { list[i], list[j] = list[j], list[i] })
				v.Predict(tick, list, 4)
			}
			v.Confirm(final+1, list, 4)
			v.unread.Keep(0)
		}
		return time.Since(began)
	}
	var few, many time.Duration
	for b.Loop() {
		few, many = few+run(400, 30), many+run(4000, 30)
	}
	ratio := float64(many) / float64(few)
	b.ReportMetric(ratio, "4000/400")
	b.ReportMetric(many.Seconds()*1000/float64(30*b.N), "ms/tick")
	if ratio > 25 {
		b.Errorf("ten times the events take %.0f times as long", ratio)
	}
}
