// Package room is one match on a server: its clock, its log, and the connections
// of its players and spectators.
//
// A Room has no sockets, clocks or goroutines, and belongs to one goroutine. Its
// driver passes in packets, and whenever the time reaches Next calls Advance,
// writes the journal, and calls Flush.
//
// The room itself keeps the clock, the seats and the log. Package archive keeps its
// snapshots, package judge checks its players, and a downlink for each connection
// sends either the log or, by way of package statesync, views.
package room

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/judge"
	"github.com/instep/instep/internal/core/statesync"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
)

// A Journal records a match. It copies the bytes that it is given, except for a
// snapshot's, which never change.
type Journal interface {
	// Log appends whole blocks of the match's log.
	Log(blocks []byte)
	// Written returns the offset in the log up to which writes are done, or have
	// been given up. Nothing beyond it is shown to anyone.
	Written() uint64
	Snapshot(match.Snapshot)
	// Checksum records the settled wire.Sum of a tick, about once a second.
	Checksum(tick instep.Tick, sum uint16)
	Holder(match.Holder)
	Outcome(match.Outcome)
}

// Config is what a Room needs from its driver.
type Config struct {
	Spec  match.Spec
	Rules *rules.Rules // may be nil if Spec.Simulate is Off
	Route int          // what link.Route gives for this room's packets
	Rand  io.Reader
	// Send gets each packet, which is good only during the call.
	Send func(to link.Addr, packet []byte)
	// Go runs slow work elsewhere, and later calls what that returns on the room's
	// goroutine, but not from inside a call to the room.
	Go func(work func() (then func()))

	// Optional.
	Journal  Journal
	Log      *slog.Logger
	Scratch  *Scratch
	OnDesync func(match.Evidence)
	// OutcomeStored reports whether clients may be told the outcome. When that becomes
	// true, the driver calls Flush. Without it they are told at once.
	OutcomeStored func() bool
	// Phase, unless zero, is a time at which a tick should fall. Rooms that tick
	// together cost their driver one wake-up. It adds under a tick to the countdown.
	Phase time.Duration
}

// Scratch is working memory that the rooms of one goroutine may share.
type Scratch struct {
	link   link.Scratch
	coder  wire.Coder
	timing wire.Timing
	views  statesync.Scratch
}

// A Room is one match.
type Room struct {
	Config
	counters Counters
	rate     clock.Rate
	now      time.Duration // of the call in progress
	next     time.Duration
	opened   time.Duration
	visited  time.Duration // when a player was last connected

	seats     []seat
	conns     []*connection // by slot, with holes
	audiences audiences
	grants    uint32
	forks     []instep.Tick // the final tick at each restart; their number is the epoch

	clock     matchClock
	log       *matchlog.Writer
	journaled uint64          // the offset up to which the journal has been given the log
	announced matchlog.Cursor // how far the log is written, and so may be shown

	mode        mode
	rewindLimit rewindLimit
	sim         *timeline.Simulation // nil unless the server runs every tick
	archive     *archive.Archive
	judge       *judge.Judge
	ending      ending
}

// New opens a match. It fails if the spec is out of range or the game's Init fails.
func New(now time.Duration, c Config) (*Room, error) { return Restore(now, c, Saved{}) }

// Saved is what a journal holds of a match that was running.
type Saved struct {
	Base    match.Snapshot // the newest; the zero value is the start of the match
	Log     []byte         // from Base.Key on; a cut block at the end is ignored
	Holders []match.Holder // in the order recorded
	// Forks holds the final tick at each restart, ending with this one, for which
	// the driver passes 0 and then records Info().Final. A client that had gone
	// past a fork saw ticks that were lost, and must reload.
	Forks   []instep.Tick
	Outcome *match.Outcome // if the match had ended; the room then only tells of it
}

// Restore goes on with a match. Its clock waits for the first player to come back.
func Restore(now time.Duration, c Config, saved Saved) (*Room, error) {
	if err := c.Spec.Check(); err != nil {
		return nil, err
	}
	if c.Rules == nil && c.Spec.Simulate != match.Off {
		return nil, errors.New("this server does not have the game linked in, so simulate must be off")
	}
	log, err := matchlog.Reopen(c.Spec.Seats, saved.Base.Key, saved.Log)
	if err != nil {
		return nil, err
	}
	if log.Final() < saved.Base.Tick {
		return nil, errors.New("the saved log ends before the saved snapshot")
	}
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	if c.OutcomeStored == nil {
		c.OutcomeStored = func() bool { return true }
	}
	if c.Scratch == nil {
		c.Scratch = new(Scratch)
	}
	r := &Room{
		Config: c, rate: clock.Rate(c.Spec.TickRate), now: now, next: now, opened: now, visited: now,
		forks: saved.Forks, grants: uint32(len(saved.Forks)) << 22,
		log: log, journaled: log.Tape().End(), announced: matchlog.Cursor{Offset: log.Tape().End(), Final: log.Final()},
	}
	if n := len(r.forks); n > 0 {
		r.forks[n-1] = log.Final()
	}
	r.clock = matchClock{rate: r.rate, length: c.Spec.Length, at: r.rate.At(log.Final()), updated: now}
	r.audiences.settings = &r.Spec.Settings
	r.ending.outcome, r.ending.at = saved.Outcome, now
	if c.Spec.Simulate == match.Live {
		r.sim, err = timeline.NewSimulation(c.Rules, c.Spec.Setup(), saved.Base)
		if err != nil {
			return nil, err
		}
	}
	r.archive = newArchive(r, saved.Base)
	r.judge = newJudge(r, saved.Base.Tick)
	r.archive.Voters = r.judge
	r.mode = newMode(r)
	r.rewindLimit = newRewindLimit(r)
	r.openSeats(saved.Holders)
	return r, nil
}

