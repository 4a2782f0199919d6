package server_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/server"
)

type report struct {
	ID, Instance string
	Roster       []struct{ ID string }
	Outcome      match.Outcome
}

// A hook is a backend's webhook.
type hook struct {
	url      string
	failures atomic.Int32 // yet to come
	posts    atomic.Int32
	reports  chan report
}

func newHook(t *testing.T, failures int32) *hook {
	h := &hook{reports: make(chan report, 100)}
	h.failures.Store(failures)
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer h.posts.Add(1)
		body := must(io.ReadAll(r.Body))
		mac := hmac.New(sha256.New, []byte(secret))
		fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body)
		if r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			t.Errorf("the signature is wrong: %v", r.Header)
		}
		doc, _ := openAPI()
		if err := doc.Components.Schemas["Match"].Value.VisitJSON(decode[any](body)); err != nil {
			t.Errorf("the post departs from the OpenAPI file: %v", err)
		}
		if h.failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			h.reports <- decode[report](body)
		}
	}))
	t.Cleanup(backend.Close)
	h.url = backend.URL + "/results?key=" + url.QueryEscape(secret)
	return h
}

func (h *hook) next(t *testing.T) report {
	t.Helper()
	select {
	case r := <-h.reports:
		return r
	case <-time.After(patience):
		t.Fatal("the webhook got no outcome")
		return report{}
	}
}

func TestPutIsIdempotent(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{}, game)
	terms := object{"game": "tug", "mode": "framesync", "roster": []object{{"id": "ada", "data": []byte("r")}}, "settings": object{"late_window_ms": 0}}
	made := s.do("PUT /v1/matches/m", terms).is(201, `"version":"1"`, `"seats":1`, `"late_window_ms":0,`, `"abandon_ms":300000`, `"presence":"empty"`)
	if again := s.do("PUT /v1/matches/m", terms).is(200); string(again.body) != string(made.body) {
		t.Errorf("made %s\nthen %s", made.body, again.body)
	}
	s.do("PUT /v1/matches/m", object{"game": "tug", "mode": "framesync", "seed": 1}).is(409, "roster, seats, seed, settings")
	s.do("POST /v1/matches/m/abort", object{"reason": "rain"}).is(200, `"ending":"aborted"`, `"reason":"rain"`)
	eventually(t, "the outcome", func() bool { return strings.Contains(string(s.do("GET /v1/matches/m", nil).body), `"ended"`) })
	s.do("PUT /v1/matches/m", terms).is(200, `"state":"over"`)
	s.do("POST /v1/matches/m/abort", object{"reason": "snow"}).is(200, `"reason":"rain"`)
	s.do("PUT /v1/matches/wide", `{"game": "tug", "seed": 18446744073709551615}`).is(201, `"seed":"18446744073709551615"`)
	s.do("PUT /v1/matches/old", object{"game": "tug", "version": "0"}).is(409, `"code":"version"`)
	s.do("PUT /v1/matches/old", object{"game": "tug", "version": "0", "simulate": "off", "tick_rate": 9, "seats": 2}).is(201)

	for want, body := range map[string]any{
		`unknown field "tickrate"`:                  object{"game": "tug", "tickrate": 20},
		`unknown field "late_window"`:               object{"game": "tug", "settings": object{"late_window": 20}},
		"settings.abandon_ms cannot be":             object{"game": "tug", "settings": object{"abandon_ms": "5m"}},
		"give its bytes as a string in base64":      object{"game": "tug", "options": object{"rounds": 1}},
		"options or data, is not in base64":         object{"game": "tug", "options": "{}"},
		`give each player as {"id": "ada"}`:         object{"game": "tug", "roster": []string{"ada"}},
		"give a number of ticks":                    object{"game": "tug", "length": "60s"},
		"mode cannot be this number: give a string": object{"game": "tug", "mode": 1},
		`the linked games are ["tug"]`:              object{"game": "Tug"},
		"late_window is 3s":                         object{"game": "tug", "settings": object{"late_window_ms": 3000}},
		"seed cannot be":                            object{"game": "tug", "seed": -1},
		`"ada" is on the roster twice`:              object{"game": "tug", "roster": []object{{"id": "ada"}, {"id": "ada"}}},
		"the length of the game's name":             object{},
		"not the JSON that this route take":         `{"game": "tug"}{}`,
	} {
		s.do("PUT /v1/matches/bad", body).is(400, want)
	}
	s.do("PUT /v1/matches/%ff", terms).is(400, "UTF-8")
	s.do("GET /v1/matches/bad", nil).is(404)
	s.do("GET /v1/matches/m/replay", nil).is(404, "--data")
}

