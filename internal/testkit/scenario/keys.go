package scenario

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/impair"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/testkit/simnet"
)

// Each key of a file is described once, as a flag: late_window is --late-window.

// FlagName is the form in which a key or flag is looked up.
func FlagName(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(strings.ReplaceAll(strings.ToLower(name), "_", "-"))
}

func newFlags() *pflag.FlagSet {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SetNormalizeFunc(FlagName)
	f.SortFlags = false
	return f
}

// Flags sets s to the defaults of a file, and returns a flag for each top-level
// and [network] key, which sets it in s.
func Flags(s *Scenario) *pflag.FlagSet {
	*s = Scenario{Seed: 1, Settings: new(match.Defaults())}
	return s.bind()
}

func (s *Scenario) bind() *pflag.FlagSet {
	f := newFlags()
	f.StringVar(&s.Game, "game", s.Game, "the game's `name`, if this program has several")
	f.Var(modeValue{&s.Mode}, "mode", "rollback, lockstep, framesync or statesync (default: the game's)")
	f.Var(simulateValue{&s.Simulate}, "simulate", "how much game code the server runs: off, on-demand or live (default live)")
	f.IntVar(&s.Players, "players", s.Players, "seats that are played (default 4, or all if there are fewer)")
	f.IntVar(&s.Seats, "seats", s.Seats, "seats in the match (default: the game's)")
	f.DurationVar(&s.Duration, "duration", s.Duration, "game time to play (default 1m)")
	f.Uint64Var(&s.Seed, "seed", s.Seed, "seed of the match, the bots and the network")
	f.IntVar(&s.FPS, "fps", s.FPS, "how often each client calls Update (default 60)")
	f.StringArrayVar(&s.Inputs, "inputs", s.Inputs, "`pattern` of JSON Lines files, a file a seat and a line a tick; may be repeated (default: the game's Bot)")
	f.StringVar(&s.Options, "options", s.Options, "the game's own options, as `text` for its Init")
	for _, name := range [...]string{"players", "seats", "duration", "fps"} {
		f.Lookup(name).Value = notZero{f.Lookup(name).Value}
		f.Lookup(name).DefValue = "0"
	}
	f.AddFlagSet(networkFlags(&s.Network))

	f.IntVar(&s.InputDelay, "input-delay", s.InputDelay, "each client's input delay, in `ticks`")
	f.IntVar(&s.SendRate, "send-rate", s.SendRate, "input packets a second from each client (default: one a tick)")
	f.DurationVar(&s.InterpDelay, "interp-delay", s.InterpDelay, "statesync: how far behind others are drawn (default: adaptive)")
	f.TextVar(&s.Lean, "lean", s.Lean, "`which` each client prefers: quick, balanced or smooth")

	m := s.Settings
	f.DurationVar(&m.LateWindow, "late-window", m.LateWindow, "how long a late input still counts")
	f.DurationVar(&m.MaxPrediction, "max-prediction", m.MaxPrediction, "how far a client may show beyond what it knows")
	f.DurationVar(&m.LockstepWait, "lockstep-wait", m.LockstepWait, "how long lockstep waits for a silent seat")
	f.DurationVar(&m.PauseAllowance, "pause-allowance", m.PauseAllowance, "how long each seat may pause the match, in all")
	f.DurationVar(&m.SnapshotEvery, "snapshot-every", m.SnapshotEvery, "time between a live server's snapshots")
	f.DurationVar(&m.SpectatorDelay, "spectator-delay", m.SpectatorDelay, "the least delay of a spectator")
	f.IntVar(&m.MaxSpectators, "max-spectators", m.MaxSpectators, "the most spectators")
	f.IntVar(&m.StateRate, "state-rate", m.StateRate, "statesync: states a second")
	f.IntVar(&m.StateBudget, "state-budget", m.StateBudget, "statesync: `bytes` a second for one client")
	f.IntVar(&m.MaxRepairs, "max-repairs", m.MaxRepairs, "repairs of one seat before it is flagged")
	f.BoolVar(&m.KickFlagged, "kick-flagged", m.KickFlagged, "kick a seat that is flagged")
	return f
}

