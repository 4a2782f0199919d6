//go:build unix

package crashtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/instep/instep/internal/protocol/match"
)

// A backend remembers the endings that its webhook was told.
type backend struct {
	url  string
	hang atomic.Bool

	mu      sync.Mutex
	endings []match.Ending
}

func newBackend(t *testing.T) *backend {
	b := new(backend)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var post struct{ Outcome match.Outcome }
		if err := json.NewDecoder(r.Body).Decode(&post); err != nil || b.hang.Load() {
			<-t.Context().Done()
			return
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.endings = append(b.endings, post.Outcome.Ending)
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b *backend) flags() []string {
	return []string{"--webhook", b.url, "--webhook-secret", "a secret for the webhook of a test"}
}

// heard returns the different endings so far. The same one may come twice.
func (b *backend) heard() []match.Ending {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Compact(slices.Clone(b.endings))
}
