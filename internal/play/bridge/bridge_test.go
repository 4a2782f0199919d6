package bridge

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/state/flat"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/server"
)

type track struct {
	Clock fixed.Num
	Gone  [2]int64
}

type pedal struct{ Speed int8 }

// race returns a game that counts ticks, and adds bonus to each move after tick 100.
func race(bonus int64) instep.Game[track, pedal] {
	return instep.Game[track, pedal]{
		Name: "race", Version: "1", Seats: 2, TickRate: 30,
		Bot: func(*track, instep.Seat, *instep.Rand) pedal { return pedal{3} },
		Step: func(s *track, f *instep.Frame[pedal]) {
			s.Clock += fixed.One
			for seat, in := range f.Inputs {
				s.Gone[seat] += int64(in.Speed)
				if f.Tick > 100 {
					s.Gone[seat] += bonus
				}
			}
			f.Emit(instep.Event{Kind: 7, Value: int64(f.Tick)})
		},
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read turns an image back into the value that it was made of.
func read[T any](typ *flat.Type, image []byte) (v T) {
	err := flat.Read(typ, unsafe.Pointer(&v), image, nil)
	return must(v, err)
}

func serve(t *testing.T) string {
	srv := must(server.New(server.Config{Listen: "127.0.0.1:0", WebTransport: "off", Log: slog.New(slog.DiscardHandler)}, race(0)))
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- srv.Run(ctx) }()
	t.Cleanup(func() { stop(); check(t, <-stopped) })
	return srv.URL()
}

func statusOf(c *Client) Status { return read[Status](Records.Status, c.Status()) }

// playUntil updates the clients, each with the input 2, until done.
func playUntil(t *testing.T, what string, done func() bool, clients ...*Client) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("never %s: %+v", what, statusOf(clients[0]))
		}
		for _, c := range clients {
			_ = c.Update(time.Now(), []byte{2}, nil) // Status has the error
		}
	}
}

func TestTwoClientsPlayThroughImages(t *testing.T) {
	t.Parallel()
	url, game := serve(t), must(NewGame(race(0), nil))
	ada := must(game.Join(Request{URL: url, Match: "m", Player: "ada"}, Options{}))
	defer ada.Close()
	if err := ada.Send(nil, nil); CodeOf(err) != NotJoined || ada.State(Picture) != nil || statusOf(ada).Stage != player.Connecting {
		t.Errorf("before the ticket, Send gives %v and the status is %+v", err, statusOf(ada))
	}
	check(t, ada.WaitForTicket())
	bob := must(game.Join(Request{URL: url, Match: "m", Player: "bob"}, Options{}))
	defer bob.Close()
	playUntil(t, "moved", func() bool {
		return bob.State(Picture) != nil && read[track](game.State, bob.State(Confirmed)).Gone[1] > 10
	}, ada, bob)
	if s := statusOf(bob); s.Player != "bob" || s.Seat != 1 || s.StageName != "playing" || s.OwnTick <= 0 || s.TickRate != 30 {
		t.Errorf("the status is %+v", s)
	}
	if s := read[Stats](Records.Stats, bob.Stats()); s.Transport != "udp" || s.BytesSent == 0 {
		t.Errorf("the stats are %+v", s)
	}
	if events := read[[]Event](Records.Events, bob.Events()); len(events) == 0 || events[0].Kind != 7 || events[0].Value != int64(events[0].Tick) {
		t.Errorf("the events are %+v", events)
	}

	check(t, ada.Send([]byte("gg"), nil))
	playUntil(t, "heard", func() bool {
		m := read[[]Message](Records.Messages, bob.Messages())
		return len(m) == 1 && m[0].From == 0 && string(m[0].Data) == "gg"
	}, ada, bob)
	check(t, ada.SetPaused(true))
	playUntil(t, "paused", func() bool { return statusOf(bob).Paused }, ada, bob)
	if err := bob.Update(time.Now(), []byte{}, nil); CodeOf(err) != BadInput || statusOf(bob).Code != OK {
		t.Errorf("a short input gives %v", err)
	}

	late := must(game.Join(Request{URL: url, Match: "m"}, Options{}))
	playUntil(t, "refused", func() bool { return statusOf(late).Code == Full }, late)
	if _, err := late.Ticket(); CodeOf(err) != Full {
		t.Errorf("after a refusal, Ticket gives %v", err)
	}
	again := must(game.Connect(must(bob.Ticket()), Options{}))
	playUntil(t, "replaced", func() bool { return statusOf(bob).Code == SeatLost }, bob, again, ada)
	again.Close()
	if err := again.Update(time.Now(), nil, nil); CodeOf(err) != Closed {
		t.Errorf("after Close, Update gives %v", err)
	}
}

