package room

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/judge"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	timeout     = 10 * time.Second // of silence, after which a connection is forgotten
	goodbye     = 3 * time.Second  // for a Close to get through
	maxPending  = 4                // unfinished handshakes for one ticket
	playerSlots = 2048             // that spectators cannot fill
	maxInputs   = 128 << 10        // bytes of a client's live stream held out of order
	maxBacklog  = 2 * wire.MaxMessage
	packetRate  = 1000 // from one client, a second; so also at most 1.2 MB
	packetBurst = 500
)

// A connection is a player's, a spectator's or a referee's.
type connection struct {
	*peer.Peer
	allowance link.Bucket // the Conn's; it lies here so that it is in the cache with the rest

	slot    int
	caller  *link.Caller
	accept  []byte        // the handshake's last reply, in case it is lost
	since   time.Duration // when accepted; once closing, when told so
	greeted time.Duration // when proven
	resume  *wire.Resume  // not yet answered

	// It has one of these three, from when it is proven until it is closing.
	seat     *seat
	audience *audience
	referee  *judge.Referee

	horizon  *matchlog.Cursor // how much of the log it may have
	downlink downlink         // nil before its Resume, and once it is closing

	inputs       wire.InputStream
	lastInput    instep.Tick
	timedAt      time.Duration
	tightest     time.Duration // the least time to spare of an input since the last Timing
	tightestTick instep.Tick
	toldWaiting  match.SeatSet
}

// Admit answers a caller whose ticket names this match. Nothing changes hands
// until the caller uses the keys that the answer gives it.
func (r *Room) Admit(now time.Duration, c *link.Caller) {
	r.now = now
	if why := r.refusal(c.Claims); why != 0 {
		r.Send(c.From, c.Refuse(why))
		return
	}
	var oldest *connection
	pending := 0
	for _, p := range r.conns {
		switch {
		case p == nil || p.caller.Grant != c.Grant:
		case p.caller.Nonce == c.Nonce && p.caller.From == c.From:
			r.Send(c.From, p.accept)
			return
		case p.Stage == peer.Accepted:
			pending++
			if oldest == nil || p.since < oldest.since {
				oldest = p
			}
		}
	}
	if pending >= maxPending {
		r.drop(oldest)
	}
	slot := slices.Index(r.conns, nil)
	if slot < 0 {
		slot = len(r.conns)
	}
	if slot >= link.MaxSlots || slot >= link.MaxSlots-playerSlots && instep.Seat(c.Seat) == instep.NoSeat {
		r.Send(c.From, c.Refuse(link.Busy))
		return
	}
	if slot == len(r.conns) {
		r.conns = append(r.conns, nil)
	}
	conn, accept := c.Accept(now, link.ID(r.Route, slot), r.Rand)
	conn.Live.In.Limit = maxInputs
	conn.SetFlushInterval(min(r.rate.At(1), maxBeat))
	seat := instep.Seat(c.Seat)
	if int(seat) >= len(r.seats) {
		seat = instep.NoSeat
	}
	p := &connection{Peer: peer.New(conn, seat, &r.Scratch.coder), slot: slot, caller: c, accept: accept, since: now}
	p.allowance = link.Bucket{Rate: packetRate, Burst: packetBurst}
	r.conns[slot], conn.Allowance = p, &p.allowance
	r.Send(c.From, accept)
}

func (r *Room) refusal(c link.Claims) link.Refusal {
	switch {
	case c.Instance != r.Spec.Instance || r.Closed():
		return link.Gone
	case int(c.Seat) < len(r.seats):
		return r.seats[c.Seat].refusal(c.Grant)
	case !isReferee(c) && !r.audiences.hasRoom(c.Delay) && r.spectator(c.Grant) == nil:
		return link.Busy
	}
	return 0
}

// spectator returns the connection of the spectator with a grant, or nil.
func (r *Room) spectator(grant uint32) *connection {
	for _, p := range r.conns {
		if p != nil && p.audience != nil && p.caller.Grant == grant {
			return p
		}
	}
	return nil
}

