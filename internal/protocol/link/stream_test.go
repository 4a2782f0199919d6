package link

import (
	"bytes"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestStreamsComeWholeThroughAnyNetwork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := connect(t, rapid.Byte().Draw(t, "seed"))
		p.loss = float64(rapid.IntRange(0, 50).Draw(t, "loss")) / 100
		p.duplicate = float64(rapid.IntRange(0, 30).Draw(t, "duplicate")) / 100
		p.delay = time.Duration(rapid.IntRange(0, 1000).Draw(t, "delay")) * time.Millisecond
		p.jitter = time.Duration(rapid.IntRange(0, 200).Draw(t, "jitter")) * time.Millisecond
		p.client.RepeatUntilAcked = rapid.Bool().Draw(t, "repeat")
		p.server.Control.In.Limit = rapid.IntRange(2*maxStride, 1<<16).Draw(t, "limit")
		largest := rapid.SampledFrom([]int{1, 10, 1000, 3000}).Draw(t, "largest")

		unseen := map[string]int{}
		p.onDatagram = func(d []byte) {
			unseen[string(d)]--
			if unseen[string(d)] < 0 {
				t.Fatalf("datagram %x was not sent, or came twice", d)
			}
		}
		outs := []*Sender{&p.client.Live.Out, &p.client.Control.Out, &p.server.Live.Out, &p.server.Control.Out}
		ins := []*Receiver{&p.server.Live.In, &p.server.Control.In, &p.client.Live.In, &p.client.Control.In}
		var want, got [4][]byte
		for backlog := 1; backlog > 0 || p.now < time.Second; p.step() {
			if p.now < time.Second {
				i, b, d := p.rand.IntN(4), p.noise(p.rand.IntN(largest+1)), p.noise(p.rand.IntN(min(largest, MaxDatagram)+1))
				outs[i].Tape().Append(b)
				want[i] = append(want[i], b...)
				p.server.Datagram(d)
				unseen[string(d)]++
			}
			backlog = 0
			for i := range ins {
				got[i] = drain(got[i], ins[i])
				backlog += outs[i].Backlog()
			}
			if p.now > 10*time.Minute {
				t.Fatalf("%d bytes are stuck", backlog)
			}
		}
		for i := range got {
			if !bytes.Equal(got[i], want[i]) {
				t.Fatalf("stream %d: the %d bytes that came are not the %d sent", i, len(got[i]), len(want[i]))
			}
		}
	})
}

func TestNextPacketMakesUpForALostOne(t *testing.T) {
	p := connect(t, 1)
	p.run(30 * time.Second) // long enough to be known for a clean link
	p.client.Live.Out.Tape().Append([]byte("a"))
	p.capture(p.client)
	p.client.Live.Out.Tape().Append([]byte("b"))
	if _, err := p.server.Open(&p.scratch, p.now, home, p.capture(p.client)[0]); err != nil || string(p.server.Live.In.Bytes()) != "ab" {
		t.Errorf("got %q, %v", p.server.Live.In.Bytes(), err)
	}
}

func TestBytesStayBoundedWhileAcksAreHeldBack(t *testing.T) {
	p := connect(t, 1)
	p.client.RepeatUntilAcked, p.delay = true, 20*time.Second
	const ticks = 600
	for range ticks {
		p.now += time.Second / 30
		p.client.heard = p.now // the server is heard, but has seen nothing
		p.client.Live.Out.Tape().Append(p.noise(1000))
		p.flush(p.client)
	}
	if sent := p.client.Sent.Packets; sent > ticks+maxClientFlight {
		t.Errorf("%d packets in %d ticks", sent, ticks)
	}
}

func TestQuietPeerGetsOnlyHeartbeats(t *testing.T) {
	p := connect(t, 1)
	p.loss = 1
	p.server.Live.Out.Tape().Append(make([]byte, 1<<20))
	p.run(2 * time.Second)
	before := p.server.Sent.Bytes
	p.run(time.Second)
	if p.server.Sent.Bytes-before != 10*Overhead {
		t.Errorf("sent %d bytes in a second, want %d", p.server.Sent.Bytes-before, 10*Overhead)
	}
}

