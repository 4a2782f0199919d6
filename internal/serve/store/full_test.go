//go:build linux

package store_test

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

// A limit on the size of this process's files fails a write in the middle, as a full disk does.
func TestPlayGoesOnWhenTheDiskIsFull(t *testing.T) {
	if os.Getenv("INSTEP_FULL_DISK") == "" { // the limit would also break the files of go test
		alone := exec.Command(os.Args[0], "-test.run", t.Name())
		alone.Env = append(os.Environ(), "INSTEP_FULL_DISK=1")
		if out, err := alone.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	d, err := store.OpenDisk(t.TempDir(), nil)
	Check(t, err)
	defer d.Close()
	var usual syscall.Rlimit
	Check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	limit := func(size uint64) {
		Check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
	}
	defer limit(usual.Cur)

	m := Create(t, d, "m")
	limit(2000)
	for range 500 {
		m.Save(1)
	}
	limit(0)
	if _, err := d.Create(t.Context(), Spec("late")); err == nil || d.Health() == nil || !strings.Contains(d.Health().Error(), "file too large") {
		t.Errorf("with a full disk, making a match gives %v, and the health is %v", err, d.Health())
	}
	m.Outcome(match.Outcome{Ending: match.Finished, Tick: 500})
	err = m.Sync(t.Context())
	if e, _ := d.Get(t.Context(), "m"); err == nil || e.Outcome != nil {
		t.Errorf("an outcome that is not stored gives %v, and shows as %+v", err, e.Outcome)
	}

	limit(2200) // room for the ending, but not for the rest of the log
	Check(t, m.Sync(t.Context()))
	if f := Replay(t, d, "m"); f.Whole || f.Outcome.Tick != 500 || f.Last < 10 || !bytes.HasPrefix(m.Bytes(), f.Log) {
		t.Errorf("the replay so far: whole %v, last tick %d, outcome %+v", f.Whole, f.Last, f.Outcome)
	}
	if m.Close(t.Context()) == nil {
		t.Error("a replay was written to a full disk")
	}

	limit(usual.Cur)
	Eventually(t, "the writes are retried", func() bool { return d.Health() == nil })
	if f := Replay(t, d, "m"); !f.Whole || !bytes.Equal(m.Bytes(), f.Log) {
		t.Errorf("the replay: whole %v, last tick %d", f.Whole, f.Last)
	}
	Create(t, d, "late").End()
}
