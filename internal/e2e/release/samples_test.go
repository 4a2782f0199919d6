package release

// The manual's samples of Go that are not excerpts of some other file.

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/replay"
	"github.com/instep/instep/server"
)

// docs/start/writing-a-game.md

type State struct{ Runners [4]Runner } // by seat

type Runner struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position"`
}

type Input struct {
	X, Y int8 `instep:"min=-1,max=1"`
}

var Game = instep.Game[State, Input]{
	Name: "runners", Version: "1", Seats: 4, TickRate: 30,
	Init: func(s *State, _ instep.Setup) error {
		for seat := range s.Runners {
			s.Runners[seat].Owner = instep.Seat(seat)
		}
		return nil
	},
	Step: func(s *State, f *instep.Frame[Input]) {
		for seat, in := range f.Inputs {
			way := fixed.Vec2{X: fixed.Int(int64(in.X)), Y: fixed.Int(int64(in.Y))}
			s.Runners[seat].Pos = s.Runners[seat].Pos.Add(way.Scale(fixed.One / 4))
		}
	},
}

func Example_table() {
	type Shot struct {
		Owner instep.Seat
		Spent bool
	}
	var s struct{ Shots instep.Table[Shot] }
	var seat instep.Seat

	id := s.Shots.AddFor(seat, Shot{Owner: seat})
	s.Shots.Get(id).Spent = true
	for id, shot := range s.Shots.All() {
		if shot.Spent {
			s.Shots.Remove(id)
		}
	}
	fmt.Println(s.Shots.Get(id))
	// Output: <nil>
}

type Trigger struct {
	Shot struct {
		Fired bool
		Aim   fixed.Angle
	} `instep:"press"`
	Turn int16 `instep:"sum,min=-500,max=500"`
}

func TestAShotKeepsItsAim(t *testing.T) {
	type aimed struct{ Aim fixed.Angle }
	game := instep.Game[aimed, Trigger]{Name: "aimed", Seats: 1, TickRate: 10, Step: func(s *aimed, f *instep.Frame[Trigger]) {
		if shot := f.Inputs[0].Shot; shot.Fired {
			s.Aim += shot.Aim
		}
	}}
	var frames, got fixed.Angle
	_, err := insteptest.Play(game, insteptest.Scenario{Duration: 3 * time.Second}, func(_ time.Duration, c *client.Client[aimed, Trigger]) (in Trigger) {
		frames, got = frames+1, c.View().Aim
		if frames == 62 {
			in.Shot.Fired, in.Shot.Aim = true, frames
		}
		return in
	})
	if err != nil || got != 62 {
		t.Fatal(got, err)
	}
}

// docs/guides/determinism.md

func TestDeterministic(t *testing.T) { insteptest.Deterministic(t, Game) }

// docs/guides/simulating.md

func TestBadWiFi(t *testing.T) {
	report, err := insteptest.Run(Game, insteptest.Scenario{
		Mode:    new(instep.Rollback),
		Network: insteptest.Network{RTT: 200 * time.Millisecond, Loss: 0.15},
		Faults:  []insteptest.Fault{{At: 20 * time.Second, Seat: 1, Kind: "restart"}},
	})
	if err != nil || !report.Agree {
		t.Fatal(err, report)
	}
}

func TestThePictureNeverGoesBack(t *testing.T) {
	wifi, _ := insteptest.Preset("wifi")
	shown := map[instep.Seat]float64{}
	report, err := insteptest.Play(Game, insteptest.Scenario{Network: wifi, Duration: 20 * time.Second},
		func(now time.Duration, c *client.Client[State, Input]) Input {
			_, others := c.Shown()
			if others < shown[c.Seat()] {
				t.Errorf("at %v, seat %d went back to tick %.1f", now, c.Seat(), others)
			}
			shown[c.Seat()] = others
			return Input{}
		})
	if err != nil || !report.Agree {
		t.Fatal(err, report)
	}
}

// docs/reference/fixed.md

