package judge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/judge"
	"github.com/instep/instep/internal/testkit/report"
)

type thing struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position"`
}

// world has a car that seat 0 drives now and then, the newest mines, a stream of
// drops, an array slot that is used again, a runner that dashes, and a bomb of each seat.
type world struct {
	Cars         instep.Table[thing]
	Mines, Drops []thing
	Slots        [1]thing
	Runners      [1]struct {
		Pos   fixed.Vec2 `instep:"position"`
		Lives uint8      `instep:"snap"`
	}
	Bombs [2]struct {
		Owner instep.Seat `instep:"owner"`
		At    instep.Tick
	}
}

const blastTick = 100

var game, _ = rules.Of(instep.Game[world, struct{}]{Name: "judged", Version: "1", Seats: 2, TickRate: 30,
	Init: func(s *world, _ instep.Setup) error {
		s.Cars.Add(thing{Owner: instep.NoSeat})
		s.Slots[0].Owner, s.Bombs[1].Owner, s.Bombs[0].At, s.Bombs[1].At = instep.NoSeat, 1, blastTick, blastTick
		return nil
	},
	Step: func(s *world, f *instep.Frame[struct{}]) {
		for _, car := range s.Cars.All() {
			car.Pos.X += fixed.One
			car.Owner = [...]instep.Seat{instep.NoSeat, 0}[f.Tick/60%2]
		}
		if f.Tick%10 == 0 {
			s.Mines = append(s.Mines, thing{instep.NoSeat, fixed.Vec2{X: fixed.Int(5 * int64(f.Tick))}})
			s.Drops = append(s.Drops, thing{Owner: instep.NoSeat})
			s.Mines, s.Drops = s.Mines[max(0, len(s.Mines)-4):], s.Drops[max(0, len(s.Drops)-4):]
		}
		for i := range s.Drops {
			s.Drops[i].Pos.X += fixed.One
		}
		s.Slots[0].Pos.X = fixed.Int(1 + int64(f.Tick%20))
		s.Runners[0].Pos.X = fixed.Int(int64(f.Tick + f.Tick/50*20))
		s.Runners[0].Lives = uint8(f.Tick / 100)
		for i, b := range s.Bombs {
			if b.At == f.Tick {
				f.Emit(instep.Event{Kind: 1, Subject: instep.ID(i)})
			}
		}
	}})

// lead is how many ticks the script's own part is drawn ahead of the others.
const lead = 6

// A script is a StateSync client of seat 0 that knows the whole match, and draws
// what a test says, halfway between two ticks.
type script struct {
	states             []*schema.State
	tick               instep.Tick // others are drawn after this one
	picture, predicted *schema.State
	events             []event.Event
}

func (c *script) View() *schema.State   { return c.picture }
func (c *script) Stats() player.Stats   { return player.Stats{} }
func (c *script) Status() player.Status { return player.Status{Stage: player.Playing} }
func (c *script) Shown() (own, others float64) {
	return float64(c.tick+lead) + 0.5, float64(c.tick) + 0.5
}

func (c *script) Confirmed() (*schema.State, instep.Tick) { return c.states[c.tick+1], c.tick + 1 }
func (c *script) Predicted() (*schema.State, instep.Tick) { return c.predicted, c.tick + lead + 1 }

func (c *script) at(ahead instep.Tick) *world { return (*world)(c.states[c.tick+ahead].Ptr) }
func (c *script) drawn() *world               { return (*world)(c.picture.Ptr) }

// draw makes a right picture.
func (c *script) draw() {
	game.State.Copy(c.picture, c.states[c.tick])
	game.State.Copy(c.predicted, c.states[c.tick+lead+1])
	w := c.drawn()
	if own := c.at(lead).Cars.Get(1); own.Owner == 0 {
		*w.Cars.Get(1) = *own
	}
	w.Cars.Get(1).Pos.X += fixed.Half
	for i := range w.Drops {
		if lastTick := i == 0 && c.tick%10 == 9 && len(w.Drops) == 4; !lastTick {
			w.Drops[i].Pos.X += fixed.Half
		}
	}
}

