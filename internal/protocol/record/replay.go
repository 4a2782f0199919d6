package record

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
)

const (
	// maxLog is the most log that Read unpacks.
	maxLog = 1 << 30
	// SeekEvery is the game time between a replay's seek points, if its state is small.
	SeekEvery = 10 * time.Second

	seekBytesPerSecond = 16 << 10
	// A packed record ends at either bound, since a file that is cut loses the whole of its last record.
	packBytes = 32 << 10
	packTime  = 10 * time.Second
)

// A File is a replay or a journal, read into memory.
type File struct {
	Header
	Outcome *match.Outcome // nil if the match was not over
	Last    instep.Tick    // the last tick that can be played
	Whole   bool           // it has the match to its end; if not, see Shortfall

	Log        []byte
	SeekPoints []match.Snapshot // by tick
	Checksums  []Checksum       // by tick
}

// Read reads a replay or a journal, up to its last whole record.
func Read(data []byte) (*File, error) {
	w, err := start(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	f, bundle := &File{Header: w.Header}, false
	err = w.walk(visitor{
		log: func(blocks []byte) error {
			if len(f.Log)+len(blocks) > maxLog {
				return fmt.Errorf("it takes the log past the limit of %d bytes", maxLog)
			}
			f.Log = append(f.Log, blocks...)
			return nil
		},
		snapshot: func(s match.Snapshot) { f.SeekPoints = append(f.SeekPoints, s) },
		checksum: func(c Checksum) { f.Checksums = append(f.Checksums, c) },
		evidence: func(byte, []byte) error { bundle = true; return nil },
	})
	switch damage, _ := errors.AsType[*DamageError](err); {
	case bundle:
		return nil, errors.New("this is a desync bundle, not a replay: read it with replay diff")
	case damage != nil && w.end.Final > 0:
		return nil, fmt.Errorf("%w: copy the file again, or keep its first %d bytes, which play to tick %d", err, damage.Offset, w.end.Final)
	case err != nil:
		return nil, err
	}
	f.Last = w.end.Final
	if w.ending != nil {
		f.Outcome = &w.ending.Outcome
		f.Whole = (w.sealed || w.endedAfterLog) && f.Last >= f.Outcome.Tick
		f.Last = max(0, min(f.Last, f.Outcome.Tick))
	}
	f.SeekPoints = slices.DeleteFunc(f.SeekPoints, func(s match.Snapshot) bool { return !w.reaches(s) || s.Tick > f.Last })
	slices.SortStableFunc(f.SeekPoints, func(a, b match.Snapshot) int { return cmp.Compare(a.Tick, b.Tick) })
	slices.SortStableFunc(f.Checksums, func(a, b Checksum) int { return cmp.Compare(a.Tick, b.Tick) })
	return f, nil
}

// Shortfall says what a file that is not Whole lacks.
func (f *File) Shortfall() string {
	why := "the file is cut short"
	if f.Outcome == nil {
		why += ", or its match was still running"
	} else if f.Last < f.Outcome.Tick {
		why += fmt.Sprintf(" of the match's end at tick %d", f.Outcome.Tick)
	}
	return fmt.Sprintf("%s: it plays to tick %d, its last whole record", why, f.Last)
}

// Summary reads no more of a replay than its header and its ending, which is nil
// if the match was not over.
func Summary(r io.Reader) (Header, *Ending, error) {
	w, err := start(r)
	if err != nil {
		return Header{}, nil, err
	}
	if err := w.next(); err != nil && !isCut(err) {
		return Header{}, nil, err
	}
	return w.Header, w.ending, nil
}

// Check reads a file in bounded memory, and returns the error of its first damaged record.
func Check(r io.Reader) error {
	w, err := start(r)
	if err != nil {
		return err
	}
	return w.walk(visitor{})
}

// SeekPace returns the pace of a replay's seek points.
func SeekPace() Pace { return Pace{Gap: SeekEvery, BytesPerSecond: seekBytesPerSecond} }

// Compact turns a journal into a replay, in bounded memory: it packs the log,
// thins out the snapshots and leaves out who held the seats. With no ending the
// replay is one of a match that still runs.
func Compact(dst io.Writer, journal io.Reader, ending *Ending) error {
	w, err := start(journal)
	if err != nil {
		return err
	}
	c := compactor{dst: dst, journal: w}
	c.out.Header(w.Header)
	if ending != nil {
		c.out.Ending(*ending)
	}
	pace, packTicks := SeekPace(), instep.Tick(w.Spec.TickRate*int(packTime/time.Second))
	err = w.walk(visitor{
		log: func(blocks []byte) error {
			c.log = append(c.log, blocks...)
			if len(c.log) >= packBytes || w.end.Final-c.packed >= packTicks {
				c.flush()
			}
			return c.err
		},
		checksum: func(s Checksum) { c.sums = appendChecksum(c.sums, s.Tick, s.Sum) },
		snapshot: func(s match.Snapshot) {
			if pace.Keep(s, w.Spec.TickRate) {
				c.flush()
				c.out.Snapshot(s)
			}
		},
	})
	c.flush()
	if err == nil && ending != nil {
		c.out.add(kindLast)
		c.flush()
	}
	return cmp.Or(c.err, err)
}

type compactor struct {
	journal   *walker
	dst       io.Writer
	out       Buffer
	log, sums []byte      // not in out yet
	packed    instep.Tick // the log up to this tick is in out
	deflate   *flate.Writer
	err       error // from dst
}

func (c *compactor) flush() {
	if len(c.log) > 0 {
		c.out.add(kindPackedLog, c.pack(c.log))
	}
	if len(c.sums) > 0 {
		c.out.add(kindChecksums, c.sums)
	}
	if c.err == nil && len(c.out) > 0 {
		_, c.err = c.dst.Write(c.out)
	}
	c.out, c.log, c.sums, c.packed = c.out[:0], c.log[:0], c.sums[:0], c.journal.end.Final
}

// pack is snapshot.Pack with slower, better compression.
func (c *compactor) pack(b []byte) []byte {
	if c.deflate == nil {
		c.deflate, _ = flate.NewWriter(nil, flate.DefaultCompression) // fails only for an unknown level
	}
	out := bytes.NewBuffer(binary.AppendUvarint(nil, uint64(len(b))))
	c.deflate.Reset(out)
	_, _ = c.deflate.Write(b) // a bytes.Buffer takes everything
	_ = c.deflate.Close()
	return out.Bytes()
}
