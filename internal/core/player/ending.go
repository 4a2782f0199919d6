package player

import (
	"math"
	"slices"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// lastWord is how long a client that has played to the end waits for a repair, or
// for a silent server to say how the match ended.
const lastWord = 5 * time.Second

type ending struct {
	outcome *match.Outcome
	at      time.Duration
}

func (p *Player) takeOutcome(m *wire.Over) {
	o := &match.Outcome{Ending: m.Ending, Tick: m.Tick, Hash: m.Hash, Result: slices.Clone(m.Result), Reason: m.Reason}
	p.ending = (ending{outcome: o, at: p.now})
	if o.Ending == match.Finished || o.Ending == match.Disputed {
		p.welcome.Length = o.Tick
	} else {
		p.finish()
	}
}

// watchEnding ends the player once its picture has come to the last tick.
func (p *Player) watchEnding() {
	if p.follower == nil {
		return
	}
	reached, agrees := p.follower.finished(p.ending.outcome)
	switch {
	case !reached:
	case agrees && p.picture.shown.others >= p.rate.At(p.follower.edge()),
		p.ending.outcome != nil && p.now-p.ending.at > lastWord,
		p.now-p.heard > lastWord && p.dialer != nil && p.now-p.dialed > lastWord:
		p.finish()
	}
}

func (p *Player) finish() {
	p.events.cancel(math.MaxInt64)
	p.goodbye(ErrMatchOver)
}
