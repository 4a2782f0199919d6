package schema_test

import (
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

const entities = 5000

type denseEntity struct {
	Pos, Vel fixed.Vec2
	Heading  fixed.Angle
	Health   int32
}

// paddedEntity has three gaps on a 64-bit platform.
type paddedEntity struct {
	Owner    instep.Seat
	Pos, Vel fixed.Vec2
	Health   int16
	Heading  fixed.Angle
	Target   instep.ID
	Alive    bool
}

// BenchmarkEntities reports Copy as a multiple of copy(), and Hash as one of
// XXH64, each over the bytes of the rows alone.
func BenchmarkEntities(b *testing.B) {
	b.Run("dense", benchRows[denseEntity])
	b.Run("padded", benchRows[paddedEntity])
}

func benchRows[R any](b *testing.B) {
	var row R
	var table instep.Table[R]
	for range entities {
		table.Add(row)
	}
	size := entities * int(unsafe.Sizeof(row))
	b.Run("slice", func(b *testing.B) { benchState(b, struct{ Rows []R }{make([]R, entities)}, size) })
	b.Run("table", func(b *testing.B) { benchState(b, struct{ Rows instep.Table[R] }{table}, size) })
}

func benchState[S any](b *testing.B, v S, size int) {
	p, src := stateOf(b, v)
	dst := clone(p, src)
	from, to := slices.Repeat([]byte{1}, size), make([]byte, size)
	b.Run("Copy", func(b *testing.B) {
		ratio(b, "x-copy", func() { p.Copy(dst, src) }, func() { copy(to, from) })
	})
	b.Run("Hash", func(b *testing.B) {
		ratio(b, "x-XXH64", func() { p.Hash(src) }, func() { xxhash.Sum64(from) })
	})
}

// ratio runs two functions in turns and compares their median times, so that
// other load on the machine favours neither.
func ratio(b *testing.B, unit string, ours, floor func()) {
	const turn = 8
	var times [2][]time.Duration
	for b.Loop() {
		for i, f := range []func(){ours, floor} {
			start := time.Now()
			for range turn {
				f()
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	median := func(d []time.Duration) float64 {
		slices.Sort(d)
		return float64(d[len(d)/2]) / turn
	}
	b.ReportMetric(median(times[0]), "ns/op")
	b.ReportMetric(median(times[0])/median(times[1]), unit)
}
