package player

import (
	"errors"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// errStartOver says that only a new connection can give a follower a state that it can use.
var errStartOver = errors.New("the state cannot be repaired on this connection")

// A follower keeps up with the match: from its log, or from StateSync's views.
type follower interface {
	// start takes a state to go on from; first says that it is the connection's first.
	// replaced is false if the follower goes on from the state that it had.
	start(m *wire.Start, first bool) (replaced bool, err error)
	// repair takes the right state after a desync. It may return errStartOver.
	repair(*wire.Repair) error
	// read takes in what has come on the live stream.
	read(live *link.Receiver) error
	// take handles a message that only some modes have, and ignores those of the others.
	take(now time.Duration, m wire.Message)
	// ack returns the datagram that goes in every packet, or nil.
	ack() wire.Message
	// held returns the tick of a final state from which a new connection could go on.
	held() (instep.Tick, bool)
	// source says where its state comes from when a connection works again after an outage.
	source() match.Source

	// edge returns the newest tick that the server has told of.
	edge() instep.Tick
	// run steps the game towards the time that a frame wants, and returns what can be shown.
	run(frame) instant
	scene
	confirmed() (*schema.State, instep.Tick)
	// finished reports whether it has reached the match's last tick, and agrees with the outcome.
	finished(*match.Outcome) (reached, agrees bool)
	addStats(*Stats)
}

// A frame is one Update.
type frame struct {
	now, elapsed time.Duration
	want         instant // what the picture should show
	live         bool    // the present connection has started the follower
}

// followerParts are what either follower works with.
type followerParts struct {
	rules   *rules.Rules
	match   *matchInfo
	server  uplink
	inputs  *inputs
	events  *event.Stream
	audit   *audit
	picture *picture
	onFinal func(Final) // may be nil
}

// rollbacks counts the times that ticks were simulated again. Depths are in ticks.
type rollbacks struct{ count, last, deepest int }

func (r *rollbacks) add(depth int) { *r = rollbacks{r.count + 1, depth, max(r.deepest, depth)} }

func (r *rollbacks) addStats(s *Stats) {
	s.Rollbacks, s.LastRollback, s.MaxRollback = r.count, r.last, r.deepest
}
