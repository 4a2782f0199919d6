// Package demo puts a server, the web page and some bots in one process.
package demo

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/internal/tools/page"
	"github.com/instep/instep/server"
)

// endDelay is how long the server runs on after a timed match, so that tabs receive its outcome.
const endDelay = time.Second

// A Site is a page, and where to serve it.
type Site struct {
	Listen string
	Open   bool // as in server.Config
	Page   page.Config
	Status *Status
	Ready  func(url string) // is called once the page can be opened
}

// Matches says what is played in a demo.
type Matches struct {
	Rules    *rules.Rules
	Bots     int // in each match
	Options  []byte
	Duration time.Duration // of the first match; 0 is no limit
}

// Watch serves a page that needs no match, until ctx ends.
func (s Site) Watch(ctx context.Context) error {
	return s.serve(ctx, "", func(ctx context.Context, _ *server.Server, url string) error {
		s.Ready(url)
		<-ctx.Done()
		return nil
	})
}

// Play serves the page and its matches until ctx ends. With a Duration it stops
// when the first match is over, and returns that one's report.
func (s Site) Play(ctx context.Context, m Matches) (r *report.Report, err error) {
	data, err := os.MkdirTemp("", "instep-demo") // for the replays
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(data)

	err = s.serve(ctx, data, func(ctx context.Context, srv *server.Server, url string) error {
		l := openLobby(ctx, srv, url, m)
		defer l.close()
		first, err := l.match(s.Page.Mode, m.Duration)
		if err != nil {
			return err
		}
		srv.Handle("POST /match", l)
		s.Ready(url)
		defer s.Status.Clear()

		var over <-chan struct{}
		if m.Duration > 0 {
			over = first.over
		}
		for second := time.Tick(time.Second); ; {
			select {
			case <-ctx.Done():
				return nil
			case <-second:
				s.Status.Show(l.describe(ctx))
			case <-over:
				time.Sleep(endDelay)
				r = first.report
				return first.err
			}
		}
	})
	return r, err
}

// serve runs a server with the page, and calls use with its URL. It stops when use
// returns. The server stops last, so that bots can leave.
func (s Site) serve(ctx context.Context, data string, use func(context.Context, *server.Server, string) error) error {
	handler, err := page.New(s.Page)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(s.Status, &slog.HandlerOptions{Level: slog.LevelWarn}))
	srv, err := server.New(server.Config{Listen: s.Listen, Open: s.Open, Data: data, Log: log}, s.Page.Game)
	if err != nil {
		return err
	}
	srv.Handle("GET /", handler)
	url := strings.NewReplacer("//0.0.0.0:", "//127.0.0.1:", "//[::]:", "//[::1]:").Replace(srv.URL())

	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return srv.Run(serving) })
	err = use(ctx, srv, url)
	stop()
	return errors.Join(err, group.Wait())
}
