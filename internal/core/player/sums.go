package player

import (
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/state/schema"
)

// sums adds up the input's fields tagged sum, from frame to frame. Each tick
// takes what its range allows. What a tick took is owed again if the tick turns
// out to be missing, so every count lands once.
type sums struct {
	plan  *schema.InputPlan
	owed  []int64
	taken ring.Deque[takenSums] // by the ticks that are not final, oldest first
}

type takenSums struct {
	tick    instep.Tick
	amounts []int64
}

func (s *sums) init(plan *schema.InputPlan) { s.plan, s.owed = plan, make([]int64, plan.Sums()) }

func (s *sums) add(sample unsafe.Pointer) { s.plan.AddSums(s.owed, sample) }

// fill moves what is owed into a tick's input, as far as it fits.
func (s *sums) fill(tick instep.Tick, input unsafe.Pointer) {
	if len(s.owed) == 0 {
		return
	}
	if s.taken.Len() == maxCommands {
		s.taken.Drop(1)
	}
	t := s.taken.Push()
	t.tick, t.amounts = tick, s.plan.TakeSums(t.amounts[:0], s.owed, input)
}

// settle forgets what the ticks up to a final one took, or owes it again.
func (s *sums) settle(tick instep.Tick, landed bool) {
	for ; s.taken.Len() > 0 && s.taken.At(0).tick <= tick; s.taken.Drop(1) {
		if t := s.taken.At(0); t.tick == tick && !landed {
			s.plan.ReturnSums(s.owed, t.amounts)
		}
	}
}

// restart owes again what the ticks from next on took, since they never came.
func (s *sums) restart(next instep.Tick) {
	for ; s.taken.Len() > 0 && s.taken.Last().tick >= next; s.taken.Keep(s.taken.Len() - 1) {
		s.plan.ReturnSums(s.owed, s.taken.Last().amounts)
	}
}
