//go:build linux

package main

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/interest"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

func cpuTime(b *testing.B) time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
		b.Fatal(err)
	}
	return time.Duration(now.Nano())
}

// BenchmarkViews builds, encodes and hashes a view for each seat, in the world and in
// one of ten times its size. It includes the search structure that the seats share.
func BenchmarkViews(b *testing.B) {
	const warmUp = 4 // views, of which the first have no baseline
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times*(worldWalkers+worldItems), " rows"), func(b *testing.B) {
			r, err := rules.Of(worldGame(times))
			if err != nil {
				b.Fatal(err)
			}
			state, err := r.Init(instep.Setup{Seats: worldSeats})
			if err != nil {
				b.Fatal(err)
			}
			runner, codec := r.NewRunner(worldSeats, r.TickRate), delta.New(r.State)
			builder, frame := interest.NewBuilder(r, runner, worldSeats), make([]rules.Entry, worldSeats)
			var views [worldSeats][3]*schema.State
			for i := range 3 * worldSeats {
				views[i/3][i%3] = r.State.New()
			}
			var encoded []byte
			bytes, tick, spent := 0, 0, time.Duration(0)
			for ; b.Loop(); tick++ {
				runner.Step(state, instep.Tick(tick), frame, new(rules.Outcome))
				start := cpuTime(b)
				builder.SetSource(state)
				for seat, v := range views {
					builder.Build(v[tick%3], instep.Seat(seat))
					encoded = codec.Encode(encoded[:0], v[tick%3], delta.Base{State: v[(tick+2)%3], Age: 1}, delta.Base{State: v[(tick+1)%3], Age: 2})
					r.State.Hash(v[tick%3])
					bytes += len(encoded)
				}
				spent += cpuTime(b) - start
				if tick < warmUp {
					bytes, spent = 0, 0
				}
			}
			counted := float64(max(tick-warmUp, 1) * worldSeats)
			b.ReportMetric(float64(bytes)/counted, "bytes/view")
			b.ReportMetric(micros(spent)/counted, "cpu-µs/view")
		})
	}
}
