//go:build linux

package main

import (
	"crypto/rand"
	"slices"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
)

// A pair is a live server and one client, wired to each other in virtual time.
type pair struct {
	gate     *link.Gate
	room     *room.Room
	player   *player.Player
	up, down [][]byte
	work     []func() (then func())
}

func newPair(r *rules.Rules, mode instep.Mode) (p *pair, err error) {
	p = &pair{gate: link.NewGate([]byte("secret"))}
	later := func(work func() func()) { p.work = append(p.work, work) }
	spec := match.Spec{ID: "pair", Game: r.Name, Mode: mode, Simulate: match.Live, TickRate: r.TickRate, Seats: 1, Settings: match.Defaults()}
	p.room, err = room.New(0, room.Config{
		Spec: spec, Rules: r, Rand: rand.Reader, Go: later,
		Send: func(_ link.Addr, packet []byte) { p.down = append(p.down, slices.Clone(packet)) },
	})
	if err != nil {
		return nil, err
	}
	claims, err := p.room.Seat(0, instep.Player{ID: "a"}, false)
	if err != nil {
		return nil, err
	}
	claims.Expires = time.Now().Add(time.Hour)
	config := player.Config{Rules: r, Rand: rand.Reader, Go: later, Send: func(packet []byte) { p.up = append(p.up, slices.Clone(packet)) }}
	config.Key, config.Sealed = p.gate.Issue(claims, rand.Reader)
	p.player = player.New(0, config)
	return p, nil
}

func (p *pair) runServer(now time.Duration) {
	for ; len(p.up) > 0; p.up = p.up[1:] {
		if _, _, sealed := link.Route(p.up[0]); sealed {
			p.room.Receive(now, link.Addr{}, p.up[0])
		} else if caller, reply, _ := p.gate.Handshake(time.Now(), link.Addr{}, p.up[0]); caller != nil {
			p.room.Admit(now, caller)
		} else {
			p.room.Send(link.Addr{}, reply)
		}
	}
	if now >= p.room.Next() {
		p.room.Advance(now)
		p.room.Flush(now)
	}
}

func (p *pair) runClient(now time.Duration, input unsafe.Pointer) error {
	for ; len(p.down) > 0; p.down = p.down[1:] {
		p.player.Receive(now, p.down[0])
	}
	return p.player.Update(now, input)
}

// runWork does what the two would do in the background.
func (p *pair) runWork() {
	for ; len(p.work) > 0; p.work = p.work[1:] {
		p.work[0]()()
	}
}
