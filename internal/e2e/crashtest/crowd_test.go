//go:build unix

package crashtest

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/protocol/match"
	. "github.com/instep/instep/internal/serve/store/storetest"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/replay"
)

const players = 2 // of a match, until its end

// game is the arena, ended by one more player. So a match lasts as long as its
// test needs on any machine, and that player shows that it can still be joined.
var game = func() instep.Game[arena.State, arena.Input] {
	g := arena.Game
	g.Seats = players + 1
	g.Step = func(s *arena.State, f *instep.Frame[arena.Input]) {
		arena.Game.Step(s, f)
		if f.Seats[players] == instep.Joined {
			f.End([]byte("time"))
		}
	}
	return g
}()

// fingerprint stands for a state: every input soon shows in its ship.
func fingerprint(s *arena.State) uint64 { return maphash.Comparable(fingerprintSeed, s.Ships) }

var fingerprintSeed = maphash.MakeSeed()

// A crowd is matches in all modes, with and without a simulation on the server, whose clients play
// until the test ends and remember every tick that they saw as final.
type crowd struct {
	t       *testing.T
	rules   *rules.Rules
	ids     []string // of the matches
	clients []*client
	playing sync.WaitGroup
}

type client struct {
	ticket match.Ticket

	mu       sync.Mutex
	session  *session.Session
	err      error
	finals   map[instep.Tick]uint64 // fingerprints; none in StateSync
	changed  int                    // final ticks that came again, and differed
	ticks    int                    // final ones or, in StateSync, states
	tickedAt time.Time
	pause    time.Duration // the longest between two of those
}

// newCrowd joins matches through each of the nodes in turn, and returns once all play.
func newCrowd(t *testing.T, matches int, nodes ...*node) *crowd {
	r, err := rules.Of(game)
	Check(t, err)
	c := &crowd{t: t, rules: r}
	t.Cleanup(c.playing.Wait)
	for i := range matches {
		c.ids = append(c.ids, fmt.Sprint("m", i))
		for seat := range players {
			c.join(i, nodes[(i+seat)%len(nodes)])
		}
	}
	c.advance()
	c.pauses()
	return c
}

func (c *crowd) join(i int, through *node) {
	c.t.Helper()
	request := match.Join{Match: c.ids[i], Mode: new(instep.Mode(i % 4)), Simulate: []match.Simulate{match.Live, match.Off, match.OnDemand}[i%3]}
	if *request.Mode == instep.StateSync {
		request.Simulate = match.Live
	}
	ticket, err := session.Join(c.t.Context(), through.url, c.rules, session.Request{Join: request})
	Check(c.t, err)
	p := &client{ticket: ticket, finals: map[instep.Tick]uint64{}}
	config := session.Config{Ticket: ticket, Config: player.Config{Rules: c.rules, OnFinal: p.onFinal}}
	if len(c.clients)%5 == 4 {
		config.Transport = dial.WebSocket
	}
	p.session, err = session.Open(config)
	Check(c.t, err)
	c.clients = append(c.clients, p)
	c.playing.Go(func() { p.play(c.t.Context(), trace.NewFeed(c.rules, nil, ticket.Seat, uint64(i))) })
}

func (p *client) String() string {
	return fmt.Sprintf("seat %d of %s (%v)", p.ticket.Seat, p.ticket.Match, p.ticket.Mode)
}

func (p *client) play(ctx context.Context, feed *trace.Feed) {
	defer p.session.Close()
	began := time.Now()
	for frames := time.Tick(time.Second / time.Duration(game.TickRate)); ctx.Err() == nil; <-frames {
		p.mu.Lock()
		err := p.session.Update(time.Now(), feed.Next(time.Since(began), p.session))
		if !errors.Is(err, player.ErrInputFull) {
			p.err = err
		}
		p.mu.Unlock()
		if p.err != nil {
			return
		}
	}
}

func (p *client) onFinal(f player.Final) {
	p.ticks++
	if !p.tickedAt.IsZero() {
		p.pause = max(p.pause, time.Since(p.tickedAt))
	}
	p.tickedAt = time.Now()
	if f.State != nil {
		sum := fingerprint(stateOf(f.State))
		if was, again := p.finals[f.Tick]; again && was != sum {
			p.changed++
		}
		p.finals[f.Tick] = sum
	}
}

