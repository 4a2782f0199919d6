package link

import (
	"bytes"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestWindowActsLikeASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w window
		set, newest := map[uint64]bool{}, uint64(0)
		holds := func(n uint64) bool { return set[n] && newest-n < 64 }
		for _, jump := range rapid.SliceOf(rapid.IntRange(-70, 70)).Draw(t, "jumps") {
			n := uint64(max(1, int(newest)+jump))
			if want := set[n] || n+64 <= newest; w.stale(n) != want {
				t.Fatalf("stale(%d) is %v", n, !want)
			} else if !want {
				w.add(n)
				set[n], newest = true, max(newest, n)
			}
		}
		first, mask := rapid.Uint64Range(1, newest+2).Draw(t, "first"), rapid.Uint64().Draw(t, "mask")
		want := false
		for i := range uint64(64) {
			want = want || mask>>i&1 == 1 && holds(first+i)
		}
		if w.meets(first, mask) != want {
			t.Fatalf("%+v meets %d, %b: want %v", w, first, mask, want)
		}
	})
}

func TestAckRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := window{newest: rapid.Uint64Range(1, 1<<40).Draw(t, "newest"), bits: ^rapid.Uint64().Draw(t, "gaps") | 1}
		hold := time.Duration(rapid.IntRange(0, 300).Draw(t, "hold")) * time.Millisecond
		sent := w.newest + rapid.Uint64Range(0, 1<<ackBits-1).Draw(t, "since")
		got, held, rest, ok := readAck(append(appendAck(nil, w, hold), 9), sent)
		w.bits &= 1<<33 - 1
		if !ok || got != w || held != min(hold, noHold*time.Millisecond) || !bytes.Equal(rest, []byte{9}) {
			t.Fatalf("got %+v, %v, %x, %v; want %+v, %v", got, held, rest, ok, w, hold)
		}
	})
}

func TestBadPacketsChangeNothing(t *testing.T) {
	p := connect(t, 1)
	p.client.Live.Out.Tape().Append([]byte("input"))
	packet := p.capture(p.client)[0]
	open := func(b []byte) error {
		_, err := p.server.Open(&p.scratch, 0, elsewhere, b)
		return err
	}
	damage(packet, func(b []byte) {
		if open(b) == nil {
			t.Errorf("took %x", b)
		}
	})
	if err := open(append(packet, make([]byte, MaxPacket)...)); err != Oversized {
		t.Errorf("an oversized packet: %v", err)
	}
	if err := open(p.capture(p.server)[0]); err != Forged {
		t.Errorf("the server's own packet: %v", err)
	}
	if p.server.Received.Packets != 0 || p.server.path.token != nil {
		t.Fatal("a bad packet left a trace")
	}
	if err := open(packet); err != nil || string(p.server.Live.In.Bytes()) != "input" {
		t.Fatalf("the real packet gave %q, %v", p.server.Live.In.Bytes(), err)
	}
	if err := open(packet); err != Replayed {
		t.Errorf("the real packet again: %v", err)
	}
}

func TestPacketNumbersOutgrowTheirSixteenBits(t *testing.T) {
	p := connect(t, 1)
	first := p.capture(p.client)[0]
	for range 5 {
		p.client.number += 30_000
		p.client.flight = flight{last: p.client.number}
		p.client.Control.Out.Tape().Append([]byte("x"))
		p.run(time.Second)
	}
	if got := string(p.server.Control.In.Bytes()); got != "xxxxx" || p.client.Control.Out.Backlog() != 0 {
		t.Errorf("got %q, with %d bytes unacknowledged", got, p.client.Control.Out.Backlog())
	}
	if _, err := p.server.Open(&p.scratch, p.now, home, first); err == nil {
		t.Error("a very old packet was taken")
	}
}

// An ack names a packet by its low bits, so an old one can look like a new one.
func TestOldAckIsNotTakenForALaterPacket(t *testing.T) {
	p := connect(t, 1)
	p.run(time.Second)
	p.now += time.Second / 2
	for p.flights = nil; p.server.number < p.client.taken.newest+1<<ackBits-1; {
		p.capture(p.server)
	}
	p.server.Control.Out.Tape().Append([]byte("lost once"))
	p.capture(p.server)
	p.flush(p.client)
	p.run(2 * time.Second)
	if got := string(p.client.Control.In.Bytes()); got != "lost once" {
		t.Errorf("got %q", got)
	}
}

func TestAllowanceLimitsPackets(t *testing.T) {
	p := connect(t, 1)
	p.server.Allowance = &Bucket{Rate: 100, Burst: 10}
	for ; p.now < time.Second; p.now += time.Millisecond {
		if _, err := p.server.Open(&p.scratch, p.now, home, p.capture(p.client)[0]); err != nil && err != Excess {
			t.Fatal(err)
		}
	}
	if got := p.server.Received.Packets; got < 105 || got > 110 {
		t.Errorf("took %d of 1000 packets, want about 110", got)
	}
}