func newArchive(r *Room, base match.Snapshot) *archive.Archive {
	return archive.New(archive.Config{
		Spec: &r.Spec, Rules: r.Rules, Simulation: r.sim, Log: r.log, Announced: &r.announced, Logger: r.Log,
		Go: r.later, Wake: r.wake, OnEnd: r.finish, OnCrash: r.crash,
		OnNewest: func(s match.Snapshot) {
			if r.Journal != nil && r.ending.outcome == nil {
				r.Journal.Snapshot(s)
			}
		},
	}, base)
}

func newJudge(r *Room, after instep.Tick) *judge.Judge {
	return judge.New(judge.Config{
		Spec: &r.Spec, Log: r.log, Announced: &r.announced, Archive: r.archive, Logger: r.Log,
		Outcome: r.Outcome, OutcomeStored: r.OutcomeStored, OnDesync: r.OnDesync,
		OnDispute: func(tick instep.Tick) { r.tellAll(&wire.Dispute{Tick: tick}) },
		OnChecksum: func(tick instep.Tick, sum uint16) {
			if r.Journal != nil && r.ending.outcome == nil {
				r.Journal.Checksum(tick, sum)
			}
		},
		OnFlag: func(seat instep.Seat) {
			if r.Spec.KickFlagged {
				r.Kick(r.now, seat)
			}
		},
	}, after)
}

// Next returns when Advance and Flush are due. Any call may bring it forward.
func (r *Room) Next() time.Duration { return r.next }

// wake asks for Advance and Flush at once, for what should not wait for a tick.
func (r *Room) wake() { r.next = min(r.next, r.now) }

// later runs slow work off the room's goroutine.
func (r *Room) later(work func() (then func())) {
	r.Go(func() func() {
		then := work()
		return func() { then(); r.wake() }
	})
}

// Advance moves the match clock, makes ticks final and hands them to the journal.
func (r *Room) Advance(now time.Duration) {
	r.now = now
	r.runClock()
	if r.ending.outcome == nil {
		r.log.Seal(r.finalTick())
		r.watchSeats()
		r.archive.Index()
	}
	if end := r.log.Tape().End(); r.Journal != nil && end > r.journaled {
		r.Journal.Log(r.log.Tape().Slice(r.journaled, end))
		r.journaled = end
	}
	r.next = now + r.clock.untilBeat()
}

// Flush acts on what the journal has written, and sends what is due. A driver
// whose journal writes in the background calls it again when a write is done.
func (r *Room) Flush(now time.Duration) {
	r.now = now
	written := r.log.Tape().End()
	if r.Journal != nil {
		written = min(r.journaled, r.Journal.Written())
	}
	r.announced.Advance(r.log.Tape(), written, r.log.Final())
	err := r.play()
	if err != nil {
		r.crash(err)
	}
	for i := range r.seats { // players first: spectators can be many
		if p := r.seats[i].conn; p != nil {
			r.flushConnection(p)
		}
	}
	for _, p := range r.conns {
		if p != nil && (p.seat == nil || p.seat.conn != p) {
			r.flushConnection(p)
		}
	}
	r.trim()
}

// play does all the work of a Flush that can reach the game's code.
func (r *Room) play() (err error) {
	defer rules.Catch(&err)
	if r.sim != nil && !r.ending.crashed {
		r.runSimulation()
	}
	r.runAudiences()
	r.judge.Run(r.now)
	r.watchEnding()
	for _, p := range r.conns {
		if p != nil {
			r.serve(p)
		}
	}
	r.archive.Fill(r.now)
	return nil
}

// runSimulation brings the server's run of the game up to date. However many
// inputs were late, it rewinds once.
func (r *Room) runSimulation() {
	sim := r.sim
	undone := sim.Read(r.log.Tape(), r.log.Tape().End())
	if undone > 0 {
		r.counters.Rewinds++
	}
	for sim.ConfirmNext(r.ending.outcome.Limit(r.announced.Final)) {
		tick, m := sim.Final(), sim.At(sim.Final())
		hash := r.Rules.State.Hash(m.State)
		r.judge.Settle(wire.Sum(hash))
		r.mode.confirmed()
		switch {
		case m.Ended || tick == r.Spec.Length:
			r.finish(match.Outcome{Ending: match.Finished, Tick: tick, Hash: hash, Result: slices.Clone(m.Result)})
		case tick%r.rate.Ceil(r.Spec.SnapshotEvery) == 0:
			r.archive.Request(r.now, tick)
		}
	}
	if r.ending.outcome == nil {
		r.mode.caughtUp(r.clock.reached())
	} else {
		r.mode.caughtUp(sim.Final())
	}
}

// trim forgets what nobody can need any more.
func (r *Room) trim() {
	r.audiences.inTransit = 0
	for _, p := range r.conns {
		if p != nil && p.audience != nil {
			r.audiences.inTransit += p.Conn.Control.Out.Backlog()
		}
	}
	r.mode.trim()
	r.archive.Trim(r.now, max(r.Spec.SpectatorDelay, r.audiences.longestDelay()), r.ending.outcome == nil)
}