func TestListPagesThroughRunningAndFinished(t *testing.T) {
	t.Parallel()
	want := []string{"../../up", "<b>&amp;", "CON", "a\nb", "a b", "z", "é"}
	for _, data := range []string{"", t.TempDir()} {
		s := start(t, server.Config{Data: data}, game)
		for i, id := range want {
			path := "/v1/matches/" + url.PathEscape(id)
			s.do("PUT "+path, object{"game": "tug"}).is(201)
			if i%2 == 0 {
				s.do("POST "+path+"/abort", nil).is(200)
			}
			if data != "" {
				file := s.do("GET "+path+"/replay", nil).is(200)
				if got := must(record.Read(file.body)).Spec.ID; got != id || strings.ContainsAny(file.Header.Get("Content-Disposition"), "/\n") {
					t.Errorf("the replay of %q is of %q, with the headers %v", id, got, file.Header)
				}
			}
		}
		eventually(t, "four outcomes", func() bool { return s.metric(`instep_outcomes_total{ending="aborted"}`) == 4 })
		var got []string
		for after, more := "", true; more; {
			page := decode[struct {
				Matches []report
				Next    string
			}](s.do("GET /v1/matches?limit=3&after="+url.QueryEscape(after), nil).is(200).body)
			for _, m := range page.Matches {
				got = append(got, m.ID)
			}
			after, more = page.Next, page.Next != ""
		}
		if !slices.Equal(got, want) {
			t.Errorf("listed %q, want %q", got, want)
		}
		s.do("GET /v1/matches?limit=1001", nil).is(400)
		s.do("GET /v1/matches/none/replay", nil).is(404)
	}
}

func TestRosterThatDoesNotLoad(t *testing.T) {
	t.Parallel()
	h := newHook(t, 0)
	s := start(t, server.Config{Webhook: h.url, WebhookSecret: secret}, game)
	roster := []object{{"id": "ada"}, {"id": "bob"}}
	s.do("PUT /v1/matches/m", object{"game": "tug", "roster": roster}).is(201)
	s.join(object{"match": "m", "player": "eve"}).is(403, `"code":"not_invited"`)
	s.do("PUT /v1/matches/n", object{"game": "tug", "roster": roster, "settings": object{"ready_timeout_ms": 100}}).is(201)
	if r := h.next(t); r.ID != "n" || r.Outcome.Ending != match.Aborted || !slices.Equal(r.Outcome.Missing, []string{"ada", "bob"}) {
		t.Errorf("got %+v", r)
	}
	s.stop()
	if r := h.next(t); r.ID != "m" || r.Outcome.Reason != "the server was stopped" {
		t.Errorf("a server with no store stopped, and reported %+v", r)
	}
}

func TestWebhookOutlivesARestart(t *testing.T) {
	t.Parallel()
	h := newHook(t, 1000)
	config := server.Config{Data: t.TempDir(), Webhook: h.url, Secret: secret, Retention: time.Millisecond}
	s := start(t, config, game)
	s.do("PUT /v1/matches/m", object{"game": "tug"}, admin).is(201)
	s.do("POST /v1/matches/m/abort", nil, admin).is(200)
	eventually(t, "a retry", func() bool { return s.metric(`instep_webhook_posts_total{result="failed"}`) >= 2 })
	s.stop()

	h.failures.Store(0)
	s = start(t, config, game)
	if r := h.next(t); r.ID != "m" || r.Outcome.Ending != match.Aborted {
		t.Errorf("got %+v", r)
	}
	eventually(t, "the reported match to be deleted", func() bool { return s.do("GET /v1/matches/m", nil, admin).StatusCode == 404 })
	if len(h.reports) > 0 {
		t.Error("an acknowledged outcome was sent again")
	}
}
