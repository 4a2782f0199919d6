// Package peer is a server's end of one connection, as the parts of a room share
// it: how far the connection has come, and how to send it a message.
package peer

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// A Stage is how far a connection has come.
type Stage uint8

// The stages, in order.
const (
	Accepted Stage = iota // has keys, and has not used them yet
	Proven                // has its seat, and has not sent Resume yet
	Waiting               // for a state to start from
	Playing
	Closing // has been told to go
)

// A Peer is the connection of a player or a spectator.
type Peer struct {
	Conn     *link.Conn
	Seat     instep.Seat // instep.NoSeat for a spectator
	Stage    Stage
	Platform string        // the client's own description of its system and build
	Checked  instep.Tick   // the last tick whose checksum was found right
	Urgent   bool          // something is queued that should go in the next flush
	Features wire.Features // that the connection uses; known from its Resume on

	coder    *wire.Coder
	expected int // large messages that it has been asked for
	toldOver bool
}

// New returns a peer in the stage Accepted. The peers of one goroutine may share a coder.
func New(conn *link.Conn, seat instep.Seat, coder *wire.Coder) *Peer {
	p := &Peer{Conn: conn, Seat: seat, coder: coder}
	p.Expect(0)
	return p
}

// Active reports whether the peer is in the match and can be heard. A nil peer is not.
func (p *Peer) Active(now time.Duration) bool {
	return p != nil && p.Stage == Playing && !p.Conn.Quiet(now)
}

// Tell queues a message on the reliable control stream.
func (p *Peer) Tell(m wire.Message) { p.Conn.Control.Out.Tape().AppendMessage(p.coder.Encode(m)) }

// Datagram queues a message to be sent once, in the next flush.
func (p *Peer) Datagram(m wire.Message) { p.Conn.Datagram(p.coder.Encode(m)) }

// PacedDatagram queues a message to be sent once, when the connection's rate allows. It returns its size in bytes.
func (p *Peer) PacedDatagram(m wire.Message) int {
	b := p.coder.Encode(m)
	p.Conn.PacedDatagram(b)
	return len(b)
}

// Expect changes how many messages that hold a state the peer may send. While it
// may send none, a large message ends the connection.
func (p *Peer) Expect(more int) {
	p.expected = max(0, p.expected+more)
	if p.expected > 0 {
		p.Conn.Control.In.Limit = wire.MaxMessage
	} else {
		p.Conn.Control.In.Limit = wire.MaxSmall
	}
}

// TellOver sends the match's outcome, unless the peer has had it.
func (p *Peer) TellOver(o *match.Outcome) {
	if p.toldOver {
		return
	}
	p.toldOver, p.Urgent = true, true
	p.Tell(&wire.Over{Done: wire.Done{Tick: o.Tick, Hash: o.Hash, Result: o.Result}, Ending: o.Ending, Reason: o.Reason})
}
