package player

import (
	"slices"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// endTimeout is how long a client that has played to the end waits for a repair, or
// for a silent server to say how the match ended.
const endTimeout = 5 * time.Second

func (p *Player) takeOutcome(m *wire.Over) {
	p.outcome = &match.Outcome{Ending: m.Ending, Tick: m.Tick, Hash: m.Hash, Result: slices.Clone(m.Result), Reason: m.Reason}
	p.outcomeAt = p.now
	if m.Ending == match.Finished || m.Ending == match.Disputed {
		p.match.Length = m.Tick
	} else {
		p.finish()
	}
}

// watchEnding ends the player once its picture has come to the last tick.
func (p *Player) watchEnding() {
	if p.follower == nil {
		return
	}
	reached, agrees := p.follower.finished(p.outcome)
	switch c := &p.channel; {
	case !reached:
	case agrees && p.picture.shown.others >= p.match.rate.At(p.follower.edge()),
		p.outcome != nil && p.now-p.outcomeAt > endTimeout,
		p.now-c.heard > endTimeout && c.dialing() && p.now-c.dialed > endTimeout:
		p.finish()
	}
}

func (p *Player) finish() {
	p.events.End()
	p.fail(ErrMatchOver)
	p.channel.sayGoodbye(p.now)
}

// Leave quits the match.
func (p *Player) Leave() {
	if p.err == nil {
		p.err = ErrLeft
		p.channel.sayGoodbye(p.now)
	}
}
