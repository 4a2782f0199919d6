//go:build linux

package child

import (
	"errors"
	"time"
)

// warmUp covers joining, the countdown to a match's start, and the first collections.
const warmUp = 3 * time.Second

// grace is how long after the end of a measurement its inputs may still arrive.
const grace = 500 * time.Millisecond

// A Run is what a server and its clients did over a stretch of time.
type Run struct {
	Counts
	Took            time.Duration
	Server, Clients time.Duration // CPU
	Store           time.Duration // CPU
	Memory          int64         // that the server's resident set grew by since it was idle
}

// Measure runs a server on one core, and on another the clients, whose last
// argument is to be the server's address. store, unless nil, is a process that the server uses.
func Measure(server, clients []string, store *Process, length time.Duration) (Run, error) {
	return measure(0, 1, server, clients, store, length)
}

// MeasureUnpinned is Measure with both sides free to use every core.
func MeasureUnpinned(server, clients []string, store *Process, length time.Duration) (Run, error) {
	return measure(AnyCore, AnyCore, server, clients, store, length)
}

func measure(serverCore, clientsCore int, server, clients []string, store *Process, length time.Duration) (Run, error) {
	s, err := Start(serverCore, server...)
	if err != nil {
		return Run{}, err
	}
	defer s.Stop()
	bound, err := s.Counts()
	if err != nil {
		return Run{}, err
	}
	idle, err := s.Usage()
	if err != nil {
		return Run{}, err
	}
	c, err := Start(clientsCore, append(clients, bound.Addr)...)
	if err != nil {
		return Run{}, err
	}
	defer c.Stop()
	if _, err := c.Counts(); err != nil {
		return Run{}, err
	}

	time.Sleep(warmUp)
	early, err1 := s.Counts() // outside the stretch, since it costs the server something
	before, err2 := look(s, c, store, beginLine)
	time.Sleep(length)
	after, err3 := look(s, c, store, "")
	late, err4 := s.Counts()
	time.Sleep(grace)
	settled, err5 := c.Counts()
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return Run{}, err
	}
	for i, n := range early.Lateness.Counts {
		late.Lateness.Counts[i] -= n
	}
	return Run{
		Counts: Counts{
			Lateness: late.Lateness,
			Inputs:   settled.Inputs, Delivered: settled.Delivered,
			States: after.States - before.States, Landed: after.Landed - before.Landed, Desyncs: after.Desyncs,
			Up: after.Up.minus(before.Up), Down: after.Down.minus(before.Down),
			Waits: after.Waits[len(before.Waits):],
		},
		Took: after.Took - before.Took, Server: after.Server - before.Server, Clients: after.Clients - before.Clients,
		Store: after.Store - before.Store, Memory: after.Memory - idle.Memory,
	}, nil
}

var origin = time.Now()

// look sends the clients a line, and returns the totals so far.
func look(server, clients, store *Process, line string) (Run, error) {
	counts, err1 := clients.ask(line)
	s, err2 := server.Usage()
	c, err3 := clients.Usage()
	run, err := Run{Counts: counts, Took: time.Since(origin), Server: s.CPU, Clients: c.CPU, Memory: s.Memory}, errors.Join(err1, err2, err3)
	if store != nil && err == nil {
		s, err = store.Usage()
		run.Store = s.CPU
	}
	return run, err
}

func (t Traffic) minus(u Traffic) Traffic { return Traffic{t.Packets - u.Packets, t.Bytes - u.Bytes} }
