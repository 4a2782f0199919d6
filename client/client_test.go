package client_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/server"
)

type seat = client.Client[arena.State, arena.Input]

// serve runs a server until the test ends, and returns its URL.
func serve(t *testing.T, games ...instep.AnyGame) string {
	t.Helper()
	t.Parallel()
	return another(t, games...)
}

func another(t *testing.T, games ...instep.AnyGame) string {
	t.Helper()
	srv, err := server.New(server.Config{Listen: "127.0.0.1:0", WebTransport: "off", Log: slog.New(slog.DiscardHandler)}, games...)
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- srv.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return srv.URL()
}

func join(t *testing.T, url string, req client.Request) client.Ticket {
	t.Helper()
	ticket, err := client.Join(t.Context(), url, arena.Game, req)
	if err != nil {
		t.Fatal(err)
	}
	return ticket
}

func dial(t *testing.T, ticket client.Ticket, o client.Options) *seat {
	t.Helper()
	c, err := client.Dial(t.Context(), arena.Game, ticket, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

// play runs a client's loop until done, or until Update fails.
func play(c *seat, done func() bool) error {
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if err := c.Update(time.Now(), arena.Input{Forward: 50, Turn: 2}); err != nil {
			return err
		} else if time.Now().After(limit) {
			return fmt.Errorf("it took too long: %+v", c.Status())
		}
	}
	return nil
}

// flying reports whether a client's own ship is in a final state.
func flying(c *seat) func() bool {
	return func() bool {
		s, _ := c.Confirmed()
		return s != nil && s.Ships[c.Seat()].Alive() && c.Status().Stage == client.Playing
	}
}

func mustFly(t *testing.T, c *seat) {
	t.Helper()
	if err := play(c, flying(c)); err != nil {
		t.Fatal(err)
	}
}

func TestAnotherVersionIsRefusedAtJoin(t *testing.T) {
	newer := arena.Game
	newer.Version = "2.0"
	_, err := client.Join(t.Context(), serve(t, arena.Game), newer, client.Request{})
	if !errors.Is(err, client.ErrVersion) || !strings.Contains(err.Error(), "2.0") || !strings.Contains(err.Error(), "1") {
		t.Errorf("got %v", err)
	}
}

func TestARequestCanAskForAnyMode(t *testing.T) {
	game := arena.Game
	game.Mode = instep.Lockstep
	url := serve(t, game)
	for _, c := range []struct{ game, asked, want instep.Mode }{
		{instep.Lockstep, 0, instep.Lockstep},
		{instep.Lockstep, instep.FrameSync, instep.FrameSync},
		{instep.Rollback, 0, instep.Rollback},
	} {
		game.Mode = c.game
		ticket, err := client.Join(t.Context(), url, game, client.Request{Match: c.want.String(), Mode: c.asked})
		if err != nil || ticket.Mode != c.want {
			t.Errorf("got %v, %v; want %v", ticket.Mode, err, c.want)
		}
	}
}

func TestJoinSaysWhyItFailed(t *testing.T) {
	url := serve(t)
	duel := arena.Game
	duel.Seats = 1
	for _, c := range []struct {
		player string
		want   error
	}{{"ada", nil}, {"ada", client.ErrSeated}, {"bob", client.ErrFull}} {
		if _, err := client.Join(t.Context(), url, duel, client.Request{Match: "m", Player: c.player}); !errors.Is(err, c.want) {
			t.Errorf("%s got %v, want %v", c.player, err, c.want)
		}
	}
	if _, err := client.Join(t.Context(), "127.0.0.1:7420", duel, client.Request{}); err == nil || !strings.Contains(err.Error(), "http://") {
		t.Errorf("a URL without a scheme gave %v", err)
	}
	if _, err := client.Dial(t.Context(), duel, client.Ticket{}, client.Options{}); err == nil {
		t.Error("an empty ticket was taken")
	}
}

func TestASecondDeviceTakesTheSeat(t *testing.T) {
	ticket := join(t, serve(t, arena.Game), client.Request{})
	first := dial(t, ticket, client.Options{})
	mustFly(t, first)
	mustFly(t, dial(t, ticket, client.Options{}))
	if err := play(first, func() bool { return false }); !errors.Is(err, client.ErrSeatLost) {
		t.Errorf("the first got %v", err)
	}
}

func TestWebSocketTakesOverWhenUDPIsBlocked(t *testing.T) {
	ticket := join(t, serve(t, arena.Game), client.Request{})
	void, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer void.Close()
	ticket.UDP, ticket.URLs = void.LocalAddr().String(), nil // or the server would give its real address
	ticket.URLs = []string{sameAnswer(t, ticket.Addresses)}
	c := dial(t, ticket, client.Options{})
	mustFly(t, c)
	if c.Stats().Transport != "websocket" {
		t.Errorf("it plays by %s", c.Stats().Transport)
	}
}

// TestProcess is the game that TestAKilledProcessResumesFromItsDisk runs.
func TestProcess(t *testing.T) {
	url, dir := os.Getenv("INSTEP_TEST_URL"), os.Getenv("INSTEP_TEST_DIR")
	if url == "" {
		t.Skip("it runs only as another test's child")
	}
	c := dial(t, join(t, url, client.Request{Match: "m", Player: "ada", SnapshotDir: dir}), client.Options{SnapshotDir: dir})
	mustFly(t, c)
	_ = play(c, func() bool { _, err := os.Stat(filepath.Join(dir, "key.snapshot")); return err == nil })
	fmt.Println("seat", c.Seat(), "from", c.Stats().RecoveredFrom)
	t.Error(play(c, func() bool { return false }))
}

func TestAKilledProcessResumesFromItsDisk(t *testing.T) {
	url, dir := serve(t), t.TempDir()
	join(t, url, client.Request{Match: "m", Player: "first"})
	if _, err := client.SavedTicket(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty folder gave %v", err)
	}
	for _, want := range []string{"seat 1 from log\n", "seat 1 from disk\n"} {
		ctx, kill := context.WithCancel(t.Context())
		child := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestProcess$")
		child.Env = append(os.Environ(), "INSTEP_TEST_URL="+url, "INSTEP_TEST_DIR="+dir)
		out, _ := child.StdoutPipe()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		got, _ := bufio.NewReader(out).ReadString('\n')
		kill()
		_ = child.Wait()
		if got != want {
			t.Fatalf("the process said %q, want %q", got, want)
		}
	}
}

func TestASavedTicketThatIsNoGoodBarsNoOtherMatch(t *testing.T) {
	url, dir, solo := serve(t), t.TempDir(), arena.Game
	solo.Seats = 1
	ticket, err := client.Join(t.Context(), url, solo, client.Request{Match: "m"})
	if err != nil {
		t.Fatal(err)
	}
	c := dial(t, ticket, client.Options{SnapshotDir: dir})
	mustFly(t, c)
	c.Close()
	for limit := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if _, err := client.Join(t.Context(), url, solo, client.Request{Match: "m"}); err == nil {
			break // another player has the seat
		} else if time.Now().After(limit) {
			t.Fatal(err)
		}
	}
	if next := join(t, url, client.Request{SnapshotDir: dir}); next.Match == "m" {
		t.Errorf("it got seat %d of the full match", next.Seat)
	}
}

