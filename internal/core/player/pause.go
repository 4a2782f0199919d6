package player

import "github.com/instep/instep/internal/protocol/wire"

// pause is the match's pause, and this seat's request to change it.
type pause struct {
	current wire.Pause  // as the server last told
	pending *wire.Pause // the last request, until it is known to have arrived
	end     uint64      // its place in the control stream; 0 until it is posted
}

func (p *pause) request(on bool) { p.pending, p.end = &wire.Pause{On: on}, 0 }

// restart makes ready for a new connection, which tells of any pause again.
func (p *pause) restart() { p.current, p.end = wire.Pause{}, 0 }

// post sends the last request on each connection, until one has delivered it.
func (p *pause) post(server uplink) {
	switch {
	case p.pending == nil:
	case p.end == 0:
		p.end = server.tell(p.pending)
	case server.delivered(p.end):
		p.pending = nil
	}
}
