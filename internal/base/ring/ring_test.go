package ring

import (
	"testing"

	"pgregory.net/rapid"
)

func TestActsLikeASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var d Deque[int]
		var want []int
		for i, op := range rapid.SliceOf(rapid.IntRange(0, 9)).Draw(t, "ops") {
			switch half := len(want) / 2; op {
			case 8:
				d.Drop(half)
				want = want[half:]
			case 9:
				d.Keep(half)
				want = want[:half]
			default:
				*d.Push() = i
				want = append(want, i)
			}
			if d.Len() != len(want) {
				t.Fatalf("length %d, want %d", d.Len(), len(want))
			}
			for j, v := range want {
				if *d.At(j) != v {
					t.Fatalf("element %d is %d, want %d", j, *d.At(j), v)
				}
			}
		}
	})
}
