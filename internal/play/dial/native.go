//go:build !js

package dial

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
)

// linger is the longest that Close waits for unsent packets.
const linger = 250 * time.Millisecond

// Transports returns those that this platform has, best first.
func Transports() []Transport { return []Transport{UDP, WebSocket} }

// Post sends a JSON body, with a bearer token unless that is empty.
func Post(ctx context.Context, url, token string, body []byte) (status int, answer []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	req.Close = true // the next post comes after an outage, which a kept connection would not survive
	req.Header.Set("Content-Type", "application/json")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil, errors.Unwrap(err) // a *url.Error, which only adds the URL
	}
	defer resp.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	return resp.StatusCode, answer, err
}

// Permanent reports whether an error of Post would only come again: the name does not exist,
// the URL is malformed, or TLS cannot be agreed on.
func Permanent(err error) bool {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dns.IsNotFound
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		_, malformed := errors.AsType[*net.AddrError](err)
		return malformed || op.Op == "remote error"
	}
	return !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF)
}

func open(ctx context.Context, t Transport, at match.Addresses, receive func([]byte)) (Conn, error) {
	if t == UDP {
		return openUDP(ctx, at.UDP, receive)
	}
	return openWebSocket(ctx, at.WebSocket, receive)
}

func openWebSocket(ctx context.Context, url string, receive func([]byte)) (Conn, error) {
	socket, _, err := websocket.Dial(ctx, url, nil)
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(link.MaxPacket)
	go func() {
		var packet bytes.Buffer
		for {
			_, message, err := socket.Reader(context.Background())
			if err != nil {
				return
			}
			packet.Reset()
			if _, err := packet.ReadFrom(message); err != nil {
				return
			}
			receive(packet.Bytes())
		}
	}()
	write := func(packet []byte) { _ = socket.Write(context.Background(), websocket.MessageBinary, packet) }
	finish := func() { socket.Close(websocket.StatusNormalClosure, "") }
	// CloseNow waits for a Close that has begun, which gives up on a dead peer only after seconds.
	return newWriter(write, finish, func() { go func() { _ = socket.CloseNow() }() }), nil
}

// A writer is a Conn that waits for its socket on a goroutine of its own.
type writer struct {
	queue      Queue
	wake       chan struct{}
	stop, done chan struct{}
	release    func()
}

// newWriter calls write for each packet, and finish after the last. release
// frees the socket, and must make those two return.
func newWriter(write func([]byte), finish, release func()) *writer {
	w := &writer{wake: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{}), release: release}
	go func() {
		defer close(w.done)
		for stopped := false; !stopped; {
			select {
			case <-w.wake:
			case <-w.stop:
				stopped = true
			}
			w.queue.Drain(func(_ time.Time, packet []byte) { write(packet) })
		}
		finish()
	}()
	return w
}

func (w *writer) Send(packet []byte) {
	w.queue.Put(packet)
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *writer) Close() {
	close(w.stop)
	select {
	case <-w.done:
	case <-time.After(linger):
	}
	w.release()
}
