// Package playback plays recorded matches without knowing the game's types. It is
// the engine of package replay, of the replay commands and of the browser's viewer.
package playback

import (
	"fmt"
	"slices"
	"sort"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/snapshot"
)

// maxMarks bounds the bytes of the seek points that a Player makes for itself.
const maxMarks = 64 << 20

// A Player stands at one tick of a replay. Its exported fields are read-only,
// and good until it moves.
type Player struct {
	*timeline.Rerun

	rules  *rules.Rules
	file   *record.File
	points []match.Snapshot // by tick, from tick 0
	marked int              // bytes in the seek points that it made itself
	failed error            // a tick failed halfway, so the next Seek must restart from a seek point
}

// Fits returns an error unless a match was played by these rules.
func Fits(r *rules.Rules, spec *match.Spec) error {
	switch {
	case spec.Game != r.Name:
		return fmt.Errorf("it was recorded by the game %q, not %q", spec.Game, r.Name)
	case spec.Version != r.Version:
		return fmt.Errorf("it was recorded by version %q of %s, and this is version %q: use a build of that version", spec.Version, r.Name, r.Version)
	case spec.Layout != 0 && spec.Layout != r.Layout:
		return fmt.Errorf("it was recorded by a build of %s %q with other state or input types: use that build, and change Version with the types", r.Name, r.Version)
	}
	return nil
}

// New returns a player at tick 0.
func New(r *rules.Rules, f *record.File) (*Player, error) {
	if err := Fits(r, &f.Spec); err != nil {
		return nil, err
	}
	p := &Player{rules: r, file: f, points: append([]match.Snapshot{{}}, f.SeekPoints...)}
	if err := p.restart(p.points[0]); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Player) restart(from match.Snapshot) error {
	run, err := timeline.NewRerun(p.rules, p.file.Spec.Setup(), from, p.file.Log[from.Key.Offset:])
	if err != nil {
		return atPoint(from, err)
	}
	p.Rerun, p.failed = run, nil
	return nil
}

func atPoint(point match.Snapshot, err error) error {
	if point.Tick == 0 {
		return err // of Init
	}
	return fmt.Errorf("the seek point at tick %d: %w", point.Tick, err)
}

// before returns the index of the last seek point before a tick, or else 0.
func (p *Player) before(tick instep.Tick) int {
	return max(0, sort.Search(len(p.points), func(i int) bool { return p.points[i].Tick >= tick })-1)
}

// Seek moves to a tick. It always plays that tick itself, so that Frame and Events describe it.
func (p *Player) Seek(tick instep.Tick) error {
	if tick < 0 || tick > p.file.Last {
		return fmt.Errorf("there is no tick %d: the replay has ticks 0 to %d", tick, p.file.Last)
	}
	if from := p.points[p.before(tick)]; tick < p.Tick || from.Tick > p.Tick || p.failed != nil {
		if err := p.restart(from); err != nil {
			return err
		}
	}
	for p.Tick < tick {
		if ok, err := p.Next(); err != nil {
			return err
		} else if !ok {
			return fmt.Errorf("there is no tick %d: the game ends at tick %d", tick, p.Tick)
		}
	}
	return nil
}

// Next plays one tick. It reports false at the end. After an error it gives that
// again, until a Seek.
func (p *Player) Next() (bool, error) {
	if p.Tick >= p.file.Last || p.failed != nil {
		return false, p.failed
	}
	ok, err := p.Rerun.Next()
	if err != nil {
		p.failed = fmt.Errorf("at tick %d: %w", p.Tick, err)
		return false, p.failed
	}
	if every := instep.Tick(p.file.Spec.TickRate) * instep.Tick(record.SeekEvery/time.Second); ok && p.Tick%every == 0 {
		p.mark(every)
	}
	return ok, nil
}

// Input decodes what a seat sent for the present tick into in, which is an *I. It reports
// false if the seat was empty or its input never came.
func (p *Player) Input(seat instep.Seat, in unsafe.Pointer) bool {
	if int(seat) >= len(p.Frame) {
		return false
	}
	e := p.Frame[seat]
	if e.Presence == instep.Empty || e.Presence == instep.Left || e.Age > 0 {
		return false
	}
	p.rules.Input.Decode(in, e.Input)
	return true
}

// DropSeekPoints goes back to tick 0, and stops using the states that the file holds. They
// are of no use if the rules have changed since the match was recorded.
func (p *Player) DropSeekPoints() error {
	p.points, p.marked = p.points[:1], 0
	return p.restart(p.points[0])
}

// mark makes a seek point unless there is one within near ticks. A relay's file has none.
func (p *Player) mark(near instep.Tick) {
	i := p.before(p.Tick + 1)
	if p.Tick-p.points[i].Tick < near || p.Ended || p.marked > maxMarks {
		return
	}
	if packed, err := snapshot.Of(p.rules.State, p.State); err == nil {
		p.marked += len(packed)
		p.points = slices.Insert(p.points, i+1, match.Snapshot{Tick: p.Tick, Packed: packed, Key: p.keyAfter(p.points[i].Key)})
	}
}

// keyAfter returns a place in the log shortly before the present tick, or from if it
// finds none. The log up to there has just been played, so it is not damaged.
func (p *Player) keyAfter(from matchlog.Key) matchlog.Key {
	spec, log, size := &p.file.Spec, p.file.Log[from.Offset:], 0
	reader, err := matchlog.NewReader(spec.Seats, from.Lanes)
	for n := 1; err == nil && n > 0 && reader.Final() < p.Tick-2*instep.Tick(spec.TickRate); size += n {
		reader.Forget(reader.Final())
		n, err = reader.ReadFrom(log[size:])
	}
	var key matchlog.Key
	if w, err := matchlog.Reopen(spec.Seats, from, log[:size]); err == nil {
		w.Key(&key)
		if key.Horizon <= p.Tick {
			return key
		}
	}
	return from
}
