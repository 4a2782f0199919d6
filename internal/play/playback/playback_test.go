package playback_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

const second, rate, end = time.Second, 10, 600

type race struct {
	Run  [3]int32
	Last [3]stride // as Step was given them
	Laps int32
}

type stride struct{ By uint8 }

type frame = instep.Frame[stride]

var game = instep.Game[race, stride]{
	Name: "race", Version: "1", Seats: 3, TickRate: rate,
	Step: func(s *race, f *frame) {
		for seat, in := range f.Inputs {
			s.Run[seat], s.Last[seat] = s.Run[seat]+int32(in.By), in
		}
		if f.Tick == end {
			f.End([]byte("photo finish"))
		}
	},
	Bot: func(_ *race, _ instep.Seat, r *instep.Rand) stride { return stride{uint8(r.Below(9))} },
}

var gameRules = must(rules.Of(game))

// altered returns the rules of a build that does more after each Step.
func altered(more func(*race, *frame)) *rules.Rules {
	g := game
	g.Step = func(s *race, f *frame) { game.Step(s, f); more(s, f) }
	return must(rules.Of(g))
}

// A recording is a match in which seat 0 is cut off for a while, and seat 2 comes late and leaves early.
type recording struct {
	*record.File
	states  []race // by tick, as it was played
	bundles []*record.Bundle
}

func play(t *testing.T, g instep.Game[race, stride], mode instep.Mode, simulate match.Simulate, faults ...scenario.Fault) recording {
	t.Helper()
	r := recording{states: make([]race, 1)}
	w := must(sim.New(g, scenario.Scenario{
		Mode: &mode, Simulate: simulate, Duration: 2 * time.Minute, FPS: 20, Seed: 1, Network: simnet.Conditions{RTT: second / 10, Loss: 0.02},
		Faults: append(faults, scenario.Fault{At: 5 * second, Kind: scenario.Cut, For: 2 * second},
			scenario.Fault{At: 10 * second, Kind: scenario.Join, Seat: 2}, scenario.Fault{At: 50 * second, Kind: scenario.Leave, Seat: 2}),
	}, sim.Hooks{
		Final: func(_ instep.Tick, s *schema.State, _ []rules.Entry) { r.states = append(r.states, *(*race)(s.Ptr)) },
		Room: func(c *room.Config) {
			c.OnDesync = func(e match.Evidence) {
				b := record.Bundle{Header: record.Header{Spec: c.Spec}, Evidence: e}
				r.bundles = append(r.bundles, must(record.ReadBundle(b.Bytes())))
			}
		},
	}))
	var file bytes.Buffer
	if report, err := w.Finish(), w.WriteReplay(&file); !report.Agree || err != nil {
		t.Fatal(report, err)
	}
	r.File = must(record.Read(file.Bytes()))
	return r
}

func eachSetup(t *testing.T, test func(*testing.T, instep.Mode, match.Simulate)) {
	for mode := range instep.StateSync + 1 {
		for _, simulate := range []match.Simulate{match.Off, match.OnDemand, match.Live} {
			if mode != instep.StateSync || simulate == match.Live {
				t.Run(fmt.Sprint(mode, "/", simulate), func(t *testing.T) { test(t, mode, simulate) })
			}
		}
	}
}

func TestEveryKindOfMatchPlaysBack(t *testing.T) {
	eachSetup(t, func(t *testing.T, mode instep.Mode, simulate match.Simulate) {
		r := play(t, game, mode, simulate, scenario.Fault{At: 33 * second, Kind: scenario.CrashServer, For: second})
		v, err := playback.Verify(t.Context(), gameRules, r.File)
		if err != nil || !r.Whole || !v.Outcome || v.Tick != end || v.Checksums < 50 || simulate == match.Live && v.SeekPoints < 5 {
			t.Errorf("%+v, %v", v, err)
		}
		steps := 0
		p := must(playback.New(altered(func(*race, *frame) { steps++ }), r.File))
		check(t, p.Seek(end)) // on a relay this makes the seek points
		for tick := instep.Tick(end - 1); tick >= 0; tick -= 7 {
			steps = 0
			check(t, p.Seek(tick))
			if *(*race)(p.State.Ptr) != r.states[tick] || steps > 2*rate*int(record.SeekEvery/second) {
				t.Fatalf("tick %d took %d steps, to %v; want %v", tick, steps, *(*race)(p.State.Ptr), r.states[tick])
			}
		}
	})
}

