//go:build linux

package store_test

import (
	"bytes"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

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
	var log bytes.Buffer
	d, err := store.OpenDisk(t.TempDir(), slog.New(slog.NewTextHandler(&log, nil)))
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
	Create(t, d, "late").Save(5)
	limit(usual.Cur)
	m.End()

	f := Replay(t, d, "m")
	if f.Whole || f.Outcome.Tick != 500 || f.Last < 10 || f.Last >= 500 || !bytes.HasPrefix(m.Bytes(), f.Log) {
		t.Errorf("the replay: whole %v, last tick %d, outcome %+v", f.Whole, f.Last, f.Outcome)
	}
	if strings.Count(log.String(), "recording has stopped") != 2 {
		t.Errorf("want one line a match in the log:\n%s", &log)
	}
}
