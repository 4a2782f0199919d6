//go:build linux

package main

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"runtime/pprof"

	"github.com/instep/instep/bench/child"
)

// profiled makes a server write its profiles. child.Measure asks a server for its
// counts three times: when it is ready, before the measurement and after it.
func profiled(counts func() (child.Counts, error), path string) func() (child.Counts, error) {
	var cpu, heap bytes.Buffer
	asked := 0
	return func() (child.Counts, error) {
		c, err := counts()
		asked++
		switch asked {
		case 2:
			err = errors.Join(err, pprof.StartCPUProfile(&cpu))
		case 3:
			pprof.StopCPUProfile()
			runtime.GC()
			err = errors.Join(err, pprof.WriteHeapProfile(&heap))
			err = errors.Join(err, os.WriteFile(path+".cpu", cpu.Bytes(), 0o644), os.WriteFile(path+".heap", heap.Bytes(), 0o644))
		}
		return c, err
	}
}
