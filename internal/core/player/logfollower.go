package player

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/owned"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

const (
	readAhead = 1024             // ticks of the log that are decoded before they are played
	logKept   = 20 * time.Second // so that a repair can be played forward
)

// A logFollower follows a match from its log: Lockstep, FrameSync and Rollback.
type logFollower struct {
	followerParts
	snapshots snapshots
	guesser   Guesser     // may be nil
	spare     func() bool // whether there is time for one more tick of catching up; nil if there always is
	rollbacks rollbacks

	line    *timeline.Timeline
	log     *matchlog.Reader
	settled instep.Tick // the last tick whose own input is accounted for
	reach   instep.Tick // the furthest that has been simulated
	changed bool        // the log has grown since the predictions were checked
	lost    bool        // the state is wrong, and only a fresh start can repair it
	done    *wire.Done  // how the match ended here

	observed []instep.Tick // by seat, the last tick given to the Guesser
	guess    []byte
	frame    []rules.Entry
}

func newLogFollower(parts followerParts, s snapshots, guesser Guesser, spare func() bool) *logFollower {
	seats := parts.match.Setup.Seats
	return &logFollower{
		followerParts: parts, snapshots: s, guesser: guesser, spare: spare,
		line:     timeline.New(parts.rules, seats, int(parts.match.rate)),
		observed: make([]instep.Tick, seats), frame: make([]rules.Entry, seats),
	}
}

func (f *logFollower) start(m *wire.Start, first bool) (replaced bool, err error) {
	f.log, err = matchlog.NewReader(f.match.Setup.Seats, m.Key)
	if err != nil {
		return false, err
	} else if f.log.Horizon() > m.Tick {
		return false, errors.New("the log that comes with it starts too late")
	}
	f.settled, f.changed, f.lost = m.Tick, true, false
	f.inputs.skipTo(m.Tick)
	restored := f.snapshots.restored
	f.snapshots.restored = nil
	if first {
		f.snapshots.asks = f.snapshots.asks[:0]
	}
	var state *schema.State
	switch own := len(m.Packed) == 0 && m.Tick > 0; {
	case !own:
		state, err = timeline.StateOf(f.rules, f.match.Setup, m.Packed)
		if err != nil {
			return false, err
		}
	case !f.line.Empty() && f.line.Final() == m.Tick:
		if f.done != nil && f.match.audited() {
			f.server.tell(f.done)
		}
		return false, nil
	case restored != nil && restored.tick == m.Tick:
		state = restored.state
	default:
		return false, errors.New("the server counts on a state that this client does not have")
	}
	f.reset(m.Tick, state)
	f.reach = m.Tick
	return true, nil
}

func (f *logFollower) reset(tick instep.Tick, state *schema.State) {
	f.line.Reset(tick, state)
	f.events.Rewind(tick)
	f.done, f.picture.corrected = nil, true
}

func (f *logFollower) repair(m *wire.Repair) error {
	if f.log.First() > m.Tick+1 || f.log.Horizon() > m.Tick {
		f.lost = true
		return errStartOver
	}
	right, err := snapshot.Load(f.rules.State, m.Packed)
	if err != nil {
		return err
	}
	var wrong *schema.State
	if own := f.final(m.Tick); own != nil {
		wrong = own.State
	}
	f.audit.report(m, wrong, right)
	f.reset(m.Tick, right) // if the game ends there, an Over has said so
	return nil
}

// final returns a tick if it is final and still held.
func (f *logFollower) final(tick instep.Tick) *timeline.Moment {
	if tick > f.line.Final() {
		return nil
	}
	return f.line.At(tick)
}

func (f *logFollower) encode(tick instep.Tick) ([]byte, error) {
	m := f.final(tick)
	if m == nil {
		return nil, errNotHeld
	}
	return f.rules.State.Encode(nil, m.State)
}

func (f *logFollower) take(_ time.Duration, m wire.Message) {
	switch m := m.(type) {
	case *wire.Ask:
		f.snapshots.ask(m)
	case *wire.Compare:
		var own *schema.State
		if held := f.final(m.Tick); held != nil {
			own = held.State
		}
		f.audit.compare(m, own)
	}
}

