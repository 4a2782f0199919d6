//go:build linux

package relay

import (
	"net"
	"slices"
	"sync"
	"time"

	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
)

// Probe plays a match alone until the process ends. Unlike the generator's seats it
// wakes for each packet, so it can tell how long after its time each tick was final.
func Probe(url string, trace Trace) (waits func() []time.Duration, err error) {
	ticket, err := getTicket(url, match.Join{Match: "probe", Seats: Seats})
	if err != nil {
		return nil, err
	}
	socket, err := net.Dial("udp", ticket.UDP)
	if err != nil {
		return nil, err
	}
	s := newSeat(ticket.Key, ticket.Sealed, func(b []byte) { _, _ = socket.Write(b) }, new(tally))
	s.workspace = new(workspace)

	const rate = clock.Rate(TickRate)
	var mu sync.Mutex
	var all []time.Duration
	go func() {
		packet, origin := make([]byte, 1500), time.Now()
		for turn := 0; ; turn++ {
			_ = socket.SetReadDeadline(origin.Add(time.Duration(turn) * time.Second / TickRate))
			for n, err := socket.Read(packet); err == nil; n, err = socket.Read(packet) {
				now, before := time.Since(origin), s.counted
				s.receive(now, packet[:n])
				if s.log == nil || s.next == 0 {
					continue
				}
				s.readLog()
				mu.Lock()
				for tick := before + 1; tick <= s.counted; tick++ {
					all = append(all, now-s.began-rate.At(tick))
				}
				mu.Unlock()
			}
			s.play(time.Since(origin), trace.at(turn))
		}
	}()
	return func() []time.Duration {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(all)
	}, nil
}
