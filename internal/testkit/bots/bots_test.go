package bots

import (
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/server"
)

func serve(t *testing.T) *server.Server {
	t.Parallel()
	srv, err := server.New(server.Config{Listen: "127.0.0.1:0", WebTransport: "off", Log: slog.New(slog.DiscardHandler)}, arena.Game, swarm.Game)
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- srv.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return srv
}

func TestBotsAgreeOverRealSockets(t *testing.T) {
	srv := serve(t)
	var matches sync.WaitGroup
	for _, game := range []instep.AnyGame{arena.Game, swarm.Game} {
		r, _ := rules.Of(game)
		for mode := range instep.StateSync + 1 {
			for _, simulate := range []match.Simulate{match.Off, match.Live} {
				if mode == instep.StateSync && simulate == match.Off {
					continue
				}
				matches.Go(func() {
					got, err := Run(t.Context(), Config{URL: srv.URL(), Rules: r, Mode: &mode, Simulate: simulate, Players: 2, Spectators: 1, Duration: 2 * time.Second, FPS: 30})
					if err != nil || !got.Agree || int(got.FinalTick) != 2*r.TickRate || len(got.Seats) != 2 || got.Seats[1].UpBytesPerS == 0 {
						t.Errorf("%s, %v, %s: %v\n%v", r.Name, mode, simulate, err, got)
					}
				})
			}
		}
	}
	matches.Wait()
}

func TestBotsLeaveAMatchThatGoesOn(t *testing.T) {
	srv := serve(t)
	r, _ := rules.Of(arena.Game)
	if err := srv.Create(t.Context(), "open", server.Match{Game: r.Name}); err != nil {
		t.Fatal(err)
	}
	got, err := Run(t.Context(), Config{URL: srv.URL(), Rules: r, Match: "open", Players: 2, Duration: time.Second})
	if err != nil || !got.Agree || got.FinalTick < 30 || got.FinalHash == fmt.Sprintf("%016x", 0) {
		t.Errorf("%v\n%v", err, got)
	}
}

func TestBotsReportADesync(t *testing.T) {
	wrong := arena.Game
	wrong.Step = func(s *arena.State, f *instep.Frame[arena.Input]) {
		arena.Game.Step(s, f)
		s.Ticks++
	}
	r, _ := rules.Of(wrong)
	got, err := Run(t.Context(), Config{URL: serve(t).URL(), Rules: r, Players: 1, Duration: time.Second})
	if err != nil || len(got.Desyncs) == 0 || got.Desyncs[0].Field != "Ticks" {
		t.Errorf("%v\n%v", err, got)
	}
}
