package room

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// A mode is all that the four modes differ in on a server. A room builds it once,
// and never branches on Spec.Mode again.
type mode struct {
	waitsForAll bool          // the clock halts for a missing input
	lateWindow  time.Duration // else, how long a tick waits for one
	pictureRate int           // how many ticks or views a second a client draws from
	delivery
}

func newMode(r *Room) mode {
	switch r.Spec.Mode {
	case instep.Lockstep:
		return mode{waitsForAll: true, pictureRate: r.Spec.TickRate, delivery: newLogDelivery(r)}
	case instep.FrameSync:
		return mode{pictureRate: r.Spec.TickRate, delivery: newLogDelivery(r)}
	case instep.Rollback:
		return mode{lateWindow: r.Spec.LateWindow, pictureRate: r.Spec.TickRate, delivery: newLogDelivery(r)}
	default:
		return mode{lateWindow: r.Spec.LateWindow, pictureRate: min(r.Spec.TickRate, r.Spec.StateRate), delivery: newViewDelivery(r)}
	}
}

// A delivery is how a match reaches its clients: as the log, or as views.
type delivery interface {
	// setup returns what clients are told of the match's setup.
	setup() instep.Setup
	// newDownlink returns the downlink of a connection that has sent its Resume.
	newDownlink(to receiver) downlink
	// confirmed is called each time that the server's simulation makes a tick final.
	confirmed()
	// caughtUp is called when the simulation has run all final ticks. It may run on up to limit.
	caughtUp(limit instep.Tick)
	// runAudience does the work that an audience's spectators share, up to a final tick.
	runAudience(a *audience, final instep.Tick)
	// trim frees what no connection needs.
	trim()
}

// A receiver is what a downlink is told of its connection.
type receiver struct {
	*connection
	have    instep.Tick                      // the final state that the client brought, or -1
	onStart func(tick instep.Tick, size int) // called when it has been sent its first state
}

// A downlink sends the match to one connection. It is the server's mirror of a
// client's follower.
type downlink interface {
	// serve sends what is due, and may run the game's code. A connection that has no
	// state yet gets one only if mayStart. The outcome is nil while the match goes on.
	serve(now time.Duration, mayStart bool, o *match.Outcome)
	// release lets the live stream go as far as the connection may see.
	release()
	// eager reports whether new live bytes should go at once, and not with the next packet.
	eager() bool
	// reached reports whether the connection has been given the match up to its last tick.
	reached(last instep.Tick) bool

	takeDatagram(m wire.Message)
	takeChecksum(now time.Duration, tick instep.Tick, sum uint16)
	close()
}
