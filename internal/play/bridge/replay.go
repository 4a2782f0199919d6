package bridge

import (
	"errors"
	"math"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/flat"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// longestPlay is the longest move forward that counts as playing, and so gives events.
const longestPlay = 2 // seconds

// A Replay shows a recorded match at any instant, also between ticks.
type Replay struct {
	game     *Game
	file     *record.File
	player   *playback.Player // at the end of the tick that is shown
	verifier *playback.Verifier
	stays    []*playback.Stay

	blender       *view.Blender
	before, shown *schema.State // before is of the player's tick less one
	unread        []Event
	keys          uint64
	input         unsafe.Pointer

	outputs             outputs
	picture, inputImage *flat.Writer
	positions           positions
	status              output[ReplayStatus]
	events              output[[]Event]
	seats               output[[]SeatInput]
}

// OpenReplay reads a replay or a journal, and shows its tick 0. It does not keep data.
func (g *Game) OpenReplay(data []byte) (*Replay, error) {
	f, err := record.Read(data)
	if err != nil {
		return nil, err
	}
	plan := g.Rules.State
	r := &Replay{game: g, file: f, blender: view.New(plan), before: plan.New(), shown: plan.New(), input: g.Rules.Input.New(), outputs: outputs{game: g}}
	r.player, err = playback.New(g.Rules, f)
	if err != nil {
		return nil, err
	}
	r.verifier, err = playback.NewVerifier(g.Rules, f)
	if err != nil {
		return nil, err
	}
	r.picture, r.inputImage, r.positions = r.outputs.writer(g.State), r.outputs.writer(g.Input), newPositions(&r.outputs)
	r.status.writer, r.events.writer, r.seats.writer = r.outputs.writer(Records.ReplayStatus), r.outputs.writer(Records.Events), r.outputs.writer(Records.Seats)
	r.status.value = ReplayStatus{Match: f.Spec.ID, Mode: f.Spec.Mode, TickRate: int32(f.Spec.TickRate), Last: f.Last, Outcome: outcomeOf(f.Outcome)}
	if !f.Whole {
		r.status.value.Shortfall = f.Shortfall()
	}
	return r, r.Seek(0)
}

// Seek shows an instant, in ticks, which it clamps to the match. A move of up to two
// seconds forward gives the events on the way. Any other gives none.
func (r *Replay) Seek(at float64) error {
	if math.IsNaN(at) {
		return errors.New("the tick to seek is not a number")
	}
	status, p, plan := &r.status.value, r.player, r.game.Rules.State
	at = min(max(at, 0), float64(status.Last))
	to := instep.Tick(math.Ceil(at))
	r.unread = r.unread[:0]
	jump := to < p.Tick || to > p.Tick+instep.Tick(longestPlay*status.TickRate)
	var err error
	if jump {
		err = p.Seek(max(to-1, 0))
	}
	for more := true; more && err == nil && p.Tick < to; {
		if p.Tick == to-1 {
			plan.Copy(r.before, p.State)
		}
		more, err = p.Next()
		if more && !jump {
			r.noteEvents()
		}
	}
	switch {
	case p.Ended && p.Tick < to: // other rules may end the game before the recording does
		status.Last, at = p.Tick, float64(p.Tick)
	case err != nil:
		return err
	}
	status.Tick = at
	if at >= float64(p.Tick) {
		plan.Copy(r.shown, p.State)
	} else {
		r.blender.Blend(r.shown, r.before, p.State, at-float64(p.Tick-1))
	}
	return nil
}

// noteEvents gives each event of the player's tick in both phases, as a live match would.
func (r *Replay) noteEvents() {
	for _, e := range r.player.Events {
		r.keys++
		for _, phase := range [...]event.Phase{event.Predicted, event.Confirmed} {
			r.unread = append(r.unread, eventOf(event.Event{Event: e, Tick: r.player.Tick, Key: r.keys, Phase: phase}))
		}
	}
}

// Verify spends about a budget of time on running the match from its start, and comparing
// it with the recording. Status tells what it has found. After a mismatch the replay shows
// only what these rules make of the inputs, so that each tick has one state.
func (r *Replay) Verify(budget time.Duration) error {
	status, v := &r.status.value, r.verifier
	if v == nil {
		return nil
	}
	var done bool
	var err error
	for end := time.Now().Add(budget); ; {
		done, err = v.Step()
		if done || !time.Now().Before(end) {
			break
		}
	}
	status.Checked, status.Checksums, status.Verified = v.Tick, int64(v.Checksums), done && err == nil
	if done {
		r.verifier = nil
	}
	if err == nil {
		return nil
	}
	status.Mismatch = err.Error()
	if err := r.player.DropSeekPoints(); err != nil {
		return err
	}
	err = r.Seek(status.Tick)
	r.unread = r.unread[:0]
	return err
}

// State returns the image of the state that is shown.
func (r *Replay) State() []byte { return stateImage(r.picture, r.shown) }

// Points returns the image of its position fields, as a []Point.
func (r *Replay) Points() []byte { return r.positions.of(r.shown) }

// Status returns the image of a ReplayStatus.
func (r *Replay) Status() []byte { return r.status.image() }

// Events takes the events of the last Seek, and returns their image as an []Event.
func (r *Replay) Events() []byte {
	r.events.value, r.unread = r.unread, r.events.value[:0]
	return r.events.image()
}

// Seats returns the image of a []SeatInput, by seat, for the tick that is shown. Between
// two ticks, that is the later one.
func (r *Replay) Seats() []byte {
	if r.stays == nil {
		r.stays, _ = playback.Stays(r.file, false) // Seek reports damage when it gets there
	}
	seats, tick := r.seats.value[:0], r.player.Tick
	for _, e := range r.player.Frame {
		seats = append(seats, SeatInput{Presence: e.Presence, Missing: e.Presence != instep.Empty && e.Age > 0})
	}
	for _, stay := range r.stays {
		if stay.First <= tick && tick <= stay.Last {
			seats[stay.Seat].Player = stay.Player
		}
	}
	r.seats.value = seats
	return r.seats.image()
}

// Input returns the image of what a seat sent for that tick. It is nil if the seat was
// empty, or its input never came.
func (r *Replay) Input(seat instep.Seat) []byte {
	if !r.player.Input(seat, r.input) {
		return nil
	}
	return r.inputImage.Write(r.input)
}

// Close frees the replay's images.
func (r *Replay) Close() { r.outputs.free() }
