package wire

import (
	"math"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/snapshot"
)

// Limits that both ends know.
const (
	// MaxMessage bounds a message that holds a state, and MaxSmall any other from a client.
	MaxMessage = snapshot.MaxPacked + 1<<20
	MaxSmall   = match.MaxResult + 4<<10
	// MaxAhead is how far beyond the match clock an input may be.
	MaxAhead = 4 * time.Second
	// MaxChat is the size of a chat message. A client may send ChatRate a second, ChatBurst at once.
	MaxChat, ChatRate, ChatBurst = 1000, 5, 20
	// History is how long both ends try to keep final states, to explain a desync.
	History = 5 * time.Second

	maxText = 512
)

// Sum returns the checksum that stands for a state's hash.
func Sum(hash uint64) uint16 { return uint16(hash) }

// Resume is a client's first message on every connection.
type Resume struct {
	Has      bool // it holds the final state at Tick, from Epoch
	Epoch    uint32
	Tick     instep.Tick
	Heard    uint32 // the Serial of its last Chat; 0 in a new process
	Platform string
	Features Features // that it offers
}

func (m *Resume) code(c *Coder) {
	c.flag(&m.Has)
	c.count(&m.Epoch)
	c.tick(&m.Tick)
	c.count(&m.Heard)
	text(c, &m.Platform, maxText)
	c.features(&m.Features)
}

// Welcome answers Resume.
type Welcome struct {
	Mode          instep.Mode
	Setup         instep.Setup // in StateSync, without Seed and Options
	Length        instep.Tick  // the last tick, if known
	Epoch         uint32       // counts the restarts of the match's server
	MaxPrediction time.Duration
	StateRate     int
	Seat          instep.Seat
	Player        instep.Player
	Next          instep.Tick // the seat's first tick that is open to this connection
	Chain         instep.Tick // its last tick whose orders landed
	Said          uint32      // the Serial of its last Chat
	Features      Features    // of those offered, the ones that this connection uses
}

func (m *Welcome) code(c *Coder) {
	unsigned(c, &m.Mode, uint64(instep.StateSync))
	unsigned(c, &m.Setup.TickRate, match.MaxTickRate)
	unsigned(c, &m.Setup.Seats, match.MaxSeats)
	unsigned(c, &m.Setup.Seed, math.MaxUint64)
	c.bytes(&m.Setup.Options, match.MaxOptions)
	c.tick(&m.Length)
	c.count(&m.Epoch)
	c.millis(&m.MaxPrediction)
	unsigned(c, &m.StateRate, match.MaxTickRate)
	unsigned(c, &m.Seat, math.MaxUint8)
	text(c, &m.Player.ID, matchlog.MaxPlayerID)
	c.bytes(&m.Player.Data, matchlog.MaxPlayerData)
	c.tick(&m.Next)
	c.tick(&m.Chain)
	c.count(&m.Said)
	c.features(&m.Features)
	if m.Setup.TickRate == 0 || m.StateRate == 0 || m.Seat != instep.NoSeat && int(m.Seat) >= m.Setup.Seats {
		c.failed = true
	}
}

// Start gives a client the final state to go on from, and the key at which the
// live stream begins. Without Packed that state is the client's own, or at tick 0
// Init's. In StateSync it is a whole view, and may come again.
type Start struct {
	Source match.Source
	Tick   instep.Tick
	Key    []byte
	Packed []byte
	Last   bool // the view at the end of a StateSync match
}

func (m *Start) code(c *Coder) {
	text(c, &m.Source, maxText)
	c.tick(&m.Tick)
	c.bytes(&m.Key, matchlog.MaxBlock)
	c.bytes(&m.Packed, snapshot.MaxPacked)
	c.flag(&m.Last)
}

// Ready says that a player has loaded.
type Ready struct{}

func (*Ready) code(*Coder) {}

// Leave says that a client quits, or has seen the end.
type Leave struct{}

func (*Leave) code(*Coder) {}

// Close ends a connection.
type Close struct{ Why link.Refusal }

func (m *Close) code(c *Coder) { unsigned(c, &m.Why, math.MaxUint8) }

// Timing is a datagram that steers a client's clocks.
type Timing struct {
	clock.Reading
	Input   instep.Tick   // of the inputs since the last Timing, the one that came with least time to spare; or 0
	Early   time.Duration // that time; negative if it was late
	Slowest time.Duration // in Lockstep, the longest round trip of a present seat
	Checked instep.Tick   // the last tick for which the client's checksum was found right
}

func (m *Timing) code(c *Coder) {
	c.millis(&m.Steady)
	c.millis(&m.Match)
	c.flag(&m.Running)
	c.tick(&m.Input)
	c.millis(&m.Early)
	c.millis(&m.Slowest)
	c.tick(&m.Checked)
}

// Sums holds checksums of consecutive final ticks, two bytes each, low byte first.
type Sums struct {
	First instep.Tick
	Sums  []byte
}

func (m *Sums) code(c *Coder) {
	c.tick(&m.First)
	c.bytes(&m.Sums, MaxSmall)
}

// Ask wants an Offer for a tick, as soon as the client has it final.
type Ask struct {
	Tick  instep.Tick
	Whole bool
}

