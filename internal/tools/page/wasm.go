package page

import (
	"encoding/binary"
	"errors"
	"slices"
)

// The parts of the WebAssembly binary format that joinData meets.
const (
	wasmHeaderSize = 8
	dataSection    = 11
	opI32Const     = 0x41
	opEnd          = 0x0b
)

// longestGap is the most zero bytes that joinData writes out to join two segments.
const longestGap = 4096

var errNotGoWasm = errors.New("it is not WebAssembly as Go's linker writes it")

// A segment is bytes that a module's memory starts with, at an address.
type segment struct {
	address int
	data    []byte
}

// joinData returns a module that does the same, and is about a tenth smaller once compressed.
// Go's linker leaves out runs of zeros by cutting the data into tens of thousands of
// segments. Their headers hardly compress, while the zeros would cost next to nothing.
func joinData(module []byte) ([]byte, error) {
	r := &wasmReader{rest: module}
	out := append([]byte{}, r.take(wasmHeaderSize)...)
	for len(r.rest) > 0 && !r.bad {
		id := r.number()
		body := r.take(r.number())
		if id == dataSection {
			segments, ok := readSegments(body)
			body, r.bad = appendSegments(nil, joinSegments(segments)), r.bad || !ok
		}
		out = append(binary.AppendUvarint(append(out, byte(id)), uint64(len(body))), body...)
	}
	if r.bad {
		return nil, errNotGoWasm
	}
	return out, nil
}

// readSegments reads a data section, and returns its segments by address.
func readSegments(section []byte) (segments []segment, ok bool) {
	r := &wasmReader{rest: section}
	for count := r.number(); count > 0; count-- {
		memory, op, address, opAfter := r.number(), r.number(), r.number(), r.number()
		segments = append(segments, segment{address, r.take(r.number())})
		if r.bad || memory != 0 || op != opI32Const || opAfter != opEnd {
			return nil, false
		}
	}
	slices.SortStableFunc(segments, func(a, b segment) int { return a.address - b.address })
	return segments, !r.bad && len(r.rest) == 0
}

// joinSegments joins those that are close together.
func joinSegments(segments []segment) (joined []segment) {
	end := 0
	for _, s := range segments {
		if gap := s.address - end; len(joined) == 0 || gap < 0 || gap > longestGap {
			joined, end = append(joined, segment{address: s.address}), s.address
		}
		last := &joined[len(joined)-1]
		last.data = append(append(last.data, make([]byte, s.address-end)...), s.data...)
		end = s.address + len(s.data)
	}
	return joined
}

func appendSegments(dst []byte, segments []segment) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(segments)))
	for _, s := range segments {
		dst = append(dst, 0, opI32Const)
		// The address is a signed number, so the last byte's bit 6 must be clear.
		address := s.address
		for ; address >= 0x40; address >>= 7 {
			dst = append(dst, byte(address)|0x80)
		}
		dst = binary.AppendUvarint(append(dst, byte(address), opEnd), uint64(len(s.data)))
		dst = append(dst, s.data...)
	}
	return dst
}

// A wasmReader gives zeros once it has met something bad.
type wasmReader struct {
	rest []byte
	bad  bool
}

// number reads a LEB128 number that is not negative.
func (r *wasmReader) number() int {
	v, size := binary.Uvarint(r.rest)
	if size <= 0 || v >= 1<<31 {
		r.bad = true
		return 0
	}
	r.rest = r.rest[size:]
	return int(v)
}

func (r *wasmReader) take(size int) (b []byte) {
	if size > len(r.rest) {
		r.bad = true
		return nil
	}
	b, r.rest = r.rest[:size], r.rest[size:]
	return b
}
