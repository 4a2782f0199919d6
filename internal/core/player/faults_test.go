package player_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

// On so slow a link the prediction is always at its limit, and no guess is right.
func TestACorrectionIsAppliedAtThePredictionLimit(t *testing.T) {
	const limit = 3 // ticks
	s := scenario.Scenario{Players: 2, Duration: 10 * time.Second, Network: simnet.Conditions{RTT: 600 * time.Millisecond}}
	var atLimit bool
	var rollbacks, applied int
	w := world(t, ledgerGame, s, sim.Hooks{
		Spec: func(s *match.Spec) { s.MaxPrediction = limit * time.Second / 30 },
		Input: func(_ instep.Seat, now time.Duration, _ *player.Player) any {
			return &command{Move: int8(now / (10 * time.Millisecond))}
		},
		Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
			if seat != 0 {
				return
			}
			if atLimit && p.Stats().Rollbacks > rollbacks {
				applied++
			}
			_, final := p.Confirmed()
			_, head := p.Predicted()
			atLimit, rollbacks = head == final+limit, p.Stats().Rollbacks
			if head > final+limit {
				t.Fatalf("tick %d is predicted when %d is final", head, final)
			}
		},
	})
	if r := finish(t, w); applied < 100 || len(r.Desyncs) > 0 {
		t.Errorf("%d corrections at the limit; desyncs %v", applied, r.Desyncs)
	}
}

// Seat 0 guesses that seat 1 goes on spawning after it has stopped.
func TestASpawnThatNeverHappensUsesUpNoID(t *testing.T) {
	type nest struct{ Eggs instep.Table[instep.Seat] }
	type hen struct{ Lay bool }
	game := instep.Game[nest, hen]{Name: "nest", Version: "1", Seats: 3, TickRate: 30, Step: func(s *nest, f *instep.Frame[hen]) {
		for seat, in := range f.Inputs {
			if in.Lay {
				s.Eggs.Add(instep.Seat(seat))
			}
		}
	}}
	eggs := func(s *schema.State) *instep.Table[instep.Seat] { return &(*nest)(s.Ptr).Eggs }
	var laying []instep.Seat
	var mostPredicted int
	w := world(t, game, scenario.Scenario{Duration: 8 * time.Second, Network: simnet.Conditions{RTT: 300 * time.Millisecond}}, sim.Hooks{
		Input: func(seat instep.Seat, _ time.Duration, _ *player.Player) any {
			return &hen{slices.Contains(laying, seat)}
		},
		Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
			if s, _ := p.Predicted(); s != nil && seat == 0 {
				mostPredicted = max(mostPredicted, eggs(s).Len())
			}
		},
	})
	underway(t, w)
	for _, laying = range [][]instep.Seat{{1}, nil} {
		w.RunFor(time.Second)
	}
	if s, _ := w.Final(); mostPredicted <= eggs(s).Len() {
		t.Fatalf("seat 0 predicted %d eggs, and all were laid", mostPredicted)
	}
	laying = []instep.Seat{0, 1, 2}
	if r := finish(t, w); len(r.Desyncs) > 0 {
		t.Errorf("desyncs %v", r.Desyncs)
	}
	for seat := range instep.Seat(3) {
		s, _ := w.Player(seat).Confirmed()
		if n := instep.ID(eggs(s).Len()); n < 200 || eggs(s).Get(n) == nil || eggs(s).Get(n+1) != nil {
			t.Errorf("seat %d has %d eggs, whose IDs have a gap", seat, n)
		}
	}
}

func TestTheLargestInputsFitWhileAcksAreHeldBack(t *testing.T) {
	type noise struct{ Bytes [schema.MaxInput]uint8 }
	type sum struct{ Total uint64 }
	game := instep.Game[sum, noise]{Name: "noise", Version: "1", Seats: 2, TickRate: 30, Step: func(s *sum, f *instep.Frame[noise]) {
		for _, in := range f.Inputs {
			s.Total = 31*s.Total + uint64(in.Bytes[0]) + uint64(in.Bytes[schema.MaxInput-1])
		}
	}}
	eachMode(t, func(t *testing.T, mode instep.Mode) {
		var in noise
		holding, landed, random := false, 0, rand.NewChaCha8([32]byte{})
		w := world(t, game, scenario.Scenario{Mode: &mode, Duration: 8 * time.Second, FPS: 30, Network: rough}, sim.Hooks{
			Input: func(instep.Seat, time.Duration, *player.Player) any { _, _ = random.Read(in.Bytes[:]); return &in },
			Packet: func(p sim.Packet) []byte {
				if holding && !p.Up && p.Seat == 0 {
					return nil
				}
				return p.Data
			},
			Final: func(tick instep.Tick, _ *schema.State, frame []rules.Entry) {
				if e := frame[0]; tick > 210 && e.Age == 0 && len(e.Input) == schema.MaxInput {
					landed++
				}
			},
		})
		underway(t, w)
		holding = true
		w.RunFor(2 * time.Second)
		holding = false
		if r := finish(t, w); r.MaxPacketBytes > link.MaxPacket || landed < 25 {
			t.Errorf("the largest packet had %d bytes, and %d of the last 30 inputs landed", r.MaxPacketBytes, landed)
		}
	})
}

