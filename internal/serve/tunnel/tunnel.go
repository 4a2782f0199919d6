// Package tunnel carries a host's packets over WebSocket and WebTransport, for
// clients that cannot use UDP. A tunnel is only a path: as on UDP, it is the
// handshake inside that says who is calling.
package tunnel

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"time"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/serve/host"
)

// Why a tunnel was closed, when it was the server's choice.
var (
	ErrSlow  = errors.New("the client is silent, has no ticket, or does not read")
	ErrFlood = errors.New("the client sends too many packets")
)

const (
	idleTimeout = 10 * time.Second // for a handshake, for the next packet, and for a write
	packetRate  = 2000             // a second: well above what a match accepts of a connection
	packetBurst = 5 * packetRate   // a stalled TCP stream delivers its backlog at once
)

// A pipe is a connection that keeps the bounds between packets.
type pipe interface {
	read() ([]byte, error) // good until the next call
	write(packet []byte) error
	close() // ends a read or write in progress
}

// carry passes packets both ways until the pipe breaks, ctx ends, or a limit is
// passed, and returns the first cause.
func carry(ctx context.Context, h *host.Host, from netip.AddrPort, p pipe) error {
	ctx, stop := context.WithCancelCause(ctx)
	session := h.Attach(from)
	defer session.Close()

	var wg sync.WaitGroup
	giveUp := func() { stop(ErrSlow) }
	wg.Go(func() {
		silent := time.AfterFunc(idleTimeout, giveUp)
		defer silent.Stop()
		opened, allowance := time.Now(), link.Bucket{Rate: packetRate, Burst: packetBurst}
		for {
			packet, err := p.read()
			if err == nil && !allowance.Take(time.Since(opened), 1) {
				err = ErrFlood
			}
			if err != nil {
				stop(err)
				return
			}
			session.Receive(packet)
			if session.Proven() {
				silent.Reset(idleTimeout)
			}
		}
	})
	wg.Go(func() {
		blocked := time.AfterFunc(idleTimeout, giveUp)
		blocked.Stop()
		stop(session.Pump(ctx, func(packet []byte) error {
			blocked.Reset(idleTimeout)
			defer blocked.Stop()
			return p.write(packet)
		}))
	})
	<-ctx.Done()
	p.close()
	wg.Wait()
	return context.Cause(ctx)
}
