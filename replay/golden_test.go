package replay_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/state/rules"
)

// The files in testdata are one match of tug, with a cut, a desync and a server
// crash; the journal stops in mid-record, before the match ends. Neither they nor
// the game ever change: a new format gets new files.

type Rope struct {
	Middle int32
	Wind   instep.Rand
}

type Pull struct {
	Force int8 `instep:"min=-3,max=3"`
	Heave bool `instep:"press"`
}

var tug = instep.Game[Rope, Pull]{
	Name: "tug", Version: "1", Seats: 2, TickRate: 10,
	Init: func(s *Rope, setup instep.Setup) error {
		s.Wind = instep.NewRand(setup.Seed)
		return nil
	},
	Step: func(s *Rope, f *instep.Frame[Pull]) {
		s.Middle += int32(s.Wind.Below(3)) - 1
		for seat, in := range f.Inputs {
			s.Middle += int32(in.Force)
			if in.Heave {
				f.Emit(instep.Event{Kind: 1, Value: int64(seat)})
			}
		}
		if f.Tick == 450 {
			f.End(fmt.Append(nil, s.Middle))
		}
	},
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func golden(name string) []byte { return must(os.ReadFile("testdata/v1." + name)) }

func TestGoldenReplayAlwaysOpens(t *testing.T) {
	v, err := playback.Verify(t.Context(), must(rules.Of(tug)), must(record.Read(golden("replay"))))
	if err != nil || v.Tick != 450 || v.Hash != 0x160612d9b7061ea || v.Checksums != 47 || v.SeekPoints != 2 || !v.Outcome {
		t.Errorf("%+v, %v", v, err)
	}
}

func TestGoldenJournalAlwaysPlaysAndResumes(t *testing.T) {
	r := must(rules.Of(tug))
	v, err := playback.Verify(t.Context(), r, must(record.Read(golden("journal"))))
	if err != nil || v.Tick != 430 || v.Hash != 0x71d5b3f1c0e8055 || v.Checksums != 45 || v.SeekPoints != 9 || v.Outcome {
		t.Errorf("%+v, %v", v, err)
	}
	from := must(record.Recover(bytes.NewReader(golden("journal"))))
	saved, _ := store.Resume(from)
	resumed := must(room.Restore(0, room.Config{Spec: from.Spec, Rules: r}, saved))
	if len(saved.Forks) != 2 || len(saved.Holders) != 2 || saved.Base.Tick != 400 || resumed.Outcome() != nil {
		t.Errorf("forks %v, holders %v, base %d, outcome %v", saved.Forks, saved.Holders, saved.Base.Tick, resumed.Outcome())
	}
}

func TestGoldenBundleAlwaysOpens(t *testing.T) {
	var out strings.Builder
	err := playback.Explain(&out, must(rules.Of(tug)), must(record.ReadBundle(golden("desync"))), 5, 1)
	const want = `seat 1 left the match's state at tick 120: Middle is -300, want -301; repaired

match   sim (tug 1, rollback, simulate live)
client  linux/arm64 go1.26
server  linux/amd64 go1.26

The client's state beside the match's, at tick 120:
  Middle is -300, want -301

A re-run here from tick 100 gives the match's state.

Inputs up to tick 120:
  tick 120  seat 0  {"Force":2,"Heave":false}
  tick 120  seat 1  {"Force":-3,"Heave":false}
`
	if err != nil || out.String() != want {
		t.Errorf("%v\n%s", err, &out)
	}
}
