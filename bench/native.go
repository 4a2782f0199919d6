//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/instep/instep"
	"github.com/instep/instep/bench/relay"
	"github.com/instep/instep/client"
	"github.com/instep/instep/examples/swarm"
)

// nativeCosts compare the C library with the Go client, in each of several modes.
type nativeCosts []nativeCost

type nativeCost struct {
	Mode instep.Mode `json:"mode"`
	Go   frameCost   `json:"go"`
	C    frameCost   `json:"c"`
}

// A frameCost is the mean CPU time of an update and a picture, on the thread that calls them.
type frameCost struct {
	CPU   float64 `json:"frame_us"`
	Units int     `json:"units"` // in the last picture
}

// measureNative has a C program and a Go client play one match at once, so that both run the same ticks under the same noise.
func measureNative(o options) (nativeCosts, error) {
	dir, err := os.MkdirTemp("", "instep-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "frames")
	for _, words := range [][]string{
		{"go", "-C", "..", "run", "./cmd/instep", "build", "native", "--game", "swarm", "--out", dir},
		{"cc", "-O2", "native/frames.c", "-o", program, "-I" + dir, "-L" + dir, "-lswarm", "-Wl,-rpath," + dir},
	} {
		if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%q: %w\n%s", words, err, out)
		}
	}
	counts, err := relay.ServeInstep("", swarm.Game)
	if err != nil {
		return nil, err
	}
	server, err := counts()
	if err != nil {
		return nil, err
	}
	costs := nativeCosts{{Mode: instep.Rollback}, {Mode: instep.FrameSync}}
	for i := range costs {
		if err := costs[i].measure(o, server.Addr, program); err != nil {
			return nil, err
		}
	}
	return costs, nil
}

func (c *nativeCost) measure(o options, url, program string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute+10*o.length())
	defer cancel()
	request := client.Request{Match: c.Mode.String(), Mode: c.Mode, ModeSet: true, Options: fmt.Appendf(nil, `{"units": %d}`, swarm.MaxUnits)}
	ours, err := client.Join(ctx, url, swarm.Game, request)
	if err != nil {
		return err
	}
	theirs, err := client.Join(ctx, url, swarm.Game, request)
	if err != nil {
		return err
	}
	ticket, err := json.Marshal(theirs)
	if err != nil {
		return err
	}
	frames, done := int(60*o.seconds), make(chan error, 1)
	go func() {
		cmd := exec.CommandContext(ctx, program, string(ticket), fmt.Sprint(frames))
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err == nil {
			_, err = fmt.Sscan(string(out), &c.C.CPU, &c.C.Units)
		}
		done <- err
	}()
	c.Go, err = timeFrames(ctx, ours, frames)
	return errors.Join(err, <-done)
}

// timeFrames plays about 60 frames a second, and counts those in which the client is in step.
func timeFrames(ctx context.Context, ticket client.Ticket, frames int) (cost frameCost, _ error) {
	const warmUp = 60
	c, err := client.Dial(ctx, swarm.Game, ticket, client.Options{})
	if err != nil {
		return cost, err
	}
	defer c.Close()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for n := -warmUp; n < frames && ctx.Err() == nil; {
		time.Sleep(time.Second / 60)
		start := threadCPU()
		if err := c.Update(time.Now(), swarm.Input{}); err != nil {
			return cost, err
		}
		view := c.View()
		spent := threadCPU() - start
		if c.Status().Stage != client.Playing {
			continue
		}
		if n >= 0 {
			cost = frameCost{cost.CPU + spent/float64(frames), view.Units.Len()}
		}
		n++
	}
	return cost, ctx.Err()
}

// threadCPU is in microseconds.
func threadCPU() float64 {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // which every Linux has
	return float64(t.Nano()) / 1e3
}

func (costs nativeCosts) String() string {
	var t table
	t.add("Mode|Units|Go, µs a frame|C, µs a frame|C over Go")
	for _, c := range costs {
		t.add("%v|%d|%.0f|%.0f|%.2f", c.Mode, min(c.Go.Units, c.C.Units), c.Go.CPU, c.C.CPU, c.C.CPU/c.Go.CPU)
	}
	return t.String()
}
