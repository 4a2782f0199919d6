package bits

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		widths := rapid.SliceOf(rapid.IntRange(0, 64)).Draw(t, "widths")
		values := rapid.SliceOfN(rapid.Uint64(), len(widths), len(widths)).Draw(t, "values")
		raw := rapid.SliceOf(rapid.Byte()).Draw(t, "raw")
		var w Writer
		for i, v := range values {
			w.Bits(v, widths[i])
			w.Uint(v)
			w.Int(int64(v))
			w.Raw(raw)
		}
		var r Reader
		r.Reset(w.Bytes())
		for i, v := range values {
			if r.Bits(widths[i]) != v&(1<<widths[i]-1) || r.Uint() != v || r.Int() != int64(v) ||
				!bytes.Equal(r.Raw(nil, len(raw)), raw) {
				t.Fatalf("value %d came back changed", i)
			}
		}
		if r.Err() != nil || r.Left() > 7 {
			t.Fatalf("error %v with %d bits left", r.Err(), r.Left())
		}
	})
}

func TestUintAtEveryBoundary(t *testing.T) {
	for shift := range 65 {
		for _, v := range []uint64{1<<shift - 1, 1 << shift, 1<<shift + 1} {
			var w Writer
			w.Bits(0, shift%8)
			w.Uint(v)
			whole := w.Bytes()
			for n := range len(whole) + 1 {
				var r Reader
				r.Reset(whole[:n])
				r.Bits(shift % 8)
				got := r.Uint()
				if cut := n < len(whole); cut != (r.Err() != nil) || !cut && got != v {
					t.Fatalf("%d in %d of %d bytes: got %d, error %v", v, n, len(whole), got, r.Err())
				}
			}
		}
	}
}

func TestCountRefusesMoreThanItsLimit(t *testing.T) {
	var w Writer
	w.Uint(11)
	var r Reader
	r.Reset(w.Bytes())
	if got := r.Count(10); got != 0 || r.Err() == nil {
		t.Fatalf("got %d, error %v", got, r.Err())
	}
}
