// Package peertest gives the tests of a room's parts a peer with a client at its other end.
package peertest

import (
	"bytes"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
)

// A Pair is a peer and its client, on a link without loss or delay.
type Pair struct {
	*peer.Peer
	Client *link.Conn

	scratch link.Scratch
}

// New returns a pair whose peer is in the stage Playing.
func New(seat instep.Seat) *Pair {
	zeros, gate, wall := bytes.NewReader(make([]byte, 256)), link.NewGate(nil), time.Unix(0, 0)
	key, sealed := gate.Issue(link.Claims{Expires: wall}, zeros)
	dialer := link.NewDialer(0, key, sealed, zeros)
	_, retry, _ := gate.Handshake(wall, link.Addr{}, dialer.Hello())
	must(dialer.Receive(0, retry))
	caller, _, _ := gate.Handshake(wall, link.Addr{}, dialer.Hello())
	server, accept := caller.Accept(0, link.ID(0, 0), zeros)
	p := &Pair{Peer: peer.New(server, seat, new(wire.Coder)), Client: must(dialer.Receive(0, accept))}
	p.Stage, p.Client.Live.In.Limit, p.Client.Control.In.Limit = peer.Playing, wire.MaxMessage, wire.MaxMessage
	return p
}

// Exchange flushes both ends, and returns the datagrams and control messages that the client got.
func (p *Pair) Exchange(now time.Duration) (got []wire.Message) {
	keep := func(b []byte) { got = append(got, must(new(wire.Coder).Decode(slices.Clone(b)))) }
	p.Conn.Flush(&p.scratch, now, func(_ link.Addr, packet []byte) {
		for _, d := range must(p.Client.Open(&p.scratch, now, link.Addr{}, packet)).Datagrams {
			keep(d)
		}
	})
	for b := must(p.Client.Control.In.Message()); b != nil; b = must(p.Client.Control.In.Message()) {
		keep(b)
	}
	p.Client.Flush(&p.scratch, now, func(_ link.Addr, packet []byte) { must(p.Conn.Open(&p.scratch, now, link.Addr{}, packet)) })
	return got
}

// Only returns the messages of one type.
func Only[M wire.Message](messages []wire.Message) (all []M) {
	for _, m := range messages {
		if m, ok := m.(M); ok {
			all = append(all, m)
		}
	}
	return all
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
