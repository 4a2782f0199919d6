// Package insteptest tests a game without sockets or waiting.
//
// [Deterministic] checks the game's own code. [Run] plays a whole match, with
// the real server and client logic, on a fake network and in virtual time.
// [Play] does the same, and lets the test see and control each client.
package insteptest

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/impair"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

type (
	// A Scenario is a match to simulate. Its fields are the keys of a scenario file
	// (docs/guides/simulating.md): Game, Mode, Simulate, Players, Seats, Duration, Seed,
	// FPS, Inputs, Options, Settings, InputDelay, SendRate, InterpDelay, Lean, Network and
	// Faults. The zero value is a minute of play by up to four bots on a perfect
	// network. Mode is a pointer, as in new(instep.Lockstep); nil is the game's.
	Scenario = scenario.Scenario
	// A Network describes a link: its RTT, Jitter, Loss, Burst and Duplicate; its rates
	// Up and Down in bytes a second, or the recordings UpTrace and DownTrace; its Queue
	// in bytes; and a Blip once in each BlipEvery. The zero value is a perfect one.
	Network = simnet.Conditions
	// A Fault is something that happens At a time: a Kind such as "cut", "restart" or
	// "crash-server", with the Seat, For, Network, PPM, Field, Count or Delay that it takes.
	Fault = scenario.Fault
	// Settings tune a match, such as its LateWindow and StateRate. Start from
	// [DefaultSettings]: zero means zero.
	Settings = match.Settings

	// A Report tells how a match went: Agree, FinalTick, FinalHash, the game's Result,
	// MaxPacketBytes, Desyncs and Seats. Problems says why Agree is false. It prints
	// as a table.
	Report = report.Report
	// A SeatReport is what one player went through: Stalls, Rollbacks,
	// InputLatencyMS, PressesLost, OrdersLost, ViewError, RecoveredMS, Picture and so on.
	SeatReport = report.Seat
	// A PictureReport is what one player saw and heard: BehindMS, RowsTwice, RowsMissing,
	// RowsMisplaced, EventsTwice, EventsUnsettled, EventOffsetMS and so on.
	PictureReport = report.Picture
	// A Desync names the Seat, Tick and Field at which a client left the match's state.
	Desync = match.Desync
)

// DefaultSettings returns the settings of a match that names none.
func DefaultSettings() *Settings { return new(match.Defaults()) }

// Preset returns a typical link: "perfect", "wifi", "4g" or "train".
func Preset(name string) (Network, error) { return impair.Named(name) }

// Run plays a scenario to its end. One build and one seed give one report.
//
// An error means that the match could not be set up. Whatever goes wrong after
// that, such as a panic in Step, is in a report whose Agree is false.
func Run(game instep.AnyGame, s Scenario) (*Report, error) { return run(game, s, sim.Hooks{}) }

func run(game instep.AnyGame, s Scenario, hooks sim.Hooks) (*Report, error) {
	hooks.Judge = true
	w, err := sim.New(game, s, hooks)
	if err != nil {
		return nil, err
	}
	return w.Finish(), nil
}

// ReadScenario reads a scenario file, as the sim command does.
func ReadScenario(name string) (Scenario, error) {
	var s Scenario
	err := scenario.ReadFile(&s, name, scenario.Flags(&s))
	return s, err
}
