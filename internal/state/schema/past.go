package schema

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// maxRecords bounds a decoded state's past: ten seconds at the highest tick rate.
const maxRecords = 1200

// A Record is what the fields tagged rewind held at one tick, in the form of package rewind.
// It never changes, so all states that have it share its bytes.
type Record struct {
	data []byte
	hash uint64
}

// NewRecord returns a record that keeps data.
func NewRecord(data []byte) Record { return Record{data, xxhash.Sum64(data)} }

// Bytes returns the record's data, which must not be changed.
func (r Record) Bytes() []byte { return r.data }

// appendPast appends each record after its length. A state without a past gets no bytes.
func appendPast(dst []byte, past []Record) []byte {
	for _, r := range past {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(r.data))), r.data...)
	}
	return dst
}

// decodePast reads all of b as records.
func decodePast(b []byte) (past []Record, err error) {
	for b = slices.Clone(b); len(b) > 0; {
		if len(b) < 4 || uint64(binary.LittleEndian.Uint32(b)) > uint64(len(b)-4) {
			return nil, errShort
		} else if len(past) == maxRecords {
			return nil, errNotCanonical
		}
		end := 4 + int(binary.LittleEndian.Uint32(b))
		past, b = append(past, NewRecord(b[4:end:end])), b[end:]
	}
	return past, nil
}

// CopyToRewind sets dst to the value at src. Only the slices and tables that hold fields tagged
// rewind are copied, so only those fields may be changed in dst. The rest is shared with src.
func (p *Plan) CopyToRewind(dst, src *State) {
	dst.memory.recycle()
	p.Root.Move(dst.Ptr, src.Ptr)
	p.Root.Places(0, func(n *Node, offset uintptr) bool {
		list := n.Kind == Slice || n.Kind == Table
		if list && n.Rewinds() {
			dst.CopyNode(n, unsafe.Add(dst.Ptr, offset), unsafe.Add(src.Ptr, offset))
		}
		return !list && !n.Flat && n.Rewinds()
	})
}

// Rewinds reports whether the tag rewind applies to n or to anything in it.
func (n *Node) Rewinds() bool { return !n.Const && (n.Rewind || n.Has&TagRewind != 0) }
