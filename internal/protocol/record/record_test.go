package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/snapshot"
)

const rate = 10

var header = Header{
	Spec:    match.Spec{ID: "m", Game: "g", Simulate: match.Live, TickRate: rate, Seats: 1, Seed: 1 << 60, Settings: match.Defaults()},
	Created: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC),
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want %q", err, want)
	}
}

// A scribe keeps the journal of a match of one seat.
type scribe struct {
	Buffer
	writer *matchlog.Writer
	log    []byte
	input  []byte
	noise  *rand.ChaCha8
}

func newScribe(inputSize int) *scribe {
	s := &scribe{writer: matchlog.NewWriter(1), input: make([]byte, inputSize), noise: rand.NewChaCha8([32]byte{})}
	s.Header(header)
	s.writer.Join(0, 1, instep.Player{ID: "ada"})
	return s
}

func (s *scribe) play(ticks int) {
	for range ticks {
		tick, tape := s.writer.Final()+1, s.writer.Tape()
		_, _ = s.noise.Read(s.input)
		s.writer.Input(0, tick, s.input)
		s.writer.Seal(tick)
		blocks := tape.Slice(uint64(len(s.log)), tape.End())
		s.Log(blocks)
		s.log = append(s.log, blocks...)
		if tick%rate == 0 {
			s.Checksum(tick, uint16(tick*7))
		}
	}
}

func (s *scribe) save(size int) match.Snapshot {
	saved := match.Snapshot{Tick: s.writer.Final(), Packed: make([]byte, size)}
	s.writer.Key(&saved.Key)
	s.Snapshot(saved)
	return saved
}

func (s *scribe) compact(e *Ending) []byte {
	var out bytes.Buffer
	if err := Compact(&out, bytes.NewReader(s.Buffer), e); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func endAt(tick instep.Tick) *Ending {
	return &Ending{Outcome: match.Outcome{Ending: match.Finished, Tick: tick, Hash: 1 << 63, Result: []byte("draw")}}
}

func TestAReplayIsItsJournalLessTheTicketsAndSomeSnapshots(t *testing.T) {
	s := newScribe(2)
	s.Holder(match.Holder{Player: instep.Player{ID: "holder"}})
	var saved []match.Snapshot
	for range 6 {
		s.play(5 * rate)
		saved = append(saved, s.save(8))
	}
	ending := endAt(290)
	s.Ending(*ending)
	journal, replay := must(Read(s.Buffer)), must(Read(s.compact(ending)))
	if !reflect.DeepEqual(journal.Header, header) || !journal.Whole || journal.Last != 290 || !bytes.Equal(journal.Log, s.log) ||
		!reflect.DeepEqual(journal.SeekPoints, saved[:5]) || len(journal.Checksums) != 30 || journal.Checksums[2] != (Checksum{30, 210}) {
		t.Errorf("the journal reads as %+v", journal)
	}
	journal.SeekPoints = []match.Snapshot{saved[1], saved[3]}
	if !reflect.DeepEqual(replay, journal) {
		t.Errorf("the replay reads as %+v", replay)
	}
	if bytes.Contains(s.compact(ending), []byte("holder")) {
		t.Error("the replay says who held a ticket")
	}
	h, e, err := Summary(io.MultiReader(bytes.NewReader(s.compact(ending)), iotest.ErrReader(errors.New("read too far"))))
	if err != nil || !reflect.DeepEqual(h, header) || !reflect.DeepEqual(e, ending) {
		t.Errorf("the summary is %+v, %+v, %v", h, e, err)
	}
}

func TestAShortFileSaysWhatItLacks(t *testing.T) {
	s := newScribe(2)
	s.play(25 * rate)
	whole := s.compact(endAt(250))
	for want, file := range map[string][]byte{
		"cut short, or its match was still running: it plays to tick 250": s.compact(nil),
		"cut short of the match's end at tick 400: it plays to tick 250":  s.compact(endAt(400)), // its disk filled
		"cut short of the match's end at tick 250: it plays to tick 200":  whole[:len(whole)-100],
		"cut short: it plays to tick 250":                                 whole[:len(whole)-1],
	} {
		if f := must(Read(file)); f.Whole || !strings.Contains(f.Shortfall(), want) {
			t.Errorf("whole %v, %q; want %q", f.Whole, f.Shortfall(), want)
		}
	}
}

func TestRecoverKeepsTheNewestOfEverything(t *testing.T) {
	s := newScribe(2)
	s.Holder(match.Holder{Newest: 1})
	s.play(10)
	older := s.save(1)
	s.play(10)
	newest := s.save(2)
	s.Snapshot(older)
	s.Snapshot(match.Snapshot{Tick: 99}) // whose log never came
	s.Fork(20)
	s.Holder(match.Holder{Newest: 2})
	s.play(5)
	want := &Recovery{
		Header: header, Base: newest, Log: s.log[newest.Key.Offset:], End: matchlog.Cursor{Offset: uint64(len(s.log)), Final: 25},
		Holders: []match.Holder{{Newest: 2}}, Forks: []instep.Tick{20}, Size: int64(len(s.Buffer)),
	}
	s.play(1)
	for size := want.Size; size < int64(len(s.Buffer)); size++ {
		if got, err := Recover(bytes.NewReader(s.Buffer[:size])); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("cut at byte %d: %+v, %v", size, got, err)
		}
		damaged := slices.Clone(s.Buffer)
		damaged[size] ^= 0x10
		got, err := Recover(bytes.NewReader(damaged))
		if e, _ := errors.AsType[*DamageError](err); e == nil || e.Offset != want.Size || !reflect.DeepEqual(got, want) {
			t.Fatalf("damaged at byte %d: %+v, %v", size, got, err)
		}
	}
}

