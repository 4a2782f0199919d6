package room

import (
	"slices"

	"github.com/instep/instep/internal/base/ring"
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
		if to.peer != nil && to.peer.stage >= waiting {
			r.deliver(to, to.mail.handed)
		}
	}
}

// deliver hands a seat's connection the messages after a serial.
func (r *Room) deliver(s *seat, after uint32) {
	for i := range s.mail.inbox.Len() {
		if m := s.mail.inbox.At(i); m.Serial > after {
			r.tell(s.peer, m)
		}
	}
	s.mail.handed = s.mail.serial
}
