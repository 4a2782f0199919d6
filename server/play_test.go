package server_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/server"
)

type gamer struct {
	*client.Client[tug, pull]
	input pull
	err   error
	heard []string
}

// A party is clients that one goroutine drives.
type party []*gamer

func (s *site) dial(g instep.Game[tug, pull], request client.Request, options client.Options) *gamer {
	s.t.Helper()
	ticket, err := client.Join(s.t.Context(), s.URL(), g, request)
	if err != nil {
		s.t.Fatal(err)
	}
	c := must(client.Dial(s.t.Context(), g, ticket, options))
	s.t.Cleanup(func() { c.Close() })
	return &gamer{Client: c}
}

// until plays until a condition holds for everyone at once.
func (p party) until(t testing.TB, what string, holds func(*gamer) bool) {
	t.Helper()
	eventually(t, what, func() bool {
		all := true
		for _, g := range p {
			g.err = g.Update(time.Now(), g.input)
			for m := range g.Messages() {
				g.heard = append(g.heard, fmt.Sprintf("%d: %s", m.From, m.Data))
			}
			all = holds(g) && all
		}
		return all
	})
}

func (g *gamer) tick() instep.Tick {
	_, tick := g.Confirmed()
	return tick
}

// advance plays some more ticks.
func (p party) advance(t testing.TB, ticks instep.Tick) {
	t.Helper()
	goal := p[0].tick() + ticks
	p.until(t, fmt.Sprint("tick ", goal), func(g *gamer) bool {
		if g.err != nil {
			t.Fatalf("seat %d: %v", g.Seat(), g.err)
		}
		return g.tick() >= goal
	})
}

func (p party) finish(t testing.TB) {
	t.Helper()
	p[0].input.Quit = true
	p.until(t, "the end", func(g *gamer) bool { return errors.Is(g.err, client.ErrMatchOver) })
}

func TestBackendRunsFiveAgainstFive(t *testing.T) {
	t.Parallel()
	h := newHook(t, 2)
	s := start(t, server.Config{Secret: secret, Webhook: h.url, Data: t.TempDir()}) // a relay
	var roster []object
	for seat, team := range "rrrrrbbbbb" {
		roster = append(roster, object{"id": fmt.Sprint("p", seat), "data": []byte{byte(team)}})
	}
	s.do("PUT /v1/matches/final", object{"game": "tug", "version": "1", "mode": "framesync", "tick_rate": 30, "roster": roster}, admin).is(201)

	players := make(party, len(roster))
	for i := range roster {
		seat := 7 * i % len(roster) // in no order
		token := sign(object{"role": "player", "sub": roster[seat]["id"], "match": "final", "data": []byte("the roster's counts")})
		players[seat] = s.dial(game, client.Request{Token: token}, client.Options{ManualReady: true})
	}
	players.until(t, "all to connect", func(g *gamer) bool { return g.Status().Stage == client.Waiting })
	for _, g := range players {
		s.do("GET /v1/matches/final", nil, admin).is(200, `"started":false`)
		g.Ready()
		loaded := time.Now()
		players.until(t, "the next", func(*gamer) bool { return time.Since(loaded) > 50*time.Millisecond })
	}
	for _, red := range players[:5] {
		red.input.Force = 2
	}
	players.advance(t, 20)

	must(0, players[1].Send([]byte("heave"), 0, 2, 3, 4))
	must(0, players[1].Send([]byte("good luck")))
	players.until(t, "the chat", func(g *gamer) bool {
		want := "1: good luck"
		if g.Seat() < 5 {
			want = "1: heave|" + want
		}
		return g.Seat() == 1 || strings.Join(g.heard, "|") == want
	})

	players[8].SetPaused(true)
	players.until(t, "the pause", func(g *gamer) bool { return g.Status().Paused && g.Status().PausedBy == 8 })
	s.do("GET /v1/matches/final", nil, admin).is(200, `"paused":true`)
	players[8].SetPaused(false)
	players.advance(t, 10)
	players.finish(t)

	r := h.next(t)
	if r.ID != "final" || len(r.Roster) != 10 || r.Outcome.Ending != match.Finished || string(r.Outcome.Result) != "rrrrrbbbbb red won: true" {
		t.Errorf("the webhook got %+v with the result %q", r, r.Outcome.Result)
	}
	for _, g := range players {
		if o := g.Status().Outcome; o.Hash != r.Outcome.Hash || o.Tick != r.Outcome.Tick {
			t.Errorf("seat %d saw the outcome %+v", g.Seat(), o)
		}
	}
	eventually(t, "two failures and a success", func() bool {
		return s.metric(`instep_webhook_posts_total{result="failed"}`) == 2 && s.metric(`instep_webhook_posts_total{result="acknowledged"}`) == 1
	})
	s.do("GET /v1/matches/final", nil, admin).is(200, `"ending":"finished"`)
	s.do("GET /v1/matches/final/replay", nil, admin).is(200)
}