func TestRecordsThatPassTheirChecksAndMakeNoSense(t *testing.T) {
	for want, add := range map[string]func(*Buffer){
		"one header":                     func(b *Buffer) { b.json(kindHeader, header) },
		"no kind 99":                     func(b *Buffer) { b.add(99) },
		"whole blocks":                   func(b *Buffer) { b.add(kindLog, []byte{9, 1}) },
		"whole checksums":                func(b *Buffer) { b.add(kindChecksums, make([]byte, 9)) },
		"no place in a log":              func(b *Buffer) { b.Snapshot(match.Snapshot{Tick: 1, Key: matchlog.Key{Horizon: 2}}) },
		"unpack to the size":             func(b *Buffer) { b.add(kindPackedLog, binary.AppendUvarint(nil, 1<<40)) },
		"invalid character":              func(b *Buffer) { b.add(kindEnding, []byte("?")) },
		"bytes, which play to tick 3":    func(b *Buffer) { *b = append(*b, make([]byte, 50)...) },
		"kind and length fail their che": func(b *Buffer) { *b = append(*b, kindLog, 0, 0, 0, 0x7f, ^byte(kindLog^0x7f)) },
	} {
		s := newScribe(1)
		s.play(3)
		add(&s.Buffer)
		_, err := Read(s.Buffer)
		says(t, err, want)
	}
	var b Buffer
	b.Header(Header{Spec: match.Spec{ID: "m", Simulate: match.Off, Seats: 1000}})
	_, err := Read(b)
	says(t, err, "seats is 1000")
}

func TestALongLogIsSplitBetweenBlocks(t *testing.T) {
	s := newScribe(1000)
	s.play(2500)
	var b Buffer
	b.Header(header)
	b.Log(s.log)
	w, records := must(start(bytes.NewReader(b))), 0
	if err := w.walk(visitor{log: func([]byte) error { records++; return nil }}); err != nil || records != 3 || w.end.Final != 2500 {
		t.Errorf("%d records to tick %d: %v", records, w.end.Final, err)
	}
}

// A meter fails writes past its room, and notes the largest.
type meter struct{ room, largest int }

var errFull = errors.New("full")

func (m *meter) Write(b []byte) (int, error) {
	m.largest = max(m.largest, len(b))
	m.room -= len(b)
	if m.room < 0 {
		return 0, errFull
	}
	return len(b), nil
}

func TestCompactWritesAsItGoesAndDoesNotBlameTheJournal(t *testing.T) {
	s := newScribe(1000)
	s.play(1000)
	m := meter{room: len(s.log) / 2}
	if err := Compact(&m, bytes.NewReader(s.Buffer), nil); err != errFull || m.largest > 2*packBytes { //nolint:errorlint // it must not be wrapped as damage
		t.Errorf("%v, with a write of %d bytes", err, m.largest)
	}
}

func TestALargeStateGetsFewerSeekPoints(t *testing.T) {
	pace, kept := SeekPace(), []instep.Tick{}
	for tick := instep.Tick(5 * rate); tick <= 60*rate; tick += 5 * rate {
		if pace.Keep(match.Snapshot{Tick: tick, Packed: make([]byte, 25*seekBytesPerSecond)}, rate) {
			kept = append(kept, tick)
		}
	}
	if !slices.Equal(kept, []instep.Tick{25 * rate, 50 * rate}) {
		t.Errorf("kept %v", kept)
	}
}

func TestABundleComesBackWholeOrNotAtAll(t *testing.T) {
	s := newScribe(2)
	s.play(10)
	base := s.save(4)
	s.play(10)
	want := &Bundle{Header: header, Server: "linux", Evidence: match.Evidence{
		Desync:   match.Desync{Tick: 15, Field: "X", Got: "1", Want: "2", Repaired: true},
		Platform: "windows", StateTick: 16, Theirs: snapshot.Pack([]byte{1}), Ours: snapshot.Pack([]byte{2}), Base: base, Log: s.log[base.Key.Offset:],
	}}
	file := want.Bytes()
	if got, err := ReadBundle(file); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v, %v", got, err)
	}
	for size := range file {
		if _, err := ReadBundle(file[:size]); err == nil {
			t.Fatalf("it opens when cut at byte %d", size)
		}
	}
	_, err := ReadBundle(s.Buffer)
	says(t, err, "not a desync bundle")
}

func TestReadAllGivesUpOnAnEndlessFileOfAnotherKind(t *testing.T) {
	_, err := ReadAll(rand.NewChaCha8([32]byte{}))
	says(t, err, "not an instep replay")
}
