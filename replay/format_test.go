package replay_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/replay"
)

// split and join follow docs/guides/replays.md, and share no code with package record.

const opening, snapshotKind = "INSTEP\n\x01", 4

type part struct {
	kind byte
	body []byte
}

// split returns a file's whole records, whatever their checks say.
func split(file []byte) (parts []part) {
	for b := file[min(len(opening), len(file)):]; len(b) >= 10; {
		n := binary.LittleEndian.Uint32(b[1:])
		if uint64(n) > uint64(len(b)-10) {
			break
		}
		parts, b = append(parts, part{b[0], b[6 : 6+n]}), b[10+n:]
	}
	return parts
}

func (p part) bytes() []byte {
	b := binary.LittleEndian.AppendUint32([]byte{p.kind}, uint32(len(p.body)))
	b = append(append(b, ^(b[0]^b[1]^b[2]^b[3]^b[4])), p.body...)
	return binary.LittleEndian.AppendUint32(b, crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)))
}

func join(parts []part) []byte {
	file := []byte(opening)
	for _, p := range parts {
		file = append(file, p.bytes()...)
	}
	return file
}

func TestTheManualDescribesTheGoldenFiles(t *testing.T) {
	for _, name := range []string{"replay", "desync"} {
		if !bytes.Equal(join(split(golden(name))), golden(name)) {
			t.Errorf("the golden %s is framed otherwise", name)
		}
	}
	manual, journal := string(must(os.ReadFile("../docs/guides/replays.md"))), split(golden("journal"))
	for _, kind := range []byte{snapshotKind, 5} {
		b := journal[slices.IndexFunc(journal, func(p part) bool { return p.kind == kind })].bytes()
		if sample := fmt.Sprintf("% x", b); !strings.Contains(hexIn(manual), sample) {
			t.Errorf("the manual lacks the sample %s", sample)
		}
	}
}

// hexIn returns the bytes that the lines of a text start with.
func hexIn(text string) string {
	return strings.Join(regexp.MustCompile(`(?m)^[0-9a-f]{2}( [0-9a-f]{2})*\b`).FindAllString(text, -1), " ")
}

// fuzzFiles gives read each input as it is, and again with its checks made right,
// since else no change would get past them.
func fuzzFiles(f *testing.F, read func(*testing.T, []byte), seeds ...string) {
	for _, name := range seeds {
		f.Add(golden(name))
		f.Add(golden(name)[:800])
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		read(t, file)
		read(t, join(split(file)))
	})
}

// fewTicks bounds what a fuzzer plays: a few bytes of log can stand for thousands.
const fewTicks = 5000

func FuzzReplay(f *testing.F) {
	r := must(rules.Of(tug))
	fuzzFiles(f, func(t *testing.T, data []byte) {
		_, _, _ = record.Summary(bytes.NewReader(data))
		file, err := record.Read(data)
		if err != nil || file.Last > fewTicks {
			return
		}
		_, _ = playback.Stays(file, true)
		_, _ = playback.Verify(t.Context(), r, file)
		_ = playback.Export(r, file, []io.Writer{io.Discard})
		p, err := replay.Load(data, tug)
		if err != nil {
			return
		}
		for _, tick := range []instep.Tick{file.Last, file.Last / 2, file.Last * 2 / 3, 0} {
			if err := p.Seek(tick); err == nil && p.Tick() != tick {
				t.Fatalf("a seek to tick %d went to %d", tick, p.Tick())
			}
			p.Input(1)
		}
	}, "replay", "journal")
}

func FuzzJournal(f *testing.F) {
	fuzzFiles(f, func(t *testing.T, data []byte) {
		from, damage := record.Recover(bytes.NewReader(data))
		if from == nil {
			return
		}
		kept := data[:from.Size]
		if again, err := record.Recover(bytes.NewReader(kept)); err != nil || again.End != from.End {
			t.Fatalf("what was kept after %v does not recover alike: %v", damage, err)
		}
		if got, want := from.Base.Key.Offset+uint64(len(from.Log)), from.End.Offset; got != want {
			t.Fatalf("the log from the snapshot ends at byte %d, want %d", got, want)
		}
		before, err := record.Read(kept)
		if err != nil {
			return // a bundle
		}
		var compact bytes.Buffer
		if err := record.Compact(&compact, bytes.NewReader(kept), from.Ending); err != nil {
			t.Fatal(err)
		}
		if after, err := record.Read(compact.Bytes()); err != nil || after.Last != before.Last || !bytes.Equal(after.Log, before.Log) {
			t.Fatalf("the replay is not the journal's match: %v", err)
		}
	}, "journal", "replay")
}

func FuzzBundle(f *testing.F) {
	r := must(rules.Of(tug))
	fuzzFiles(f, func(t *testing.T, data []byte) {
		b, err := record.ReadBundle(data)
		if err != nil || max(b.Tick, b.StateTick) > fewTicks {
			return
		}
		var out strings.Builder
		_ = playback.Explain(&out, r, b, 5, 3)
		if strings.ContainsFunc(out.String(), func(c rune) bool { return c != '\n' && unicode.IsControl(c) }) {
			t.Fatalf("a control character is printed: %q", &out)
		}
	}, "desync")
}