func TestVerifySaysWhereABuildDiffers(t *testing.T) {
	r := play(t, game, instep.Rollback, match.Live)
	at := func(tick instep.Tick, do func(*race, *frame)) *rules.Rules {
		return altered(func(s *race, f *frame) {
			if f.Tick == tick {
				do(s, f)
			}
		})
	}
	lap := func(s *race, _ *frame) { s.Laps++ }
	for want, build := range map[string]*rules.Rules{
		"after tick 120: at tick 130 its checksum":  at(123, lap),
		"seek point at tick 200: Laps is 1, want 0": at(195, lap),
		"at tick 77: ": at(77, func(*race, *frame) { panic("oops") }),
		"ends at tick 305, and the recorded match went on to tick 310": at(305, func(_ *race, f *frame) { f.End(nil) }),
	} {
		if _, err := playback.Verify(t.Context(), build, r.File); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	for want, forge := range map[string]func(*match.Outcome){
		"at tick 600 its hash":                            func(o *match.Outcome) { o.Hash++ },
		`"photo finish", want "mine"`:                     func(o *match.Outcome) { o.Result = []byte("mine") },
		"at tick 300, and in the re-run the game goes on": func(o *match.Outcome) { o.Tick = 300 },
	} {
		f, o := *r.File, *r.Outcome
		forge(&o)
		f.Outcome, f.Last = &o, o.Tick
		if _, err := playback.Verify(t.Context(), gameRules, &f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := playback.Verify(ctx, gameRules, r.File); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled: %v", err)
	}
}

func TestAnExportIsWhatStepWasGiven(t *testing.T) {
	guessing := game
	guessing.Guess = func(s *race, seat instep.Seat, _ stride, age int) stride {
		return stride{uint8(s.Run[seat]) + uint8(age)}
	}
	for _, g := range []instep.Game[race, stride]{game, guessing} {
		r := play(t, g, instep.Rollback, match.Off)
		var got, want [3]strings.Builder
		check(t, playback.Export(must(rules.Of(g)), r.File, []io.Writer{&got[0], &got[1], &got[2]}))
		for seat := range got {
			for _, s := range r.states[1:] {
				fmt.Fprintf(&want[seat], "{\"By\":%d}\n", s.Last[seat].By)
			}
			if got[seat].String() != want[seat].String() {
				t.Errorf("seat %d, with a Guess %v:\n%s", seat, g.Guess != nil, &got[seat])
			}
		}
	}
}

func TestStaysTellWhoPlayedWhen(t *testing.T) {
	stays := must(playback.Stays(play(t, game, instep.Rollback, match.Live).File, true))
	if len(stays) != 3 {
		t.Fatalf("%d stays", len(stays))
	}
	cut, late := stays[0], stays[2]
	if cut.Player != "p0" || cut.Last != end || cut.Missing < 15 || len(cut.Inputs)+cut.Missing != int(end-cut.First+1) {
		t.Errorf("the seat that was cut off: ticks %d to %d, %d inputs and %d missing", cut.First, cut.Last, len(cut.Inputs), cut.Missing)
	}
	if late.Seat != 2 || late.First/20 != 5 || late.Last/20 != 25 {
		t.Errorf("seat %d played from tick %d to %d, want about 100 to 500", late.Seat, late.First, late.Last)
	}
}

func TestEveryKindOfDesyncIsExplained(t *testing.T) {
	eachSetup(t, func(t *testing.T, mode instep.Mode, simulate match.Simulate) {
		r := play(t, game, mode, simulate, scenario.Fault{At: 22 * second, Kind: scenario.Corrupt, Seat: 1, Field: "Laps"})
		if len(r.bundles) != 1 {
			t.Fatalf("%d bundles", len(r.bundles))
		}
		b := r.bundles[0]
		says := func(build *rules.Rules, wants ...string) {
			t.Helper()
			var out strings.Builder
			check(t, playback.Explain(&out, build, b, 5, 2))
			for _, want := range wants {
				if !strings.Contains(out.String(), want) {
					t.Errorf("no %q in\n%s", want, &out)
				}
			}
		}
		says(gameRules, "\n  Laps is 1, want 0\n", fmt.Sprintf("tick %d  seat 2  {\"By\":%d}", b.Tick, r.states[b.Tick].Last[2].By))
		if mode != instep.StateSync {
			says(gameRules, "gives the match's state")
			says(altered(func(s *race, _ *frame) { s.Laps = 1 }), "gives the client's state")
			says(altered(func(s *race, _ *frame) { s.Laps = 2 }), "gives neither state")
		}
		b.Platform, b.Theirs = "\x1b[2J", []byte{1}
		says(gameRules, `client  "\x1b[2J"`, "a state that cannot be read", "nothing to compare")
		says(nil, "seat 1 left the match's state", "Inputs up to tick")
	})
}
