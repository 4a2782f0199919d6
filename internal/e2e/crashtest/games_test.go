//go:build unix

package crashtest

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/instep/instep"
	instepclient "github.com/instep/instep/client"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

// onServer is true in the processes that stand in for the instep program. The games below
// misbehave only there.
var onServer = len(os.Args) > 1 && os.Args[1] == "serve"

type counter struct {
	Ticks   int32
	Options []byte
	Bulk    []uint64
}

type button struct {
	End bool `instep:"press"`
}

func count(s *counter, f *instep.Frame[button]) {
	s.Ticks++
	if f.Inputs[0].End {
		f.End([]byte("pressed"))
	}
}

func overflow(depth int32) int32 {
	if depth < 0 {
		return 0
	}
	return overflow(depth+1) + 1
}

// trap does as its options say: it overflows the stack in "step" or "reveal" from tick 20,
// or takes a second in "init".
var trap = instep.Game[counter, button]{
	Name: "trap", Version: "1", Seats: 2, TickRate: 30,
	Init: func(s *counter, setup instep.Setup) error {
		s.Options = setup.Options
		if onServer && string(s.Options) == "init" {
			time.Sleep(time.Second)
		}
		return nil
	},
	Step: func(s *counter, f *instep.Frame[button]) {
		count(s, f)
		if onServer && string(s.Options) == "step" && f.Tick == 20 {
			s.Ticks = overflow(0)
		}
	},
	Reveal: func(s *counter, _ instep.Seat) {
		if onServer && string(s.Options) == "reveal" && s.Ticks >= 20 {
			s.Ticks = overflow(0)
		}
	},
}

// heavy has a state of 2 MB that does not compress, and a Step of 10 ms.
var heavy = instep.Game[counter, button]{
	Name: "heavy", Version: "1", Seats: 1, TickRate: 30, Mode: instep.FrameSync,
	Init: func(s *counter, setup instep.Setup) error {
		random := instep.NewRand(setup.Seed)
		for range 250_000 {
			s.Bulk = append(s.Bulk, random.Uint64())
		}
		return nil
	},
	Step: func(s *counter, f *instep.Frame[button]) {
		count(s, f)
		if onServer {
			time.Sleep(10 * time.Millisecond)
		}
	},
}

// A guest is a client of one of these games, driven by the test's own goroutine.
type guest struct {
	*instepclient.Client[counter, button]
	t     *testing.T
	input button
	err   error
}

func newGuest(n *node, g instep.Game[counter, button], id string) *guest {
	n.t.Helper()
	ticket, err := instepclient.Join(n.t.Context(), n.url, g, instepclient.Request{Match: id})
	Check(n.t, err)
	c, err := instepclient.Dial(n.t.Context(), g, ticket, instepclient.Options{})
	Check(n.t, err)
	n.t.Cleanup(func() { c.Close() })
	return &guest{Client: c, t: n.t}
}

func (g *guest) tick() instep.Tick {
	_, tick := g.Confirmed()
	return tick
}

func (g *guest) update() { g.err, g.input = g.Update(time.Now(), g.input), button{} }

// until plays until something is so.
func (g *guest) until(what string, so func() bool) {
	g.t.Helper()
	defer func() {
		if g.t.Failed() {
			g.t.Logf("the client is at tick %d: %+v", g.tick(), g.Status())
		}
	}()
	Eventually(g.t, what, func() bool { g.update(); return so() })
}

func (g *guest) advance(ticks instep.Tick) {
	g.t.Helper()
	goal := g.tick() + ticks
	g.until("it has played on", func() bool { return g.tick() >= goal || g.err != nil })
	Check(g.t, g.err)
}

// end ends the match, and returns the outcome that the client was told, or nil.
func (g *guest) end() *instepclient.Outcome {
	g.t.Helper()
	g.until("the match is over", func() bool {
		g.input.End = g.Status().Stage == instepclient.Playing
		return g.err != nil
	})
	if !errors.Is(g.err, instepclient.ErrMatchOver) {
		g.t.Fatal(g.err)
	}
	return g.Status().Outcome
}
