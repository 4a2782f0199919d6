package server_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/server"
)

func TestMismatchTakesNoSeat(t *testing.T) {
	t.Parallel()
	for name, games := range map[string][]instep.AnyGame{"referee": {game}, "relay": nil} {
		t.Run(name, func(t *testing.T) {
			s := start(t, server.Config{}, games...)
			first := object{"match": "m", "tick_rate": 30, "seats": 2}
			if games == nil {
				first["layout"] = "7"
			} else {
				s.join(object{"match": "m", "version": "2"}).is(409, `"code":"version"`, `version "1"`, `version "2"`)
				s.join(object{"version": "2", "simulate": "off", "tick_rate": 30, "seats": 2}).is(409, `"code":"version"`)
				s.do("GET /v1/matches/m", nil).is(404)
			}
			s.join(first).is(200)
			s.join(object{"match": "m", "version": "2"}).is(409, `"code":"version"`, `version "1"`, `version "2"`)
			s.join(object{"match": "m", "layout": "8"}).is(409, `"code":"version"`, "0000000000000008")
			s.join(object{"match": "m", "game": "chess"}).is(409, `"code":"version"`, `"tug"`, `"chess"`)
			s.join(object{"match": "m", "protocol": 2}).is(409, `"code":"version"`, "version 1", "version 2")
			if seat := s.join(object{"match": "m"}).ticket().Seat; seat != 1 {
				t.Errorf("the second player has seat %d", seat)
			}
			s.join(object{"match": "m"}).is(409, `"code":"full"`)
		})
	}
}

func TestBadJoinsMakeNoMatch(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{}, game)
	long := strings.Repeat("x", 129)
	for want, fields := range map[string]object{
		"names no game":         {"game": ""},
		"match ID has 129":      {"match": long},
		"player ID is 129":      {"player": long},
		"tick_rate is 121":      {"tick_rate": 121},
		"seats is -1":           {"seats": -1},
		"seats cannot be":       {"seats": "two"},
		"options is 65537":      {"options": make([]byte, 64<<10+1)},
		"no such rope":          {"options": []byte("bad")},
		"unknown mode":          {"mode": "turns"},
		"statesync needs":       {"mode": "statesync", "simulate": "off"},
		"delay_ms is -1":        {"spectate": true, "delay_ms": -1},
		"can only relay":        {"game": "chess"},
		"leave simulate off":    {"game": "chess", "tick_rate": 1, "seats": 2, "simulate": "live"},
		"the game's name is 12": {"game": long, "tick_rate": 1, "seats": 2},
	} {
		s.join(fields).is(400, want)
	}
	for _, body := range []string{"", "[]", "{", `{"game":"tug"} x`} {
		s.do("POST /v1/join", body).is(400)
	}
	s.join(object{"match": "m", "spectate": true}).is(404)
	s.join(object{"spectate": true}).is(404)
	s.do("GET /v1/join", nil).is(405, "POST")
	s.do("GET /v2/join", nil).is(404, `"code":"not_found"`)
	s.do("GET /v1/matches", nil).is(200, `"matches":[]`)
}

func TestJoinersWhoNameNoMatchMeet(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{}, game)
	s.do("PUT /v1/matches/private", object{"game": "tug", "seats": 4, "roster": []object{{"id": "ada"}}}).is(201)
	matches := make([]string, 20)
	var wg sync.WaitGroup
	for i := range matches {
		wg.Go(func() { matches[i] = s.join(object{"mode": "rollback"}).ticket().Match })
	}
	wg.Wait()
	slices.Sort(matches)
	matches = slices.Compact(matches)
	if len(matches) != 10 || slices.Contains(matches, "private") {
		t.Errorf("20 players are in %v, want 10 new matches", matches)
	}

	waiting := s.join(nil).ticket()
	if got := s.join(object{"mode": "lockstep"}).ticket(); got.Mode != instep.Lockstep {
		t.Errorf("asked for lockstep and got %v", got.Mode)
	}
	if got := s.join(object{"proof": append(waiting.Key, waiting.Sealed...)}).ticket(); got.Match != waiting.Match || got.Seat != waiting.Seat {
		t.Errorf("with its proof a player got seat %d of %s, want its own", got.Seat, got.Match)
	}
	if got := s.join(object{"spectate": true}).ticket(); got.Seat != instep.NoSeat {
		t.Errorf("a spectator has seat %d", got.Seat)
	}
}

