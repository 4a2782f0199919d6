package timeline

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/rules"
)

// A Simulation is a server's own run of the game. It follows the log, as a client does.
type Simulation struct {
	*Timeline
	Log *matchlog.Reader

	offset uint64
	ended  bool
}

// NewSimulation starts at a snapshot.
func NewSimulation(r *rules.Rules, setup instep.Setup, from match.Snapshot) (*Simulation, error) {
	state, err := StateOf(r, setup, from.Packed)
	if err != nil {
		return nil, err
	}
	log, err := matchlog.NewReader(setup.Seats, from.Key.Lanes)
	if err != nil {
		return nil, err
	}
	s := &Simulation{Timeline: New(r, setup.Seats, setup.TickRate), Log: log, offset: from.Key.Offset}
	s.Reset(from.Tick, state)
	return s, nil
}

// Offset returns how far the log has been read.
func (s *Simulation) Offset() uint64 { return s.offset }

// Read takes in the log up to an offset, and returns how many ticks that undid.
// It panics if the log is damaged, since the server wrote that log itself.
func (s *Simulation) Read(log *link.Tape, offset uint64) int {
	if s.offset >= offset {
		return 0
	}
	for s.offset < offset {
		size, err := s.Log.ReadFrom(log.Slice(s.offset, offset))
		if err != nil {
			panic(err)
		}
		s.offset += uint64(size)
	}
	return s.Reconcile(s.Log)
}

// ConfirmNext makes one more tick final. It reports false if the game has ended,
// or if all ticks up to last are final.
func (s *Simulation) ConfirmNext(last instep.Tick) bool {
	if s.ended || s.Final() >= last {
		return false
	}
	if s.Head() == s.Final() {
		s.Step(s.Log)
	}
	s.ended = s.Confirm().Ended
	return true
}

// RunTo runs ahead of the final ticks, with guesses for the inputs that have not come.
func (s *Simulation) RunTo(tick instep.Tick) {
	for s.Head() < tick && s.Step(s.Log) {
	}
}

// Trim forgets the final ticks, but keeps the states of the last few.
func (s *Simulation) Trim(keep instep.Tick) {
	s.Log.Forget(s.Final())
	s.Forget(s.Final(), keep)
}
