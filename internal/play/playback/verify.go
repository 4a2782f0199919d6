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
func Verify(ctx context.Context, r *rules.Rules, f *record.File) (v Verified, err error) {
	if err := Fits(r, &f.Spec); err != nil {
		return v, err
	}
	run, err := timeline.NewRerun(r, f.Spec.Setup(), match.Snapshot{}, f.Log)
	if err != nil {
		return v, err
	}
	var right instep.Tick // the last tick with a checksum that matched
	for more := true; more && ctx.Err() == nil; {
		for ; v.SeekPoints < len(f.SeekPoints) && f.SeekPoints[v.SeekPoints].Tick <= run.Tick; v.SeekPoints++ {
			if err := compare(r, run, f.SeekPoints[v.SeekPoints]); err != nil {
				return v, err
			}
		}
		for ; v.Checksums < len(f.Checksums) && f.Checksums[v.Checksums].Tick <= run.Tick; v.Checksums++ {
			if got, want := wire.Sum(r.State.Hash(run.State)), f.Checksums[v.Checksums].Sum; got != want {
				return v, fmt.Errorf("the re-run leaves the recorded match after tick %d: at tick %d its checksum is %04x, want %04x", right, run.Tick, got, want)
			}
			right = run.Tick
		}
		more = run.Tick < f.Last
		if more {
			more, err = run.Next()
			if err != nil {
				return v, fmt.Errorf("at tick %d: %w", run.Tick, err)
			}
		}
	}
	v.Tick, v.Hash, v.Ended, v.Result = run.Tick, r.State.Hash(run.State), run.Ended, run.Result
	unmet := f.Checksums[v.Checksums:]
	switch o := f.Outcome; {
	case ctx.Err() != nil:
		return v, ctx.Err()
	case len(unmet) > 0 && unmet[0].Tick <= f.Last:
		return v, fmt.Errorf("the re-run ends at tick %d, and the recorded match went on to tick %d or later", run.Tick, unmet[0].Tick)
	case o == nil || o.Ending != match.Finished || o.Tick > f.Last:
	case run.Tick != o.Tick:
		return v, fmt.Errorf("the re-run ends at tick %d, and the recorded match at tick %d", run.Tick, o.Tick)
	case !run.Ended && run.Tick != f.Spec.Length:
		return v, fmt.Errorf("the recorded match finished at tick %d, and in the re-run the game goes on", o.Tick)
	case v.Hash != o.Hash:
		return v, fmt.Errorf("the re-run leaves the recorded match after tick %d: at tick %d its hash is %016x, want %016x", right, o.Tick, v.Hash, o.Hash)
	case !bytes.Equal(run.Result, o.Result):
		return v, fmt.Errorf("the re-run's result is %q, want %q", run.Result, o.Result)
	default:
		v.Outcome = true
	}
	return v, nil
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
