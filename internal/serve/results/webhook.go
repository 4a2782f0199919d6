package results

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/instep/instep/internal/serve/store"
)

const (
	firstRetry = 500 * time.Millisecond // then twice as long each time
	lastRetry  = time.Minute
	timeout    = 10 * time.Second
	sweepEvery = 30 * time.Second // for outcomes that another server, or a full queue, left behind
	maxPending = 10_000
	maxPosting = 16
)

// WebhookConfig is what a Webhook needs.
type WebhookConfig struct {
	URL       string // empty: outcomes count as reported at once
	Key       []byte // from SigningKey
	Ledger    Ledger
	Body      func(store.Entry) any // what to post, as JSON
	OnAttempt func(acknowledged bool)
	Log       *slog.Logger
}

// A Webhook posts each outcome of a ledger to a backend, again and again until the backend
// acknowledges it. Requests are signed as Standard Webhooks specifies.
type Webhook struct {
	WebhookConfig
	client  *http.Client
	posting chan struct{} // a semaphore
	ctx     context.Context
	stop    context.CancelFunc
	wg      sync.WaitGroup

	mu      sync.Mutex
	pending map[string]bool
}

// SigningKey returns the key that a secret stands for. As in the Standard Webhooks libraries,
// a secret that starts with whsec_ holds its key in base64. Any other is its own key. That is
// also the key which comes with an error.
func SigningKey(secret string) ([]byte, error) {
	encoded, standard := strings.CutPrefix(secret, "whsec_")
	if !standard {
		return []byte(secret), nil
	}
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return []byte(secret), fmt.Errorf("what follows whsec_ is not base64: %w", err)
	}
	return key, nil
}

// StartWebhook starts by posting the ledger's unreported outcomes.
func StartWebhook(c WebhookConfig) *Webhook {
	s := &Webhook{WebhookConfig: c, posting: make(chan struct{}, maxPosting), pending: map[string]bool{}}
	s.client = &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxPosting, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       timeout,
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.wg.Go(func() {
		for s.sweep(); s.sleep(sweepEvery); {
			s.sweep()
		}
	})
	return s
}

func (s *Webhook) sweep() {
	ids, err := s.Ledger.Unreported(s.ctx)
	if err != nil && s.ctx.Err() == nil {
		s.Log.Warn("cannot list the outcomes that await the webhook", "error", err)
	}
	for _, id := range ids {
		s.Report(id)
	}
}

// Report sends, in the background, the outcome that the ledger has for a match.
func (s *Webhook) Report(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[id] || len(s.pending) == maxPending || s.ctx.Err() != nil {
		return
	}
	s.pending[id] = true
	s.wg.Go(func() {
		s.deliver(id)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.pending, id)
	})
}

func (s *Webhook) deliver(id string) {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := s.attempt(id)
		if err == nil || s.ctx.Err() != nil {
			return
		}
		if errors.Is(err, store.ErrNotFound) {
			s.Log.Warn("an outcome was forgotten before the webhook took it", "match", id)
			return
		}
		s.Log.Warn("the webhook failed", "match", id, "error", err, "retry", wait)
		if !s.sleep(wait - rand.N(wait/4)) {
			return
		}
	}
}

func (s *Webhook) attempt(id string) error {
	s.posting <- struct{}{}
	defer func() { <-s.posting }()
	if s.URL != "" {
		entry, err := s.Ledger.Get(s.ctx, id)
		if err != nil {
			return err
		}
		if entry.Outcome == nil {
			return errors.New("the outcome is not stored yet")
		}
		err = s.post(entry)
		s.OnAttempt(err == nil)
		if err != nil {
			return err
		}
	}
	return s.Ledger.Reported(s.ctx, id)
}

func (s *Webhook) post(entry store.Entry) error {
	body, err := json.Marshal(s.Body(entry))
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, s.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	id, now := strconv.FormatUint(entry.Spec.Instance, 10), strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, s.Key)
	fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", now)
	req.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))

	answer, err := s.client.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err // without the URL, which may hold a key
	}
	defer answer.Body.Close()
	_, _ = io.CopyN(io.Discard, answer.Body, 4<<10) // so that the connection can be used again
	if answer.StatusCode/100 != 2 {
		return fmt.Errorf("the backend answered with status %d", answer.StatusCode)
	}
	return nil
}

// sleep reports false if the Webhook was closed meanwhile.
func (s *Webhook) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.ctx.Done():
		return false
	}
}

// Close waits for the pending posts until ctx ends, and returns how many are left.
func (s *Webhook) Close(ctx context.Context) (left int) {
	for ; ; time.Sleep(10 * time.Millisecond) {
		s.mu.Lock()
		left = len(s.pending)
		if left == 0 || ctx.Err() != nil {
			break
		}
		s.mu.Unlock()
	}
	s.stop()
	s.mu.Unlock()
	s.wg.Wait()
	s.client.CloseIdleConnections()
	return left
}
