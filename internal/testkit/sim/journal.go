package sim

import (
	"bytes"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/testkit/simnet"
)

// A journal is the server's disk. It writes at once, except during a slow-journal
// fault. Only what has been written survives a crash, and is shown to the truth.
type journal struct {
	*store.Memory
	world   *World
	delays  []time.Duration // of the faults in force
	pending simnet.Queue[func()]
	last    time.Duration // when the last pending write is done
}

// write does a write when the ones before it are done, and its own delay has passed.
func (j *journal) write(do func()) {
	if len(j.delays) == 0 && j.idle() {
		do()
		return
	}
	for _, delay := range j.delays {
		j.last = max(j.last, j.world.now+delay)
	}
	j.pending.Push(j.last, do)
}

func (j *journal) idle() bool { return j.pending.Next() == simnet.Never }

// finishWrites does the writes that are due, and reports whether there were any.
func (j *journal) finishWrites() (wrote bool) {
	for ; j.pending.Next() <= j.world.now; wrote = true {
		j.pending.Pop()()
	}
	return wrote
}

func (j *journal) loseWrites() { j.pending, j.last = simnet.Queue[func()]{}, 0 }

// slow makes each write take a time, until the function that it returns is called.
func (j *journal) slow(delay time.Duration) (end func()) {
	j.delays = append(j.delays, delay)
	return func() {
		i := slices.Index(j.delays, delay)
		j.delays = slices.Delete(j.delays, i, i+1)
	}
}

// Holders are never delayed, since a real server gives out no ticket before its holder is written.

func (j *journal) Log(blocks []byte) {
	blocks = bytes.Clone(blocks)
	j.write(func() {
		j.world.truth.log = append(j.world.truth.log, blocks...)
		j.Memory.Log(blocks)
	})
}

func (j *journal) Snapshot(s match.Snapshot) { j.write(func() { j.Memory.Snapshot(s) }) }
func (j *journal) Outcome(o match.Outcome)   { j.write(func() { j.Memory.Outcome(o) }) }

func (j *journal) Checksum(tick instep.Tick, sum uint16) {
	j.write(func() { j.Memory.Checksum(tick, sum) })
}
