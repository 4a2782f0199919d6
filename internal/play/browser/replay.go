package browser

import (
	"math"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// A Replay shows a recorded match at any instant, also between ticks.
type Replay struct {
	Match    string      `json:"match"`
	Last     instep.Tick `json:"last"`
	TickRate int         `json:"tickRate"`

	plan          *schema.Plan
	player        *playback.Player // at the end of the tick that is shown
	blender       *view.Blender
	before, shown *schema.State // before is of the player's tick less one
	keys          uint64
}

// OpenReplay reads a replay file, and shows its tick 0.
func OpenReplay(r *rules.Rules, data []byte) (*Replay, error) {
	file, err := record.Read(data)
	if err != nil {
		return nil, err
	}
	p, err := playback.New(r, file)
	if err != nil {
		return nil, err
	}
	replay := &Replay{
		Match: file.Spec.ID, Last: file.Last, TickRate: file.Spec.TickRate,
		plan: r.State, player: p, blender: view.New(r.State), before: r.State.New(), shown: r.State.New(),
	}
	_, err = replay.Seek(0)
	return replay, err
}

// Seek shows an instant, in ticks. A move of under two seconds forward is
// playing, and gives the events on the way; any other is a jump, and gives none.
func (r *Replay) Seek(at float64) (Moment, error) {
	m := Moment{Tick: min(max(at, 0), float64(r.Last))}
	p, to := r.player, instep.Tick(math.Ceil(m.Tick))
	jump := to < p.Tick || to > p.Tick+instep.Tick(2*r.TickRate)
	if jump {
		if err := p.Seek(max(to-1, 0)); err != nil {
			return m, err
		}
	}
	for p.Tick < to {
		if p.Tick == to-1 {
			r.plan.Copy(r.before, p.State)
		}
		if ok, err := p.Next(); !ok {
			return m, err
		}
		for i := 0; !jump && i < len(p.Events); i++ {
			r.keys++
			m.add(player.Event{Event: p.Events[i], Tick: p.Tick, Key: r.keys, Phase: player.Predicted})
			m.add(player.Event{Event: p.Events[i], Tick: p.Tick, Key: r.keys, Phase: player.Confirmed})
		}
	}
	if float64(to) == m.Tick {
		r.plan.Copy(r.shown, p.State)
	} else {
		r.blender.Blend(r.shown, r.before, p.State, m.Tick-float64(to-1))
	}
	return m, nil
}

// View returns the state that is shown.
func (r *Replay) View() *schema.State { return r.shown }
