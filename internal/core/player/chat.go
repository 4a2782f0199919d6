package player

import (
	"fmt"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// maxInbox is how many messages wait to be read; older ones are dropped.
const maxInbox = 256

// A Message is what another seat has sent.
type Message struct {
	From instep.Seat
	Data []byte
}

// chat carries messages across connections, so that none is lost or doubled.
type chat struct {
	allowance link.Bucket
	outbox    []outgoing // not known to have arrived
	said      uint32     // the last serial given out
	heard     uint32
	inbox     ring.Deque[Message]
}

type outgoing struct {
	wire.Chat        // its Serial is 0 until it is posted
	end       uint64 // its place in the control stream
}

// say queues a message for some seats; none means all the others.
func (c *chat) say(now time.Duration, data []byte, to []instep.Seat) error {
	c.allowance.Rate, c.allowance.Burst = wire.ChatRate, wire.ChatBurst
	switch {
	case len(data) > wire.MaxChat:
		return fmt.Errorf("the message has %d bytes: it may have at most %d", len(data), wire.MaxChat)
	case len(to) > match.MaxSeats:
		return fmt.Errorf("the message names %d seats: a match has at most %d", len(to), match.MaxSeats)
	case len(c.outbox) == 2*wire.ChatBurst || !c.allowance.Take(now, 1):
		return fmt.Errorf("too many messages: send at most %d a second, and wait while the link is down", wire.ChatRate)
	}
	l := outgoing{Chat: wire.Chat{Data: slices.Clone(data)}}
	for _, seat := range to {
		l.Seats = append(l.Seats, byte(seat))
	}
	c.outbox = append(c.outbox, l)
	return nil
}

// next takes the oldest unread message.
func (c *chat) next() (m Message, ok bool) {
	if q := &c.inbox; q.Len() > 0 {
		m, ok = *q.At(0), true
		q.Drop(1)
	}
	return m, ok
}

// post hands new messages to the connection, and forgets those that have arrived.
func (c *chat) post(server uplink) {
	c.outbox = slices.DeleteFunc(c.outbox, func(l outgoing) bool { return l.Serial != 0 && server.delivered(l.end) })
	for i := range c.outbox {
		if l := &c.outbox[i]; l.Serial == 0 {
			c.said++
			l.Serial = c.said
			l.end = server.tell(&l.Chat)
		}
	}
}

// restart makes ready to post again all that came after the server's last serial.
func (c *chat) restart(said uint32) {
	c.said, c.outbox = said, slices.DeleteFunc(c.outbox, func(l outgoing) bool { return l.Serial != 0 && l.Serial <= said })
	for i := range c.outbox {
		c.outbox[i].Serial = 0
	}
}

func (c *chat) take(m *wire.Chat) {
	if m.Serial <= c.heard || len(m.Seats) != 1 {
		return
	}
	c.heard = m.Serial
	if c.inbox.Len() == maxInbox {
		c.inbox.Drop(1)
	}
	*c.inbox.Push() = Message{From: instep.Seat(m.Seats[0]), Data: slices.Clone(m.Data)}
}
