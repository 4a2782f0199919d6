package room

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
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

// A stage is how far a connection has come.
type stage uint8

const (
	accepted stage = iota // has keys, and has not used them yet
	proven                // has its seat, and owes a Resume
	waiting               // for a state to start from
	playing
	closing // has been told to go
)

// A peer is one connection: a player's or a spectator's.
type peer struct {
	conn    *link.Conn
	slot    int
	stage   stage
	caller  *link.Caller
	accept  []byte        // the handshake's last reply, in case it is lost
	since   time.Duration // when accepted; once closing, when told so
	greeted time.Duration

	seat     *seat // nil for a spectator
	audience *audience
	platform string
	have     instep.Tick // the final state that it brought, or -1
	request  *request    // the snapshot that it waits for
	owed     int         // large messages that it has been asked for
	toldOver bool
	urgent   bool // has something queued that should go in the next Flush

	inputs       wire.InputStream
	lastInput    instep.Tick
	timedAt      time.Duration
	tightest     time.Duration // the least time to spare of an input since the last Timing
	tightestTick instep.Tick

	checks checks
	tap    *tap // StateSync only
}

// Admit answers a caller whose ticket names this match. Nothing changes hands
// until the caller uses the keys that the answer gives it.
func (r *Room) Admit(now time.Duration, c *link.Caller) {
	r.now = now
	if why := r.refusal(c.Claims); why != 0 {
		r.Send(c.From, c.Refuse(why))
		return
	}
	var oldest *peer
	pending := 0
	for _, p := range r.peers {
		switch {
		case p == nil || p.caller.Grant != c.Grant:
		case p.caller.Nonce == c.Nonce && p.caller.From == c.From:
			r.Send(c.From, p.accept)
			return
		case p.stage == accepted:
			pending++
			if oldest == nil || p.since < oldest.since {
				oldest = p
			}
		}
	}
	if pending >= maxPending {
		r.drop(oldest)
	}
	slot := slices.Index(r.peers, nil)
	if slot < 0 {
		slot = len(r.peers)
	}
	if slot >= link.MaxSlots || slot >= link.MaxSlots-playerSlots && int(c.Seat) >= len(r.seats) {
		r.Send(c.From, c.Refuse(link.Busy))
		return
	}
	if slot == len(r.peers) {
		r.peers = append(r.peers, nil)
	}
	p := &peer{slot: slot, caller: c, since: now}
	p.conn, p.accept = c.Accept(now, link.ID(r.Route, slot), r.Rand)
	p.conn.Allowance = &link.Bucket{Rate: packetRate, Burst: packetBurst}
	p.conn.Live.In.Limit = maxInputs
	p.expect(0)
	r.peers[slot] = p
	r.Send(c.From, p.accept)
}

func (r *Room) refusal(c link.Claims) link.Refusal {
	switch {
	case c.Instance != r.Spec.Instance || r.Closed():
		return link.Gone
	case int(c.Seat) < len(r.seats):
		return r.seats[c.Seat].refusal(c.Grant)
	case !r.roomForSpectator(c.Delay) && r.spectator(c.Grant) == nil:
		return link.Busy
	}
	return 0
}

// expect changes how many large messages the peer may send.
func (p *peer) expect(more int) {
	p.owed = max(0, p.owed+more)
	if p.owed > 0 {
		p.conn.Control.In.Limit = wire.MaxMessage
	} else {
		p.conn.Control.In.Limit = wire.MaxSmall
	}
}

// active reports whether a player is in the match and can be heard.
func (r *Room) active(p *peer) bool { return p != nil && p.stage == playing && !p.conn.Quiet(r.now) }

// prove gives a connection its place, on the first packet under its keys.
func (r *Room) prove(p *peer) {
	c := p.caller
	if why := r.refusal(c.Claims); why != 0 {
		r.dismiss(p, why)
		return
	}
	p.stage, p.greeted = proven, r.now
	for _, q := range r.peers { // a late packet of an attempt that was given up must not take the place back
		if q != nil && q.stage == accepted && q.caller.Grant == c.Grant && q.since <= p.since {
			r.drop(q)
		}
	}
	if int(c.Seat) >= len(r.seats) {
		if old := r.spectator(c.Grant); old != nil {
			r.dismiss(old, link.SeatLost)
		}
		p.audience = r.joinAudience(c.Delay)
		return
	}
	s := &r.seats[c.Seat]
	if s.peer != nil {
		r.dismiss(s.peer, link.SeatLost)
	}
	s.peer, p.seat, s.finished = p, s, false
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
	for _, p := range r.peers {
		if p != nil && p.stage != accepted {
			r.dismiss(p, link.Busy)
			p.conn.Flush(&r.Scratch.link, now, r.Send)
		}
	}
}

// dismiss tells a connection to go, and gives up its place at once.
func (r *Room) dismiss(p *peer, why link.Refusal) {
	r.detach(p)
	p.stage, p.since = closing, r.now
	p.conn.Live.Out.Follow(new(link.Tape), 0)
	r.tell(p, &wire.Close{Why: why})
}

func (r *Room) drop(p *peer) {
	r.detach(p)
	p.stage, r.peers[p.slot] = closing, nil
}

func (r *Room) detach(p *peer) {
	if s := p.seat; s != nil {
		s.peer, s.touched = nil, r.now
	}
	if p.audience != nil {
		r.leaveAudience(p.audience)
	}
	p.seat, p.audience, p.tap = nil, nil, nil
}

func (r *Room) tell(p *peer, m wire.Message) {
	p.conn.Control.Out.Tape().AppendMessage(r.Scratch.coder.Encode(m))
}

func (r *Room) tellAll(m wire.Message) {
	for _, p := range r.peers {
		if p != nil && (p.stage == waiting || p.stage == playing) && (p.seat != nil || p.audience.delay == 0) {
			r.tell(p, m)
		}
	}
}

func (r *Room) flushPeer(p *peer) {
	c := p.conn
	switch {
	case c.Silence(r.now) > timeout, p.stage == proven && r.now-p.greeted > timeout,
		p.stage == closing && (c.Control.Out.Backlog() == 0 || r.now-p.since > goodbye):
		r.drop(p)
		return
	case p.stage == accepted:
		return
	case p.stage != closing && (c.Live.Out.Lost() || c.Control.Out.Backlog() > maxBacklog):
		r.counters.SlowClients++
		r.dismiss(p, link.Busy)
	}
	if p.seat != nil {
		r.visited = r.now
	}
	// Spectators take the log with their heartbeats, unless they have catching up to do.
	eager := p.seat != nil && p.tap == nil || c.Live.Out.Backlog() > link.MaxPacket
	retime := p.seat != nil && p.timedAt < r.clock.changed
	if p.urgent || retime || c.Due(r.now) || eager && c.Pending(r.now) {
		r.tellTime(p)
		c.Flush(&r.Scratch.link, r.now, r.Send)
		p.urgent = false
	}
}
