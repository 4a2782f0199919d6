// Package bots plays a match on a real server with no people, and reports on it
// as the simulator would.
package bots

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/report"
)

// Config says where and what to play.
type Config struct {
	URL                 string
	Rules               *rules.Rules
	Match               string // empty makes a new one
	Players, Spectators int
	// Duration is the game time to play: the length of a match that the bots make,
	// and else how long they stay. Zero is until the match ends.
	Duration time.Duration

	// Optional. The first four count only if the bots make the match.
	Mode      *instep.Mode
	Simulate  match.Simulate
	Seed      *uint64
	Options   []byte
	Traces    []trace.Trace // with none, the game's Bot plays
	Name      string        // of the bots, before their numbers; by default a random one
	FPS       int           // 0 is 60
	Transport dial.Transport
	Token     func(match, player string, spectator bool) (string, error)
	Progress  func(played time.Duration) // called on one bot's goroutine
}

// A group is the bots of one match.
type group struct {
	Config
	rate   clock.Rate
	ticks  instep.Tick
	bots   []*bot
	stopAt atomic.Int64 // the tick at which they leave a match that goes on
}

// Run plays until the match or the duration ends. It fails if the bots cannot
// join, or if ctx ends first.
func Run(ctx context.Context, c Config) (*report.Report, error) {
	g := &group{Config: c, rate: clock.Rate(c.Rules.TickRate)}
	g.ticks, g.FPS = g.rate.Ceil(c.Duration), cmp.Or(c.FPS, 60)
	name := "bot-" + strings.ToLower(rand.Text()[:5]) // so that two groups of bots can share a match
	g.Match = cmp.Or(c.Match, name)
	defer func() {
		for _, b := range g.bots {
			b.session.Close()
		}
	}()
	for i := range c.Players + c.Spectators {
		if err := g.join(ctx, fmt.Sprintf("%s-%d", cmp.Or(c.Name, name), i+1), i >= c.Players); err != nil {
			return nil, err
		}
	}
	var playing sync.WaitGroup
	for _, b := range g.bots {
		playing.Go(func() { b.err = b.play(ctx) })
	}
	playing.Wait()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("stopped before the end of the match: %w", ctx.Err())
	}
	return g.report(), nil
}

func (g *group) join(ctx context.Context, player string, spectator bool) (err error) {
	req := session.Request{Join: match.Join{
		Match: g.Match, Player: player, Spectate: spectator,
		Mode: g.Mode, Simulate: g.Simulate, Seed: g.Seed, Options: g.Options, Length: g.ticks,
	}}
	if g.Token != nil {
		req.Token, err = g.Token(g.Match, player, spectator)
		if err != nil {
			return err
		}
	}
	ticket, err := session.Join(ctx, g.URL, g.Rules, req)
	if err != nil {
		return err
	}
	b, err := newBot(g, ticket)
	if err == nil {
		g.bots = append(g.bots, b)
	}
	return err
}

// report compares each bot with the server's outcome or, in a match that has
// not finished, with the first bot.
func (g *group) report() *report.Report {
	r, want := &report.Report{Desyncs: []match.Desync{}, Seats: []report.Seat{}}, g.bots[0].end
	for _, b := range g.bots {
		if o := b.session.Status().Outcome; o != nil {
			if o.Ending == match.Finished {
				want, r.Result = end{o.Tick, o.Hash}, o.Result
			} else {
				r.Problems = []string{strings.TrimSuffix(fmt.Sprintf("the match ended as %s: %s", o.Ending, o.Reason), ": ")}
			}
		}
	}
	r.FinalTick, r.FinalHash = want.tick, report.Hash(want.hash)
	for _, b := range g.bots {
		if err := b.checkEnd(want); err != nil {
			r.Problems = append(r.Problems, fmt.Sprintf("%v: %v", b, err))
		}
		r.MaxPacketBytes, r.Desyncs = max(r.MaxPacketBytes, b.session.Stats().MaxPacket), append(r.Desyncs, b.desyncs...)
		if b.meter != nil {
			r.Seats = append(r.Seats, b.meter.Report(want.tick))
		}
	}
	r.Agree = len(r.Problems) == 0
	return r
}

// errDone ends a bot that has played its time in a match that goes on.
var errDone = errors.New("done")
