package player

import (
	"errors"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

const (
	readAhead = 1024             // ticks of the log that are decoded before they are played
	logKept   = 20 * time.Second // so that a repair can be played forward
)

// frames follows a match from its log: Lockstep, FrameSync and Rollback.
type frames struct {
	*Player
	line    *timeline.Timeline
	log     *matchlog.Reader
	settled instep.Tick // the last tick whose own input is accounted for
	reach   instep.Tick // the furthest that has been simulated
	changed bool        // the log has grown since the predictions were checked
	lost    bool        // the state is wrong, and only a fresh start can mend it
	done    *wire.Done  // how the match ended here

	observed []instep.Tick // by seat, the last tick given to the Guesser
	guess    []byte
	frame    []rules.Entry
}

func newFrames(p *Player) *frames {
	seats := p.welcome.Setup.Seats
	return &frames{
		Player: p, line: timeline.New(p.Rules, seats, int(p.rate)),
		observed: make([]instep.Tick, seats), frame: make([]rules.Entry, seats),
	}
}

func (f *frames) start(m *wire.Start) (err error) {
	f.log, err = matchlog.NewReader(f.welcome.Setup.Seats, m.Key)
	if err != nil {
		return err
	} else if f.log.Horizon() > m.Tick {
		return errors.New("the log that comes with it starts too late")
	}
	f.settled, f.changed, f.lost = m.Tick, true, false
	state := f.restored
	switch own := len(m.Packed) == 0 && m.Tick > 0; {
	case own && !f.line.Empty() && f.line.Final() == m.Tick:
		if f.done != nil && !f.spectating() {
			f.tell(f.done)
		}
		return nil
	case !own:
		state, err = timeline.StateOf(f.Rules, f.welcome.Setup, m.Packed)
		if err != nil {
			return err
		}
	case state == nil || f.Saved.Tick != m.Tick:
		return errors.New("the server counts on a state that this client does not have")
	}
	if f.audit.epoch != f.welcome.Epoch {
		f.rewind(m.Tick)
	}
	f.reset(m.Tick, state)
	f.reach = m.Tick
	return nil
}

func (f *frames) reset(tick instep.Tick, state *schema.State) {
	f.line.Reset(tick, state)
	f.events.rewind(tick)
	f.done, f.picture.corrected = nil, true
}

func (f *frames) repair(m *wire.Repair) error {
	if f.log.First() > m.Tick+1 || f.log.Horizon() > m.Tick {
		f.lost = true
		f.hangUp()
		return nil
	}
	right, err := snapshot.Load(f.Rules.State, m.Packed)
	if err != nil {
		return err
	}
	var wrong *schema.State
	if own := f.final(m.Tick); own != nil {
		wrong = own.State
	}
	f.report(m, wrong, right)
	f.reset(m.Tick, right) // if the game ends there, an Over has said so
	return nil
}

// final returns a tick if it is final and still held.
func (f *frames) final(tick instep.Tick) *timeline.Moment {
	if tick > f.line.Final() {
		return nil
	}
	return f.line.At(tick)
}

func (f *frames) edge() instep.Tick {
	if f.done != nil {
		return f.done.Tick
	}
	return f.within(max(f.log.Final(), f.line.Final()))
}

func (f *frames) read() error {
	for in := &f.conn.Live.In; f.log.Final() < f.line.Final()+readAhead; {
		size, err := f.log.ReadFrom(in.Bytes())
		if err != nil {
			return broken(err)
		} else if size == 0 {
			break
		}
		in.Discard(size)
		f.changed = true
	}
	for f.settled = max(f.settled, f.log.First()-1); !f.spectating() && f.settled < f.log.Final(); {
		f.settled++
		f.settle(f.settled, f.landed(f.settled))
	}
	if f.Guesser != nil && f.changed && f.predicts() {
		f.observe()
	}
	return nil
}

func logged(e rules.Entry) bool {
	return e.Age == 0 && (e.Presence == instep.Joined || e.Presence == instep.Present)
}

func (f *frames) landed(tick instep.Tick) bool {
	return !f.spectating() && logged(f.log.Entry(tick, f.welcome.Seat))
}

func (f *frames) observe() {
	for i := range f.observed {
		seat, tick := instep.Seat(i), &f.observed[i]
		for *tick = max(*tick, f.log.First()-1, f.line.Final()); seat != f.welcome.Seat && *tick+1 < f.log.Next(seat); {
			*tick++
			if e := f.log.Entry(*tick, seat); logged(e) {
				f.Guesser.Observe(seat, *tick, e.Input)
			}
		}
	}
}

// Entry is the log, and beyond its end the best guess at what it will say.
func (f *frames) Entry(tick instep.Tick, seat instep.Seat) rules.Entry {
	next := f.log.Next(seat)
	if tick < next || seat != f.welcome.Seat && f.Guesser == nil {
		return f.log.Entry(tick, seat)
	}
	e := f.log.Entry(tick, seat)
	if seat != f.welcome.Seat {
		if ok := false; e.Age > 0 {
			f.guess, ok = f.Guesser.Guess(f.guess[:0], seat, e.Input, e.Age)
			if ok {
				e.Input, e.Age = f.guess, 0
			}
		}
		return e
	}
	switch c := f.inputs.at(tick); {
	case c == nil:
		return e
	case e.Presence == instep.Joined, e.Presence == instep.Empty && (tick == next || f.inputs.at(tick-1) == nil):
		return rules.Entry{Presence: instep.Joined, Input: c.data, Player: f.welcome.Player}
	default:
		return rules.Entry{Presence: instep.Present, Input: c.data}
	}
}

func (f *frames) run(want instant) instant {
	if f.started && f.log.Final() >= f.line.Final() {
		target := f.log.Final()
		if f.predicts() {
			target += f.rate.Ceil(f.welcome.MaxPrediction)
		}
		f.reconcile()
		f.advance(f.within(min(target, f.rate.Floor(want.own)+1)))
		f.answerAsks()
		f.saveSnapshots()
	}
	f.line.Forget(min(f.rate.Floor(f.picture.oldest(f.now).own), f.line.Final()), f.rate.Ceil(wire.History))
	f.log.Forget(f.line.Final() - f.rate.Ceil(logKept))
	shown := max(min(want.own, f.rate.At(f.line.Head())), f.rate.At(f.line.First()))
	return instant{own: shown, others: shown}
}

// reconcile drops the predictions that the log has proved wrong.
func (f *frames) reconcile() {
	if !f.changed {
		return
	}
	f.changed = false
	if depth := f.line.Reconcile(f); depth > 0 {
		f.rolledBack(depth)
		f.events.rewind(f.line.Head())
	}
}

// advance steps towards a tick, and confirms what the log has made final. Ticks
// that are simulated again, or that the frame's time calls for, are never put off.
func (f *frames) advance(target instep.Tick) {
	owed := f.reach + f.rate.Ceil(min(f.clocks.elapsed, longFrame)) + 1
	for {
		for f.checkEnd(); f.done == nil && f.line.Final() < min(f.log.Final(), f.line.Head()); f.checkEnd() {
			f.confirm()
		}
		head := f.line.Head()
		if f.done != nil || head >= target || head >= owed && f.Spare != nil && !f.Spare() || !f.line.Step(f) {
			return
		}
		f.reach = max(f.reach, head+1)
		f.events.predict(head+1, f.line.At(head+1).Events, f.rate.Ceil(eventDrift))
	}
}

func (f *frames) confirm() {
	m := f.line.Confirm()
	tick := f.line.Final()
	if f.corrupt(tick, m.State) {
		f.line.Rewind(tick)
		f.events.rewind(tick)
	}
	f.addSum(tick, m.State)
	f.events.confirm(tick, m.Events, f.rate.Ceil(eventDrift))
	if f.OnFinal != nil {
		for seat := range f.frame {
			f.frame[seat] = f.log.Entry(tick, instep.Seat(seat))
		}
		f.OnFinal(Final{Tick: tick, Landed: f.landed(tick), State: m.State, Frame: f.frame})
	}
	f.line.Forget(max(f.rate.Floor(f.picture.oldest(f.now).own), tick-f.rate.Ceil(wire.History)), f.rate.Ceil(wire.History))
}

// checkEnd tells the server if the match has ended at the last final tick.
func (f *frames) checkEnd() {
	tick := f.line.Final()
	m := f.line.At(tick)
	if f.done != nil || !m.Ended && f.within(tick+1) > tick {
		return
	}
	f.done = &wire.Done{Tick: tick, Hash: f.Rules.State.Hash(m.State), Result: slices.Clone(m.Result)}
	f.line.Rewind(tick)
	if !f.spectating() {
		f.sendSums()
		f.tell(f.done)
	}
}

func (f *frames) draw(dst *schema.State, at instant) bool { return f.blend(dst, f.line, at.own) }

func (f *frames) confirmed() (*schema.State, instep.Tick) {
	return f.line.At(f.line.Final()).State, f.line.Final()
}

func (f *frames) predicted() (*schema.State, instep.Tick) {
	return f.line.At(f.line.Head()).State, f.line.Head()
}

func (f *frames) finished(o *match.Outcome) (reached, agrees bool) {
	if f.done == nil {
		return false, false
	}
	return true, o != nil && (o.Ending == match.Disputed || f.done.Tick == o.Tick && f.done.Hash == o.Hash)
}
