package insteptest_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/replay"
)

// In the gallery, players shoot at each other as they run to and fro, one unit a tick.
type (
	gallery struct {
		Runners     instep.Table[galleryRunner]
		Shots, Hits int32
	}
	galleryRunner struct {
		Owner instep.Seat `instep:"owner"`
		Pos   fixed.Vec2  `instep:"position,rewind"`
	}
	galleryInput struct {
		Run  int8 `instep:"min=-1,max=1"`
		Shot struct {
			Fired bool
			At    fixed.Vec2
		} `instep:"press"`
	}
)

var galleryGame = instep.Game[gallery, galleryInput]{
	Name: "gallery", Seats: 3, TickRate: 30,
	Step: func(s *gallery, f *instep.Frame[galleryInput]) {
		for seat, presence := range f.Seats {
			if presence == instep.Joined {
				s.Runners.Add(galleryRunner{Owner: instep.Seat(seat), Pos: fixed.Vec2{Y: fixed.Int(int64(10 * seat))}})
			}
		}
		for _, r := range s.Runners.All() {
			in := f.Inputs[r.Owner]
			r.Pos.X += fixed.Int(int64(in.Run))
			if !in.Shot.Fired {
				continue
			}
			s.Shots++
			for _, target := range instep.Seen(s, f, r.Owner).Runners.All() {
				if target.Owner != r.Owner && target.Pos.Sub(in.Shot.At).Len() < fixed.One*2/5 {
					s.Hits++
					f.Emit(instep.Event{Kind: 1, Subject: instep.ID(r.Owner)})
				}
			}
		}
	},
	Bot: func(s *gallery, seat instep.Seat, r *instep.Rand) (in galleryInput) {
		in.Run = int8(r.Below(3)) - 1
		for _, target := range s.Runners.All() {
			if target.Owner != seat && r.Below(4) == 0 {
				in.Shot.Fired, in.Shot.At = true, target.Pos
			}
		}
		return in
	},
}

func TestAnExactAimHits(t *testing.T) {
	for _, mode := range []instep.Mode{instep.StateSync, instep.FrameSync} {
		for _, link := range []insteptest.Network{{RTT: 20 * ms}, {RTT: 120 * ms, Jitter: 5 * ms}, {RTT: 200 * ms, Jitter: 10 * ms, Loss: 0.01}} {
			t.Run(fmt.Sprint(mode, "/", link.RTT), func(t *testing.T) {
				var frames [2]int
				var end gallery
				var markers [3]int // by phase
				s := insteptest.Scenario{Mode: &mode, Players: 2, Duration: 30 * time.Second, Network: link, Seed: 1}
				r, err := insteptest.Play(galleryGame, s, func(now time.Duration, c *client.Client[gallery, galleryInput]) (in galleryInput) {
					frames[c.Seat()]++
					frame := frames[c.Seat()]
					if c.Seat() == 1 {
						in.Run = int8(frame/97%2*2 - 1)
						return in
					}
					for _, target := range c.View().Runners.All() {
						if target.Owner == 1 && now > 2*time.Second && frame%7 == 0 {
							in.Shot.Fired, in.Shot.At = true, target.Pos
						}
					}
					for e := range c.Events() {
						markers[e.Phase]++
					}
					confirmed, _ := c.Confirmed()
					end.Shots, end.Hits = confirmed.Shots, confirmed.Hits
					return in
				})
				if err != nil || !r.Agree {
					t.Fatal(r, err)
				}
				t.Logf("%d hits of %d shots; markers predicted, confirmed and cancelled: %v", end.Hits, end.Shots, markers)
				if end.Shots < 200 || end.Hits*100 < end.Shots*97 {
					t.Error("fewer than 97% hit")
				}
				if predicted := markers[client.Predicted]; mode == instep.StateSync && (predicted*100 < int(end.Hits)*95 || markers[client.Cancelled]*100 > predicted*5) {
					t.Error("fewer than 95% of the markers come at once and are confirmed")
				}
			})
		}
	}
}

// The past is in snapshots, so those who start from one get the same hits as the rest.
func TestSeenSurvivesEveryWayIntoAMatch(t *testing.T) {
	insteptest.Deterministic(t, galleryGame)
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		s.Players, s.Duration, s.Network = 3, 16*time.Second, insteptest.Network{RTT: 120 * ms, Loss: 0.02}
		s.Faults = []insteptest.Fault{
			{Kind: "join", Seat: 2, At: 6 * time.Second},
			{Kind: "crash-server", At: 8 * time.Second},
			{Kind: "restart", Seat: 0, At: 10 * time.Second},
			{Kind: "new-device", Seat: 1, At: 12 * time.Second},
		}
		for _, simulate := range []match.Simulate{match.Live, match.Off} {
			if *s.Mode == instep.StateSync && simulate == match.Off {
				continue
			}
			s.Simulate = simulate
			if r, err := insteptest.Run(galleryGame, s); err != nil || !r.Agree || len(r.Desyncs) > 0 {
				t.Errorf("simulate %s: %+v, %v", simulate, r, err)
			}
		}
	})
}

func TestASeekInAReplayGivesTheSameHits(t *testing.T) {
	s := insteptest.Scenario{Players: 3, Duration: 25 * time.Second, Network: insteptest.Network{RTT: 120 * ms}}
	w := newWorld(t, galleryGame, s, sim.Hooks{})
	finish(t, s, w)
	var file bytes.Buffer
	name := filepath.Join(t.TempDir(), "gallery.replay")
	if err := errors.Join(w.WriteReplay(&file), os.WriteFile(name, file.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	p, err := replay.Open(name, galleryGame)
	if err != nil {
		t.Fatal(err)
	}
	hits := []int32{0}
	for p.Next() {
		hits = append(hits, p.State().Hits)
	}
	if p.Err() != nil || hits[len(hits)-1] < 20 {
		t.Fatal(p.Err(), hits)
	}
	for tick := len(hits) - 1; tick > 0; tick -= 7 {
		if err := p.Seek(instep.Tick(tick)); err != nil || p.State().Hits != hits[tick] {
			t.Fatalf("after a seek to tick %d there are %d hits, want %d: %v", tick, p.State().Hits, hits[tick], err)
		}
	}
}
