// Package match holds the plain records that describe a match: what it is, who
// may enter it, and how it went. The JSON names are part of stored formats.
package match

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/rules"
)

// Limits on a Spec and a ticket.
const (
	MaxSeats    = rules.MaxSeats
	MaxTickRate = rules.MaxTickRate
	MaxName     = 128 // bytes in a match ID, game name or version
	MaxOptions  = 64 << 10
	MaxResult   = instep.MaxResult
	MaxDelay    = 30 * time.Minute // of a spectator
)

// Simulate says how much game code a server runs for a match.
type Simulate string

// The values of Simulate.
const (
	Off      Simulate = "off"       // none: a pure relay
	OnDemand Simulate = "on-demand" // only to make a snapshot or settle a dispute
	Live     Simulate = "live"      // every tick
)

// UnmarshalText accepts the three names in any letter case.
func (s *Simulate) UnmarshalText(text []byte) error {
	v := Simulate(strings.ToLower(string(text)))
	if v != Off && v != OnDemand && v != Live {
		return fmt.Errorf("unknown simulate setting %q: use off, on-demand or live", text)
	}
	*s = v
	return nil
}

// A Spec is all that is fixed when a match is made.
type Spec struct {
	ID       string          `json:"id"`
	Instance uint64          `json:"instance,string"` // random: tells apart matches that had the same ID
	Game     string          `json:"game"`
	Version  string          `json:"version"`
	Layout   uint64          `json:"layout,string"` // of the game's types; 0 if unknown
	Mode     instep.Mode     `json:"mode"`
	Simulate Simulate        `json:"simulate"`
	TickRate int             `json:"tick_rate"`
	Seats    int             `json:"seats"`
	Seed     uint64          `json:"seed,string"`
	Options  []byte          `json:"options,omitempty"`
	Roster   []instep.Player `json:"roster,omitempty"` // by seat; with none, anyone may take a free seat
	Length   instep.Tick     `json:"length,omitempty"` // the last tick; 0 leaves it to the game
	Settings `json:"settings"`
}

// Settings tune a match. Start from Defaults: zero means zero.
type Settings struct {
	LateWindow     time.Duration `json:"late_window"`     // how long a late input still counts, in Rollback and StateSync
	MaxPrediction  time.Duration `json:"max_prediction"`  // how far a client may show beyond what it knows
	LockstepWait   time.Duration `json:"lockstep_wait"`   // for a silent seat, before it is Away
	SeatKept       time.Duration `json:"seat_kept"`       // how long an Away player keeps its seat; 0 is until the end
	Abandon        time.Duration `json:"abandon"`         // a match with no player connected closes after this
	ReadyTimeout   time.Duration `json:"ready_timeout"`   // for a roster to load
	SnapshotEvery  time.Duration `json:"snapshot_every"`  // on a live server
	SpectatorDelay time.Duration `json:"spectator_delay"` // the least; a ticket may have more
	PauseAllowance time.Duration `json:"pause_allowance"` // for each seat, in all
	MaxSpectators  int           `json:"max_spectators"`
	StateRate      int           `json:"state_rate"`   // StateSync: states a second, if the tick rate allows
	StateBudget    int           `json:"state_budget"` // StateSync: bytes a second for one client
	MaxRepairs     int           `json:"max_repairs"`  // of one seat, before it is flagged
	KickFlagged    bool          `json:"kick_flagged"`
	MinWitnesses   int           `json:"min_witnesses,omitempty"` // the least number of agreeing seats for a vote to finish the match
}

// Defaults returns the settings of a match that names none.
func Defaults() Settings {
	return Settings{
		LateWindow:     200 * time.Millisecond,
		MaxPrediction:  750 * time.Millisecond,
		LockstepWait:   10 * time.Second,
		Abandon:        5 * time.Minute,
		ReadyTimeout:   time.Minute,
		SnapshotEvery:  5 * time.Second,
		PauseAllowance: time.Minute,
		MaxSpectators:  2000,
		StateRate:      20,
		StateBudget:    512 << 10,
		MaxRepairs:     5,
	}
}

// Setup returns what the game's Init gets.
func (s *Spec) Setup() instep.Setup {
	return instep.Setup{Seed: s.Seed, Seats: s.Seats, TickRate: s.TickRate, Options: s.Options}
}

// StatesPerSecond returns how many states a StateSync player or spectator gets at most.
func (s *Spec) StatesPerSecond(spectator bool) int {
	const spectatorRate = 10
	if spectator {
		return min(s.StateRate, s.TickRate, spectatorRate)
	}
	return min(s.StateRate, s.TickRate)
}

// Check returns an error that names each value that is out of range.
func (s *Spec) Check() error {
	errs := []error{
		within("the length of the match ID", len(s.ID), 1, MaxName),
		within("the length of the game's name", len(s.Game), 1, MaxName),
		within("the length of the game's version", len(s.Version), 0, MaxName),
		within("tick_rate", s.TickRate, 1, MaxTickRate),
		within("seats", s.Seats, 1, MaxSeats),
		within("the size of options", len(s.Options), 0, MaxOptions),
		within("the size of the roster", len(s.Roster), 0, max(s.Seats, 0)),
		within("length", s.Length, 0, 1<<32),
		within("late_window", s.LateWindow, 0, 2*time.Second),
		within("max_prediction", s.MaxPrediction, 0, 3*time.Second),
		within("lockstep_wait", s.LockstepWait, 0, time.Hour),
		within("seat_kept", s.SeatKept, 0, 24*time.Hour),
		within("abandon", s.Abandon, time.Second, 24*time.Hour),
		within("ready_timeout", s.ReadyTimeout, time.Second/10, 24*time.Hour),
		within("snapshot_every", s.SnapshotEvery, time.Second, time.Minute),
		within("spectator_delay", s.SpectatorDelay, 0, MaxDelay),
		within("pause_allowance", s.PauseAllowance, 0, 24*time.Hour),
		within("max_spectators", s.MaxSpectators, 0, 10_000),
		within("state_rate", s.StateRate, 1, MaxTickRate),
		within("state_budget", s.StateBudget, 1000, 64<<20),
		within("max_repairs", s.MaxRepairs, 0, 1000),
		within("min_witnesses", s.MinWitnesses, 0, max(s.Seats, 0)),
		new(Simulate).UnmarshalText([]byte(s.Simulate)),
	}
	if s.Mode > instep.StateSync {
		errs = append(errs, fmt.Errorf("unknown mode %d", s.Mode))
	}
	if s.Mode == instep.StateSync && s.Simulate != Live {
		errs = append(errs, fmt.Errorf("statesync needs simulate = live on a server with the game linked in, not %q", s.Simulate))
	}
	for i, p := range s.Roster[:min(len(s.Roster), MaxSeats)] {
		if slices.ContainsFunc(s.Roster[:i], func(q instep.Player) bool { return q.ID == p.ID }) {
			errs = append(errs, fmt.Errorf("player %q is on the roster twice", p.ID))
		}
		errs = append(errs, CheckPlayer(p))
	}
	return errors.Join(errs...)
}

// CheckPlayer returns an error if a player's ID or data is out of range.
func CheckPlayer(p instep.Player) error {
	return errors.Join(
		within("the length of a player ID", len(p.ID), 1, matchlog.MaxPlayerID),
		within("the size of a player's data", len(p.Data), 0, matchlog.MaxPlayerData))
}

func within[T ~int | ~int64](name string, v, least, most T) error {
	if v < least || v > most {
		return fmt.Errorf("%s is %v: it must be from %v to %v", name, v, least, most)
	}
	return nil
}
