package demo

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/tools/page"
)

func arenaSite(t *testing.T, ready func(url string)) (Site, Matches) {
	r, err := rules.Of(arena.Game)
	if err != nil {
		t.Fatal(err)
	}
	return Site{Listen: "127.0.0.1:0", Page: page.Config{Game: arena.Game, Name: r.Name}, Status: &Status{To: io.Discard}, Ready: ready},
		Matches{Rules: r, Bots: 2}
}

func TestTimedDemoEndsWithItsReport(t *testing.T) {
	t.Parallel()
	site, matches := arenaSite(t, func(string) {})
	matches.Duration = time.Second
	if r, err := site.Play(t.Context(), matches); err != nil || !r.Agree || r.FinalTick != 30 || len(r.Seats) != 2 {
		t.Fatalf("%v\n%v", err, r)
	}
}

func TestLobbyKeepsAMatchForEachMode(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	site, matches := arenaSite(t, func(url string) {
		defer stop()
		ask := func(mode, origin string) string {
			req, _ := http.NewRequest(http.MethodPost, url+"/match?mode="+mode, nil)
			req.Header.Set("Origin", origin)
			res, err := http.DefaultClient.Do(req)
			if err != nil {
				return err.Error()
			}
			defer res.Body.Close()
			body, _ := io.ReadAll(res.Body)
			return res.Status[:4] + string(body)
		}
		first := ask("lockstep", url)
		for _, id := range []string{first[4:], ask("rollback&id=mine", url)[4:]} {
			var match struct {
				Settings struct {
					SeatKept int `json:"seat_kept_ms"`
				}
			}
			res, err := http.Get(url + "/v1/matches/" + id)
			if err == nil {
				err = errors.Join(json.NewDecoder(res.Body).Decode(&match), res.Body.Close())
			}
			if err != nil || match.Settings.SeatKept != 30_000 {
				t.Errorf("%s keeps a closed tab's seat for %d ms: %v", id, match.Settings.SeatKept, err)
			}
		}
		for _, c := range []struct{ got, want string }{
			{first, "200 lockstep-"},
			{ask("LockStep", url), first},
			{ask("statesync", url), "200 statesync-"},
			{ask("lockstep&id=mine", url), "200 mine"},
			{ask("chess", url), `400 unknown mode "chess"`},
			{ask("framesync", "https://elsewhere.example"), "403 "},
		} {
			if !strings.HasPrefix(c.got, c.want) {
				t.Errorf("got %q, want %q", c.got, c.want)
			}
		}
	})
	if r, err := site.Play(ctx, matches); r != nil || err != nil {
		t.Errorf("a stopped demo gave %v, %v", r, err)
	}
}

func TestTakenPortSaysWhatToDo(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	site, matches := arenaSite(t, func(string) { t.Error("it started") })
	site.Listen = taken.Addr().String()
	if _, err := site.Play(t.Context(), matches); err == nil || !strings.Contains(err.Error(), "--listen") {
		t.Errorf("got %v", err)
	}
}
