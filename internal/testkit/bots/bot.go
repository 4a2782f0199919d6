package bots

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/meter"
)

// A bot is one player or spectator.
type bot struct {
	group   *group
	ticket  match.Ticket
	session *session.Session
	meter   *meter.Meter // nil for a spectator, as is feed
	feed    *trace.Feed

	end     end
	desyncs []match.Desync
	err     error
}

// An end is the tick at which a bot stopped, and its state's hash there.
type end struct {
	tick instep.Tick
	hash uint64
}

func newBot(g *group, ticket match.Ticket) (b *bot, err error) {
	b = &bot{group: g, ticket: ticket}
	c := session.Config{Ticket: ticket, Transport: g.Transport}
	c.Rules, c.OnFinal = g.Rules, b.onFinal
	if ticket.Seat != instep.NoSeat {
		seed := rand.Uint64()
		if g.Seed != nil {
			seed = *g.Seed
		}
		b.meter, b.feed = meter.New(g.Rules, ticket.Seat, nil), trace.NewFeed(g.Rules, g.Traces, ticket.Seat, seed)
		b.meter.Watch(&c.Config)
	}
	b.session, err = session.Open(c)
	return b, err
}

func (b *bot) String() string {
	if b.meter == nil {
		return "a spectator"
	}
	return fmt.Sprint("seat ", b.ticket.Seat)
}

func (b *bot) onFinal(f player.Final) {
	stop, last := instep.Tick(b.group.stopAt.Load()), b.session.Length()
	if stop == 0 || f.Tick < stop || 0 < last && last <= stop || b.end.tick != 0 {
		return
	}
	b.end.tick = f.Tick
	if f.State != nil {
		b.end.hash = b.group.Rules.State.Hash(f.State)
	}
}

// play runs the bot's game loop, and returns what stopped it.
func (b *bot) play(ctx context.Context) error {
	frames := time.NewTicker(time.Second / time.Duration(b.group.FPS))
	defer frames.Stop()
	for began := time.Now(); ; {
		now := time.Now()
		if err := b.frame(now, now.Sub(began)); err != nil {
			if state, tick := b.session.Confirmed(); state != nil && !errors.Is(err, errDone) {
				b.end = end{tick, b.group.Rules.State.Hash(state)}
			}
			b.session.Leave()
			return err
		}
		select {
		case <-frames.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *bot) frame(now time.Time, since time.Duration) (err error) {
	defer rules.Catch(&err)
	g, s := b.group, b.session
	var input unsafe.Pointer
	if b.meter != nil {
		if b.meter.Playing() {
			input = b.feed.Next(since, s)
		}
		b.meter.Before(since, input)
	}
	err = s.Update(now, input)
	if b.meter != nil {
		if errors.Is(err, player.ErrInputFull) {
			b.meter.Refused()
		}
		b.meter.After(since, s.Player)
	}
	for more := true; more; {
		_, more = s.NextEvent()
	}
	if stats := s.Stats(); stats.Desyncs > len(b.desyncs) {
		b.desyncs = append(b.desyncs, stats.LastDesync)
	}
	if _, tick := s.Confirmed(); g.ticks > 0 && s.Status().Stage == player.Playing {
		g.stopAt.CompareAndSwap(0, int64(tick+g.ticks))
		if g.Progress != nil && b == g.bots[0] {
			g.Progress(g.rate.At(tick + g.ticks - instep.Tick(g.stopAt.Load())))
		}
	}
	switch {
	case errors.Is(err, player.ErrInputFull):
		return nil
	case err == nil && b.end.tick != 0:
		return errDone
	}
	return err
}

// checkEnd says how the bot's end differs from the match's. A StateSync view has no
// hash in common with it, but the server checks each one.
func (b *bot) checkEnd(want end) error {
	switch {
	case !errors.Is(b.err, player.ErrMatchOver) && !errors.Is(b.err, errDone):
		return b.err
	case b.ticket.Mode == instep.StateSync && b.end.tick >= want.tick:
		return nil
	case b.end.tick != want.tick:
		return fmt.Errorf("it got to tick %d, not %d", b.end.tick, want.tick)
	case b.end.hash != want.hash:
		return fmt.Errorf("its hash at tick %d is %016x, want %016x", want.tick, b.end.hash, want.hash)
	}
	return nil
}
