package schema

import (
	"fmt"

	"github.com/cespare/xxhash/v2"
)

// Fingerprint returns a hash of the shape, field names and tags of some trees.
// It is the same on every platform, and never 0. The names of types play no
// part; those of fields do, so that swapping two of one type is noticed.
// Scratch fields play no part either.
func Fingerprint(roots ...*Node) uint64 {
	var b []byte
	for _, root := range roots {
		root.Walk(func(n *Node) {
			width := 0
			if n.Kind.Scalar() {
				width = n.wire
			}
			b = fmt.Appendln(b, n.Path, uint8(n.Kind), width, n.Count, uint32(n.Has&^TagScratch), int64(n.Precision), n.Min, n.Max, n.MaxLen,
				n.NoBlend, n.Secret, n.Const)
		})
	}
	return max(xxhash.Sum64(b), 1)
}
