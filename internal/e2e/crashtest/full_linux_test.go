package crashtest

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/instep/instep/internal/protocol/match"
	. "github.com/instep/instep/internal/serve/store/storetest"
	"github.com/instep/instep/replay"
)

// limitFiles fails the server's writes past a size of file, as a full disk fails them.
func (n *node) limitFiles(size uint64) {
	var limit unix.Rlimit
	Check(n.t, unix.Prlimit(n.process.Process.Pid, unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(size, limit.Max)
	Check(n.t, unix.Prlimit(n.process.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

// endOnAFullDisk plays a match to its last tick, with the disk full for the second half.
func endOnAFullDisk(t *testing.T) (*node, *backend, *guest) {
	t.Parallel()
	b := newBackend(t)
	n := newNode(t, append(b.flags(), "--data", t.TempDir())...)
	n.put("m", `{"game": "trap", "mode": "framesync", "length": 60, "settings": {"abandon_ms": 1000}}`)
	g := newGuest(n, trap, "m")
	g.advance(1)
	n.limitFiles(0)
	g.until("the last tick", func() bool { return g.tick() == 60 })
	if cause := string(n.await("/readyz", http.StatusServiceUnavailable)); !strings.Contains(cause, "file too large") {
		t.Errorf("/readyz says %s", cause)
	}
	if status, text := n.ask("PUT", "/v1/matches/new", `{"game": "trap"}`); status != http.StatusServiceUnavailable || !strings.Contains(text, "file too large") {
		t.Errorf("a new match: %d %s", status, text)
	}
	g.update()
	if m := string(n.await("/v1/matches/m", http.StatusOK)); strings.Contains(m, "outcome") || len(b.heard()) > 0 || g.Status().Outcome != nil {
		t.Fatalf("an outcome that is not stored was announced: %s, %v, %+v", m, b.heard(), g.Status().Outcome)
	}
	return n, b, g
}

func TestAnOutcomeWaitsForRoomOnTheDisk(t *testing.T) {
	n, b, _ := endOnAFullDisk(t)
	n.limitFiles(unix.RLIM_INFINITY)
	Eventually(t, "the webhook hears", func() bool { return len(b.heard()) > 0 })
	n.await("/readyz", http.StatusOK)
	n.kill()
	n.start()
	history, err := replay.Load(n.await("/v1/matches/m/replay", http.StatusOK), trap)
	Check(t, err)
	if !history.Info().Whole || !slices.Equal(b.heard(), []match.Ending{match.Finished}) {
		t.Errorf("the webhook heard %v, and the replay is %+v", b.heard(), history.Info())
	}
}

func TestAnOutcomeThatWasNeverStoredWasNeverAnnounced(t *testing.T) {
	n, b, _ := endOnAFullDisk(t)
	n.kill()
	n.start()
	Eventually(t, "the webhook hears", func() bool { return len(b.heard()) > 0 })
	if len(b.heard()) != 1 || !strings.Contains(string(n.await("/v1/matches/m", http.StatusOK)), string(b.heard()[0])) {
		t.Errorf("the webhook heard %v", b.heard())
	}
}