func (m *Ask) code(c *Coder) {
	c.tick(&m.Tick)
	c.flag(&m.Whole)
}

// Offer answers Ask with the SHA-256 of the encoded state, or without if the
// client does not have it; and with the state, if the Ask was for the whole.
// Of a state that is over the limit, Packed holds only the length.
type Offer struct {
	Tick   instep.Tick
	SHA256 []byte
	Packed []byte
}

func (m *Offer) code(c *Coder) {
	c.tick(&m.Tick)
	c.bytes(&m.SHA256, 32)
	c.bytes(&m.Packed, snapshot.MaxPacked)
}

// Repair tells a client that it went wrong at Bad, and gives it the right state at Tick.
type Repair struct {
	Bad, Tick instep.Tick
	Packed    []byte
}

func (m *Repair) code(c *Coder) {
	c.tick(&m.Bad)
	c.tick(&m.Tick)
	c.bytes(&m.Packed, snapshot.MaxPacked)
}

// Report answers Repair with the first difference and the client's wrong state,
// if it still had that. Checksums after it are of the repaired state.
type Report struct {
	Field, Got, Want string
	Packed           []byte
}

func (m *Report) code(c *Coder) {
	text(c, &m.Field, maxText)
	text(c, &m.Got, maxText)
	text(c, &m.Want, maxText)
	c.bytes(&m.Packed, snapshot.MaxPacked)
}

// Dispute says that a relay's players had no majority at a tick, or with tick 0 that a referee has settled it.
type Dispute struct{ Tick instep.Tick }

func (m *Dispute) code(c *Coder) { c.tick(&m.Tick) }

// Compare shows a client the state that the other side of a dispute has at a tick. Another
// player sent it, so it may be anything.
type Compare struct {
	Tick   instep.Tick
	Packed []byte
}

func (m *Compare) code(c *Coder) {
	c.tick(&m.Tick)
	c.bytes(&m.Packed, snapshot.MaxPacked)
}

// Difference answers Compare with the first field that differs: Got is the client's value,
// and Want the other side's. It is empty if the client cannot tell.
type Difference struct{ Field, Got, Want string }

func (m *Difference) code(c *Coder) {
	text(c, &m.Field, maxText)
	text(c, &m.Got, maxText)
	text(c, &m.Want, maxText)
}

// Done says that the match ended for a client.
type Done struct {
	Tick   instep.Tick
	Hash   uint64
	Result []byte
}

func (m *Done) code(c *Coder) {
	c.tick(&m.Tick)
	unsigned(c, &m.Hash, math.MaxUint64)
	c.bytes(&m.Result, match.MaxResult)
}

// Over gives the outcome. Hash is of the whole state, so in StateSync a client cannot check it.
type Over struct {
	Done
	Ending match.Ending
	Reason string
}

func (m *Over) code(c *Coder) {
	m.Done.code(c)
	text(c, &m.Ending, maxText)
	text(c, &m.Reason, maxText)
}

// Pause asks for a pause or its end, and from a server tells of one.
type Pause struct {
	On bool
	By instep.Seat // from a server
}

func (m *Pause) code(c *Coder) {
	c.flag(&m.On)
	unsigned(c, &m.By, math.MaxUint8)
}

// Chat is a message between players. Serial counts a seat's messages in each
// direction from 1, so that none is lost or doubled on a new connection.
type Chat struct {
	Serial uint32
	Seats  []byte // to a server, the receivers (none means all others); from it, the sender
	Data   []byte
}

func (m *Chat) code(c *Coder) {
	c.count(&m.Serial)
	c.bytes(&m.Seats, match.MaxSeats)
	c.bytes(&m.Data, MaxChat)
}

// Got is a datagram that acknowledges a StateSync view as a baseline.
type Got struct {
	Wholes uint32 // how many whole views have come, so that an ack from before the last is known
	Tick   instep.Tick
}

func (m *Got) code(c *Coder) {
	c.count(&m.Wholes)
	c.tick(&m.Tick)
}

// A Summary stands in for the log in StateSync. It says that Tick is final, and
// what a client may know of it. Ticks passed over had nothing to tell.
type Summary struct {
	Tick     instep.Tick
	Missing  bool   // the client's own input did not land
	Presence []byte // by seat; empty if unchanged
	Events   []instep.Event
}

func (m *Summary) code(c *Coder) {
	c.tick(&m.Tick)
	c.flag(&m.Missing)
	c.bytes(&m.Presence, match.MaxSeats)
	n := len(m.Events)
	unsigned(c, &n, uint64(len(c.in))/6)
	if c.reading {
		m.Events = slices.Grow(m.Events[:0], n)[:n]
	}
	for i := range m.Events {
		e := &m.Events[i]
		unsigned(c, &e.Kind, math.MaxUint16)
		unsigned(c, &e.Subject, math.MaxUint32)
		signed(c, &e.Value, math.MaxUint64)
		signed(c, &e.At.X, math.MaxUint64)
		signed(c, &e.At.Y, math.MaxUint64)
		signed(c, &e.At.Z, math.MaxUint64)
	}
}
