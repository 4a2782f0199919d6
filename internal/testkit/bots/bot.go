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
	crew    *crew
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

func newBot(w *crew, ticket match.Ticket) (b *bot, err error) {
	b = &bot{crew: w, ticket: ticket}
	c := session.Config{Ticket: ticket, Transport: w.Transport}
	c.Rules, c.OnFinal = w.Rules, b.onFinal
	if ticket.Seat != instep.NoSeat {
		seed := rand.Uint64()
		if w.Seed != nil {
			seed = *w.Seed
		}
		b.meter, b.feed = meter.New(w.Rules, ticket.Seat, nil), trace.NewFeed(w.Rules, w.Traces, ticket.Seat, seed)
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
	stop, last := instep.Tick(b.crew.stopAt.Load()), b.session.Length()
	if stop == 0 || f.Tick < stop || 0 < last && last <= stop || b.end.tick != 0 {
		return
	}
	b.end.tick = f.Tick
	if f.State != nil {
		b.end.hash = b.crew.Rules.State.Hash(f.State)
	}
}

// play runs the bot's game loop, and returns what stopped it.
func (b *bot) play(ctx context.Context) error {
	frames := time.NewTicker(time.Second / time.Duration(b.crew.FPS))
	defer frames.Stop()
	for began := time.Now(); ; {
		now := time.Now()
		if err := b.frame(now, now.Sub(began)); err != nil {
			if state, tick := b.session.Confirmed(); state != nil && !errors.Is(err, errDone) {
				b.end = end{tick, b.crew.Rules.State.Hash(state)}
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
	w, s := b.crew, b.session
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
	if _, tick := s.Confirmed(); w.ticks > 0 && s.Status().Stage == player.Playing {
		w.stopAt.CompareAndSwap(0, int64(tick+w.ticks))
		if w.Progress != nil && b == w.bots[0] {
			w.Progress(w.rate.At(tick + w.ticks - instep.Tick(w.stopAt.Load())))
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

// judge says how the bot's end differs from the match's. A StateSync view has no
// hash in common with it, but the server checks each one.
func (b *bot) judge(want end) error {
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
