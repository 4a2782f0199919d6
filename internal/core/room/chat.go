package room

import (
	"slices"

	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
)

// maxMail is how many messages wait for a seat that is not connected; older ones are dropped.
const maxMail = 64

// A mailbox is one seat's chat. It outlives connections, and is not in the log.
type mailbox struct {
	said      uint32 // the serial of its last message
	allowance link.Bucket

	inbox  ring.Deque[wire.Chat]
	serial uint32 // of the last message for it
	handed uint32 // of the last one given to a connection
}

// post passes a seat's message on.
func (r *Room) post(from *seat, m *wire.Chat) {
	if m.Serial <= from.mail.said {
		return
	}
	from.mail.said = m.Serial
	if !from.mail.allowance.Take(r.now, 1) {
		r.counters.RefusedChat++
		return
	}
	chat := wire.Chat{Seats: []byte{byte(from.Seat)}, Data: slices.Clone(m.Data)}
	for i := range r.seats {
		to := &r.seats[i]
		if !to.taken() || !slices.Contains(m.Seats, byte(i)) && (len(m.Seats) > 0 || to == from) {
			continue
		}
		if to.mail.inbox.Len() == maxMail {
			to.mail.inbox.Drop(1)
		}
		to.mail.serial++
		chat.Serial = to.mail.serial
		*to.mail.inbox.Push() = chat
		if to.conn != nil && to.conn.Stage >= peer.Waiting {
			to.mail.deliver(to.conn.Peer, to.mail.handed)
		}
	}
}

// deliver gives a seat's connection the messages after a serial.
func (b *mailbox) deliver(to *peer.Peer, after uint32) {
	for i := range b.inbox.Len() {
		if m := b.inbox.At(i); m.Serial > after {
			to.Tell(m)
		}
	}
	b.handed = b.serial
}