func TestQualityFollowsTheNetwork(t *testing.T) {
	p := connect(t, 1)
	p.delay, p.loss = 60*time.Millisecond, 0.2
	for range 2000 {
		p.client.Live.Out.Tape().Append([]byte{0})
		p.step()
	}
	if q := p.client.Quality; q.RTT != 120*time.Millisecond || q.Loss < 0.14 || q.Loss > 0.26 {
		t.Errorf("measured a round trip of %v and a loss of %.2f", q.RTT, q.Loss)
	}
}

func TestAddressChangeLosesNothing(t *testing.T) {
	p := connect(t, 1)
	p.delay, p.loss = 30*time.Millisecond, 0.1
	var want []byte
	for i := range 200 {
		if i == 50 {
			p.clientAt = elsewhere
		}
		want = append(want, byte(i))
		p.client.Live.Out.Tape().Append(want[i:])
		p.server.Live.Out.Tape().Append(want[i:])
		p.step()
		if i == 80 && p.server.Addr() != elsewhere {
			t.Error("the server has not followed after 300 ms")
		}
	}
	p.run(time.Second)
	if !bytes.Equal(p.server.Live.In.Bytes(), want) || !bytes.Equal(p.client.Live.In.Bytes(), want) {
		t.Errorf("the server has %d bytes and the client %d, want 200", len(p.server.Live.In.Bytes()), len(p.client.Live.In.Bytes()))
	}
}

// The client here writes a victim's address on its packets, and so never sees the challenge.
func TestUnprovenAddressGetsNoMoreThanItSent(t *testing.T) {
	p := connect(t, 1)
	p.server.Control.Out.Tape().Append(make([]byte, 1<<20))
	sent, got := 0, 0
	for ; p.now < 5*time.Second; p.now += 20 * time.Millisecond {
		packet := p.capture(p.client)[0]
		if _, err := p.server.Open(&p.scratch, p.now, elsewhere, packet); err != nil {
			t.Fatal(err)
		}
		sent += len(packet)
		p.server.Flush(&p.scratch, p.now, func(to Addr, b []byte) {
			if to == elsewhere {
				got += len(b)
			}
		})
		if got > sent || p.server.Addr() != home {
			t.Fatalf("the victim got %d bytes for %d, and packets go to %v", got, sent, p.server.Addr())
		}
	}
	if got == 0 {
		t.Error("the new address was never challenged")
	}
}

func TestOvertakenPacketStartsNoAddressChange(t *testing.T) {
	p := connect(t, 1)
	older, newer := p.capture(p.client)[0], p.capture(p.client)[0]
	a, _ := p.server.Open(&p.scratch, 0, home, newer)
	b, err := p.server.Open(&p.scratch, 0, elsewhere, older)
	if err != nil || !a.Newest || b.Newest || p.server.path.token != nil {
		t.Errorf("newest: %v then %v; token %x; error %v", a.Newest, b.Newest, p.server.path.token, err)
	}
}

func TestWarmConnectionDoesNotAllocate(t *testing.T) {
	p := connect(t, 1)
	payload := []byte("input")
	exchange := func(from, to *Conn, at Addr) {
		from.Live.Out.Tape().Append(payload)
		from.Datagram(payload)
		from.Flush(&p.scratch, p.now, func(_ Addr, b []byte) { _, _ = to.Open(&p.scratch, p.now, at, b) })
		to.Live.In.Discard(len(to.Live.In.Bytes()))
	}
	if n := testing.AllocsPerRun(500, func() {
		p.now += 30 * time.Millisecond
		exchange(p.client, p.server, home)
		exchange(p.server, p.client, Addr{})
	}); n != 0 || p.server.Received.Packets < 500 {
		t.Errorf("%v allocations an exchange, over %d packets", n, p.server.Received.Packets)
	}
}

// FuzzPacket seals what it is given, as a peer can, and opens that.
func FuzzPacket(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x10\x00hi\x0a!"), []byte("\x03\x00\xf0\x00\x00\x00\x00\x11\x05hi"))
	f.Add([]byte("\x00\x00\x00\x43challeng"), []byte("\x00\x00\x00\x44response"))
	f.Add([]byte("\x00\x00\x00\x08\xff\xff\xff\xff\xff\xff\xff\xff\x3fx"), []byte("\xff\xff\xff"))
	f.Add([]byte("\x00\x00\x00\x51\x00\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), []byte{})
	f.Fuzz(func(t *testing.T, first, second []byte) {
		p := connect(t, 1)
		p.server.Live.In.Limit, p.server.Control.In.Limit = 4096, 4096
		p.server.Control.Out.Tape().Append(make([]byte, 5000))
		for _, body := range [][]byte{first, second} {
			p.flush(p.server)
			head := p.client.begin(&p.scratch, p.now)[:headerSize]
			packet := p.client.finish(&p.scratch, p.now, append(head, body[:min(len(body), MaxPacket-headerSize-tagSize)]...))
			if _, err := p.server.Open(&p.scratch, p.now, elsewhere, packet); err != nil && err != Malformed {
				t.Fatal(err)
			}
			_, _ = p.server.Control.In.Message()
			if held := len(p.server.Live.In.tape.buf); held > 4096 {
				t.Fatalf("%d bytes held", held)
			}
			p.now += time.Second / 2
		}
		p.flush(p.server)
	})
}