func TestTransportsMeetAndAPlayerIsKicked(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{}, game)
	players := party{
		s.dial(game, client.Request{Match: "m", Player: "ada"}, client.Options{Transport: "websocket"}),
		s.dial(game, client.Request{Match: "m", Player: "bob"}, client.Options{}),
	}
	players.advance(t, 10)
	eventually(t, "the gauges", func() bool {
		players.advance(t, 1)
		return s.metric("instep_seats") == 2 && s.metric("instep_tunnels") == 1 && s.metric("instep_rtt_seconds_count") > 0
	})
	s.do("GET /v1/status", nil).is(200, `"player":"ada"`, `"connected":true`)
	s.do("POST /v1/matches/m/kick", object{"player": "eve"}).is(404)
	s.do("POST /v1/matches/m/kick", object{"player": "ada"}).is(200)
	players.until(t, "the kick", func(g *gamer) bool { return errors.Is(g.err, client.ErrKicked) == (g == players[0]) })
	s.join(object{"match": "m", "player": "ada"}).is(403, `"code":"kicked"`)
	players[1:].advance(t, 5)
}

func TestEndlessStepHoldsUpNoOtherMatch(t *testing.T) {
	t.Parallel()
	entered, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	endless, stuck := game, sync.OnceFunc(func() { close(entered) })
	endless.Name = "endless"
	onServer := endless
	onServer.Step = func(*tug, *instep.Frame[pull]) { stuck(); <-release }
	s := start(t, server.Config{StepLimit: 2 * time.Second}, game, onServer)

	healthy := party{s.dial(game, client.Request{Match: "healthy"}, client.Options{})}
	all := append(healthy, s.dial(endless, client.Request{Match: "stuck"}, client.Options{}))
	all.until(t, "the endless Step", func(*gamer) bool {
		select {
		case <-entered:
			return true
		default:
			return false
		}
	})
	healthy.advance(t, 15)
	s.do("GET /v1/status", nil).is(200, `"id":"healthy"`)
	all.until(t, "the match to be stopped", func(g *gamer) bool { return (g.err != nil) == (g == all[1]) })
	s.do("GET /v1/matches/stuck", nil).is(200, `"ending":"aborted"`)
	if s.metric("instep_stopped_matches_total") != 1 || s.metric("instep_stuck_steps") != 1 {
		t.Error("the stuck match was not counted")
	}
	healthy.finish(t)
}

func TestDrainLetsMatchesEnd(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{}, game)
	players := party{s.dial(game, client.Request{Match: "m"}, client.Options{})}
	players.advance(t, 5)
	drained := make(chan struct{})
	go func() { s.Drain(t.Context()); close(drained) }()
	players.until(t, "the server to be unready", func(*gamer) bool { return s.do("GET /readyz", nil).StatusCode == http.StatusServiceUnavailable })
	s.do("GET /healthz", nil).is(200)
	s.join(nil).is(503, `"code":"draining"`)
	s.do("PUT /v1/matches/n", object{"game": "tug"}).is(503, `"code":"draining"`)
	players = append(players, s.dial(game, client.Request{Match: "m"}, client.Options{}))
	players.advance(t, 90)
	select {
	case <-drained:
		t.Fatal("the drain ended while a match was played")
	default:
	}
	players.finish(t)
	<-drained
}

func TestMatchOutlivesARestart(t *testing.T) {
	t.Parallel()
	config := server.Config{Data: t.TempDir()}
	s := start(t, config, game)
	players := party{s.dial(game, client.Request{Match: "m"}, client.Options{}), s.dial(game, client.Request{Match: "m"}, client.Options{Transport: "websocket"})}
	players.advance(t, 10)
	if _, err := server.New(server.Config{Listen: "127.0.0.1:0", Data: config.Data}); err == nil {
		t.Error("two servers opened one folder")
	}
	s.stop()
	config.Listen = strings.TrimPrefix(s.URL(), "http://")
	s = start(t, config, game)
	players.advance(t, 30)
	players.finish(t)
	s.do("GET /v1/matches/m", nil).is(200, `"ending":"finished"`)
}
