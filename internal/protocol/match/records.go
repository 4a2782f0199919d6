package match

import (
	"fmt"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/matchlog"
)

// An Ending says how a match came to be over.
type Ending string

// The values of Ending.
const (
	Finished  Ending = "finished"  // the game called End, or the match reached its length
	Disputed  Ending = "disputed"  // a relay's players had no majority, or too few witnesses
	Aborted   Ending = "aborted"   // by the backend, a panic in the game, or a roster that did not load
	Abandoned Ending = "abandoned" // nobody was there
)

// A Decider says whose word an outcome is.
type Decider string

// The values of Decider.
const (
	ByServer  Decider = "server" // its own simulation of the game
	ByReferee Decider = "referee"
	ByVote    Decider = "vote" // of the players
)

// A RefereeFault says why a referee did not decide.
type RefereeFault string

// The values of RefereeFault.
const (
	RefereeLate RefereeFault = "late" // it was connected, but did not report the end in time
	RefereeGone RefereeFault = "gone"
)

// MaxVoteResults bounds the bytes of all the results in an outcome's votes.
const MaxVoteResults = 256 << 10

// A Vote is one seat's report of how a match ended.
type Vote struct {
	Seat   instep.Seat `json:"seat"`
	Player string      `json:"player"`
	Tick   instep.Tick `json:"tick"`
	Hash   uint64      `json:"hash,string"`
	Result []byte      `json:"result,omitempty"`
	// ResultSHA256 stands in for a Result that would pass MaxVoteResults.
	ResultSHA256 []byte `json:"result_sha256,omitempty"`
}

// An Outcome is how a match ended. It never changes.
type Outcome struct {
	Ending  Ending      `json:"ending"`
	Tick    instep.Tick `json:"tick"`                  // the last; the log may run on past it
	Hash    uint64      `json:"hash,omitempty,string"` // of the state there, if Finished
	Result  []byte      `json:"result,omitempty"`      // given to End
	Reason  string      `json:"reason,omitempty"`
	Missing []string    `json:"missing,omitempty"` // of a roster, the players who were never ready

	// The rest is for the backend, and is set if the match is Finished or Disputed.
	DecidedBy Decider `json:"decided_by,omitempty"`
	Votes     []Vote  `json:"votes,omitempty"`     // of the seats that had reported the end, by seat
	Witnesses int     `json:"witnesses,omitempty"` // how many of those agree with the outcome
	// Referee says why the players' vote decided a match that had a referee.
	Referee RefereeFault `json:"referee,omitempty"`
	// RefereeFrom is 0 if the referee that decided ran the whole match. Otherwise it joined
	// too late for that, and started at this tick from a state that players had supplied.
	RefereeFrom instep.Tick `json:"referee_from,omitempty"`
}

// ForPlayers returns the part of an outcome that clients are told.
func (o *Outcome) ForPlayers() *Outcome {
	return &Outcome{Ending: o.Ending, Tick: o.Tick, Hash: o.Hash, Result: o.Result, Reason: o.Reason}
}

// Limit returns tick, or the match's last if that is earlier. A nil Outcome, of a
// match that goes on, sets no limit.
func (o *Outcome) Limit(tick instep.Tick) instep.Tick {
	if o == nil {
		return tick
	}
	return min(tick, o.Tick)
}

// A Snapshot is a final state, and the place in the log from which to go on.
type Snapshot struct {
	Tick   instep.Tick
	Packed []byte       // by package snapshot; empty at tick 0, where Init gives the state
	Key    matchlog.Key // its Horizon is at most Tick
}

// RefereeSeat is the seat in a referee's claims. A Holder with it records that the match has a referee.
const RefereeSeat instep.Seat = 254

// A Holder records who may sit in a seat.
type Holder struct {
	Seat   instep.Seat   `json:"seat"`
	Player instep.Player `json:"player"`
	Oldest uint32        `json:"oldest"` // the tickets with grants from Oldest to Newest are good
	Newest uint32        `json:"newest"`
	Left   bool          `json:"left,omitempty"` // the seat is free, but the player may come back until it is taken
	Kicked bool          `json:"kicked,omitempty"`
	// The log does not say which inputs had orders. While Refused is set, the seat's
	// newest orders did not land, and Chain is the last tick with orders that did.
	Refused bool        `json:"refused,omitempty"`
	Chain   instep.Tick `json:"chain,omitempty"`
}

// A Desync tells of a seat that left the match's state.
type Desync struct {
	Seat     instep.Seat `json:"seat"`
	Tick     instep.Tick `json:"tick"`  // the first bad one
	Field    string      `json:"field"` // the first that differs; empty if the client could not say
	Got      string      `json:"got"`
	Want     string      `json:"want"`
	Repaired bool        `json:"repaired"`
}

func (d Desync) String() string {
	s := fmt.Sprintf("seat %d left the match's state at tick %d", d.Seat, d.Tick)
	if d.Field != "" {
		s += fmt.Sprintf(": %s is %s, want %s", d.Field, d.Got, d.Want)
	}
	if d.Repaired {
		return s + "; repaired"
	}
	return s + "; not repaired"
}

// Evidence is what a desync bundle stores.
type Evidence struct {
	Desync
	Platform     string      // the client's description of its system and build
	StateTick    instep.Tick // of the two states: Tick, unless nobody still had that
	Theirs, Ours []byte      // packed states; either may be missing
	Base         Snapshot    // from before Tick
	Log          []byte      // from Base.Key on
	Rival        *Rival      // in a dispute, whose state Ours is; nil if the match had a right one
}

// A Rival is the other side of a dispute.
type Rival struct {
	Seat     instep.Seat `json:"seat"`
	Platform string      `json:"client"`
}

func (e Evidence) String() string {
	if e.Rival == nil {
		return e.Desync.String()
	}
	s := fmt.Sprintf("seat %d differs from seat %d at tick %d", e.Seat, e.Rival.Seat, e.Tick)
	if e.Field != "" {
		s += fmt.Sprintf(": %s is %s, want %s", e.Field, e.Got, e.Want)
	}
	return s + "; disputed"
}

// A Source is where a client got the state to go on from.
type Source string

// The values of Source.
const (
	FromLog    Source = "log"
	FromDisk   Source = "disk"
	FromServer Source = "server"
	FromPeer   Source = "peer"
)
