// Package portable holds tests that must give the same hashes on every
// platform. The script .ci/platforms runs them on each.
package portable

import (
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/moba"
	"github.com/instep/instep/examples/shooter"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/check"
)

var update = flag.Bool("update", false, "record the matches anew from bots, and pin their hashes")

const (
	seed    = 1
	seats   = 6
	seconds = 40
)

// A recording is the frames of a match, from tick 1.
type recording [][]rules.Entry

func TestRecordedMatches(t *testing.T) {
	for _, game := range []instep.AnyGame{arena.Game, swarm.Game, moba.Game, shooter.Game} {
		r, err := rules.Of(game)
		if err != nil {
			t.Fatal(err)
		}
		r.Seats = seats
		t.Run(r.Name, func(t *testing.T) {
			inputs, pinned := "testdata/"+r.Name+".json.gz", "testdata/"+r.Name+".hash"
			if *update {
				frames := record(t, r)
				must(t, save(inputs, frames))
				must(t, os.WriteFile(pinned, []byte(replay(t, r, frames)+"\n"), 0o644))
			}
			frames, err := load(inputs)
			must(t, err)
			want, err := os.ReadFile(pinned)
			must(t, err)

			got := replay(t, r, frames)
			t.Logf("result %s=%s", r.Name, got)
			if want := strings.TrimSpace(string(want)); got != want {
				t.Errorf("hash is %s, want %s. If the game's rules were meant to change, run: go test ./internal/e2e/portable -update", got, want)
			}
		})
	}
}

// play runs a match, and returns one hash of every tick's state and events and of the last state's bytes.
func play(t *testing.T, r *rules.Rules, ticks int, frame func(*rules.Runner, *schema.State, instep.Tick) []rules.Entry) string {
	s, err := r.Init(instep.Setup{Seed: seed, Seats: r.Seats, TickRate: r.TickRate})
	must(t, err)
	runner, hash := r.NewRunner(r.Seats, r.TickRate), xxhash.New()
	var out rules.Outcome
	for tick := range instep.Tick(ticks) {
		r.State.Tidy(s)
		runner.Step(s, tick+1, frame(runner, s, tick+1), &out)
		must(t, binary.Write(hash, binary.LittleEndian, r.State.Hash(s)))
		must(t, binary.Write(hash, binary.LittleEndian, out.Events))
	}
	last, err := r.State.Encode(nil, s)
	must(t, err)
	must(t, binary.Write(hash, binary.LittleEndian, last))
	return fmt.Sprintf("%016x", hash.Sum64())
}

func replay(t *testing.T, r *rules.Rules, frames recording) (hash string) {
	return play(t, r, len(frames), func(_ *rules.Runner, _ *schema.State, tick instep.Tick) []rules.Entry {
		return frames[tick-1]
	})
}

func record(t *testing.T, r *rules.Rules) (frames recording) {
	bots := check.NewBots(r, r.Seats, seed)
	play(t, r, seconds*r.TickRate, func(runner *rules.Runner, s *schema.State, tick instep.Tick) []rules.Entry {
		frames = append(frames, bots.Play(runner, s, tick))
		return frames[tick-1]
	})
	return frames
}

func save(path string, frames recording) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	z := gzip.NewWriter(file)
	return errors.Join(json.NewEncoder(z).Encode(frames), z.Close(), file.Close())
}

func load(path string) (frames recording, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	z, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	err = json.NewDecoder(z).Decode(&frames)
	return frames, err
}

func must(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}