func Example_fixed() {
	ship, target := fixed.Vec2{}, fixed.Vec2{X: fixed.Int(9)}

	speed := fixed.Ratio(5, 2)
	way := target.Sub(ship).Unit()
	ship = ship.Add(way.Scale(speed))
	aim := way.Angle() + fixed.QuarterTurn
	x := ship.X.Float64()

	fmt.Println(aim, x)
	// Output: 90 2.5
}

func Example_tuning() {
	var tuning struct{ Speed fixed.Num }
	r := strings.NewReader("Speed = 2")
	err := toml.NewDecoder(r).EnableUnmarshalerInterface().Decode(&tuning)
	fmt.Println(tuning.Speed, err)
	// Output: 2 <nil>
}

// docs/operating/backend.md

func genuine(h http.Header, body, secret []byte) bool {
	mac := hmac.New(sha256.New, secret)
	fmt.Fprintf(mac, "%s.%s.%s", h.Get("Webhook-Id"), h.Get("Webhook-Timestamp"), body)
	want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	sent, _ := strconv.ParseInt(h.Get("Webhook-Timestamp"), 10, 64)
	fresh := time.Since(time.Unix(sent, 0)).Abs() < 5*time.Minute
	return fresh && hmac.Equal([]byte(want), []byte(h.Get("Webhook-Signature")))
}

// docs/guides/client.md

func playMatch(ctx context.Context, url string, game instep.Game[arena.State, arena.Input], draw func(*arena.State)) error {
	readInput, play := func() arena.Input { return arena.Input{Fire: true} }, func(client.Event) {}

	ticket, err := client.Join(ctx, url, game, client.Request{Match: "m1", Player: "p1"})
	if err != nil {
		return err
	}
	c, err := client.Dial(ctx, game, ticket, client.Options{})
	if err != nil {
		return err
	}
	defer c.Close()
	for now := range time.Tick(time.Second / 60) {
		if err := c.Update(now, readInput()); err != nil {
			return err
		}
		if s := c.View(); s != nil {
			draw(s)
		}
		for e := range c.Events() {
			if e.Phase == client.Predicted {
				play(e)
			}
		}
	}
	return nil
}

func TestAMatchFromJoinToWebhook(t *testing.T) {
	verdicts := make(chan [2]bool, 1)
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		select {
		case verdicts <- [2]bool{genuine(r.Header, body, []byte(secret)), genuine(r.Header, body[1:], []byte(secret))}:
		default:
		}
	}))
	t.Cleanup(backend.Close)
	srv := serve(t, server.Config{Webhook: backend.URL, WebhookSecret: secret})
	must(0, srv.Create(t.Context(), "m1", server.Match{Game: "arena", Length: 10, Roster: []instep.Player{{ID: "p1"}}}))

	drawn := false
	if err := playMatch(t.Context(), srv.URL(), arena.Game, func(*arena.State) { drawn = true }); !errors.Is(err, client.ErrMatchOver) || !drawn {
		t.Fatalf("drawn: %v, and then %v", drawn, err)
	}
	if got := <-verdicts; got != [2]bool{true, false} {
		t.Errorf("the post, and a changed one, are genuine: %v", got)
	}
}

// docs/guides/replays.md. Compiled only.

func _(game instep.Game[State, Input], draw func(*State, []instep.Event)) error {
	p, err := replay.Open("match.replay", game)
	if err != nil {
		return err
	}
	if err := p.Seek(600); err != nil {
		return err
	}
	for p.Next() {
		draw(p.State(), p.Events())
	}
	return p.Err()
}

// docs/guides/guesses.md. Compiled only.

func _(ctx context.Context, game instep.Game[State, Input], ticket client.Ticket, model []byte) (any, error) {
	c, err := client.Dial(ctx, game, ticket, client.Options{Model: model})
	return c, err
}

// docs/guides/determinism.md. Compiled only; package vet tests waivers.

func _(f *instep.Frame[Input]) {
	fmt.Println(f.Tick) //instep:allow tracing, which changes no state
}