// prove gives a connection its place, on the first packet under its keys.
func (r *Room) prove(p *connection) {
	c := p.caller
	if why := r.refusal(c.Claims); why != 0 {
		r.dismiss(p, why)
		return
	}
	p.Stage, p.greeted = peer.Proven, r.now
	for _, q := range r.conns { // a late packet of an attempt that was given up must not take the place back
		if q != nil && q.Stage == peer.Accepted && q.caller.Grant == c.Grant && q.since <= p.since {
			r.drop(q)
		}
	}
	if isReferee(c.Claims) {
		for _, old := range r.conns {
			if old != nil && old.referee != nil {
				r.dismiss(old, link.SeatLost)
			}
		}
		p.referee, p.horizon = r.judge.Referee(), &r.announced
		p.referee.Connect(p.Peer)
		r.Log.Debug("referee connected")
		return
	}
	if int(c.Seat) >= len(r.seats) {
		if old := r.spectator(c.Grant); old != nil {
			r.dismiss(old, link.SeatLost)
		}
		p.audience = r.audiences.join(c.Delay)
		p.horizon = &p.audience.cursor
		return
	}
	s := &r.seats[c.Seat]
	if s.conn != nil {
		r.dismiss(s.conn, link.SeatLost)
	}
	s.conn, s.finished = p, false
	p.seat, p.horizon = s, &r.announced
	s.judged.Connect(p.Peer, s.Player.ID)
	if s.Left || s.Oldest != c.Grant {
		s.Left, s.Oldest = false, c.Grant
		r.record(s)
	}
	r.Log.Debug("player connected", "seat", s.Seat, "player", s.Player.ID)
}

// Evacuate tells every connection to go and find the match again, for a driver
// that has handed it to another server. The room is of no more use.
func (r *Room) Evacuate(now time.Duration) {
	r.now = now
	for _, p := range r.conns {
		if p != nil && p.Stage != peer.Accepted {
			r.dismiss(p, link.Busy)
			p.Conn.Flush(&r.Scratch.link, now, r.Send)
		}
	}
}

// dismiss tells a connection to go, and gives up its place at once.
func (r *Room) dismiss(p *connection, why link.Refusal) {
	r.detach(p)
	p.Stage, p.since = peer.Closing, r.now
	p.Conn.Live.Out.Follow(new(link.Tape), 0)
	p.Tell(&wire.Close{Why: why})
}

// drop forgets a connection without telling it.
func (r *Room) drop(p *connection) {
	r.detach(p)
	p.Stage, r.conns[p.slot] = peer.Closing, nil
}

func (r *Room) detach(p *connection) {
	if s := p.seat; s != nil {
		s.conn, s.touched = nil, r.now
		s.judged.Disconnect()
	}
	p.resume = nil
	if p.downlink != nil {
		p.downlink.close()
	}
	if p.audience != nil {
		r.audiences.leave(p.audience)
	}
	if p.referee != nil {
		p.referee.Disconnect()
	}
	p.seat, p.audience, p.referee, p.downlink = nil, nil, nil, nil
}

// tellAll sends a message to all connections but the spectators who have a delay.
func (r *Room) tellAll(m wire.Message) {
	for _, p := range r.conns {
		if p != nil && p.downlink != nil && (p.audience == nil || p.audience.delay == 0) {
			p.Tell(m)
		}
	}
}

func (r *Room) flushConnection(p *connection) {
	c := p.Conn
	switch {
	case c.Silence(r.now) > timeout, p.Stage == peer.Proven && r.now-p.greeted > timeout,
		p.Stage == peer.Closing && (c.Control.Out.Backlog() == 0 || r.now-p.since > goodbye):
		r.drop(p)
		return
	case p.Stage == peer.Accepted:
		return
	case p.Stage != peer.Closing && (c.Live.Out.Lost() || c.Control.Out.Backlog() > maxBacklog):
		r.counters.SlowClients++
		r.dismiss(p, link.Busy)
	}
	if p.seat != nil {
		r.visited = r.now
	}
	p.tellWaiting(r.clock.waitingFor)
	eager := p.downlink != nil && p.downlink.eager() || c.Live.Out.Backlog() > link.MaxPacket
	retime := p.seat != nil && p.timedAt < r.clock.changed
	if p.Urgent || retime || c.Due(r.now) || eager && c.Pending(r.now) {
		r.tellTime(p)
		c.Flush(&r.Scratch.link, r.now, r.Send)
		p.Urgent = false
	}
}
