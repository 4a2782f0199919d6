package wire

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/snapshot"
)

// A manual is docs/internals/protocol.md. Its samples are the protocol's golden files:
// shipped clients depend on them, so one that fails needs a new link.Version.
type manual struct {
	*testing.T
	page []byte
}

func openManual(t *testing.T) manual {
	page, err := os.ReadFile("../../../docs/internals/protocol.md")
	return manual{t, must(page, err)}
}

func (m manual) has(name string, b []byte) {
	m.Helper()
	if !regexp.MustCompile(fmt.Sprintf("(?m)^\\| %s \\|.* `% x` \\|", name, b)).Match(m.page) {
		m.Errorf("the manual differs: %s is % x", name, b)
	}
}

func (m manual) hasJSON(name string, v any) {
	m.Helper()
	if b := must(json.Marshal(v)); !bytes.Contains(bytes.Join(bytes.Fields(m.page), nil), b) {
		m.Errorf("the manual differs: %s is %s", name, b)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// counting stands in for randomness.
func counting(from byte) io.Reader {
	b := make([]byte, 64)
	for i := range b {
		b[i] = from + byte(i)
	}
	return bytes.NewReader(b)
}

func TestManualsConnection(t *testing.T) {
	m := openManual(t)
	m.hasJSON("join", match.Join{
		Protocol: link.Version, Game: "arena", Version: "1", Match: "m1", Player: "p1", Mode: new(instep.FrameSync), TickRate: 30, Seats: 4,
	})
	wall, from := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), link.Addr{AddrPort: netip.MustParseAddrPort("192.0.2.1:4000")}
	gate, claims := link.NewGate([]byte("secret")), link.Claims{Match: "m1", Instance: 77, Seat: 2, Grant: 1, Expires: wall.Add(24 * time.Hour)}
	key, sealed := gate.Issue(claims, counting(0))
	m.hasJSON("ticket", match.Ticket{
		Protocol: link.Version, Match: "m1", Instance: 77, Game: "arena", Version: "1", Mode: instep.FrameSync,
		Player: "p1", Seat: 2, Key: key, Sealed: sealed, Expires: claims.Expires,
		Addresses: match.Addresses{UDP: "127.0.0.1:7420", WebSocket: "ws://127.0.0.1:7420/v1/ws", URLs: []string{"http://127.0.0.1:7420"}},
	})

	dialer := link.NewDialer(0, key, sealed, counting(0x40))
	m.has("first hello", dialer.Hello())
	_, retry, _ := gate.Handshake(wall, from, dialer.Hello())
	m.has("retry", retry)
	must(dialer.Receive(0, retry))
	caller, _, _ := gate.Handshake(wall, from, dialer.Hello())
	server, accept := caller.Accept(0, link.ID(1, 2), counting(0x50))
	m.has("accept", accept)
	m.has("refuse", caller.Refuse(link.Kicked))
	client := must(dialer.Receive(0, accept))
	keys := must(hkdf.Key(sha256.New, key, must(io.ReadAll(counting(0x40)))[:32], "instep link", 32))
	m.has("both keys", keys)

	var scratch link.Scratch
	first := func(name string, c *link.Conn, now time.Duration, key []byte) (packet []byte) {
		c.Flush(&scratch, now, func(_ link.Addr, b []byte) { packet = slices.Clone(b) })
		gcm := must(cipher.NewGCM(must(aes.NewCipher(key))))
		m.has(name, packet)
		m.has(name+", opened", must(gcm.Open(nil, []byte{11: 1}, packet[6:], packet[:6])))
		return packet
	}
	client.Control.Out.Tape().AppendMessage(new(Coder).Encode(&Ready{}))
	client.Live.Out.Tape().Append(writeInputs(Input{Tick: 1, Data: []byte{7}}))
	server.Live.In.Limit, server.Control.In.Limit = MaxSmall, MaxSmall
	must(server.Open(&scratch, 0, from, first("client packet", client, 0, keys[:16])))
	server.Datagram(new(Coder).Encode(&Dispute{Tick: 300}))
	first("server packet", server, 5*time.Millisecond, keys[16:])
}

func TestManualsMessages(t *testing.T) {
	m := openManual(t)
	for _, sample := range samples {
		m.has(reflect.TypeOf(sample).Elem().Name(), new(Coder).Encode(sample))
	}
	m.has("inputs", writeInputs(
		Input{Tick: 300, Data: []byte{1, 2, 3}}, Input{Tick: 301, Data: []byte{1, 2, 3}},
		Input{Tick: 302, Data: []byte{1, 9, 3}, Orders: true, After: 250}))
	packed := []byte{3, 0x4b, 0x4c, 0x4a, 6, 0} // compressors differ, so only unpacking is fixed
	m.has("packed", packed)
	if string(must(snapshot.Unpack(packed))) != "abc" {
		t.Error("the packed sample holds something else")
	}
}

func TestManualsLog(t *testing.T) {
	m, w := openManual(t), matchlog.NewWriter(2)
	seal := func(name string, final instep.Tick) {
		start := w.Tape().End()
		w.Seal(final)
		m.has(name, w.Tape().Slice(start, w.Tape().End()))
	}
	w.Join(1, 2, instep.Player{ID: "p"})
	w.Input(1, 2, []byte{1, 2})
	seal("block 1", 0)
	w.Input(1, 3, []byte{1, 2})
	seal("block 2", 2)
	w.Input(1, 5, []byte{1, 7})
	seal("block 3", 4)
	var key matchlog.Key
	w.Key(&key)
	m.has("key", key.Lanes)
	w.Away(1)
	seal("block 4", 6)
	w.Leave(1)
	seal("block 5", 9)
}
