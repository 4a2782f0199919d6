//go:build !js

package session

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
)

func TestTheNewestUsableSnapshotIsLoaded(t *testing.T) {
	dir := t.TempDir()
	open := func(instance uint64) *shelf { return &shelf{dir: dir, instance: instance, layout: 2} }
	s := open(1)
	for tick := range instep.Tick(5) {
		s.save(player.Snapshot{Tick: 300 * (tick + 1), Packed: []byte("timed")})
	}
	s.save(player.Snapshot{Key: true, Tick: 1600, Packed: []byte("key")})
	if files, _ := os.ReadDir(dir); len(files) != 4 {
		t.Errorf("the folder holds %v", files)
	}
	if got := open(1).load(); got == nil || got.Tick != 1600 || string(got.Packed) != "key" {
		t.Errorf("loaded %+v", got)
	}
	if got := open(7).load(); got != nil {
		t.Errorf("another match loaded %+v", got)
	}

	path := filepath.Join(dir, "key.snapshot")
	whole, _ := os.ReadFile(path)
	for i := range whole {
		flipped := append([]byte(nil), whole...)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{whole[:i], flipped} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if got := open(1).load(); got == nil || got.Tick != 1500 {
				t.Fatalf("with byte %d damaged, it loaded %+v", i, got)
			}
		}
	}
}

// The files in testdata/v1 never change: a release wrote them.
func TestVersion1StillOpens(t *testing.T) {
	got := (&shelf{dir: "testdata/v1", instance: 1, layout: 2}).load()
	if got == nil || !got.Key || got.Epoch != 3 || got.Tick != 601 || string(got.Packed) != "state" {
		t.Errorf("loaded %+v", got)
	}
	ticket, err := SavedTicket("testdata/v1")
	if err != nil || ticket.Match != "m1" || ticket.Seat != 2 || ticket.Instance != 1 || len(ticket.Key) != 32 || ticket.UDP != "127.0.0.1:7420" {
		t.Errorf("%+v: %v", ticket, err)
	}
}

func TestTheClockSurvivesBeingSet(t *testing.T) {
	var c clock
	caller, real := time.Unix(1000, 0), time.Unix(5000, 0)
	for i, step := range []struct{ caller, want time.Duration }{
		{0, 0}, {10 * time.Millisecond, 10 * time.Millisecond},
		{-time.Hour, 26 * time.Millisecond}, {time.Hour, 42 * time.Millisecond}, {-time.Millisecond, 42 * time.Millisecond},
	} {
		caller, real = caller.Add(step.caller), real.Add(16*time.Millisecond)
		c.advance(caller, real)
		if c.now != step.want {
			t.Errorf("after step %d it is %v, want %v", i, c.now, step.want)
		}
	}
}
