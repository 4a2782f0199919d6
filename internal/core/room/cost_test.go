package room_test

import (
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// warmStage has four players who have played for longer than the room remembers,
// and is just past a snapshot.
func warmStage(t testing.TB, c setting) *stage {
	s := emptyStage(t, c.mode, c.simulate, func(c *room.Config) { c.Spec.SnapshotEvery = time.Minute })
	for _, id := range []string{"a", "b", "c", "d"} {
		p, sums := s.join(id), &wire.Sums{First: 1, Sums: make([]byte, 20)}
		p.forgetful, p.script = true, func() {
			p.inputsTo(p.tick()+3, int(p.tick()&1))
			if c.simulate != match.Live && p.tick() > sums.First+12 { // without a referee, any that agree are right
				p.tell(sums)
				sums.First += instep.Tick(len(sums.Sums) / 2)
			}
		}
	}
	s.run(2*time.Minute + 5*time.Second)
	return s
}

// What little is left is the log's growth, which doubles its room now and then.
func TestWarmRoomDoesNotAllocateATick(t *testing.T) {
	for _, c := range settings {
		s := warmStage(t, c)
		from, allowed := s.Info().Final, 3.0
		if c.simulate == match.Off {
			allowed = 100 // it polls for a snapshot every 10 s, and these players never give one
		}
		if n := testing.AllocsPerRun(1, func() { s.run(20 * time.Second) }); n > allowed || s.Info().Final-from < 1190 {
			t.Errorf("%v: %v allocations in %d ticks", c, n, (s.Info().Final-from)/2)
		}
	}
}

// BenchmarkTick includes the four puppets' side of the link.
func BenchmarkTick(b *testing.B) {
	for _, c := range settings {
		b.Run(c.String(), func(b *testing.B) {
			s := warmStage(b, c)
			b.ReportAllocs()
			for end := s.now; b.Loop(); s.run(end - s.now) {
				end += rate.At(1)
			}
		})
	}
}