// In the dice game each seat may see only its own die, and all roll on every tick.
type dice struct {
	Rand instep.Rand `instep:"secret"`
	Dice [3][50]uint32
}

var diceGame = instep.Game[dice, command]{
	Name: "dice", Version: "1", Seats: 3, TickRate: 30, Mode: instep.StateSync,
	Step: func(s *dice, _ *instep.Frame[command]) {
		for seat := range s.Dice {
			for i := range s.Dice[seat] {
				s.Dice[seat][i] = s.Rand.Below(1 << 31)
			}
		}
	},
	Reveal: func(view *dice, to instep.Seat) {
		for seat := range view.Dice {
			if instep.Seat(seat) != to {
				clear(view.Dice[seat][:])
			}
		}
	},
}

// Seat 2 joins late, and the way up, which carries the acks, delays, drops and reorders.
func TestEachSeatDecodesExactlyItsOwnViewWhateverBecomesOfItsAcks(t *testing.T) {
	truth, views := map[instep.Tick]dice{0: {}}, [3]map[instep.Tick]dice{{}, {}, {}}
	random := rand.New(rand.NewPCG(1, 2))
	var w *sim.World
	s := scenario.Scenario{Duration: 15 * time.Second, Faults: []scenario.Fault{{At: 5 * time.Second, Kind: scenario.Join, Seat: 2}}}
	w = world(t, diceGame, s, sim.Hooks{
		Packet: func(p sim.Packet) []byte {
			if !p.Up {
				return p.Data
			}
			if random.IntN(3) > 0 {
				p.At, p.Data = p.At+time.Duration(random.Int64N(int64(400*time.Millisecond))), bytes.Clone(p.Data)
				w.Inject(p)
			}
			return nil
		},
		Final: func(tick instep.Tick, s *schema.State, _ []rules.Entry) { truth[tick] = *(*dice)(s.Ptr) },
		Player: func(seat instep.Seat, c *player.Config) {
			c.OnView = func(tick instep.Tick, view *schema.State) { views[seat][tick] = *(*dice)(view.Ptr) }
		},
	})
	if r := finish(t, w); len(r.Desyncs) > 0 {
		t.Errorf("desyncs %v", r.Desyncs)
	}
	for seat, got := range views {
		if len(got) < 150 {
			t.Errorf("seat %d got %d views", seat, len(got))
		}
		for tick, view := range got {
			var want dice
			want.Dice[seat] = truth[tick].Dice[seat]
			if view != want {
				t.Fatalf("at tick %d seat %d has %v, want %v", tick, seat, view, want)
			}
		}
	}
}

func TestAByteBudgetLowersTheRateAndQueuesNothing(t *testing.T) {
	const budget = 2000 // bytes a second: under half of what 20 views take
	var views int
	var w *sim.World
	w = world(t, diceGame, scenario.Scenario{Players: 1, Duration: 20 * time.Second}, sim.Hooks{
		Spec: func(s *match.Spec) { s.StateBudget = budget },
		Player: func(_ instep.Seat, c *player.Config) {
			c.OnView = func(tick instep.Tick, _ *schema.State) {
				if _, final := w.Final(); tick < final-1 {
					t.Errorf("the view of tick %d came when %d was final", tick, final)
				}
				views++
			}
		},
	})
	// The budget is for states. Heartbeats, times and summaries come on top.
	if down := finish(t, w).Seats[0].DownBytesPerS; down > 1.5*budget || views < 5*20 || views > 10*20 {
		t.Errorf("%d views in 20 s, and %v bytes a second", views, down)
	}
}

// Seat 1's build goes wrong in the very tick in which it, or else the match, ends.
func TestARepairAlsoCorrectsWhetherTheGameHasEnded(t *testing.T) {
	const last = 200
	build := func(end, wrong instep.Tick) instep.Game[ledger, command] {
		g := ledgerGame
		g.Step = func(s *ledger, f *instep.Frame[command]) {
			ledgerGame.Step(s, f)
			if f.Tick == wrong {
				s.Total++
			}
			if f.Tick == end || f.Tick == last && wrong != last {
				f.End([]byte("over"))
			}
		}
		return g
	}
	for _, simulate := range []match.Simulate{match.Off, match.OnDemand, match.Live} {
		for _, mode := range modes[:3] {
			for _, c := range []struct{ end, wrong instep.Tick }{{100, 100}, {0, last}, {last, last}} {
				t.Run(fmt.Sprint(mode, "/", simulate, "/", c), func(t *testing.T) {
					s := scenario.Scenario{Mode: &mode, Simulate: simulate, Network: rough}
					w := world(t, build(0, 0), s, sim.Hooks{Player: func(seat instep.Seat, config *player.Config) {
						if seat == 1 {
							config.Rules, _ = rules.Of(build(c.end, c.wrong))
						}
					}})
					r, stats := finish(t, w), w.Player(1).Stats()
					if o := w.Room().Outcome(); o == nil || o.Tick != last || string(o.Result) != "over" || stats.Desyncs != 1 || stats.LastDesync.Tick != c.wrong {
						t.Errorf("outcome %+v; %d desyncs, the last %v\n%v", o, stats.Desyncs, stats.LastDesync, r)
					}
				})
			}
		}
	}
}
