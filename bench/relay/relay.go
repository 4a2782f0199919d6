//go:build linux

// Package relay is the relay workload: a server and clients for instep and for
// each of its peers, and the generator that drives the clients.
package relay

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/instep/instep/bench/child"
)

// The shape of a room.
const (
	Seats    = 10
	TickRate = 30
)

// A Contender is one way to relay inputs.
type Contender struct {
	Name string
	// Serve starts a server on loopback, which may write in dir. It runs until the process ends.
	Serve func(players int, dir string) (counts func() (child.Counts, error), err error)
	// dial connects a player. Players 0 to 9 share a room, and so on.
	dial func(addr string, player int, t *tally) (client, error)
}

// Contenders lists instep and then its peers.
var Contenders = []Contender{
	{"instep", serveInstep, dialInstep},
	{"floor", serveFloor, dialFloor},
	{"kcp", serveKCP, dialKCP},
	{"quic", serveQUIC, dialQUIC},
	{"websocket", serveWebSocket, dialWebSocket},
}

// Find returns the contender with a name.
func Find(name string) (Contender, error) {
	i := slices.IndexFunc(Contenders, func(c Contender) bool { return c.Name == name })
	if i < 0 {
		return Contender{}, fmt.Errorf("unknown contender %q: use instep, floor, kcp, quic or websocket", name)
	}
	return Contenders[i], nil
}

// A client is called once a tick, and sends the input.
type client func(now time.Duration, input []byte)

// A tally is what all the clients have seen. It counts only the inputs that are sent during
// the measurement, and their deliveries. A server that is catching up also delivers older ones.
type tally struct {
	measuring         func() bool // nil if nothing is measured
	inputs, delivered atomic.Int64
	up, down          traffic
}

// countInput counts an input that is about to be sent, if it is one to measure, and reports whether it is.
func (t *tally) countInput() bool {
	measured := t.measuring != nil && t.measuring()
	if measured {
		t.inputs.Add(1)
	}
	return measured
}

type traffic struct{ packets, bytes atomic.Int64 }

func (t *traffic) add(size int) {
	if size > 0 {
		t.packets.Add(1)
		t.bytes.Add(int64(size))
	}
}

func (t *traffic) read() child.Traffic {
	return child.Traffic{Packets: t.packets.Load(), Bytes: t.bytes.Load()}
}

// Load connects players, and for instep spectators of the first room, and plays
// until the process ends.
func (c Contender) Load(addr string, players, spectators int, traces []Trace) (counts func() (child.Counts, error), err error) {
	t, clients := &tally{measuring: child.Measuring}, make([]client, players+spectators)
	const dialers = 16
	var errs [dialers]error
	for _, part := range [][2]int{{0, players}, {players, len(clients)}} {
		var wg sync.WaitGroup
		for d := range dialers {
			wg.Go(func() {
				for i := part[0] + d; i < part[1] && errs[d] == nil; i += dialers {
					if i < players {
						clients[i], errs[d] = c.dial(addr, i, t)
					} else {
						clients[i], errs[d] = dialSpectator(addr)
					}
				}
			})
		}
		wg.Wait()
	}
	go generate(clients, traces)
	return func() (child.Counts, error) {
		return child.Counts{Inputs: t.inputs.Load(), Delivered: t.delivered.Load(), Up: t.up.read(), Down: t.down.read()}, nil
	}, cmp.Or(errs[:]...)
}

// generate calls each client once a tick. As in life, players come at different
// times, here within a second, and their clocks are not in phase.
func generate(clients []client, traces []Trace) {
	random := rand.New(rand.NewPCG(1, 2))
	order, firstTick := random.Perm(len(clients)), make([]int, len(clients))
	for i := range firstTick {
		firstTick[i] = random.IntN(TickRate)
	}
	origin := time.Now()
	for turn := 0; ; time.Sleep(time.Millisecond + slack) {
		for now := time.Since(origin); time.Duration(turn)*time.Second/time.Duration(TickRate*len(clients)) <= now; turn++ {
			if i, n := order[turn%len(order)], turn/len(order); n >= firstTick[i] {
				clients[i](time.Since(origin), traces[i%len(traces)].at(n+97*i))
			}
		}
	}
}

// slack is added to a sleep of whole milliseconds, which Go would else do as two.
const slack = 30 * time.Microsecond
