package replay_test

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/replay"
)

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want %q", err, want)
	}
}

// A moment is all that a player tells of one tick.
type moment struct {
	rope   Rope
	events int
	pull   Pull
	pulled bool
}

func momentOf(p *replay.Player[Rope, Pull]) moment {
	pull, ok := p.Input(0)
	return moment{*p.State(), len(p.Events()), pull, ok}
}

func playThrough(p *replay.Player[Rope, Pull]) []moment {
	moments := []moment{momentOf(p)}
	for p.Next() {
		moments = append(moments, momentOf(p))
	}
	return moments
}

func TestASeekShowsWhatPlayingDoes(t *testing.T) {
	want := playThrough(must(replay.Load(golden("replay"), tug)))
	p := must(replay.Load(golden("replay"), tug))
	for i := range want {
		tick := instep.Tick(i * 173 % len(want)) // each once, back and forth
		if err := p.Seek(tick); err != nil || p.Tick() != tick || momentOf(p) != want[tick] {
			t.Fatalf("tick %d: at %d with %+v, want %+v; %v", tick, p.Tick(), momentOf(p), want[tick], err)
		}
	}
	says(t, p.Seek(451), "the replay has ticks 0 to 450")
	says(t, p.Seek(-1), "there is no tick -1")
	if _, ok := p.Input(instep.NoSeat); ok {
		t.Error("a spectator has an input")
	}
}

func TestACutReplayPlaysToItsLastWholeRecord(t *testing.T) {
	file := golden("replay")
	want := playThrough(must(replay.Load(file, tug)))
	header, lasts := len(join(split(file)[:1])), []instep.Tick{}
	for size := range file {
		p, err := replay.Load(file[:size], tug)
		if size < header {
			says(t, err, "ends before its header does")
			continue
		} else if err != nil {
			t.Fatalf("%d bytes: %v", size, err)
		}
		info := p.Info()
		if got := playThrough(p); info.Whole || p.Err() != nil || !slices.Equal(got, want[:info.Last+1]) {
			t.Fatalf("%d bytes: %+v played %d ticks; %v", size, info, len(got)-1, p.Err())
		}
		lasts = append(lasts, info.Last)
	}
	lasts = slices.Compact(lasts)
	if len(lasts) != 4 || !slices.IsSorted(lasts) || lasts[3] != 450 {
		t.Errorf("the cuts play to ticks %v, want 0 and the ends of three records", lasts)
	}
}

func TestDamageToAnyByteIsNoticed(t *testing.T) {
	for i := range golden("replay") {
		file := golden("replay")
		file[i] ^= 1 << (i % 8)
		if _, err := replay.Load(file, tug); i == len(opening)-1 {
			says(t, err, "format")
		} else {
			says(t, err, "damaged")
		}
	}
}

func TestOpenGivesTheCause(t *testing.T) {
	open := func(file []byte, change func(*instep.Game[Rope, Pull])) error {
		game, path := tug, filepath.Join(t.TempDir(), "m.replay")
		if change != nil {
			change(&game)
		}
		if err := os.WriteFile(path, file, 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := replay.Open(path, game)
		says(t, err, path)
		return err
	}
	file := golden("replay")
	says(t, open(file, func(g *instep.Game[Rope, Pull]) { g.Name = "chess" }), `recorded by the game "tug", not "chess"`)
	says(t, open(file, func(g *instep.Game[Rope, Pull]) { g.Version = "2" }), `version "1" of tug, and this is version "2"`)
	says(t, open(slices.Concat([]byte("INSTEP\n\x02"), file[8:]), nil), "format 2, and this program reads up to format 1")
	says(t, open(slices.Concat(file, []byte{0}), nil), "after the end of the file")
	says(t, open([]byte("{\"Force\":1}\n"), nil), "not an instep replay")
	says(t, open(golden("desync"), nil), "read it with replay diff")

	_, err := replay.Load(file, instep.Game[struct{ Middle int64 }, Pull]{
		Name: "tug", Version: "1", Seats: 2, TickRate: 10, Step: func(*struct{ Middle int64 }, *instep.Frame[Pull]) {},
	})
	says(t, err, "other state or input types")
	if _, err := replay.Open("missing.replay", tug); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestAnOversizedSeekPointIsRefusedUnread(t *testing.T) {
	parts := split(golden("replay"))
	point := &parts[slices.IndexFunc(parts, func(p part) bool { return p.kind == snapshotKind })]
	place := 36 + binary.LittleEndian.Uint32(point.body[32:])
	// Unpacking what follows the claim would give another error.
	point.body = append(binary.AppendUvarint(slices.Clone(point.body[:place]), 1<<40), "not DEFLATE"...)
	p := must(replay.Load(join(parts), tug))
	says(t, p.Seek(300), "the seek point at tick 200: the snapshot claims 1099511627776 bytes; a state has at most 16777216")
	if n := len(playThrough(p)); n != 451 {
		t.Errorf("playing, which needs no seek point, gave %d states", n)
	}
}

func TestAPanicInStepIsAnErrorUntilASeek(t *testing.T) {
	game := tug
	game.Step = func(s *Rope, f *instep.Frame[Pull]) {
		tug.Step(s, f)
		if f.Tick == 100 {
			panic("the rope snaps")
		}
	}
	p := must(replay.Load(golden("replay"), game))
	want := playThrough(p)
	says(t, p.Err(), "at tick 100")
	if p.Next() {
		t.Error("it plays on from a broken state")
	}
	says(t, p.Err(), "the rope snaps")
	says(t, p.Seek(100), "the rope snaps")
	if err := p.Seek(98); err != nil || !p.Next() || p.Err() != nil || momentOf(p) != want[99] {
		t.Errorf("%v, %v", err, p.Err())
	}
}
