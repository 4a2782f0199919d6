package server_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"

	"github.com/instep/instep/client"
	"github.com/instep/instep/server"
)

func TestAClientThatReturnsAfterTheEndGetsTheOutcome(t *testing.T) {
	t.Parallel()
	for _, data := range []string{"", t.TempDir()} {
		s, dir := start(t, server.Config{Secret: secret, Data: data}, game), t.TempDir()
		token := func(id string) string { return sign(object{"role": "player", "sub": id}) }
		ada := party{s.dial(game, client.Request{Match: "m", Token: token("ada")}, client.Options{})}
		bob := party{s.dial(game, client.Request{Match: "m", Token: token("bob")}, client.Options{SnapshotDir: dir})}
		append(ada, bob...).advance(t, 5)
		bob[0].Close() // which keeps its ticket
		ada.finish(t)
		want := ada[0].Status().Outcome
		eventually(t, "the match to close", func() bool { return s.metric("instep_matches") == 0 })

		for name, request := range map[string]client.Request{
			"a saved ticket":        {Match: "m", Token: token("bob"), SnapshotDir: dir},
			"a token for the match": {Token: sign(object{"role": "player", "sub": "bob", "match": "m"})},
		} {
			if _, err := client.Join(t.Context(), s.URL(), game, request); !reflect.DeepEqual(client.OutcomeOf(err), want) {
				t.Errorf("joining with %s: %v, and the outcome %+v", name, err, client.OutcomeOf(err))
			}
		}
		_, err := client.Join(t.Context(), s.URL(), game, client.Request{Match: "m", Token: token("eve")})
		if !errors.Is(err, client.ErrMatchOver) || client.OutcomeOf(err) != nil {
			t.Errorf("a stranger got %v, and the outcome %+v", err, client.OutcomeOf(err))
		}

		back := party{{Client: must(client.Dial(t.Context(), game, must(client.SavedTicket(dir)), client.Options{}))}}
		back.until(t, "the end", func(g *gamer) bool { return g.err != nil })
		if got := back[0].Status(); !errors.Is(back[0].err, client.ErrMatchOver) || got.Stage != client.Over || !reflect.DeepEqual(got.Outcome, want) {
			t.Errorf("got %v and %+v, want %+v", back[0].err, got.Outcome, want)
		}
		back[0].Close()
	}
}

func TestWinnersWaitOnlyBrieflyForLosersWhoVanish(t *testing.T) {
	t.Parallel()
	h := newHook(t, 0)
	s := start(t, server.Config{Webhook: h.url, WebhookSecret: secret}) // a relay
	players := party{s.dial(game, client.Request{Match: "m", Player: "ada"}, client.Options{}), s.dial(game, client.Request{Match: "m"}, client.Options{})}
	players.advance(t, 15)
	winner, stages := players[:1], map[client.Stage]int{}
	winner[0].input.Quit = true
	winner.until(t, "the end", func(g *gamer) bool {
		stages[g.Status().Stage]++
		return g.err != nil
	})
	if o := h.next(t).Outcome; stages[client.Waiting] <= stages[client.CatchingUp] || o.Ending != match.Finished || o.Witnesses != 1 || o.Votes[0].Player != "ada" {
		t.Errorf("frames by stage: %v; the outcome: %+v", stages, o)
	}
}

