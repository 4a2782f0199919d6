//go:build linux

package main

import (
	"testing"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
)

// A client sends copies of its presses until it has measured its link. After that, a
// link without loss carries one packet a tick each way.
func TestACleanLinkCarriesNoRepeats(t *testing.T) {
	type input struct {
		Jump bool `instep:"press"`
	}
	const tickRate, framesPerTick = 30, 4
	r, err := rules.Of(instep.Game[struct{ N int32 }, input]{
		Name: "presses", Seats: 1, TickRate: tickRate,
		Init: func(*struct{ N int32 }, instep.Setup) error { return nil },
		Step: func(s *struct{ N int32 }, _ *instep.Frame[input]) { s.N++ },
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, mode := range []instep.Mode{instep.Rollback, instep.FrameSync} {
		p, err := newPair(r, mode)
		if err != nil {
			t.Fatal(err)
		}
		frame := 0
		play := func(seconds int) (up, down float64) { // packets a tick
			before := p.player.Stats()
			for range seconds * tickRate * framesPerTick {
				frame++
				now := time.Duration(frame) * time.Second / (tickRate * framesPerTick)
				p.runWork()
				p.runServer(now)
				if err := p.runClient(now, unsafe.Pointer(&input{Jump: frame%framesPerTick == 0})); err != nil {
					t.Fatal(err)
				}
			}
			after, ticks := p.player.Stats(), float64(seconds*tickRate)
			return float64(after.Sent.Packets-before.Sent.Packets) / ticks, float64(after.Received.Packets-before.Received.Packets) / ticks
		}
		if up, _ := play(2); up < 1.2 {
			t.Errorf("%v: %.2f packets a tick went up a new link, want copies among them", mode, up)
		}
		play(2)
		if up, down := play(10); up < 0.98 || up > 1.02 || down > 1.02 {
			t.Errorf("%v: %.2f packets a tick went up and %.2f down, want 1", mode, up, down)
		}
	}
}
