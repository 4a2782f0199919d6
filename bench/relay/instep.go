//go:build linux

package relay

import (
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/bench/child"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/server"
)

func serveInstep(_ int, dir string) (func() (child.Counts, error), error) { return ServeInstep(dir) }

var latenessBucket = regexp.MustCompile(`tick_lateness_seconds_bucket\{le="(.*)"\} (.*)`)

// ServeInstep starts the server that "instep serve" would, with a data folder or a NATS URL as its store.
func ServeInstep(store string, games ...instep.AnyGame) (counts func() (child.Counts, error), err error) {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	config := server.Config{Listen: anyPort, Data: store, Log: log}
	if strings.HasPrefix(store, "nats://") {
		config.Data, config.NATS = "", store
	}
	s, err := server.New(config, games...)
	if err != nil {
		return nil, err
	}
	go func() { log.Error("the server stopped", "error", s.Run(ever)) }()
	return func() (child.Counts, error) {
		c := child.Counts{Addr: s.URL()}
		answer, err := http.Get(s.URL() + "/metrics")
		if err != nil {
			return c, err
		}
		defer answer.Body.Close()
		text, err := io.ReadAll(answer.Body)
		for _, bucket := range latenessBucket.FindAllStringSubmatch(string(text), -1) {
			bound, _ := strconv.ParseFloat(bucket[1], 64)
			total, _ := strconv.ParseFloat(bucket[2], 64)
			c.Lateness.Counts = append(c.Lateness.Counts, uint64(total)-c.Lateness.Count())
			if !math.IsInf(bound, 1) {
				c.Lateness.Bounds = append(c.Lateness.Bounds, bound)
			}
		}
		return c, err
	}, nil
}

func dialInstep(url string, player int, t *tally) (client, error) {
	return join(url, match.Join{Match: fmt.Sprint("room", player/Seats), Seats: Seats}, t)
}

// dialSpectator joins the first room. Its traffic goes uncounted.
func dialSpectator(url string) (client, error) {
	return join(url, match.Join{Match: "room0", Spectate: true}, new(tally))
}

func getTicket(url string, request match.Join) (match.Ticket, error) {
	game, err := rules.Of(arena.Game)
	if err != nil {
		return match.Ticket{}, err
	}
	return session.Join(ever, url, game, session.Request{Join: request})
}

func join(url string, request match.Join, t *tally) (client, error) {
	ticket, err := getTicket(url, request)
	if err != nil {
		return nil, err
	}
	socket, err := dialBare(ticket.UDP, t)
	s := newSeat(ticket.Key, ticket.Sealed, socket.write, t)
	s.spectates = request.Spectate
	return func(now time.Duration, input []byte) {
		for packet := socket.read(); len(packet) > 0; packet = socket.read() {
			s.receive(now, packet)
		}
		s.play(now, input)
	}, err
}