func TestGivingUpSaysWhy(t *testing.T) {
	ticket := join(t, serve(t), client.Request{})
	stranger := sameAnswer(t, "hello")
	for want, locator := range map[string]string{"no longer has the match": another(t), "connecting by websocket": stranger} {
		ticket.URLs, ticket.WebSocket = []string{locator}, "ws"+strings.TrimPrefix(stranger, "http")
		c := dial(t, ticket, client.Options{Transport: "websocket"})
		var err error
		for now := time.Now(); err == nil; now = now.Add(500 * time.Millisecond) {
			err = c.Update(now, arena.Input{})
			time.Sleep(2 * time.Millisecond)
		}
		if !errors.Is(err, client.ErrUnreachable) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "five minutes") != (locator == stranger) {
			t.Errorf("got %q, want it to say %q", err, want)
		}
	}
}

func TestAGameLinksNoServerLibraries(t *testing.T) {
	t.Parallel()
	for target, banned := range map[string][]string{
		"GOOS=linux": {"nats", "prometheus", "quic-go", "cobra"},
		"GOOS=js":    {"nats", "prometheus", "quic-go", "cobra", "net/http"},
	} {
		list := exec.Command("go", "list", "-deps", ".", "..", "../fixed")
		list.Env = append(os.Environ(), target, "CGO_ENABLED=0")
		if target == "GOOS=js" {
			list.Env = append(list.Env, "GOARCH=wasm")
		}
		out, err := list.Output()
		if err != nil || !strings.Contains(string(out), "internal/core/player") {
			t.Fatalf("go list: %v", err)
		}
		for _, name := range banned {
			if strings.Contains(string(out), name) {
				t.Errorf("with %s, a game links %s", target, name)
			}
		}
	}
}

// sameAnswer returns the URL of a server that answers every request with v.
func sameAnswer(t *testing.T, v any) string {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(v) }))
	t.Cleanup(s.Close)
	return s.URL
}