func recording(t *testing.T) []byte {
	world := must(sim.New(race(0), scenario.Scenario{Players: 2, Duration: 30 * time.Second, Seed: 1}, sim.Hooks{}))
	world.Finish()
	var file bytes.Buffer
	check(t, world.WriteReplay(&file))
	return file.Bytes()
}

func TestReplay(t *testing.T) {
	file := recording(t)
	open := func(game instep.AnyGame, file []byte) (*Replay, func(tick float64) (track, ReplayStatus)) {
		g := must(NewGame(game, nil))
		r := must(g.OpenReplay(file))
		return r, func(tick float64) (track, ReplayStatus) {
			check(t, r.Seek(tick))
			return read[track](g.State, r.State()), read[ReplayStatus](Records.ReplayStatus, r.Status())
		}
	}

	t.Run("blends, and gives events only in play", func(t *testing.T) {
		r, seek := open(race(0), file)
		state, _ := seek(40.25)
		if played := read[[]Event](Records.Events, r.Events()); state.Clock.Float64() != 40.25 || len(played) != 2*41 {
			t.Errorf("the clock is %v, after %d events", state.Clock, len(played))
		}
		if seats := read[[]SeatInput](Records.Seats, r.Seats()); seats[1].Player == "" || seats[1].Presence != instep.Present || r.Input(1)[0] != 3 || r.Input(2) != nil {
			t.Errorf("the seats are %+v, and one has the input %v", seats, r.Input(1))
		}
		check(t, r.Verify(time.Minute))
		_, status := seek(1e9)
		if jumped := read[[]Event](Records.Events, r.Events()); len(jumped) != 0 || status.Tick != 900 || !status.Verified || status.Checksums == 0 || status.Outcome.Ending != "finished" {
			t.Errorf("a jump past the end gave %d events, and %+v", len(jumped), status)
		}
	})

	t.Run("other rules give one state a tick, and a warning", func(t *testing.T) {
		r, seek := open(race(1), file)
		seek(700)
		check(t, r.Verify(time.Minute))
		jumped, status := seek(700)
		played := jumped
		for tick := range 701 {
			played, _ = seek(float64(tick))
		}
		if jumped != played || status.Verified || !strings.Contains(status.Mismatch, "leaves the recorded match") || status.Checked <= 100 || status.Checked > 160 {
			t.Errorf("tick 700 is %v by a jump and %v by playing: %+v", jumped, played, status)
		}
	})

	t.Run("other rules may end it early", func(t *testing.T) {
		short := race(0)
		short.Step = func(_ *track, f *instep.Frame[pedal]) {
			if f.Tick == 50 {
				f.End(nil)
			}
		}
		_, seek := open(short, file)
		if _, status := seek(200); status.Tick != 50 || status.Last != 50 {
			t.Errorf("%+v", status)
		}
	})

	t.Run("a cut file says so", func(t *testing.T) {
		_, seek := open(race(0), file[:len(file)*3/4])
		if _, status := seek(0); !strings.Contains(status.Shortfall, "cut short") {
			t.Errorf("%+v", status)
		}
	})
}
