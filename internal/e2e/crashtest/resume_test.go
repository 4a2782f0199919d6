//go:build unix

package crashtest

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/cluster/natstest"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

func trapTerms(mode, simulate, options string) string {
	return fmt.Sprintf(`{"game": "trap", "mode": %q, "simulate": %q, "options": %q}`, mode, simulate, base64.StdEncoding.EncodeToString([]byte(options)))
}

// outlive plays a match that kills its server beside one that does not, and restarts
// each node that dies until the first is aborted.
func outlive(t *testing.T, mode, simulate, options string, nodes ...*node) {
	first := nodes[0]
	var neighbours []*guest
	for i := range 3 {
		first.put(fmt.Sprint("good", i), trapTerms(mode, "live", ""))
		neighbours = append(neighbours, newGuest(first, trap, fmt.Sprint("good", i)))
	}
	first.put("bad", trapTerms(mode, simulate, options))
	victim, deaths := newGuest(first, trap, "bad"), 0
	if simulate == "on-demand" { // the server runs the game only for a late joiner
		victim.advance(70)
		neighbours = append(neighbours, newGuest(first, trap, "bad"))
	}
	victim.until("the match is aborted", func() bool {
		for _, n := range nodes {
			if n.revive() {
				deaths++
			}
		}
		for _, g := range neighbours {
			g.update()
		}
		return victim.err != nil || deaths > 3
	})
	first.await("/readyz", http.StatusOK)
	if o := string(first.await("/v1/matches/bad", http.StatusOK)); deaths != 3 || !strings.Contains(o, `"aborted"`) || !strings.Contains(o, "kills the server") {
		t.Fatalf("after %d deaths the match is %s", deaths, o)
	}
	for _, g := range neighbours[:3] {
		g.advance(5)
		if o := g.end(); o == nil || o.Ending != match.Finished {
			t.Errorf("a neighbour's outcome is %+v", o)
		}
	}
}

func TestAGameThatKillsTheServerIsAbortedByTheThirdRestart(t *testing.T) {
	t.Parallel()
	const patient = "--step-limit=1m" // on a busy machine the watchdog could otherwise be quicker than the overflow
	for _, c := range [][3]string{{"rollback", "live", "step"}, {"statesync", "live", "step"}, {"statesync", "live", "reveal"}, {"framesync", "on-demand", "step"}} {
		t.Run(strings.Join(c[:], " "), func(t *testing.T) {
			if c[0] != "rollback" {
				long(t)
			}
			t.Parallel()
			outlive(t, c[0], c[1], c[2], newNode(t, "--data", t.TempDir(), patient))
		})
	}
	t.Run("in a cluster", func(t *testing.T) {
		long(t)
		t.Parallel()
		nats := natstest.Start(t, 1)
		outlive(t, "rollback", "live", "step", newNode(t, "--nats", nats.URL, patient), newNode(t, "--nats", nats.URL, patient))
	})
}

func TestAHeavyMatchOutlivesKills(t *testing.T) {
	long(t)
	t.Parallel()
	data := t.TempDir()
	n := newNode(t, "--data", data, "--step-limit", "1500ms")
	n.put("m", `{"game": "heavy", "tick_rate": 20, "settings": {"snapshot_every_ms": 1000}}`)
	g := newGuest(n, heavy, "m")
	g.advance(200)

	// The first release stored no snapshot of such a match, and its Steps take longer than the limit.
	n.kill()
	Check(t, os.Remove(filepath.Join(data, "resume", "m.snapshot")))
	n.start()
	g.advance(30)
	n.kill()
	if _, err := os.Stat(filepath.Join(data, "resume", "m.snapshot")); err != nil {
		t.Errorf("there is no recent snapshot: %v", err)
	}
	n.start()
	g.advance(5)
	if o := g.end(); o == nil || o.Ending != match.Finished || g.Stats().Desyncs > 0 {
		t.Errorf("the outcome is %+v, after %d desyncs", o, g.Stats().Desyncs)
	}
}

func TestMatchesResumeSideBySideWhileHTTPAnswers(t *testing.T) {
	t.Parallel()
	const matches = 20
	n := newNode(t, "--data", t.TempDir())
	var making sync.WaitGroup
	for i := range matches {
		making.Go(func() { n.ask("PUT", fmt.Sprint("/v1/matches/m", i), trapTerms("rollback", "live", "init")) })
	}
	making.Wait()
	n.kill()
	began := time.Now()
	n.start()
	answered := time.Since(began)
	for i := range matches {
		if status, text := n.ask("GET", fmt.Sprint("/v1/matches/m", i), ""); status != http.StatusOK || !strings.Contains(text, `"live"`) {
			t.Fatalf("a request for a match that is resuming: %d %s", status, text)
		}
	}
	t.Logf("HTTP answered after %v, and all had resumed after %v", answered, time.Since(began))
	if time.Since(began) > matches*time.Second*3/4 {
		t.Error("the matches resumed one by one")
	}
}

func TestSIGTERMFailsReadinessBeforeItClosesThePort(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.signal(syscall.SIGTERM)
	n.await("/readyz", http.StatusServiceUnavailable)
	Check(t, <-n.exited)
	n.process = nil
}

func TestAStopFitsDockersTenSeconds(t *testing.T) {
	long(t)
	t.Parallel()
	backend := newBackend(t)
	backend.hang.Store(true)
	n := newNode(t, backend.flags()...)
	n.put("m", trapTerms("rollback", "live", ""))
	g := newGuest(n, trap, "m")
	g.advance(5)
	began := time.Now()
	n.signal(syscall.SIGTERM)
	g.until("the server has stopped", func() bool { return len(n.exited) > 0 })
	if took, o := time.Since(began), g.Status().Outcome; took > 10*time.Second || o == nil || o.Ending != match.Aborted {
		t.Errorf("with a player and a webhook that hangs, the stop took %v, and the player was told %+v", took, o)
	}
}
