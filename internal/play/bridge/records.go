package bridge

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/flat"
)

// Records holds the types of the images that are the same for every game. Compiled front
// ends rely on these layouts, so add a field only at the end of a record that is not a list's item.
var Records = struct {
	Status, Stats, Events, Messages, Points, ReplayStatus, Seats *flat.Type
}{
	flat.Record[Status](), flat.Record[Stats](), flat.Record[[]Event](), flat.Record[[]Message](),
	flat.Record[[]Point](), flat.Record[ReplayStatus](), flat.Record[[]SeatInput](),
}

// Status is client.Status, with what the ticket says and where the picture is. Times are in milliseconds.
type Status struct {
	Stage     player.Stage
	StageName string
	Code      Code   // of the final error, or OK
	Error     string // its text

	Joined        bool // the ticket has come, so the next four fields are set
	Match, Player string
	Mode          instep.Mode
	Seat          instep.Seat
	TickRate      int32 // of the match; the game's own until the server has told it

	OwnTick, OthersTick float64     // at which the picture shows the seat's own part, and the rest
	Final               instep.Tick // of the confirmed state
	Predicted           instep.Tick // of the newest simulated state
	Behind              instep.Tick
	Silence             float64

	Paused   bool
	PausedBy instep.Seat
	Disputed bool
	Outcome  Outcome

	WaitingFor []instep.Seat
}

// An Outcome is how a match ended. Its Ending is empty while that is not known.
type Outcome struct {
	Ending string
	Tick   instep.Tick
	Hash   uint64
	Result []byte
	Reason string
}

func outcomeOf(o *match.Outcome) Outcome {
	if o == nil {
		return Outcome{}
	}
	return Outcome{Ending: string(o.Ending), Tick: o.Tick, Hash: o.Hash, Result: o.Result, Reason: o.Reason}
}

// Stats is client.Stats. Times are in milliseconds.
type Stats struct {
	Transport                            string
	RTT, Jitter, Loss, Buffer            float64
	Rollbacks, MaxRollback, LastRollback int64
	Stalls                               int64
	Stalled                              float64
	InputsMissed                         int64
	BytesSent, BytesReceived             int64
	Dropped, Reconnects                  int64
	RecoveredFrom                        string
	Desyncs                              int64
	LastDesync                           match.Desync // set if Desyncs is not 0
	OrdersExpired                        int64
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// An Event is client.Event.
type Event struct {
	Kind     uint16
	Phase    event.Phase
	CaughtUp bool
	Subject  instep.ID
	Value    int64
	At       fixed.Vec3
	Tick     instep.Tick
	Key      uint64
}

func eventOf(e event.Event) Event {
	return Event{Kind: e.Kind, Phase: e.Phase, CaughtUp: e.CaughtUp, Subject: e.Subject, Value: e.Value, At: e.At, Tick: e.Tick, Key: e.Key}
}

// A Message is what another seat has sent.
type Message struct {
	From instep.Seat
	Data []byte
}

// A Point is the value of one position field.
type Point struct {
	Key     uint32      // the same for one field in every state
	Owner   instep.Seat // NoSeat if there is none
	X, Y, Z float64
}

// ReplayStatus describes a recorded match, and where its Replay stands.
type ReplayStatus struct {
	Match     string
	Mode      instep.Mode
	TickRate  int32
	Tick      float64     // that the picture shows
	Last      instep.Tick // that can be played
	Shortfall string      // what the file lacks, if it is cut
	Outcome   Outcome     // as recorded

	Checked   instep.Tick // how far Verify has come
	Checksums int64       // that have matched
	Verified  bool        // Verify has reached the end, and all matched
	Mismatch  string      // where these rules part from the recording, once Verify has found it
}

// A SeatInput tells of one seat at a replay's tick.
type SeatInput struct {
	Presence instep.Presence
	Missing  bool // its input never came, so the game was given a guess
	Player   string
}