func TestTakingASeatAgainNeedsItsTicket(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{}, game)
	bob := s.join(object{"match": "m", "player": "bob"}).ticket()
	ada := s.join(object{"match": "m", "player": "ada"}).ticket()
	other := s.join(object{"match": "n", "player": "ada"}).ticket()
	for _, proof := range [][]byte{
		{},
		slices.Concat(bob.Key, bob.Sealed),
		slices.Concat(other.Key, other.Sealed),
		slices.Concat(bob.Key, ada.Sealed), // the sealed part crosses the network in the clear
		ada.Key,
	} {
		s.join(object{"match": "m", "player": "ada", "proof": proof}).is(409, `"code":"seated"`)
	}
	handshake(t, ada, dialUDP(t, ada))
	again := s.join(object{"match": "m", "player": "ada", "proof": slices.Concat(ada.Key, ada.Sealed)}).ticket()
	if again.Seat != ada.Seat {
		t.Errorf("got seat %d, want %d", again.Seat, ada.Seat)
	}
}

func TestWhatAJoinerMayChoose(t *testing.T) {
	t.Parallel()
	asked := object{"match": "m", "player": "eve", "mode": "lockstep", "simulate": "off", "tick_rate": 60, "seats": 5, "seed": "42", "options": []byte("x")}
	granted := []string{`"mode":"lockstep"`, `"simulate":"off"`, `"tick_rate":60`, `"seats":5`, `"seed":"42"`, `"options":"eA=="`}
	for name, c := range map[string]struct {
		config server.Config
		put    bool
		want   []string
	}{
		"all, on a plain server":          {want: granted},
		"not what the operator set":       {config: server.Config{Simulate: "on-demand"}, want: slices.Delete(slices.Clone(granted), 1, 2)},
		"only the mode, with a secret":    {config: server.Config{Secret: secret}, want: granted[:1]},
		"nothing, in the backend's match": {put: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.config, game)
			if c.put {
				must(0, s.Create(t.Context(), "m", server.Match{Game: "tug"}))
			}
			ticket := s.join(asked, bearer(object{"role": "player", "sub": "ada"})).ticket()
			if (ticket.Player == "ada") != (c.config.Secret != "") {
				t.Errorf("the player is %q", ticket.Player)
			}
			got := string(s.do("GET /v1/matches/m", nil, admin).is(200).body)
			for _, field := range granted {
				if strings.Contains(got, field) != slices.Contains(c.want, field) {
					t.Errorf("%s: granted is %v in %s", field, strings.Contains(got, field), got)
				}
			}
		})
	}
}

func TestATokenCannotUncoverWhatAGameHides(t *testing.T) {
	t.Parallel()
	hiding := game
	hiding.Mode = instep.StateSync
	s := start(t, server.Config{Secret: secret}, hiding)
	cheat := s.join(object{"mode": "rollback"}, bearer(object{"role": "player", "sub": "eve"})).ticket()
	other := s.join(object{"mode": "lockstep"}, bearer(object{"role": "player", "sub": "bob"})).ticket()
	if cheat.Mode != instep.StateSync || other.Match != cheat.Match {
		t.Errorf("one plays %v in %s, and the other %v in %s", cheat.Mode, cheat.Match, other.Mode, other.Match)
	}
}

func TestCreateReadsSimulateInAnyLetterCase(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{}, game)
	must(0, s.Create(t.Context(), "m", server.Match{Game: "tug", Simulate: "Live"}))
	s.do("GET /v1/matches/m", nil).is(200, `"simulate":"live"`)
	if err := s.Create(t.Context(), "n", server.Match{Game: "tug", Simulate: "all"}); err == nil || !strings.Contains(err.Error(), "on-demand") {
		t.Errorf("got %v", err)
	}
}

func TestAfterAMatch(t *testing.T) {
	t.Parallel()
	player := bearer(object{"role": "player", "sub": "ada", "match": "m"})
	for _, c := range []struct {
		config server.Config
		rejoin int
	}{{server.Config{}, 200}, {server.Config{Secret: secret}, 410}, {server.Config{Data: t.TempDir()}, 410}} {
		s := start(t, c.config, game)
		ticket := s.join(object{"match": "m"}, player).ticket()
		locate := func() answer { return s.do("POST /v1/locate", object{"sealed": ticket.Sealed}) }
		locate().is(200, ticket.UDP)
		s.do("POST /v1/matches/m/abort", nil, admin).is(200)
		eventually(t, "the match to close", func() bool { return locate().StatusCode == 410 && s.metric("instep_matches") == 0 })
		eventually(t, "the server's last word", func() bool { return s.join(object{"match": "m"}, player).StatusCode == c.rejoin })
		locate().is(410)
		s.do("POST /v1/locate", object{"sealed": ticket.Sealed[1:]}).is(404)
	}
}
