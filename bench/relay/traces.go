//go:build linux

package relay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/state/rules"
)

// A Trace is a player's encoded arena inputs, one a tick.
type Trace [][]byte

func (t Trace) at(tick int) []byte { return t[tick%len(t)] }

// Traces reads the JSON Lines files that match a pattern. If there are none, it
// makes up a player whose input changes on half of all ticks.
func Traces(pattern string) (traces []Trace, err error) {
	game, err := rules.Of(arena.Game)
	if err != nil {
		return nil, err
	}
	encode := func(in arena.Input) []byte { return game.Input.Encode(nil, unsafe.Pointer(&in)) }
	names, err := filepath.Glob(pattern)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		var t Trace
		for lines := json.NewDecoder(bytes.NewReader(text)); lines.More() || len(t) == 0; {
			var in arena.Input
			if err := lines.Decode(&in); err != nil {
				return nil, fmt.Errorf("%s: input %d: %w", name, len(t)+1, err)
			}
			t = append(t, encode(in))
		}
		traces = append(traces, t)
	}
	if traces != nil {
		return traces, nil
	}
	made, random, in := make(Trace, 4096), rand.New(rand.NewPCG(3, 4)), arena.Input{}
	for i := range made {
		if random.IntN(2) == 0 {
			in.Turn = int8(random.IntN(11) - 5)
		}
		if random.IntN(20) == 0 {
			in.Forward, in.Fire = int8(50*(random.IntN(3)-1)), random.IntN(3) == 0
		}
		made[i] = encode(in)
	}
	return []Trace{made}, nil
}
