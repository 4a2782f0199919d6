package server_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/cluster/natstest"
	"github.com/instep/instep/server"
)

// startCluster starts a node for each list of games, and waits until they know one another.
func startCluster(t *testing.T, c server.Config, games ...[]instep.AnyGame) (nodes []*site) {
	c.NATS = natstest.Start(t, 1).URL
	for _, linked := range games {
		nodes = append(nodes, start(t, c, linked...))
	}
	probe := nodes[0].join(object{"match": "probe"}, bearer(object{"role": "player", "sub": "ada"})).ticket()
	for _, n := range nodes {
		eventually(t, "the nodes to meet", func() bool {
			a := n.do("POST /v1/locate", object{"sealed": probe.Sealed})
			return a.StatusCode == 200 && len(decode[match.Addresses](a.body).URLs) == len(nodes)
		})
	}
	return nodes
}

func TestAnyNodeAnswersAnyRoute(t *testing.T) {
	t.Parallel()
	h, linked := newHook(t, 0), []instep.AnyGame{game}
	nodes := startCluster(t, server.Config{Secret: secret, Webhook: h.url}, linked, linked, nil)
	relay := nodes[2]

	for i := range 8 {
		relay.do(fmt.Sprint("PUT /v1/matches/m", i), object{"game": "tug"}, admin).is(201, `"simulate":"live"`)
	}
	if a, b, c := nodes[0].metric("instep_matches"), nodes[1].metric("instep_matches"), relay.metric("instep_matches"); a < 2 || b < 2 || c > 0 {
		t.Errorf("the nodes have %v, %v and %v matches; want them shared by the two that have the game", a, b, c)
	}
	relay.do("PUT /v1/matches/old", object{"game": "tug", "version": "0", "tick_rate": 30, "seats": 2}, admin).is(409, `"code":"version"`)

	player := bearer(object{"role": "player", "sub": "ada", "match": "m0"})
	first := relay.join(nil, player).ticket()
	handshake(t, first, dialUDP(t, first))
	for _, n := range nodes {
		n.do("PUT /v1/matches/m0", object{"game": "tug"}, admin).is(200)
		n.do("GET /v1/matches/m0", nil, admin).is(200, `"player":"ada"`)
		n.do("GET /v1/matches/m0", nil, "Instep-Hops: 1 guess").is(401)
		n.do("GET /v1/matches?limit=8", nil, admin).is(200, `"id":"m7"`, `"next":"m7"`)
		n.do("GET /v1/matches/m0/replay", nil, admin).is(200)
		n.do("POST /v1/locate", object{"sealed": first.Sealed}).is(200, first.UDP)
		joined := n.join(nil, player, "Origin: http://localhost:1").is(200, first.UDP)
		if origins := joined.Header.Values("Access-Control-Allow-Origin"); len(origins) != 1 {
			t.Errorf("Access-Control-Allow-Origin is %q", origins)
		}
	}
	relay.do("POST /v1/matches/m0/kick", object{"player": "ada"}, admin).is(200)
	relay.do("POST /v1/matches/m0/abort", nil, admin).is(200)
	if r := h.next(t); r.ID != "m0" {
		t.Errorf("the webhook got %+v", r)
	}
	for _, n := range nodes {
		eventually(t, "the match to be over", func() bool { return n.do("POST /v1/locate", object{"sealed": first.Sealed}).StatusCode == 410 })
		n.do("GET /v1/matches/m0", nil, admin).is(200, `"ending":"aborted"`)
	}
}

func TestJoinersAtDifferentNodesMeet(t *testing.T) {
	t.Parallel()
	linked := []instep.AnyGame{game}
	nodes := startCluster(t, server.Config{}, linked, linked, linked)
	seats := make([]string, 6)
	var wg sync.WaitGroup
	for i := range seats {
		wg.Go(func() {
			wide := game
			wide.Seats = len(seats)
			ticket, err := client.Join(t.Context(), nodes[i%3].URL(), wide, client.Request{Match: "m"})
			seats[i] = fmt.Sprint(ticket.Seat, err)
		})
	}
	wg.Wait()
	slices.Sort(seats)
	if strings.Join(seats, "") != "0 <nil>1 <nil>2 <nil>3 <nil>4 <nil>5 <nil>" {
		t.Errorf("six joins of one new match got %q", seats)
	}
	// The only free seat is in the probe's match, wherever that is.
	for _, n := range nodes {
		if n.metric("instep_matches") == 0 {
			eventually(t, "word of the probe", func() bool { return n.join(object{"spectate": true}).StatusCode == 200 })
			n.join(nil).is(200, `"match":"probe"`)
			break
		}
	}
}

func TestStoppingHandsMatchesOver(t *testing.T) {
	t.Parallel()
	linked := []instep.AnyGame{game}
	nodes := startCluster(t, server.Config{}, linked, linked)
	players := party{
		nodes[0].dial(game, client.Request{Match: "m"}, client.Options{}),
		nodes[1].dial(game, client.Request{Match: "m"}, client.Options{Transport: "websocket"}),
	}
	players.advance(t, 10)
	if !strings.Contains(string(nodes[0].do("GET /v1/status", nil).body), `"id":"m"`) {
		slices.Reverse(nodes)
	}
	nodes[0].stop()
	players.advance(t, 30)
	nodes[1].do("GET /v1/status", nil).is(200, `"id":"m"`)
	players.finish(t)
	nodes[1].do("GET /v1/matches/m", nil).is(200, `"ending":"finished"`)
}

func TestAClientThatReturnsToAClusterAfterTheEndGetsTheOutcome(t *testing.T) {
	t.Parallel()
	s := startCluster(t, server.Config{}, []instep.AnyGame{game})[0]
	ticket := s.join(object{"match": "m"}).ticket()
	s.do("POST /v1/matches/m/abort", object{"reason": "rain"}).is(200)
	eventually(t, "the match to close", func() bool { return s.do("POST /v1/locate", object{"sealed": ticket.Sealed}).StatusCode == 410 })
	back := party{{Client: must(client.Dial(t.Context(), game, client.Ticket(ticket), client.Options{}))}}
	defer back[0].Close()
	back.until(t, "the end", func(g *gamer) bool { return g.err != nil })
	if o := back[0].Status().Outcome; back[0].err != client.ErrMatchOver || o == nil || o.Reason != "rain" {
		t.Errorf("got %v and %+v", back[0].err, o)
	}
}
