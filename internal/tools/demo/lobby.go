package demo

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/testkit/bots"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/server"
)

// seatKept is how long the seat of a closed tab stays taken.
const seatKept = 30 * time.Second

// A lobby keeps one match for each mode. It starts one, with bots, when a page
// first asks for the mode, and again when the game has ended the last.
type lobby struct {
	Matches
	server *server.Server
	url    string
	ctx    context.Context // of the bots
	stop   context.CancelFunc
	bots   sync.WaitGroup

	mu     sync.Mutex
	rounds [instep.StateSync + 1]*round // by mode
}

// A round is one match. Its report and err may be read once over is closed.
type round struct {
	id     string
	over   chan struct{}
	report *report.Report
	err    error
}

func (r *round) running() bool {
	select {
	case <-r.over:
		return false
	default:
		return true
	}
}

func openLobby(ctx context.Context, srv *server.Server, url string, m Matches) *lobby {
	l := &lobby{Matches: m, server: srv, url: url}
	l.ctx, l.stop = context.WithCancel(ctx)
	return l
}

func (l *lobby) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stop()
	l.bots.Wait()
}

// ServeHTTP answers with the ID of the match to join: the one that the page names, or else that of a mode.
func (l *lobby) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var mode instep.Mode
	if err := mode.UnmarshalText([]byte(r.FormValue("mode"))); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if id := r.FormValue("id"); id != "" {
		// If the match exists on other terms, the page joins it as it is. The join reports any other problem.
		_ = l.create(id, mode, 0)
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, id)
	} else if round, err := l.match(mode, 0); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else {
		_, _ = io.WriteString(w, round.id)
	}
}

// match returns a mode's running match. If it must start one, that lasts for length.
func (l *lobby) match(mode instep.Mode, length time.Duration) (*round, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.rounds[mode]; r != nil && r.running() {
		return r, nil
	}
	if err := l.ctx.Err(); err != nil {
		return nil, err
	}
	// The ID differs from run to run, so that a tab left open does not mistake a new match for its old one.
	r := &round{id: mode.String() + "-" + strings.ToLower(rand.Text()[:4]), over: make(chan struct{})}
	if err := l.create(r.id, mode, length); err != nil {
		return nil, err
	}
	players := bots.Config{URL: l.url, Rules: l.Rules, Match: r.id, Mode: &mode, Players: l.Bots, Name: "bot"}
	if l.Bots == 0 {
		players.Spectators = 1 // to learn when the match is over
	}
	l.rounds[mode] = r
	l.bots.Go(func() {
		defer close(r.over)
		r.report, r.err = bots.Run(l.ctx, players)
	})
	return r, nil
}

func (l *lobby) create(id string, mode instep.Mode, length time.Duration) error {
	ticks := instep.Tick((length*time.Duration(l.Rules.TickRate) + time.Second - 1) / time.Second)
	return l.server.Create(l.ctx, id, server.Match{
		Game: l.Rules.Name, Version: l.Rules.Version, Mode: &mode, Options: l.Options, Length: ticks, SeatKept: seatKept,
	})
}

// describe says in one line who is in each match.
func (l *lobby) describe(ctx context.Context) string {
	l.mu.Lock()
	rounds := l.rounds
	l.mu.Unlock()
	var parts []string
	for _, r := range rounds {
		if r == nil {
			continue
		} else if !r.running() && r.err != nil {
			parts = append(parts, fmt.Sprintf("%s: %v", r.id, r.err))
		} else if !r.running() {
			parts = append(parts, r.id+": over")
		} else if tick, seated, err := l.inspect(ctx, r.id); err == nil {
			parts = append(parts, fmt.Sprintf("%s: tick %d, %d of %d seats", r.id, tick, seated, l.Rules.Seats))
		}
	}
	return strings.Join(parts, " | ")
}

func (l *lobby) inspect(ctx context.Context, id string) (tick instep.Tick, seated int, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, l.url+"/v1/matches/"+id, nil)
	if err != nil {
		return 0, 0, err
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, 0, err
	}
	defer res.Body.Close()
	var answer struct {
		Live struct {
			Tick    instep.Tick
			Players []struct{}
		}
	}
	err = json.NewDecoder(res.Body).Decode(&answer)
	return answer.Live.Tick, len(answer.Live.Players), err
}
