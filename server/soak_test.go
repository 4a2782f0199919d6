package server_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/instep/instep/client"
	"github.com/instep/instep/server"
)

// usage is what a leak would make grow.
type usage struct{ goroutines, descriptors, heapKiB int }

func measure() usage {
	runtime.GC()
	runtime.GC() // which empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	open, _ := os.ReadDir("/proc/self/fd") // none where there is no /proc
	return usage{runtime.NumGoroutine(), len(open), int(m.HeapAlloc >> 10)}
}

// A soak is players who join, play, lose their process, come back and leave.
type soak struct {
	*site
	stay                  time.Duration // the longest that a player keeps one connection
	joins, returns, ticks atomic.Int64
	goroutines            atomic.Int64 // about the most that there were at once
}

// TestSoak runs for a few seconds; with INSTEP_LONG=1, 500 players for INSTEP_SOAK (10m).
func TestSoak(t *testing.T) {
	players, duration, k := 16, 2*time.Second, soak{stay: 600 * time.Millisecond}
	if os.Getenv("INSTEP_LONG") == "1" {
		players, duration, k.stay = 500, must(time.ParseDuration(cmp.Or(os.Getenv("INSTEP_SOAK"), "10m"))), 40*time.Second
	}
	k.site = start(t, server.Config{Data: t.TempDir(), Retention: time.Second, Log: slog.New(slog.DiscardHandler)}, game)
	k.run(t, "warm", 4, min(duration/4, 5*time.Second)) // so that what is made once is there
	before := measure()
	k.run(t, "soak", players, duration)

	var after usage
	defer func() {
		t.Logf("%d players for %v: %d joins, %d returns, %d ticks confirmed", players, duration, k.joins.Load(), k.returns.Load(), k.ticks.Load())
		t.Logf("before %+v, after %+v; at most %d goroutines", before, after, k.goroutines.Load())
	}()
	eventually(t, "everything to be given back", func() bool {
		after = measure()
		// Maps keep the room that they once needed, and the runtime keeps half a KiB for each goroutine
		// that was there at the peak. A busy machine has more of those.
		kept := 1024 + 3*players + int(k.goroutines.Load())/2
		return after.goroutines <= before.goroutines && after.descriptors <= before.descriptors && after.heapKiB <= before.heapKiB+kept
	})
	if k.returns.Load() == 0 || k.ticks.Load() == 0 || k.metric("instep_desyncs_total") > 0 {
		t.Error("nobody came back, nothing was played, or there was a desync")
	}
}

// run plays for a time, and then waits until the server has nothing left.
func (k *soak) run(t *testing.T, name string, players int, duration time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), duration)
	defer cancel()
	var wg sync.WaitGroup
	for i := range players {
		wg.Go(func() {
			dice := rand.New(rand.NewPCG(1, uint64(i)))
			time.Sleep(time.Duration(dice.Int64N(int64(min(k.stay, duration/4)))))
			for n := 0; n == 0 || ctx.Err() == nil; n++ {
				if err := k.visit(ctx, fmt.Sprint(name, i, "-", n), dice); err != nil {
					t.Errorf("player %d: %v", i, err)
					return
				}
			}
		})
	}
	wg.Wait()
	eventually(t, "the matches to close", func() bool {
		running := decode[struct{ Matches []report }](k.do("GET /v1/status?limit=1000", nil).is(200).body).Matches
		for _, m := range running {
			k.do("POST /v1/matches/"+m.ID+"/abort", nil)
		}
		time.Sleep(time.Duration(len(running)) * 10 * time.Millisecond)
		return len(running) == 0
	})
	k.client.CloseIdleConnections()
}

// visit takes a seat in any match, and plays in it over one connection or several.
func (k *soak) visit(ctx context.Context, player string, dice *rand.Rand) error {
	g := game
	g.Seats = 8
	ticket, err := client.Join(context.WithoutCancel(ctx), k.URL(), g, client.Request{Player: player})
	if err != nil {
		return err
	}
	k.joins.Add(1)
	var old *client.Client[tug, pull]
	for again := true; again; again = ctx.Err() == nil && dice.IntN(2) == 0 {
		var options client.Options
		if dice.IntN(4) == 0 {
			options.Transport = "websocket"
		}
		c, err := client.Dial(context.WithoutCancel(ctx), g, ticket, options)
		if err != nil {
			return err
		}
		err = k.play(ctx, c, dice)
		if old != nil { // it has lost the seat, so its goodbye counts for nothing
			old.Close()
			k.returns.Add(1)
		}
		old = c
		if err != nil {
			c.Close()
			if errors.Is(err, client.ErrMatchOver) {
				return nil
			}
			return err
		}
	}
	return old.Close()
}

// play goes on for a random time, but at least until the client is in the match.
func (k *soak) play(ctx context.Context, c *client.Client[tug, pull], dice *rand.Rand) error {
	began, stay := time.Now(), time.Duration(dice.Int64N(int64(k.stay)))
	var input pull
	for first := int64(-1); ; time.Sleep(time.Second / 30) {
		input.Quit = dice.IntN(int(10*k.stay.Seconds()*30)) == 0
		if dice.IntN(10) == 0 {
			input.Force = int8(dice.IntN(4))
		}
		if err := c.Update(time.Now(), input); err != nil {
			return err
		}
		if now := int64(runtime.NumGoroutine()); now > k.goroutines.Load() {
			k.goroutines.Store(now)
		}
		_, tick := c.Confirmed()
		if first < 0 && c.Status().Stage == client.Playing {
			first = int64(tick)
		}
		if first < 0 && time.Since(began) > patience {
			return fmt.Errorf("never got into the match: %+v", c.Status())
		}
		if first >= 0 && (ctx.Err() != nil || time.Since(began) > stay) {
			k.ticks.Add(int64(tick) - first)
			return nil
		}
	}
}