func (*logFollower) ack() wire.Message { return nil }

func (f *logFollower) held() (instep.Tick, bool) { return f.line.Final(), !f.lost }

func (*logFollower) source() match.Source { return match.FromLog }

func (f *logFollower) addStats(s *Stats) { f.rollbacks.addStats(s) }

func (f *logFollower) edge() instep.Tick {
	if f.done != nil {
		return f.done.Tick
	}
	return f.match.within(max(f.log.Final(), f.line.Final()))
}

func (f *logFollower) read(live *link.Receiver) error {
	for f.log.Final() < f.line.Final()+readAhead {
		size, err := f.log.ReadFrom(live.Bytes())
		if err != nil {
			return unreadable(err)
		} else if size == 0 {
			break
		}
		live.Discard(size)
		f.changed = true
	}
	for f.settled = max(f.settled, f.log.First()-1); !f.match.spectating() && f.settled < f.log.Final(); {
		f.settled++
		f.inputs.settle(f.settled, f.landed(f.settled))
	}
	if f.guesser != nil && f.changed && f.match.predicts() {
		f.observe()
	}
	return nil
}

func logged(e rules.Entry) bool {
	return e.Age == 0 && (e.Presence == instep.Joined || e.Presence == instep.Present)
}

func (f *logFollower) landed(tick instep.Tick) bool {
	return !f.match.spectating() && logged(f.log.Entry(tick, f.match.Seat))
}

func (f *logFollower) observe() {
	for i := range f.observed {
		seat, tick := instep.Seat(i), &f.observed[i]
		for *tick = max(*tick, f.log.First()-1, f.line.Final()); seat != f.match.Seat && *tick+1 < f.log.Next(seat); {
			*tick++
			if e := f.log.Entry(*tick, seat); logged(e) {
				f.guesser.Observe(seat, *tick, e.Input)
			}
		}
	}
}

// Entry is the log, and beyond its end the best guess at what it will say.
func (f *logFollower) Entry(tick instep.Tick, seat instep.Seat) rules.Entry {
	next := f.log.Next(seat)
	if tick < next || seat != f.match.Seat && f.guesser == nil {
		return f.log.Entry(tick, seat)
	}
	e := f.log.Entry(tick, seat)
	if seat != f.match.Seat {
		return f.guessed(seat, e)
	}
	switch sent := f.inputs.at(tick); {
	case sent == nil:
		return e
	case e.Presence == instep.Joined, e.Presence == instep.Empty && (tick == next || f.inputs.at(tick-1) == nil):
		return rules.Entry{Presence: instep.Joined, Input: sent.data, Player: f.match.Player}
	default:
		return rules.Entry{Presence: instep.Present, Input: sent.data}
	}
}

// guessed fills in another seat's missing input with the guesser's, if that has one.
func (f *logFollower) guessed(seat instep.Seat, e rules.Entry) rules.Entry {
	if e.Age == 0 {
		return e
	}
	var ok bool
	f.guess, ok = f.guesser.Guess(f.guess[:0], seat, e.Input, e.Age)
	if ok {
		f.rules.KeepStamp(f.guess, e.Input)
		e.Input, e.Age = f.guess, 0
	}
	return e
}

func (f *logFollower) run(fr frame) instant {
	if fr.live && f.log.Final() >= f.line.Final() {
		target := f.log.Final()
		if f.match.predicts() {
			target += f.match.rate.Ceil(f.match.MaxPrediction)
		}
		f.events.Pass(f.match.rate, f.picture.shown.own, fr.want.own)
		f.reconcile()
		f.advance(fr, f.match.within(min(target, f.match.rate.Floor(fr.want.own)+1)))
		if f.done == nil {
			f.snapshots.answer(f.server, f, f.line.Final())
			f.snapshots.saveDue(fr.now, f, f.match.Epoch, f.audit.checked, f.line.Final())
		} else {
			f.snapshots.answer(f.server, f, math.MaxInt64) // no later tick will come
		}
	}
	f.line.Forget(min(f.match.rate.Floor(f.picture.oldest(fr.now).own), f.line.Final()), f.match.rate.Ceil(wire.History))
	f.log.Forget(f.line.Final() - f.match.rate.Ceil(logKept))
	shown := max(min(fr.want.own, f.match.rate.At(f.line.Head())+f.match.pacing.MaxReckon()), f.match.rate.At(f.line.First()))
	return instant{own: shown, others: shown}
}

