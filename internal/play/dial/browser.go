//go:build js

package dial

import (
	"context"
	"errors"
	"syscall/js"
	"time"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
)

type object = map[string]any

var (
	window     = js.Global()
	uint8Array = window.Get("Uint8Array")
	// ignore keeps a promise whose failure is expected out of the console.
	ignore = js.FuncOf(func(js.Value, []js.Value) any { return nil })
)

// Transports returns those that this browser has, best first.
func Transports() []Transport {
	if window.Get("WebTransport").Truthy() {
		return []Transport{WebTransport, WebSocket}
	}
	return []Transport{WebSocket}
}

// Post sends a JSON body, with a bearer token unless that is empty.
func Post(ctx context.Context, url, token string, body []byte) (status int, answer []byte, err error) {
	defer catch(&err)
	headers := object{"Content-Type": "application/json"}
	if token != "" {
		headers["Authorization"] = "Bearer " + token
	}
	controller := window.Get("AbortController").New()
	defer controller.Call("abort")
	resp, err := await(ctx, window.Call("fetch", url, object{
		"method": "POST", "headers": headers, "body": toJS(body), "signal": controller.Get("signal"),
	}))
	if err != nil {
		return 0, nil, err
	}
	buffer, err := await(ctx, resp.Call("arrayBuffer"))
	if err != nil {
		return 0, nil, err
	}
	answer = make([]byte, min(buffer.Get("byteLength").Int(), maxAnswer))
	js.CopyBytesToGo(answer, uint8Array.New(buffer))
	return resp.Get("status").Int(), answer, nil
}

// Permanent reports whether an error of Post would only come again. A browser does not say
// why a request failed.
func Permanent(error) bool { return false }

// await waits for a promise. It must not be called inside a js.Func.
func await(ctx context.Context, promise js.Value) (js.Value, error) {
	settled := make(chan js.Value, 1)
	var then js.Func
	then = js.FuncOf(func(_ js.Value, args []js.Value) any {
		then.Release()
		settled <- args[0].Index(0)
		return nil
	})
	window.Get("Promise").Call("allSettled", []any{promise}).Call("then", then)
	select {
	case result := <-settled:
		if result.Get("status").String() == "rejected" {
			return js.Value{}, thrown(result.Get("reason"))
		}
		return result.Get("value"), nil
	case <-ctx.Done():
		return js.Value{}, ctx.Err()
	}
}

func thrown(v js.Value) error { return errors.New(window.Call("String", v).String()) }

// catch turns an exception, such as that for a malformed URL, into an error.
func catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case js.Error:
		*err = thrown(p.Value)
	default:
		panic(p)
	}
}

func toJS(b []byte) js.Value {
	array := uint8Array.New(len(b))
	js.CopyBytesToJS(array, b)
	return array
}

func open(ctx context.Context, t Transport, at match.Addresses, receive func([]byte)) (_ Conn, err error) {
	defer catch(&err)
	packet := make([]byte, link.MaxPacket+1) // so that the link sees an oversized one as such
	deliver := func(array js.Value) { receive(packet[:js.CopyBytesToGo(packet, array)]) }
	if t == WebTransport {
		return openWebTransport(ctx, at, deliver)
	}
	return openWebSocket(ctx, at.WebSocket, deliver)
}

type webSocket struct {
	js.Value
	listener js.Func
}

var webSocketEvents = []string{"open", "message", "close"}

func openWebSocket(ctx context.Context, url string, deliver func(js.Value)) (Conn, error) {
	opened := make(chan error, 2)
	s := &webSocket{Value: window.Get("WebSocket").New(url)}
	s.Set("binaryType", "arraybuffer")
	s.listener = js.FuncOf(func(_ js.Value, args []js.Value) any {
		switch event := args[0]; event.Get("type").String() {
		case "open":
			opened <- nil
		case "close":
			opened <- errors.New("the socket was refused")
		default:
			deliver(uint8Array.New(event.Get("data")))
		}
		return nil
	})
	for _, event := range webSocketEvents {
		s.Call("addEventListener", event, s.listener)
	}
	var err error
	select {
	case err = <-opened:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *webSocket) Send(packet []byte) {
	const open = 1
	if s.Get("readyState").Int() == open && s.Get("bufferedAmount").Int() < maxQueued*link.MaxPacket {
		s.Call("send", toJS(packet))
	}
}

func (s *webSocket) Close() {
	for _, event := range webSocketEvents {
		s.Call("removeEventListener", event, s.listener)
	}
	s.listener.Release()
	s.Call("close")
}

// maxAge is how long a datagram may wait in a browser. The link sends again what is still needed.
const maxAge = 300 * time.Millisecond

type webTransport struct {
	session, writer js.Value
	flowed          time.Time // when no write was last waiting
}

func openWebTransport(ctx context.Context, at match.Addresses, deliver func(js.Value)) (Conn, error) {
	options := object{"congestionControl": "low-latency"}
	if len(at.CertHashes) > 0 {
		var hashes []any
		for _, hash := range at.CertHashes {
			hashes = append(hashes, object{"algorithm": "sha-256", "value": toJS(hash)})
		}
		options["serverCertificateHashes"] = hashes
	}
	session := window.Get("WebTransport").New(at.WebTransport, options)
	session.Get("closed").Call("catch", ignore)
	if _, err := await(ctx, session.Get("ready")); err != nil {
		session.Call("close")
		return nil, err
	}
	datagrams := session.Get("datagrams")
	// By default a browser keeps one unread datagram, and makes each write wait for the one
	// before: in a tab that is short of CPU, that is a frame for each. The standard has
	// renamed these settings.
	for _, way := range []string{"incoming", "outgoing"} {
		datagrams.Set(way+"HighWaterMark", maxQueued)
		datagrams.Set(way+"MaxBufferedDatagrams", maxQueued)
		datagrams.Set(way+"MaxAge", maxAge.Milliseconds())
	}
	writable := datagrams.Get("writable")
	if !writable.Truthy() {
		writable = datagrams.Call("createWritable")
	}
	reader := datagrams.Get("readable").Call("getReader")
	go func() {
		for {
			next, err := await(context.Background(), reader.Call("read"))
			if err != nil || next.Get("done").Bool() {
				return
			}
			deliver(next.Get("value"))
		}
	}()
	return &webTransport{session: session, writer: writable.Call("getWriter")}, nil
}

func (t *webTransport) Send(packet []byte) {
	room, now := t.writer.Get("desiredSize"), time.Now()
	if room.IsNull() {
		return
	}
	if room.Int() > 0 {
		t.flowed = now
	}
	// Writes that wait in the stream never expire, so none is put behind old ones.
	if room.Int() > -maxQueued && now.Sub(t.flowed) < maxAge {
		t.writer.Call("write", toJS(packet)).Call("catch", ignore)
	}
}

// Close waits on the browser's timer, since closing a session discards its unsent datagrams.
func (t *webTransport) Close() {
	window.Call("setTimeout", t.session.Get("close").Call("bind", t.session), 100)
}
