package playback

import (
	"bytes"
	"context"
	"fmt"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/snapshot"
)

// Verified says what a re-run was compared with, and where it ended.
type Verified struct {
	Tick                  instep.Tick
	Hash                  uint64
	Ended                 bool   // by the game
	Result                []byte // that it gave to End
	Checksums, SeekPoints int
	Outcome               bool
}

// Verify re-runs a match from tick 0. Its error names the first thing in the file
// that differs.
func Verify(ctx context.Context, r *rules.Rules, f *record.File) (Verified, error) {
	v, err := NewVerifier(r, f)
	if err != nil {
		return Verified{}, err
	}
	for ctx.Err() == nil {
		if done, err := v.Step(); done {
			return v.Verified, err
		}
	}
	return v.Verified, ctx.Err()
}

// A Verifier does the work of Verify one tick at a time.
type Verifier struct {
	Verified // so far; Hash, Ended, Result and Outcome are set at the end

	rules   *rules.Rules
	file    *record.File
	run     *timeline.Rerun
	matched instep.Tick // the last tick with a checksum that matched
}

// NewVerifier returns a verifier at tick 0.
func NewVerifier(r *rules.Rules, f *record.File) (*Verifier, error) {
	if err := Fits(r, &f.Spec); err != nil {
		return nil, err
	}
	run, err := timeline.NewRerun(r, f.Spec.Setup(), match.Snapshot{}, f.Log)
	if err != nil {
		return nil, err
	}
	return &Verifier{rules: r, file: f, run: run}, nil
}

// Step compares one tick with the file, and plays the next. It is done at the end of the
// match, or at the first difference, which the error names.
func (v *Verifier) Step() (done bool, err error) {
	if err := v.compareTick(); err != nil {
		return true, err
	}
	if v.run.Tick < v.file.Last {
		more, err := v.run.Next()
		v.Tick = v.run.Tick
		if err != nil {
			return true, fmt.Errorf("at tick %d: %w", v.Tick, err)
		}
		if more {
			return false, nil
		}
	}
	return true, v.compareEnd()
}

func (v *Verifier) compareTick() error {
	f, run := v.file, v.run
	for ; v.SeekPoints < len(f.SeekPoints) && f.SeekPoints[v.SeekPoints].Tick <= run.Tick; v.SeekPoints++ {
		if err := compare(v.rules, run, f.SeekPoints[v.SeekPoints]); err != nil {
			return err
		}
	}
	for ; v.Checksums < len(f.Checksums) && f.Checksums[v.Checksums].Tick <= run.Tick; v.Checksums++ {
		if got, want := wire.Sum(v.rules.State.Hash(run.State)), f.Checksums[v.Checksums].Sum; got != want {
			return fmt.Errorf("the re-run leaves the recorded match after tick %d: at tick %d its checksum is %04x, want %04x", v.matched, run.Tick, got, want)
		}
		v.matched = run.Tick
	}
	return nil
}

func (v *Verifier) compareEnd() error {
	f, run := v.file, v.run
	v.Hash, v.Ended, v.Result = v.rules.State.Hash(run.State), run.Ended, run.Result
	unchecked := f.Checksums[v.Checksums:]
	switch o := f.Outcome; {
	case len(unchecked) > 0 && unchecked[0].Tick <= f.Last:
		return fmt.Errorf("the re-run ends at tick %d, and the recorded match went on to tick %d or later", run.Tick, unchecked[0].Tick)
	case o == nil || o.Ending != match.Finished || o.Tick > f.Last:
	case run.Tick != o.Tick:
		return fmt.Errorf("the re-run ends at tick %d, and the recorded match at tick %d", run.Tick, o.Tick)
	case !run.Ended && run.Tick != f.Spec.Length:
		return fmt.Errorf("the recorded match finished at tick %d, and in the re-run the game goes on", o.Tick)
	case v.Hash != o.Hash:
		return fmt.Errorf("the re-run leaves the recorded match after tick %d: at tick %d its hash is %016x, want %016x", v.matched, o.Tick, v.Hash, o.Hash)
	case !bytes.Equal(run.Result, o.Result):
		return fmt.Errorf("the re-run's result is %q, want %q", run.Result, o.Result)
	default:
		v.Outcome = true
	}
	return nil
}

func compare(r *rules.Rules, run *timeline.Rerun, point match.Snapshot) error {
	if len(point.Packed) == 0 {
		return nil
	}
	want, err := snapshot.Load(r.State, point.Packed)
	if err != nil {
		return atPoint(point, err)
	}
	if d := r.State.Diff(run.State, want, 1); len(d) > 0 {
		return fmt.Errorf("the re-run differs from the seek point at tick %d: %s is %s, want %s", point.Tick, d[0].Field, d[0].Got, d[0].Want)
	}
	return nil
}