// reconcile drops the predictions that the log has proved wrong.
func (f *logFollower) reconcile() {
	if !f.changed {
		return
	}
	f.changed = false
	if depth := f.line.Reconcile(f); depth > 0 {
		f.rollbacks.add(depth)
		f.picture.corrected = true
		f.events.Rewind(f.line.Head())
	}
}

// advance steps towards a tick, and confirms what the log has made final. Ticks
// that are simulated again, or that the frame's time calls for, are never put off.
func (f *logFollower) advance(fr frame, target instep.Tick) {
	owed := f.reach + f.match.rate.Ceil(min(fr.elapsed, clock.LongFrame)) + 1
	for {
		for f.checkEnd(fr.now); f.done == nil && f.line.Final() < min(f.log.Final(), f.line.Head()); f.checkEnd(fr.now) {
			f.confirm(fr.now)
		}
		head := f.line.Head()
		if f.done != nil || head >= target || head >= owed && f.spare != nil && !f.spare() || !f.line.Step(f) {
			return
		}
		f.reach = max(f.reach, head+1)
		if f.picture.shown.own > f.match.rate.At(head) {
			f.picture.corrected = true // the picture was dead-reckoned
		}
		f.events.Predict(head+1, f.line.At(head+1).Events, f.match.rate.Ceil(event.Drift))
	}
}

func (f *logFollower) confirm(now time.Duration) {
	m := f.line.Confirm()
	tick := f.line.Final()
	if f.audit.corrupt(tick, m.State) {
		f.picture.corrected = true
		f.line.Rewind(tick)
		f.events.Rewind(tick)
	}
	f.audit.add(now, tick, m.State)
	f.events.Confirm(tick, m.Events, f.match.rate.Ceil(event.Drift))
	if f.onFinal != nil {
		for seat := range f.frame {
			f.frame[seat] = f.log.Entry(tick, instep.Seat(seat))
		}
		f.onFinal(Final{Tick: tick, Landed: f.landed(tick), State: m.State, Frame: f.frame})
	}
	f.line.Forget(max(f.match.rate.Floor(f.picture.oldest(now).own), tick-f.match.rate.Ceil(wire.History)), f.match.rate.Ceil(wire.History))
}

// checkEnd tells the server if the match has ended at the last final tick.
func (f *logFollower) checkEnd(now time.Duration) {
	tick := f.line.Final()
	m := f.line.At(tick)
	if f.done != nil || !m.Ended && f.match.within(tick+1) > tick {
		return
	}
	f.done = &wire.Done{Tick: tick, Hash: f.rules.State.Hash(m.State), Result: slices.Clone(m.Result)}
	f.line.Rewind(tick)
	if f.match.audited() {
		f.audit.send(now)
		f.server.tell(f.done)
	}
}

// draw blends two ticks or, while the next is late, dead-reckons from the newest.
func (f *logFollower) draw(dst *schema.State, at instant, _ bool) ([]owned.Crossing, bool) {
	if f.done != nil {
		at.own = min(at.own, f.match.rate.At(f.done.Tick)) // no tick follows the last
	}
	return nil, f.picture.blend(dst, f.line, at.own)
}

func (f *logFollower) certain() instep.Tick { return f.line.Final() }

func (f *logFollower) certainState(tick instep.Tick) *schema.State {
	if m := f.final(tick); m != nil {
		return m.State
	}
	return nil
}

func (f *logFollower) confirmed() (*schema.State, instep.Tick) {
	return f.line.At(f.line.Final()).State, f.line.Final()
}

func (f *logFollower) predicted() (*schema.State, instep.Tick) {
	return f.line.At(f.line.Head()).State, f.line.Head()
}

func (f *logFollower) finished(o *match.Outcome) (reached, agrees bool) {
	if f.done == nil {
		return false, false
	}
	return true, o != nil && (o.Ending == match.Disputed || f.done.Tick == o.Tick && f.done.Hash == o.Hash)
}