func TestBulkTransferKeepsItsPace(t *testing.T) {
	p := connect(t, 1)
	p.delay, p.loss = 50*time.Millisecond, 0.05
	want := p.noise(500_000)
	p.server.Control.Out.Tape().AppendMessage(want)
	var got []byte
	for ; got == nil && p.now < 3*time.Second; got, _ = p.client.Control.In.Message() {
		p.step()
	}
	if !bytes.Equal(got, want) || p.now < time.Second {
		t.Errorf("%d of %d bytes after %v", len(got), len(want), p.now)
	}
}

func TestSharedTape(t *testing.T) {
	p := connect(t, 1)
	tape, out := NewTape(1000), &p.server.Live.Out
	tape.Append([]byte("before|shown|held"))
	out.Follow(tape, 1007)
	out.Allow(1012)
	p.run(time.Second)
	if string(p.client.Live.In.Bytes()) != "shown" || out.Acked() != 1012 || tape.Start() != 1000 {
		t.Fatalf("got %q, acknowledged to %d, tape from %d", p.client.Live.In.Bytes(), out.Acked(), tape.Start())
	}
	tape.Cut(1014)
	out.Allow(tape.End())
	p.run(time.Second)
	if !out.Lost() || string(p.client.Live.In.Bytes()) != "shown" {
		t.Errorf("after a cut: lost is %v, and the client has %q", out.Lost(), p.client.Live.In.Bytes())
	}
}

func TestReceiverJoinsAnySegments(t *testing.T) {
	want := random(seeded(1), 60)
	rapid.Check(t, func(t *rapid.T) {
		r := Receiver{Limit: 40}
		var got []byte
		var have [61]bool
		for range rapid.IntRange(0, 40).Draw(t, "segments") {
			from := rapid.IntRange(0, len(want)).Draw(t, "from")
			to := min(from+rapid.IntRange(0, 12).Draw(t, "size"), len(want))
			fits := from == to || to <= len(got)+r.Limit
			if r.put(uint64(from), want[from:to]) != fits {
				t.Fatalf("put of %d to %d is not %v", from, to, fits)
			}
			for i := from; i < min(to, len(got)+r.Limit); i++ {
				have[i] = true
			}
			got = drain(got, &r)
			if !bytes.HasPrefix(want, got) || have[len(got)] {
				t.Fatalf("got %x of %x", got, want)
			}
		}
	})
}

func TestMessageBoundaries(t *testing.T) {
	for _, n := range []int{0, 1, 127, 128, 16383, 16384} {
		var tape Tape
		tape.AppendMessage(make([]byte, n))
		b := tape.Slice(0, tape.End())
		if m, size, err := SplitMessage(b, n); m == nil || len(m) != n || size != len(b) || err != nil {
			t.Errorf("%d bytes: got %d in %d, %v", n, len(m), size, err)
		}
		if _, size, err := SplitMessage(b[:len(b)-1], n); size != 0 || err != nil {
			t.Errorf("%d bytes, cut: size %d, %v", n, size, err)
		}
		if _, _, err := SplitMessage(b, n-1); n > 0 && err != Oversized {
			t.Errorf("%d bytes, over the limit: %v", n, err)
		}
	}
}

func TestControlFreesTheBuffersOfALargeMessage(t *testing.T) {
	p := connect(t, 1)
	out, in := p.client.Control.Out.Tape(), &p.server.Control.In
	for _, size := range []int{2000, 10} {
		want := random(seeded(2), size)
		out.AppendMessage(want)
		p.run(time.Second)
		if got, err := in.Message(); err != nil || string(got) != string(want) {
			t.Fatalf("a message of %d bytes came as %d: %v", size, len(got), err)
		}
	}
	if cap(out.buf) > keepControl || cap(in.tape.buf) > keepControl {
		t.Errorf("the buffers still have %d and %d bytes", cap(out.buf), cap(in.tape.buf))
	}
}
