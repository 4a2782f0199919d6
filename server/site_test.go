package server_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/golang-jwt/jwt/v5"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/server"
)

const (
	secret   = "a secret for tests, and long enough"
	patience = 40 * time.Second // for what takes a moment on an idle machine
)

type tug struct {
	Rope  int32
	Teams [10]uint8 // from each player's data
}

type pull struct {
	Force int8 `instep:"min=0,max=3"`
	Quit  bool `instep:"press"`
}

// game is a tug of war, which ends when anyone calls it a day.
var game = instep.Game[tug, pull]{
	Name: "tug", Version: "1", Seats: 2, TickRate: 30,
	Init: func(s *tug, setup instep.Setup) error {
		if string(setup.Options) == "bad" {
			return fmt.Errorf("no such rope")
		}
		return nil
	},
	Step: func(s *tug, f *instep.Frame[pull]) {
		for seat, in := range f.Inputs {
			if f.Seats[seat] == instep.Joined && len(f.Joiner(instep.Seat(seat)).Data) > 0 {
				s.Teams[seat] = f.Joiner(instep.Seat(seat)).Data[0]
			}
			if s.Teams[seat] == 'r' {
				s.Rope += int32(in.Force)
			} else {
				s.Rope -= int32(in.Force)
			}
			if in.Quit {
				f.End(fmt.Appendf(nil, "%s red won: %v", bytes.TrimRight(s.Teams[:], "\x00"), s.Rope > 0))
			}
		}
	},
}

type object = map[string]any

// A site is a running server. Each answer that it gives is held against the OpenAPI file.
type site struct {
	*server.Server
	t      testing.TB
	client *http.Client
	stop   func()

	mu  sync.Mutex
	log bytes.Buffer
}

func start(t testing.TB, c server.Config, games ...instep.AnyGame) *site {
	t.Helper()
	s := &site{t: t, client: &http.Client{Transport: new(http.Transport), Timeout: patience}}
	c.Listen = cmp.Or(c.Listen, "127.0.0.1:0")
	c.Log = cmp.Or(c.Log, slog.New(slog.NewTextHandler(s, &slog.HandlerOptions{Level: slog.LevelDebug})))
	var err error
	s.Server, err = server.New(c, games...)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	s.stop = sync.OnceFunc(func() {
		s.client.CloseIdleConnections()
		cancel()
		if err := <-done; err != nil {
			t.Errorf("Run: %v", err)
		}
	})
	t.Cleanup(func() {
		s.stop()
		if log := s.logged(); strings.Contains(log, secret) || strings.Contains(log, "eyJ") {
			t.Errorf("the log holds a secret or a token:\n%s", log)
		} else if t.Failed() {
			t.Logf("the server's log:\n%s", log)
		}
	})
	return s
}

func (s *site) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(b)
}

func (s *site) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

type answer struct {
	*http.Response
	t    testing.TB
	body []byte
}

// do sends a request such as "GET /healthz". A body that is not a string is sent as JSON.
func (s *site) do(route string, body any, headers ...string) answer {
	s.t.Helper()
	text, raw := body.(string)
	if !raw && body != nil {
		text = string(must(json.Marshal(body)))
	}
	method, path, _ := strings.Cut(route, " ")
	req := must(http.NewRequest(method, s.URL()+path, strings.NewReader(text)))
	req.Header.Set("Content-Type", "application/json")
	for _, h := range headers {
		if name, value, _ := strings.Cut(h, ": "); name == "Host" {
			req.Host = value
		} else if name != "" {
			req.Header.Add(name, value)
		}
	}
	resp, err := s.client.Do(req)
	if err != nil {
		s.t.Fatalf("%s: %v", route, err)
	}
	defer resp.Body.Close()
	a := answer{resp, s.t, must(io.ReadAll(resp.Body))}
	if err := a.conforms(req); err != nil {
		s.t.Errorf("%s departs from the OpenAPI file: %v", route, err)
	}
	return a
}

var openAPI = sync.OnceValues(func() (*openapi3.T, routers.Router) {
	doc := must(openapi3.NewLoader().LoadFromFile("../docs/openapi.yaml"))
	return doc, must(legacy.NewRouter(doc))
})

// conforms checks an answer, and also its request if that was accepted.
func (a answer) conforms(req *http.Request) error {
	_, router := openAPI()
	route, params, err := router.FindRoute(req)
	if err != nil {
		return nil // a test in package api holds the two lists of routes together
	}
	options := &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	in := &openapi3filter.RequestValidationInput{Request: req, PathParams: params, Route: route, Options: options}
	if a.StatusCode/100 == 2 && len(params["file"]+params["name"]+params["id"]) >= len(params) {
		req.Body = must(req.GetBody())
		if err := openapi3filter.ValidateRequest(req.Context(), in); err != nil {
			return err
		}
	}
	out := &openapi3filter.ResponseValidationInput{RequestValidationInput: in, Status: a.StatusCode, Header: a.Header, Options: options}
	return openapi3filter.ValidateResponse(req.Context(), out.SetBodyBytes(a.body))
}

// is checks the status, and that the body holds each of some texts.
func (a answer) is(status int, texts ...string) answer {
	a.t.Helper()
	if a.StatusCode != status {
		a.t.Fatalf("%s %s: status %d, want %d: %s", a.Request.Method, a.Request.URL.Path, a.StatusCode, status, a.body)
	}
	for _, text := range texts {
		if !strings.Contains(strings.ReplaceAll(string(a.body), `\"`, `"`), text) {
			a.t.Fatalf("%s %s: the answer lacks %s: %s", a.Request.Method, a.Request.URL.Path, text, a.body)
		}
	}
	return a
}

func (a answer) ticket() match.Ticket {
	a.t.Helper()
	return decode[match.Ticket](a.is(200).body)
}

// join asks for a seat in the game, unless the fields say otherwise.
func (s *site) join(fields object, headers ...string) answer {
	s.t.Helper()
	body := object{"protocol": 1, "game": game.Name, "version": game.Version}
	for name, value := range fields {
		body[name] = value
	}
	return s.do("POST /v1/join", body, headers...)
}

// metric returns the value of a series, such as `instep_seats`.
func (s *site) metric(series string) float64 {
	s.t.Helper()
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (.*)$`).FindSubmatch(s.do("GET /metrics", nil, admin).is(200).body)
	if found == nil {
		s.t.Fatalf("there is no metric %s", series)
	}
	return must(strconv.ParseFloat(string(found[1]), 64))
}

func (s *site) refusals(limit string) float64 {
	s.t.Helper()
	return s.metric(`instep_http_refusals_total{limit="` + limit + `"}`)
}

// sign makes a token as a backend would, with no code of ours.
func sign(claims object) string {
	all := jwt.MapClaims{"exp": time.Now().Add(time.Hour).Unix()}
	for name, value := range claims {
		all[name] = value
		if value == nil {
			delete(all, name)
		}
	}
	return must(jwt.NewWithClaims(jwt.SigningMethodHS256, all).SignedString([]byte(secret)))
}

func bearer(claims object) string { return "Authorization: Bearer " + sign(claims) }

var admin = bearer(object{"role": "admin"})

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !done(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func decode[T any](text []byte) (v T) {
	must(0, json.Unmarshal(text, &v))
	return v
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