// hand hands over a bomb's event, when others are drawn after a tick.
func (c *script) hand(when instep.Tick, bomb instep.ID, tick instep.Tick, key uint64, phase event.Phase) {
	if c.tick == when {
		c.events = append(c.events, event.Event{Event: instep.Event{Kind: 1, Subject: bomb}, Tick: tick, Key: key, Phase: phase})
	}
}

// watch judges a match in which spoil may change each right picture, and hand over events.
func watch(t *testing.T, spoil func(*script)) (r report.Picture) {
	t.Helper()
	const length = 200
	spec := match.Spec{Mode: instep.StateSync, Seats: 2, TickRate: 30}
	state, err := game.Init(spec.Setup())
	if err != nil {
		t.Fatal(err)
	}
	c := &script{states: []*schema.State{state}, picture: game.State.New(), predicted: game.State.New()}
	runner, frame := game.NewRunner(2, 30), []rules.Entry{{Presence: instep.Present}, {Presence: instep.Present}}
	outcomes := make([]rules.Outcome, length+20)
	for tick := instep.Tick(1); int(tick) < len(outcomes); tick++ {
		next := game.State.New()
		game.State.Copy(next, c.states[tick-1])
		runner.Step(next, tick, frame, &outcomes[tick])
		c.states = append(c.states, next)
	}
	truth := judge.NewTruth(game, spec)
	seat := truth.Seat(0)
	seat.Start()
	for ; c.tick < length; c.tick++ {
		final := c.tick + 1
		truth.Before(c.states[final-1])
		truth.After(final, frame, c.states[final], outcomes[final].Events)
		seat.Received(final, c.states[final])
		c.draw()
		c.events = nil
		spoil(c)
		seat.Updated(time.Duration(c.tick)*time.Second/30, c, c.events)
	}
	faults := seat.Report(&r, true)
	if found := r.RowsTwice+r.RowsMissing+r.RowsMisplaced+r.EventsTwice+r.EventsUnsettled > 0; found != (len(faults) > 0) {
		t.Errorf("%+v is described as %q", r, faults)
	}
	return r
}

// blendInPlace draws each element halfway to the one that has its index next.
func blendInPlace(drawn, from, to []thing) {
	for i := range drawn {
		drawn[i].Pos.X = (from[i].Pos.X + to[i].Pos.X) / 2
	}
}

func TestRows(t *testing.T) {
	type counts struct{ twice, missing, misplaced int }
	for name, c := range map[string]struct {
		spoil func(*script)
		want  counts
	}{
		"right": {spoil: func(*script) {}},
		"a car on both timelines": {func(c *script) {
			if old := c.at(0).Cars.Get(1); old.Owner != 0 && c.drawn().Cars.Get(1).Owner == 0 {
				c.drawn().Cars.Add(*old)
			}
		}, counts{twice: 2 * lead}},
		"a car on neither": {func(c *script) {
			if c.at(0).Cars.Get(1).Owner == 0 && c.at(lead).Cars.Get(1).Owner != 0 {
				c.drawn().Cars.Remove(1)
			}
		}, counts{missing: lead}},
		"a mine left out": {func(c *script) {
			if c.tick == 82 {
				c.drawn().Mines = c.drawn().Mines[1:]
			}
		}, counts{missing: 1}},
		"a mine doubled": {func(c *script) {
			if w := c.drawn(); c.tick == 82 {
				w.Mines = slices.Concat(w.Mines, w.Mines[:1])
			}
		}, counts{twice: 1}},
		"mines that slide": {func(c *script) {
			if c.tick == 89 {
				blendInPlace(c.drawn().Mines, c.at(0).Mines, c.at(1).Mines)
			}
		}, counts{misplaced: 4}},
		"drops that fly backwards": {func(c *script) {
			if c.tick == 89 {
				blendInPlace(c.drawn().Drops, c.at(0).Drops, c.at(1).Drops)
			}
		}, counts{misplaced: 4}},
		"a slot that slides to its next use": {func(c *script) {
			if c.tick/20 == 4 {
				blendInPlace(c.drawn().Slots[:], c.at(0).Slots[:], c.at(1).Slots[:])
			}
		}, counts{misplaced: 1}},
		"a runner that is blended through a dash": {spoil: func(c *script) {
			if c.tick == 149 {
				c.drawn().Runners[0].Pos = c.at(0).Runners[0].Pos.Lerp(c.at(1).Runners[0].Pos, fixed.Half)
			}
		}},
		"the same, across a snap": {func(c *script) {
			if c.tick == 99 {
				c.drawn().Runners[0].Pos = c.at(0).Runners[0].Pos.Lerp(c.at(1).Runners[0].Pos, fixed.Half)
			}
		}, counts{misplaced: 1}},
		"a slot that slides to the origin": {func(c *script) {
			if c.tick == 90 {
				c.drawn().Slots[0].Pos.X /= 2
			}
		}, counts{misplaced: 1}},
		"an own car off its track": {func(c *script) {
			if c.tick == 100 {
				c.drawn().Cars.Get(1).Pos.Y = fixed.One
			}
		}, counts{misplaced: 1}},
		"the same, as a wrong prediction fades": {spoil: func(c *script) {
			switch c.tick {
			case 97:
				(*world)(c.predicted.Ptr).Cars.Get(1).Pos.Y = fixed.One
			case 100:
				c.drawn().Cars.Get(1).Pos.Y = fixed.Half
			}
		}},
	} {
		r := watch(t, c.spoil)
		if got := (counts{r.RowsTwice, r.RowsMissing, r.RowsMisplaced}); got != c.want || r.RowsJudged < 1400 {
			t.Errorf("%s: got %+v of %d rows, want %+v", name, got, r.RowsJudged, c.want)
		}
	}
}

