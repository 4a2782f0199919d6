package wire

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/state/schema"
)

// readInputs passes a stream over a link in pieces of some size, and reads it as it comes.
func readInputs(stream []byte, piece int) (inputs []Input, err error) {
	noise, gate := rand.NewChaCha8([32]byte{}), link.NewGate(nil)
	key, sealed := gate.Issue(link.Claims{Expires: time.Unix(1, 0)}, noise)
	dialer := link.NewDialer(0, key, sealed, noise)
	_, retry, _ := gate.Handshake(time.Unix(0, 0), link.Addr{}, dialer.Hello())
	_, _ = dialer.Receive(0, retry)
	caller, _, _ := gate.Handshake(time.Unix(0, 0), link.Addr{}, dialer.Hello())
	server, accept := caller.Accept(0, link.ID(0, 0), noise)
	client, _ := dialer.Receive(0, accept)
	server.Live.In.Limit = 4096

	var scratch link.Scratch
	var s InputStream
	for b := range slices.Chunk(stream, piece) {
		client.Live.Out.Tape().Append(b)
		for _, ends := range [][2]*link.Conn{{client, server}, {server, client}} {
			ends[0].Flush(&scratch, 0, func(from link.Addr, packet []byte) { _, _ = ends[1].Open(&scratch, 0, from, packet) })
		}
		for {
			in, ok, err := s.Read(&server.Live.In)
			if err != nil {
				return inputs, err
			} else if !ok {
				break
			}
			in.Data = slices.Clone(in.Data)
			inputs = append(inputs, in)
		}
	}
	return inputs, nil
}

func writeInputs(inputs ...Input) []byte {
	var tape link.Tape
	var s InputStream
	for _, in := range inputs {
		s.Write(&tape, in)
	}
	return tape.Slice(0, tape.End())
}

func TestInputsComeBackHoweverTheyAreCut(t *testing.T) {
	sizes := rapid.SampledFrom([]int{3, 0, 1, 7, 8, 127, 128, schema.MaxInput})
	rapid.Check(t, func(t *rapid.T) {
		var want []Input
		var in Input
		for range rapid.IntRange(1, 12).Draw(t, "inputs") {
			in = Input{Tick: in.Tick + rapid.SampledFrom([]instep.Tick{1, 1, 1, 2, 1 << 20}).Draw(t, "gap"), Data: slices.Clone(in.Data)}
			if rapid.IntRange(0, 3).Draw(t, "resize") == 0 {
				in.Data = make([]byte, sizes.Draw(t, "size"))
			}
			for i := range min(len(in.Data), 9) {
				in.Data[i] += byte(rapid.IntRange(0, 1).Draw(t, "change"))
			}
			in.Orders = rapid.Bool().Draw(t, "orders")
			if in.Orders {
				in.After = in.Tick / 2
			}
			want = append(want, in)
		}
		got, err := readInputs(writeInputs(want...), rapid.SampledFrom([]int{1, 2, 5, 1000}).Draw(t, "piece"))
		if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestBadInputRecords(t *testing.T) {
	for name, stream := range map[string][]byte{
		"too long":              writeInputs(Input{Tick: 1, Data: make([]byte, schema.MaxInput+1)}),
		"too far":               writeInputs(Input{Tick: 1<<32 + 1}),
		"a byte beyond the end": {recordWhole, 1, 9, 0b10, 9},
		"unknown record":        {recordChain + 1},
	} {
		if _, err := readInputs(stream, 100); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func FuzzInputs(f *testing.F) {
	f.Add(writeInputs(Input{Tick: 9, Data: []byte{1, 2}}, Input{Tick: 10, Data: []byte{1, 3}, Orders: true, After: 4}))
	f.Fuzz(func(t *testing.T, stream []byte) {
		whole, err := readInputs(stream, 1000)
		if cut, cutErr := readInputs(stream, 3); fmt.Sprint(cut, cutErr) != fmt.Sprint(whole, err) {
			t.Fatalf("in pieces %v, %v; whole %v, %v", cut, cutErr, whole, err)
		}
	})
}