func TestARefereeOutranksPlayersWhoRunOtherRules(t *testing.T) {
	t.Parallel()
	h := newHook(t, 0)
	s := start(t, server.Config{Secret: secret, Webhook: h.url, Data: t.TempDir()}) // a relay
	s.do("PUT /v1/matches/m", object{"game": "tug", "version": "1", "tick_rate": 30, "seats": 2}, admin).is(201)
	s.do("PUT /v1/matches/old", object{"game": "tug", "version": "1", "tick_rate": 30, "seats": 2}, admin).is(201)
	s.do("POST /v1/matches/old/abort", nil, admin).is(200)
	token := sign(object{"role": "referee"})
	if list := s.do("GET /v1/matches?state=running", nil, "Authorization: Bearer "+token).is(200, `"id":"m"`); strings.Contains(string(list.body), "old") {
		t.Errorf("the running matches are %s", list.body)
	}
	s.do("POST /v1/matches/m/abort", nil, "Authorization: Bearer "+token).is(403)
	s.join(object{"match": "m", "referee": true}, bearer(object{"role": "player", "sub": "eve"})).is(403, "referee")
	s.join(object{"match": "none"}, "Authorization: Bearer "+token).is(404)

	rigged := game
	rigged.Step = func(s *tug, f *instep.Frame[pull]) {
		if f.Tick == 20 {
			s.Rope += 1000
		}
		game.Step(s, f)
	}
	all := party{
		s.dial(rigged, client.Request{Match: "m", Token: sign(object{"role": "player", "sub": "ada"})}, client.Options{ManualReady: true}),
		s.dial(rigged, client.Request{Match: "m", Token: sign(object{"role": "player", "sub": "bob"})}, client.Options{ManualReady: true}),
		s.dial(game, client.Request{Match: "m", Token: token}, client.Options{}),
	}
	all.until(t, "all to connect", func(g *gamer) bool { return g.Status().Stage == client.Waiting })
	all[0].Ready()
	all[1].Ready()
	all.until(t, "the repairs", func(g *gamer) bool { return g.Seat() == instep.NoSeat || g.Stats().Desyncs > 0 })
	all.finish(t)
	if o := h.next(t); o.ID != "old" {
		t.Errorf("the first outcome is %+v", o)
	}
	if o := h.next(t).Outcome; o.DecidedBy != match.ByReferee || !strings.Contains(string(o.Result), "red won: false") {
		t.Errorf("the outcome is %+v", o)
	}
	s.do("GET /v1/status?search=BO", nil, admin).is(200, `"decided_by":"referee"`, `"field":"Rope"`, `"tick":20`)
}

func TestAStateOverTheLimitIsNamed(t *testing.T) {
	t.Parallel()
	type hoard struct{ Bytes []byte }
	growing := instep.Game[hoard, pull]{Name: "hoard", Version: "1", Seats: 2, TickRate: 2, Mode: instep.FrameSync, Step: func(s *hoard, f *instep.Frame[pull]) {
		if f.Tick == 1 {
			s.Bytes = make([]byte, 17<<20)
		}
	}}
	for _, simulate := range []string{"live", "off"} {
		s := start(t, server.Config{}, growing)
		s.do("PUT /v1/matches/m", object{"game": "hoard", "simulate": simulate, "settings": object{"snapshot_every_ms": 1000}}).is(201)
		dial := func() *client.Client[hoard, pull] {
			c := must(client.Dial(t.Context(), growing, must(client.Join(t.Context(), s.URL(), growing, client.Request{Match: "m"})), client.Options{}))
			t.Cleanup(func() { c.Close() })
			return c
		}
		clients := []*client.Client[hoard, pull]{dial()}
		eventually(t, "the cause in the log", func() bool {
			for _, c := range clients {
				_ = c.Update(time.Now(), pull{})
			}
			if _, tick := clients[0].Confirmed(); tick > 5 && len(clients) == 1 {
				clients = append(clients, dial()) // a late joiner needs a snapshot
			}
			return strings.Contains(s.logged(), "(16 MiB)")
		})
		if strings.Contains(s.logged(), "panicked") {
			t.Errorf("with simulate %s, the game is said to have panicked", simulate)
		}
	}
}

func TestADamagedReplayIsNamed(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := start(t, server.Config{Data: data}, game)
	for id, damage := range map[string]func([]byte) []byte{
		"empty": func([]byte) []byte { return nil },
		"head":  func(b []byte) []byte { b[20]++; return b },
		"tail":  func(b []byte) []byte { b[len(b)-1]++; return b },
	} {
		s.do("PUT /v1/matches/"+id, object{"game": "tug"}).is(201)
		s.do("POST /v1/matches/"+id+"/abort", nil).is(200)
		eventually(t, "the match to close", func() bool { return len(must(filepath.Glob(filepath.Join(data, "journals", id+".*")))) == 0 })
		path := filepath.Join(data, "replays", id+".replay")
		must(0, os.WriteFile(path, damage(must(os.ReadFile(path))), 0o600))
		s.do("GET /v1/matches/"+id+"/replay", nil).is(500, `"code":"damaged"`)
	}
	s.do("GET /v1/matches/head", nil).is(500, "byte 8 is damaged")
	s.do("GET /v1/matches/tail", nil).is(200)
}
