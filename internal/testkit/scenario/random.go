package scenario

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/simnet"
)

// A random scenario has faults only in its first part. After some time without any, all must agree.
const (
	quietStart = 500 * time.Millisecond
	damageTime = 6 * time.Second
	healTime   = 4 * time.Second
	// DamageEnds is when the last fault of a random scenario is over.
	DamageEnds = quietStart + damageTime
)

type dice struct {
	*rand.Rand
	recordings []string
}

func pick[T any](d dice, values ...T) T { return values[d.IntN(len(values))] }

func (d dice) time(most time.Duration) time.Duration {
	return time.Duration(d.Int64N(most.Milliseconds()+1)) * time.Millisecond
}

func (d dice) share(most float64) float64 { return float64(d.IntN(int(100*most)+1)) / 100 }

func (d dice) network(rtt time.Duration, loss float64) simnet.Conditions {
	c := simnet.Conditions{RTT: d.time(rtt), Loss: d.share(loss), Burst: pick(d, 0, 0, 2, 4.0), Duplicate: pick(d, 0, 0, 0.02, 0.3)}
	c.Jitter = d.time(c.RTT/3 + 5*time.Millisecond)
	return c
}

// narrow gives half of all links a bottleneck, which carries at least so many bytes a second.
func (d dice) narrow(c simnet.Conditions, least int) simnet.Conditions {
	switch d.IntN(6) {
	case 0:
		c.Up, c.Down = least*pick(d, 0, 1, 4), least*pick(d, 1, 2, 8)
		c.Queue = pick(d, 0, 4000, 256<<10)
	case 1:
		c.Blip, c.BlipEvery = time.Millisecond+d.time(300*time.Millisecond), 2*time.Second+d.time(5*time.Second)
	case 2:
		if len(d.recordings) > 0 {
			c.UpTrace, c.DownTrace = pick(d, d.recordings...), pick(d, d.recordings...)
		}
	}
	return c
}

// Random returns the scenario of a seed, which may have any mode, simulate setting
// and kind of link or fault, and must end in agreement. It corrupts only the given fields,
// which every state of the game must have. recordings are files of links that it may use.
func Random(game *rules.Rules, fields []string, seed uint64, recordings ...string) Scenario {
	d := dice{rand.New(rand.NewPCG(seed, 0x5c)), recordings}
	s := Scenario{
		Game: game.Name, Seed: seed, Mode: new(pick(d, instep.Rollback, instep.Lockstep, instep.FrameSync, instep.StateSync)),
		Simulate: pick(d, match.Off, match.OnDemand, match.Live), Players: 1 + d.IntN(min(game.Seats, 5)),
		Duration: DamageEnds + healTime, FPS: pick(d, 15, 30, 60, 60, 144),
		InputDelay: pick(d, 0, 0, 0, 2), SendRate: pick(d, 0, 0, 0, 10),
		Network: d.narrow(d.network(250*time.Millisecond, 0.1), 64_000), Settings: new(match.Defaults()),
	}
	if *s.Mode == instep.StateSync {
		s.Simulate, s.Settings.StateRate = match.Live, pick(d, 10, 20, 20, 60)
	}
	s.Settings.LateWindow = pick(d, 0, s.Settings.LateWindow, s.Settings.LateWindow, 500*time.Millisecond)
	s.Settings.LockstepWait = pick(d, time.Second, s.Settings.LockstepWait)

	for range d.IntN(6) {
		if f := d.fault(&s, fields); s.allows(f) {
			s.Faults = append(s.Faults, f)
		}
	}
	return s
}

func (d dice) fault(s *Scenario, fields []string) Fault {
	f := Fault{Kind: pick(d, kinds...).kind, At: quietStart + d.time(damageTime-time.Second)}
	if f.Kind.hasSeat() {
		f.Seat = instep.Seat(d.IntN(s.Players))
	}
	span := time.Millisecond + d.time(min(pick(d, 300*time.Millisecond, damageTime), DamageEnds-f.At))
	switch f.Kind {
	case Network:
		f.For, f.Network = span, d.narrow(d.network(pick(d, 100*time.Millisecond, 2*time.Second), pick(d, 0.05, 0.6)), 1000)
	case Cut, Freeze, FreezeServer, Pause:
		f.For = span
	case SlowJournal:
		f.For, f.Delay = span, time.Millisecond+d.time(time.Second)
	case Restart, NewDevice, CrashServer:
		f.For = pick(d, 0, span)
	case Drift:
		f.PPM = pick(d, -1, 1) * pick(d, 200, 5000, 20_000)
	case Corrupt:
		if len(fields) == 0 {
			return d.fault(s, nil)
		}
		f.Field = pick(d, fields...)
	case Spectate:
		f.Count, f.Delay = 1+d.IntN(3), pick(d, 0, d.time(3*time.Second))
	}
	return f
}

// allows reports whether a scenario must still agree with one more fault.
func (s *Scenario) allows(f Fault) bool {
	var corrupt, gone, silent int
	faults := append(slices.Clip(s.Faults), f)
	for _, f := range faults {
		// A dead process cannot say that it leaves, so its seat still counts towards a majority.
		if f.Kind == Leave && slices.ContainsFunc(faults, func(g Fault) bool {
			return g.Seat == f.Seat && (g.Kind == Restart || g.Kind == NewDevice)
		}) {
			silent++
		}
		switch f.Kind {
		case Corrupt:
			corrupt++
		case Leave, Join:
			gone++
		}
	}
	// Someone must be there to start the match and to end it. Where the server
	// knows the right state only by vote, the correct seats must outnumber the others.
	return gone < s.Players && (corrupt == 0 || s.Simulate == match.Live || s.Players-gone > 2*corrupt+silent)
}
