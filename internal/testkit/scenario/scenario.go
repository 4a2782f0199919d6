// Package scenario describes a match to simulate: its players, their network,
// and what goes wrong when. It reads and writes that as TOML and as flags.
//
// Package insteptest makes Scenario and Fault public, and any exported method with
// them. So whatever only instep needs is a function, and not a method.
package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/simnet"
)

// Limits on a scenario.
const (
	maxTime       = 24 * time.Hour
	maxRTT        = time.Minute
	maxRate       = 1 << 30 // bytes a second, and bytes of a queue
	maxFPS        = 1000
	maxPPM        = 500_000
	maxSpectators = 10_000
)

// A Scenario is a match to simulate. The zero value is a minute of play by up to
// four bots on a perfect network.
type Scenario struct {
	Game     string         // the game's name; empty is any
	Mode     *instep.Mode   // nil is the game's
	Simulate match.Simulate // "off", "on-demand" or "live"; empty is live
	Players  int            // 0 is four, or every seat if there are fewer
	Seats    int            // of the match, taken or not; 0 is the game's
	Duration time.Duration  // of game time; 0 is a minute
	Seed     uint64         // of the match, the bots and the network
	FPS      int            // how often each client calls Update; 0 is 60
	// Inputs are patterns of JSON Lines files: a file a seat and a line a tick,
	// both reused in turn. With none, the game's Bot plays.
	Inputs   []string
	Options  string          // the game's own, for Init
	Settings *match.Settings // nil is the defaults

	// Every client's options. Zero leaves each to the client.
	InputDelay  int // in ticks
	SendRate    int // packets a second
	InterpDelay time.Duration
	Lean        clock.Lean

	Network simnet.Conditions // every link's
	Faults  []Fault
}

// A Fault is something that happens during a match.
type Fault struct {
	// At counts from the match's tick 0. A fault at 0 starts before anyone connects,
	// and one after the end does not happen.
	At   time.Duration
	Kind Kind
	Seat instep.Seat // unless the kind is of the server or of spectators
	// For is how long it lasts. At 0, what died is back at once, and anything else
	// lasts to the end.
	For time.Duration

	Network simnet.Conditions // for Network: the whole of the seat's new link
	PPM     int               // for Drift: millionths fast, or slow if negative
	Field   string            // for Corrupt, such as "Ships[1].Health"
	Count   int               // for Spectate; 0 is one
	Delay   time.Duration     // for Spectate, and for SlowJournal: how long a write takes
}

// A Kind says what a Fault does.
type Kind string

// The values of Kind.
const (
	Network      Kind = "network"       // the seat's link changes
	Cut          Kind = "cut"           // no packets pass
	Freeze       Kind = "freeze"        // Update is not called
	Drift        Kind = "drift"         // the seat's clock runs fast or slow
	Rebind       Kind = "rebind"        // its address changes
	Restart      Kind = "restart"       // its process dies, and starts again with its disk
	NewDevice    Kind = "new-device"    // its process dies, and starts again without
	Join         Kind = "join"          // it is empty until then
	Leave        Kind = "leave"         // its player quits
	Corrupt      Kind = "corrupt"       // one is added to a field of its final state
	Spectate     Kind = "spectate"      // spectators arrive
	FreezeServer Kind = "freeze-server" // the server does not run
	CrashServer  Kind = "crash-server"  // it dies, and starts again from its journal
	Pause        Kind = "pause"         // the seat's player pauses the match
	SlowJournal  Kind = "slow-journal"  // each write to the server's journal takes a time
)

// kinds gives the keys that each kind takes, beside at and kind.
var kinds = []struct {
	kind Kind
	keys string
}{
	{Network, "seat for rtt jitter loss burst duplicate up down queue up_trace down_trace blip blip_every preset"},
	{Cut, "seat for"}, {Freeze, "seat for"},
	{Drift, "seat ppm"}, {Rebind, "seat"}, {Restart, "seat for"}, {NewDevice, "seat for"},
	{Join, "seat"}, {Leave, "seat"}, {Corrupt, "seat field"}, {Spectate, "count delay"},
	{FreezeServer, "for"}, {CrashServer, "for"}, {Pause, "seat for"}, {SlowJournal, "for delay"},
}

func (k Kind) keys() ([]string, error) {
	var names []string
	for _, known := range kinds {
		if known.kind == k {
			return strings.Fields("at kind " + known.keys), nil
		}
		names = append(names, string(known.kind))
	}
	return nil, fmt.Errorf("unknown kind %.40q: use one of %s", k, strings.Join(names, ", "))
}

// hasSeat reports whether a fault of this kind happens to one seat.
func (k Kind) hasSeat() bool {
	keys, _ := k.keys()
	return slices.Contains(keys, "seat")
}