func stateOf(s *schema.State) *arena.State { return (*arena.State)(s.Ptr) }

// each visits the clients between their frames.
func (c *crowd) each(visit func(*client)) {
	for _, p := range c.clients {
		func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			visit(p)
		}()
	}
}

// await waits until something is so of each client, which must not stop before.
func (c *crowd) await(what string, so func(*client) bool) {
	c.t.Helper()
	for began, done := time.Now(), false; !done; time.Sleep(20 * time.Millisecond) {
		done = true
		c.each(func(p *client) {
			if so(p) {
				return
			}
			done = false
			if p.err != nil || time.Since(began) > Patience {
				c.t.Fatalf("waiting for %v to %s: error %v, status %+v", p, what, p.err, p.session.Status())
			}
		})
	}
}

// advance waits until each client has played on: further than it could have by
// what it had been sent already.
func (c *crowd) advance() {
	c.t.Helper()
	from := map[*client]int{}
	c.each(func(p *client) { from[p] = p.ticks })
	c.await("play on", func(p *client) bool {
		return p.ticks >= from[p]+game.TickRate/2 && p.session.Status().Stage == player.Playing
	})
}

// pauses describes each client's longest wait for a final tick since the last call.
func (c *crowd) pauses() string {
	var all []time.Duration
	c.each(func(p *client) { all, p.pause = append(all, p.pause.Round(10*time.Millisecond)), 0 })
	slices.Sort(all)
	return fmt.Sprintf("the longest pause was %v (the median client's %v)", all[len(all)-1], all[len(all)/2])
}

// finish ends the matches through a node, and holds every client against their
// replays. It returns how many final ticks were changed on the way.
func (c *crowd) finish(through *node) (changed int) {
	t := c.t
	t.Helper()
	for i := range c.ids {
		c.join(i, through)
	}
	c.await("finish", func(p *client) bool { return errors.Is(p.err, player.ErrMatchOver) })
	c.playing.Wait()

	dir, verify := t.TempDir(), exec.Command(os.Args[0], "replay", "verify")
	for _, id := range c.ids {
		var file []byte
		var history *replay.Player[arena.State, arena.Input]
		Eventually(t, "the replay of "+id+" is whole", func() bool {
			var err error
			file = through.await("/v1/matches/"+id+"/replay", http.StatusOK)
			history, err = replay.Load(file, game)
			Check(t, err)
			return history.Info().Whole
		})
		truth := map[instep.Tick]uint64{}
		for history.Next() {
			truth[history.Tick()] = fingerprint(history.State())
		}
		c.each(func(p *client) {
			if p.ticket.Match == id {
				changed += p.changed
				p.compare(t, truth, history.Info().Last)
			}
		})
		path := filepath.Join(dir, id+".replay")
		Check(t, os.WriteFile(path, file, 0o600))
		verify.Args = append(verify.Args, path)
	}
	if out, err := verify.CombinedOutput(); err != nil || strings.Count(string(out), "the outcome match") != len(c.ids) {
		t.Errorf("replay verify: %v\n%s", err, out)
	}
	return changed
}

func (p *client) compare(t *testing.T, truth map[instep.Tick]uint64, last instep.Tick) {
	t.Helper()
	if o := p.session.Status().Outcome; o == nil || o.Ending != match.Finished || o.Tick != last {
		t.Errorf("%v was told the outcome %+v, and the replay ends at tick %d", p, o, last)
	}
	if stats := p.session.Stats(); stats.Desyncs > 0 {
		t.Errorf("%v had a desync: %v", p, stats.LastDesync)
	}
	if _, saw := p.finals[last]; !saw && p.ticket.Mode != instep.StateSync && p.ticket.Seat < players {
		t.Errorf("%v did not play the last tick", p)
	}
	for tick, sum := range p.finals {
		if tick <= last && sum != truth[tick] {
			t.Errorf("%v saw a tick %d that is not the replay's", p, tick)
			return
		}
	}
}

// agree is finish for a test in which no final tick may change.
func (c *crowd) agree(through *node) {
	c.t.Helper()
	if changed := c.finish(through); changed > 0 {
		c.t.Errorf("%d final ticks were changed", changed)
	}
}
