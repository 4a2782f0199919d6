package portable

import (
	"math"
	"testing"

	"github.com/instep/instep/fixed"
)

// TestOneSum swings a weight on a spring, in fixed point and in floats. Go may
// fuse x*y + z into one instruction that rounds once, and does on arm64 and
// amd64 v3. So .ci/platforms expects the floats to differ, which shows that the
// platforms really do.
func TestOneSum(t *testing.T) {
	x, v, dt := fixed.One, fixed.Num(0), fixed.Ratio(1, 30)
	fx, fv, fdt := 1.0, 0.0, 1.0/30
	for range 10_000 {
		v -= x.Mul(dt)
		x += v.Mul(dt)
		fv -= fx * fdt
		fx += fv * fdt
	}
	t.Logf("result fixed-sum=%016x", uint64(x))
	t.Logf("result float-sum=%016x", math.Float64bits(fx))

	const pinned = 4025304434
	if x != pinned {
		t.Errorf("the fixed sum is raw %d, want %d", int64(x), int64(pinned))
	}
	if math.Abs(x.Float64()-fx) > 1e-6 {
		t.Errorf("the sums are %v and %v, which rounding does not explain", x, fx)
	}
}
