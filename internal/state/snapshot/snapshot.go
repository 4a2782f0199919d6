// Package snapshot packs encoded states for travel and storage.
package snapshot

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/instep/instep/internal/state/schema"
)

// MaxPacked bounds a packed state: DEFLATE adds a little to what it cannot shrink.
const MaxPacked = schema.MaxState + 16<<10

var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for an unknown level
	return w
}}

// Pack returns the length of an encoded state as a varint, then its raw DEFLATE.
func Pack(encoded []byte) []byte {
	out := bytes.NewBuffer(binary.AppendUvarint(nil, uint64(len(encoded))))
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(out)
	_, _ = w.Write(encoded) // a bytes.Buffer takes everything
	_ = w.Close()
	return out.Bytes()
}

// TooLarge returns what stands in for the snapshot of a state that is over the limit: only its length.
func TooLarge(size schema.TooLargeError) []byte { return binary.AppendUvarint(nil, uint64(size)) }

// CheckSize returns a schema.TooLargeError if a snapshot says that its state is over the limit.
func CheckSize(packed []byte) error {
	if size, _ := binary.Uvarint(packed); size > schema.MaxState {
		return schema.TooLargeError(size)
	}
	return nil
}

// Unpack undoes Pack. It refuses a state above the limit before inflating any of it.
func Unpack(packed []byte) ([]byte, error) {
	size, n := binary.Uvarint(packed)
	if n <= 0 {
		return nil, errors.New("the snapshot is damaged: it has no length")
	}
	if size > schema.MaxState {
		return nil, fmt.Errorf("the snapshot claims %d bytes; a state has at most %d", size, schema.MaxState)
	}
	encoded, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed[n:])), int64(size)+1))
	if err != nil {
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	if uint64(len(encoded)) != size {
		return nil, fmt.Errorf("the snapshot is damaged: it does not hold the %d bytes that it claims", size)
	}
	return encoded, nil
}

// Of encodes and packs a state.
func Of(plan *schema.Plan, s *schema.State) ([]byte, error) {
	encoded, err := plan.Encode(nil, s)
	if err != nil {
		return nil, err
	}
	return Pack(encoded), nil
}

// Load unpacks and decodes a state.
func Load(plan *schema.Plan, packed []byte) (*schema.State, error) {
	encoded, err := Unpack(packed)
	if err != nil {
		return nil, err
	}
	s := plan.New()
	if err := plan.Decode(s, encoded); err != nil {
		return nil, fmt.Errorf("the snapshot does not fit this game's state: %w", err)
	}
	return s, nil
}
