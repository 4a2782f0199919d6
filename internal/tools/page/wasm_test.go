package page

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

func moduleOf(segments ...segment) []byte {
	data := appendSegments(nil, segments)
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00"), []byte{1, 2, 7, 7, dataSection}, binary.AppendUvarint(nil, uint64(len(data))), data, []byte{0, 1, 9})
}

func TestJoinDataFillsOnlyShortGaps(t *testing.T) {
	got, err := joinData(moduleOf(segment{70, []byte{3}}, segment{64, []byte{1, 2}}, segment{1 << 20, []byte{4}}))
	if want := moduleOf(segment{64, []byte{1, 2, 0, 0, 0, 0, 3}}, segment{1 << 20, []byte{4}}); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got % x, %v\nwant % x", got, err, want)
	}
	if address64 := []byte{opI32Const, 0xc0, 0, opEnd}; !bytes.Contains(got, address64) {
		t.Errorf("the address 64 is not written as a signed number in % x", got)
	}
}

func FuzzJoinData(f *testing.F) {
	module := moduleOf(segment{64, []byte{1, 2}}, segment{90, []byte{3}})
	f.Add(module)
	f.Add(module[:20])
	f.Fuzz(func(t *testing.T, module []byte) {
		if once, err := joinData(module); err == nil {
			if _, err := joinData(once); err != nil {
				t.Errorf("its own output is refused: %v", err)
			}
		}
	})
}
