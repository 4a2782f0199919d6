package room_test

import (
	"errors"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
)

const rate = clock.Rate(30)

// A puppet is a client on a perfect link that says whatever a test wants.
type puppet struct {
	stage   *stage
	claims  link.Claims
	addr    link.Addr
	dialer  *link.Dialer
	conn    *link.Conn
	refusal link.Refusal // of its handshake
	mute    bool
	script  func() // runs each turn

	forgetful bool           // it does not keep plain, and so does not allocate
	heard     []wire.Message // on the control stream
	plain     []byte         // all that it decrypted
	live      uint64         // bytes of the live stream

	coder   wire.Coder
	timing  wire.Timing
	timedAt time.Duration
	got     wire.Got
	inputs  wire.InputStream
	last    instep.Tick // of its inputs
}

// dial shakes hands, and no more.
func (s *stage) dial(claims link.Claims) *puppet {
	wall := time.Unix(1, 0)
	claims.Expires = wall
	key, sealed := s.gate.Issue(claims, s.rand)
	p := &puppet{stage: s, claims: claims, addr: link.Addr{Via: uint64(len(s.puppets))}, dialer: link.NewDialer(s.now, key, sealed, s.rand), mute: true}
	s.puppets = append(s.puppets, p)
	_, retry, _ := s.gate.Handshake(wall, p.addr, p.dialer.Hello())
	p.receive(retry)
	caller, _, _ := s.gate.Handshake(wall, p.addr, p.dialer.Hello())
	s.Admit(s.now, caller)
	return p
}

// connect goes as far as a welcome.
func (s *stage) connect(claims link.Claims) *puppet {
	s.Helper()
	p := s.dial(claims)
	if p.conn == nil {
		s.Fatalf("refused: %v", p.refusal)
	}
	p.mute = false
	p.tell(&wire.Resume{})
	s.until("a welcome", func() bool { return len(heard[*wire.Welcome](p)) > 0 })
	return p
}

func (s *stage) ticket(player string) link.Claims {
	return must(s.Seat(s.now, instep.Player{ID: player}, true))
}

// join seats a puppet that is ready, and has no script.
func (s *stage) join(player string) *puppet {
	s.Helper()
	p := s.connect(s.ticket(player))
	p.tell(&wire.Ready{})
	s.until("the time", func() bool { return p.timedAt > 0 })
	return p
}

// play seats a puppet that sends its inputs in good time.
func (s *stage) play(player string) *puppet {
	s.Helper()
	p := s.join(player)
	p.script = func() { p.inputsTo(p.tick()+3, 1) }
	return p
}

func (p *puppet) seat() instep.Seat { return instep.Seat(p.claims.Seat) }

// tick returns where the match clock is.
func (p *puppet) tick() instep.Tick {
	if p.timing.Running {
		return rate.Floor(p.timing.Match + p.stage.now - p.timedAt)
	}
	return rate.Floor(p.timing.Match)
}

func (p *puppet) tell(m wire.Message) { p.conn.Control.Out.Tape().AppendMessage(p.coder.Encode(m)) }

func (p *puppet) input(tick instep.Tick, data ...byte) {
	p.inputs.Write(p.conn.Live.Out.Tape(), wire.Input{Tick: tick, Data: data})
	p.last = tick
}

var moves = [...][]byte{{0, 0}, {1, 0}, {2, 0}}

// inputsTo sends a move for each tick up to one, from the clock's next at the earliest.
func (p *puppet) inputsTo(tick instep.Tick, by int) {
	for next := max(p.last+1, p.tick()+1, 1); next <= tick; next++ {
		p.input(next, moves[by]...)
	}
}

func (p *puppet) turn() {
	s := p.stage
	if p.mute {
		return
	}
	if p.script != nil {
		p.script()
	}
	if p.conn.Due(s.now) || p.conn.Pending(s.now) {
		p.conn.Datagram(p.coder.Encode(&p.got))
		p.conn.Flush(&s.scratch, s.now, func(_ link.Addr, packet []byte) { s.Receive(s.now, p.addr, packet) })
	}
}

func (p *puppet) receive(packet []byte) {
	s := p.stage
	if p.conn == nil {
		conn, err := p.dialer.Receive(s.now, packet)
		p.refusal, _ = errors.AsType[link.Refusal](err)
		if conn != nil {
			p.conn, conn.Live.In.Limit, conn.Control.In.Limit = conn, wire.MaxMessage, wire.MaxMessage
		}
		return
	}
	arrival, err := p.conn.Open(&s.scratch, s.now, link.Addr{}, packet)
	if err != nil {
		s.Errorf("the room sent a bad packet: %v", err)
	}
	for _, d := range arrival.Datagrams {
		switch m := must(p.coder.Decode(d)).(type) {
		case *wire.Timing:
			p.timing, p.timedAt = *m, s.now
		case *wire.Fragment:
			p.got.Tick = m.Tick
		}
		p.keep(d)
	}
	for b := must(p.conn.Control.In.Message()); b != nil; b = must(p.conn.Control.In.Message()) {
		m := must(new(wire.Coder).Decode(slices.Clone(b)))
		switch m := m.(type) {
		case *wire.Start:
			p.got = wire.Got{Wholes: p.got.Wholes + 1, Tick: m.Tick}
		case *wire.Repair:
			p.got = wire.Got{Wholes: p.got.Wholes + 1, Tick: m.Tick}
		}
		p.heard = append(p.heard, m)
		p.keep(b)
	}
	live := &p.conn.Live.In
	p.keep(live.Bytes())
	p.live += uint64(len(live.Bytes()))
	live.Discard(len(live.Bytes()))
}

func (p *puppet) keep(b []byte) {
	if !p.forgetful {
		p.plain = append(p.plain, b...)
	}
}

// heard returns the messages of one type that a puppet has had.
func heard[M wire.Message](p *puppet) (all []M) {
	for _, m := range p.heard {
		if m, ok := m.(M); ok {
			all = append(all, m)
		}
	}
	return all
}

// closed returns why the room told a puppet to go, or 0.
func (p *puppet) closed() link.Refusal {
	if all := heard[*wire.Close](p); len(all) > 0 {
		return all[0].Why
	}
	return 0
}