func TestEvents(t *testing.T) {
	const own, other, ownTime, othersTime = 0, 1, blastTick - 1 - lead, blastTick - 1
	for name, c := range map[string]struct {
		hand func(*script)
		want report.Picture
	}{
		"each when it is drawn": {func(c *script) {
			c.hand(ownTime, own, blastTick, 1, event.Predicted)
			c.hand(othersTime, other, blastTick, 2, event.Predicted)
			c.hand(105, own, blastTick, 1, event.Confirmed)
			c.hand(105, other, blastTick, 2, event.Confirmed)
		}, report.Picture{Events: 2}},
		"another's bomb at the seat's own time": {func(c *script) {
			c.hand(ownTime, other, blastTick, 1, event.Predicted)
			c.hand(105, other, blastTick, 1, event.Confirmed)
		}, report.Picture{Events: 1, EventOffsetMS: 183.3, EventEarlyMS: 183.3}},
		"late": {func(c *script) {
			c.hand(104, other, blastTick, 1, event.Predicted)
			c.hand(104, other, blastTick, 1, event.Confirmed)
		}, report.Picture{Events: 1, EventOffsetMS: 150, EventLateMS: 150}},
		"again under another key": {func(c *script) {
			c.hand(othersTime, other, blastTick, 1, event.Predicted)
			c.hand(othersTime, other, blastTick+3, 2, event.Predicted)
			c.hand(105, other, blastTick, 1, event.Confirmed)
			c.hand(115, other, blastTick+3, 2, event.Cancelled)
		}, report.Picture{Events: 2, EventsCancelled: 1, EventsTwice: 1}},
		"confirmed twice": {func(c *script) {
			for key := range uint64(2) {
				c.hand(othersTime, other, blastTick, key, event.Predicted)
				c.hand(105, other, blastTick, key, event.Confirmed)
			}
		}, report.Picture{Events: 2, EventsTwice: 1}},
		"a wrong guess": {func(c *script) {
			c.hand(40, own, 47, 1, event.Predicted)
			c.hand(55, own, 47, 1, event.Cancelled)
		}, report.Picture{Events: 1, EventsCancelled: 1}},
		"a guess that is taken back before the real event comes": {func(c *script) {
			c.hand(ownTime-10, own, blastTick-10, 1, event.Predicted)
			c.hand(ownTime-1, own, blastTick-10, 1, event.Cancelled)
			c.hand(ownTime, own, blastTick, 2, event.Predicted)
			c.hand(105, own, blastTick, 2, event.Confirmed)
		}, report.Picture{Events: 2, EventsCancelled: 1}},
		"never settled": {func(c *script) { c.hand(ownTime, own, blastTick, 1, event.Predicted) }, report.Picture{Events: 1, EventsUnsettled: 1}},
	} {
		got := watch(t, c.hand)
		got.RowsJudged = 0
		if got != c.want {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, c.want)
		}
	}
}