func networkFlags(c *simnet.Conditions) *pflag.FlagSet {
	f := newFlags()
	f.DurationVar(&c.RTT, "rtt", c.RTT, "round-trip time of each link")
	f.DurationVar(&c.Jitter, "jitter", c.Jitter, "each packet takes rtt/2 plus or minus this")
	f.Float64Var(&c.Loss, "loss", c.Loss, "share of packets lost each way, from 0 to 1")
	f.Float64Var(&c.Burst, "burst", c.Burst, "mean length of a run of losses (default 1: independent)")
	f.Float64Var(&c.Duplicate, "duplicate", c.Duplicate, "share of packets that arrive twice")
	f.IntVar(&c.Up, "up", c.Up, "`bytes` a second from each client, with 28 for a packet's headers (default: no limit)")
	f.IntVar(&c.Down, "down", c.Down, "`bytes` a second to each client (default: no limit)")
	f.IntVar(&c.Queue, "queue", c.Queue, "`bytes` that may wait each way before more are dropped (default 65536)")
	f.StringVar(&c.UpTrace, "up-trace", c.UpTrace, "`file` of a recorded link, in place of --up")
	f.StringVar(&c.DownTrace, "down-trace", c.DownTrace, "`file` of a recorded link, in place of --down")
	f.DurationVar(&c.Blip, "blip", c.Blip, "how long the link carries nothing, once in each --blip-every")
	f.DurationVar(&c.BlipEvery, "blip-every", c.BlipEvery, "time from one blip to the next")
	f.Var(presetValue{f}, "preset", "a kind of link, which the flags above adjust: perfect, wifi, 4g or train")
	return f
}

// A presetValue sets each key of a link that was not given as a flag, so that the
// order of the flags does not matter.
type presetValue struct{ link *pflag.FlagSet }

func (presetValue) Type() string   { return "name" }
func (presetValue) String() string { return "" }

func (v presetValue) Set(name string) error {
	preset, err := impair.Named(name)
	if err != nil {
		return err
	}
	networkFlags(&preset).VisitAll(func(from *pflag.Flag) {
		if to := v.link.Lookup(from.Name); !to.Changed && to.Name != "preset" {
			err = errors.Join(err, to.Value.Set(from.Value.String()))
		}
	})
	return err
}

// bind returns the keys of all kinds of fault.
func (fault *Fault) bind() *pflag.FlagSet {
	f := networkFlags(&fault.Network)
	f.DurationVar(&fault.At, "at", fault.At, "")
	f.StringVar((*string)(&fault.Kind), "kind", string(fault.Kind), "")
	f.Uint8Var((*uint8)(&fault.Seat), "seat", uint8(fault.Seat), "")
	f.DurationVar(&fault.For, "for", fault.For, "")
	f.IntVar(&fault.PPM, "ppm", fault.PPM, "")
	f.StringVar(&fault.Field, "field", fault.Field, "")
	f.IntVar(&fault.Count, "count", fault.Count, "")
	f.DurationVar(&fault.Delay, "delay", fault.Delay, "")
	return f
}

var errZero = errors.New("it must be above 0")

// notZero refuses a written 0, which a Scenario would take for the default.
type notZero struct{ pflag.Value }

func (v notZero) Set(text string) error {
	err := v.Value.Set(text)
	if err == nil && isZero(v.String()) {
		return errZero
	}
	return err
}

func isZero(text string) bool { return text == "" || text == "0" || text == "0s" }

type modeValue struct{ mode **instep.Mode }

func (modeValue) Type() string { return "mode" }

func (v modeValue) Set(text string) error {
	*v.mode = new(instep.Mode)
	return (*v.mode).UnmarshalText([]byte(text))
}

func (v modeValue) String() string {
	if *v.mode == nil {
		return ""
	}
	return (*v.mode).String()
}

type simulateValue struct{ simulate *match.Simulate }

func (simulateValue) Type() string            { return "setting" }
func (v simulateValue) Set(text string) error { return v.simulate.UnmarshalText([]byte(text)) }
func (v simulateValue) String() string        { return string(*v.simulate) }