// Concerns reports whether a seat's player can notice a fault on its own link or machine,
// or because it halts the whole match.
func Concerns(f Fault, seat instep.Seat) bool {
	return f.Kind == Pause || f.Kind != Spectate && (!f.Kind.hasSeat() || f.Seat == seat)
}

// For returns the scenario for a game, with every default filled in, or an error
// that names each value that is out of range.
func For(s Scenario, game *rules.Rules) (Scenario, error) {
	if s.Game != "" && !strings.EqualFold(s.Game, game.Name) {
		return s, fmt.Errorf("the scenario is for game %q, not %q", s.Game, game.Name)
	}
	s.Game, s.Mode, s.Settings = game.Name, cmp.Or(s.Mode, new(game.Mode)), cmp.Or(s.Settings, new(match.Defaults()))
	s.Simulate, s.Seats = match.Simulate(strings.ToLower(string(cmp.Or(s.Simulate, match.Live)))), cmp.Or(s.Seats, game.Seats)
	s.Players, s.Duration, s.FPS = cmp.Or(s.Players, min(4, s.Seats)), cmp.Or(s.Duration, time.Minute), cmp.Or(s.FPS, 60)
	errs := []error{
		within("seats", s.Seats, 1, game.Seats),
		within("players", s.Players, 1, s.Seats),
		within("duration", s.Duration, clock.Rate(game.TickRate).At(1), maxTime),
		within("fps", s.FPS, 1, maxFPS),
		within("input_delay", s.InputDelay, 0, game.TickRate),
		within("send_rate", s.SendRate, 0, maxFPS),
		within("lean", int(s.Lean), 0, int(clock.Smooth)),
		within("interp_delay", s.InterpDelay, 0, 2*time.Second),
		checkNetwork(s.Network),
	}
	spectators := 0
	for i, f := range s.Faults {
		if err := f.check(game, s.Players); err != nil {
			errs = append(errs, fmt.Errorf("fault %d: %w", i+1, err))
		} else if f.Kind == Spectate {
			spectators += max(f.Count, 1)
		}
	}
	errs = append(errs, within("the number of spectators", spectators, 0, s.Settings.MaxSpectators))
	if err := errors.Join(errs...); err != nil {
		return s, err
	}
	return s, new(Spec(s, game)).Check()
}

// Spec returns the match of a scenario that For has filled in.
func Spec(s Scenario, game *rules.Rules) match.Spec {
	rate := clock.Rate(game.TickRate)
	return match.Spec{
		ID: "sim", Instance: s.Seed | 1<<63, Game: game.Name, Version: game.Version, Layout: game.Layout,
		Mode: *s.Mode, Simulate: s.Simulate, TickRate: game.TickRate, Seats: s.Seats, Seed: s.Seed,
		Options: []byte(s.Options), Length: rate.Floor(s.Duration), Settings: *s.Settings,
	}
}

// check returns an error if the fault cannot happen in a match of so many players.
func (f Fault) check(game *rules.Rules, players int) error {
	_, err := f.Kind.keys()
	errs := []error{
		err,
		within("at", f.At, 0, maxTime),
		within("for", f.For, 0, maxTime),
		within("ppm", f.PPM, -maxPPM, maxPPM),
		within("count", f.Count, 0, maxSpectators),
		within("delay", f.Delay, 0, match.MaxDelay),
		checkNetwork(f.Network),
	}
	if f.Kind.hasSeat() {
		errs = append(errs, within("seat", int(f.Seat), 0, players-1))
	}
	if f.Kind == SlowJournal {
		errs = append(errs, within("delay", f.Delay, time.Millisecond, time.Minute))
	}
	if f.Kind == Corrupt {
		errs = append(errs, game.State.CheckPath(f.Field))
	}
	return errors.Join(errs...)
}

func checkNetwork(c simnet.Conditions) error {
	var blips error
	if c.Blip > 0 && c.BlipEvery <= c.Blip {
		blips = fmt.Errorf("blip_every is %v: it must be longer than blip, which is %v", c.BlipEvery, c.Blip)
	}
	return errors.Join(
		within("rtt", c.RTT, 0, maxRTT),
		within("jitter", c.Jitter, 0, maxRTT),
		within("loss", c.Loss, 0, 1),
		within("burst", cmp.Or(c.Burst, 1), 1, 1e6),
		within("duplicate", c.Duplicate, 0, 1),
		within("up", c.Up, 0, maxRate),
		within("down", c.Down, 0, maxRate),
		within("queue", c.Queue, 0, maxRate),
		within("blip", c.Blip, 0, maxRTT),
		within("blip_every", c.BlipEvery, 0, maxTime),
		blips)
}

func within[T cmp.Ordered](name string, v, least, most T) error {
	if v >= least && v <= most { // and so not NaN
		return nil
	}
	return fmt.Errorf("%s is %v: it must be from %v to %v", name, v, least, most)
}
