package room

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/statesync"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
)

// A viewDelivery sends clients views of the server's simulation, by way of package statesync.
type viewDelivery struct {
	spec    *match.Spec
	rules   *rules.Rules
	log     *link.Tape
	archive *archive.Archive
	sim     *timeline.Simulation
	server  *statesync.Server
}

func newViewDelivery(r *Room) *viewDelivery {
	server := statesync.New(statesync.Config{Spec: &r.Spec, Rules: r.Rules, Scratch: &r.Scratch.views, Go: r.later, Wake: r.wake})
	return &viewDelivery{spec: &r.Spec, rules: r.Rules, log: r.log.Tape(), archive: r.archive, sim: r.sim, server: server}
}

// setup leaves out the seed and the options, which could give away hidden state.
func (v *viewDelivery) setup() instep.Setup {
	return instep.Setup{Seats: v.spec.Seats, TickRate: v.spec.TickRate}
}

func (v *viewDelivery) newDownlink(to receiver) downlink { return &viewDownlink{from: v, to: to} }

func (v *viewDelivery) confirmed() { v.server.Confirmed(v.sim) }

// caughtUp keeps no old states, because repairs are made from the views that were sent.
func (v *viewDelivery) caughtUp(limit instep.Tick) {
	v.sim.RunTo(limit)
	v.sim.Trim(0)
}

func (v *viewDelivery) trim() { v.server.Trim() }

func (v *viewDelivery) runAudience(a *audience, final instep.Tick) {
	if a.delay == 0 {
		a.sim = v.sim
	} else if a.placed {
		v.runDelayed(a, final)
	}
	if a.sim != nil && a.views == nil {
		a.views = v.server.NewHistory(instep.NoSeat, a.sim)
	}
}

// runDelayed runs a second simulation, as far behind the first as the audience is.
func (v *viewDelivery) runDelayed(a *audience, final instep.Tick) {
	if a.sim == nil || a.sim.Offset() < v.log.Start() {
		base := v.archive.Before(a.cursor.Final)
		if base == nil {
			return
		}
		sim, err := timeline.NewSimulation(v.rules, v.spec.Setup(), base.Snapshot)
		if err != nil {
			panic(err) // only the game can cause this
		}
		a.sim = sim
		if a.views != nil {
			a.views.Follow(sim)
		}
	}
	a.sim.Read(v.log, a.cursor.Offset)
	for a.sim.ConfirmNext(final) {
		v.server.Confirmed(a.sim)
	}
	a.sim.Trim(0)
}

// A viewDownlink is a statesync.Downlink that opens when its connection's turn comes.
type viewDownlink struct {
	from *viewDelivery
	to   receiver
	own  *statesync.History  // a player's; spectators share their audience's
	open *statesync.Downlink // nil until then
}

func (d *viewDownlink) serve(now time.Duration, mayStart bool, o *match.Outcome) {
	if d.open == nil && mayStart {
		d.start()
	}
	if d.open != nil {
		d.open.Serve(now, o)
	}
}

func (d *viewDownlink) start() {
	to := statesync.Receiver{Peer: d.to.Peer, OnStart: d.to.onStart}
	if s := d.to.seat; s != nil {
		to.Judge, to.Verified = s.judged, s.verified
		d.own = d.from.server.NewHistory(s.Seat, d.from.sim)
		d.open = d.own.Open(to)
	} else if shared := d.to.audience.views; shared != nil {
		d.open = shared.Open(to)
	}
}

// release has nothing to do: serve lets the summaries go.
func (*viewDownlink) release() {}

// eager is false because summaries travel with the views.
func (*viewDownlink) eager() bool { return false }

func (d *viewDownlink) reached(last instep.Tick) bool {
	return d.to.horizon.Final >= last && d.open != nil && d.open.Ended()
}

func (d *viewDownlink) takeDatagram(m wire.Message) {
	if got, ok := m.(*wire.Got); ok && d.open != nil {
		d.open.Acknowledge(got)
	}
}

func (d *viewDownlink) takeChecksum(now time.Duration, tick instep.Tick, sum uint16) {
	d.open.Check(now, tick, sum)
}

func (d *viewDownlink) close() {
	if d.open != nil {
		d.open.Close()
	}
	if d.own != nil {
		d.own.Close()
	}
}
