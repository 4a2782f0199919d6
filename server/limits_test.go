package server_test

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/webtransport-go"

	"github.com/instep/instep/server"
)

func (s *site) connect() net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://")))
	s.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return conn
}

func TestMatchAndSpectatorLimits(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{MaxMatches: 1, MaxSpectators: 5}, game)
	s.do("PUT /v1/matches/m", object{"game": "tug", "settings": object{"max_spectators": 6}}).is(400, "allows 5")
	s.do("PUT /v1/matches/m", object{"game": "tug", "settings": object{"max_spectators": 0}}).is(201)
	s.join(object{"match": "m", "spectate": true}).is(409, `"code":"full"`)
	s.do("PUT /v1/matches/n", object{"game": "tug"}).is(503, `"code":"busy"`)
	s.join(object{"match": "n"}).is(503, "as many matches")
	s.join(object{"match": "m"}).is(200)
	if s.refusals("spectators") != 1 || s.metric("instep_refused_matches_total") != 2 {
		t.Error("the refusals were not counted")
	}
}

func TestJoinRateIsForEachAddress(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{Proxy: true, Secret: secret, JoinRate: 1}, game)
	s.do("PUT /v1/matches/m", object{"game": "tug"}, admin).is(201)
	player := bearer(object{"role": "player", "sub": "ada", "match": "m"})
	var last answer
	for i := 0; i == 0 || last.StatusCode == 200 && i < 100; i++ { // neither a made-up hop nor a neighbour in the /64 is a new address
		last = s.join(nil, player, fmt.Sprintf("X-Forwarded-For: 192.0.2.%d, 2001:db8::%d", i, i))
	}
	if last.is(429, "joins a second").Header.Get("Retry-After") == "" || s.refusals("joins") != 1 {
		t.Error("the refusal has no Retry-After, or was not counted")
	}
	s.join(nil, player, "X-Forwarded-For: 2001:db8:0:1::1").is(200)
}

func TestBodyLimit(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{}, game)
	s.do("POST /v1/join", fmt.Sprintf("%*s", 1<<19, "")+fmt.Sprintf("%*s", 1<<19, `{"game":"tug","version":"1"}`)).is(200)
	for _, rest := range []string{
		"Content-Length: 1048577\r\n\r\n", // refused before any of it comes
		"Transfer-Encoding: chunked\r\n\r\n100001\r\n" + strings.Repeat(" ", 1<<20+1) + "\r\n0\r\n\r\n",
	} {
		conn := s.connect()
		_, _ = io.WriteString(conn, "POST /v1/join HTTP/1.1\r\nHost: localhost\r\n"+rest)
		status := make([]byte, 12)
		_, _ = io.ReadFull(conn, status)
		if string(status) != "HTTP/1.1 413" {
			t.Errorf("got %q", status)
		}
	}
	if s.refusals("body") != 2 {
		t.Error("the refusals were not counted")
	}
}

func TestConnectionLimits(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{MaxConnections: 3}, game)
	ticket := s.join(nil).ticket() // whose connection stays open
	flooder := openWebSocket(t, ticket)
	openWebSocket(t, ticket)
	openWebSocket(t, ticket)
	eventually(t, "three tunnels", func() bool { return s.metric("instep_tunnels") == 3 })
	s.do("GET /v1/ws", nil, "Upgrade: websocket").is(429)

	s.connect()
	s.connect()
	if got, err := io.ReadAll(s.connect()); len(got) > 0 || err != nil || s.refusals("connections") < 2 {
		t.Errorf("a fourth connection got %q, %v", got, err)
	}

	for ctx := deadline(t); flooder.Write(ctx, websocket.MessageBinary, []byte{0}) == nil; {
	}
	eventually(t, "the flood to be cut off", func() bool { return s.metric("instep_tunnels") <= 2 })
	if s.refusals("tunnel_flood")+s.refusals("slow_tunnel") == 0 || s.metric(`instep_dropped_packets_total{reason="malformed"}`) == 0 {
		t.Error("the flood was not counted")
	}
}

func TestSlowClientsAreCutOff(t *testing.T) {
	t.Parallel()
	if os.Getenv("INSTEP_LONG") == "" {
		t.Skip("set INSTEP_LONG=1: it waits out the timeouts")
	}
	s := start(t, server.Config{}, game)
	ticket := s.join(nil).ticket()
	var wg sync.WaitGroup
	for sent, want := range map[string]string{
		"":                          "",
		"GET /healthz HTTP/1.1\r\n": "",
		"POST /v1/join HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{": "HTTP/1.1 408",
	} {
		conn := s.connect()
		wg.Go(func() {
			_, _ = io.WriteString(conn, sent)
			if got, err := io.ReadAll(conn); err != nil || !strings.HasPrefix(string(got), want) {
				t.Errorf("after %q: got %q, %v", sent, got, err)
			}
		})
	}
	handshake(t, ticket, dialWebSocket(t, ticket)) // and then neither reads nor writes
	ticketless, ctx := openWebSocket(t, ticket), deadline(t)
	for ticketless.Write(ctx, websocket.MessageBinary, []byte("hello")) == nil {
		time.Sleep(100 * time.Millisecond)
	}
	wg.Wait()
	eventually(t, "all five to be counted", func() bool { return s.refusals("slow_tunnel") == 2 && s.refusals("slow_http") == 3 })
}

func TestWebTransportConnectionLimit(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{MaxConnections: 2}, game)
	ticket := s.join(nil).ticket() // whose connection is the first
	dialer := &webtransport.Transport{TLSClientConfig: pinned(ticket)}
	defer dialer.Close()
	var open *webtransport.Session
	dial := func() bool {
		_, session, err := dialer.Dial(deadline(t), ticket.WebTransport, nil)
		open = cmp.Or(session, open)
		return err == nil
	}
	if !dial() || dial() || s.refusals("connections") == 0 {
		t.Fatal("want one session, and then a refusal that is counted")
	}
	_ = open.CloseWithError(0, "")
	eventually(t, "room for another", dial)
}
