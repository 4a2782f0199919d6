package schema

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/instep/instep/internal/base/rowid"
)

// maxDecoded bounds the bytes of one decoded slice or table in memory, which
// padding and headers make larger than its encoding.
const maxDecoded = 16 * MaxState

var (
	errShort        = errors.New("the bytes end early")
	errNotCanonical = errors.New("no value is encoded this way")
)

// Decode sets dst from an encoding, sealed and in normal form. Any bytes are
// safe: memory is taken only for elements that b is long enough to hold. On an
// error dst is unchanged.
func (p *Plan) Decode(dst *State, b []byte) error {
	if len(b) > MaxState {
		return fmt.Errorf("a state of %d bytes is past the limit of %d", len(b), MaxState)
	}
	spare, _ := p.spares.Get().(*State)
	if spare == nil {
		spare = p.New()
	}
	defer p.spares.Put(spare)
	spare.memory.recycle()
	rest, err := spare.decodeNode(p.Root, spare.Ptr, b)
	if err == nil && p.Root.Rewinds() {
		spare.Past, err = decodePast(rest)
	} else if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%d bytes are left over", len(rest))
	}
	if err != nil {
		return fmt.Errorf("damaged state, or one of another game version: %w", err)
	}
	spare.constHash = p.hashConst(spare)
	p.Copy(dst, spare)
	return dst.err
}

// decodeNode sets the value at p, which is in s, from the encoding at the start
// of b, and returns the rest of b. After an error the value is safe to
// overwrite or Zero, but not to read.
func (s *State) decodeNode(n *Node, p unsafe.Pointer, b []byte) (rest []byte, err error) {
	d := decoder{s, b}
	err = d.value(n, p)
	return d.rest, err
}

type decoder struct {
	state *State
	rest  []byte
}

// take returns the next bytes, which the caller knows to be there.
func (d *decoder) take(size int) []byte {
	b := d.rest[:size:size]
	d.rest = d.rest[size:]
	return b
}

func (d *decoder) uint32() uint32 { return binary.LittleEndian.Uint32(d.take(4)) }

// count reads a number of items, each of which takes at least wire bytes of
// what is left and size bytes of memory.
func (d *decoder) count(n *Node, wire int, size uintptr) (int, error) {
	count := uint64(d.uint32())
	if count*uint64(wire) > uint64(len(d.rest)) || count > MaxState || count*uint64(size) > maxDecoded {
		return 0, n.errorf("a length of %d does not fit the %d bytes left", count, len(d.rest))
	}
	return int(count), nil
}

func (d *decoder) value(n *Node, p unsafe.Pointer) error {
	if len(d.rest) < n.wire {
		return n.errorf("%w", errShort)
	}
	switch {
	case n.Kind == Bool && d.rest[0] > 1:
		return n.errorf("a bool is %d: %w", d.rest[0], errNotCanonical)
	case n.Kind == Bool || n.anyBytes():
		copy(bytesAt(p, n.Size), d.take(n.wire))
	case n.Kind == Struct:
		for _, f := range n.Fields {
			if err := d.value(f, f.At(p)); err != nil {
				return err
			}
		}
	case n.Kind == Array:
		return d.values(n.Elem, p, n.Count)
	case n.Kind == Slice:
		count, err := d.count(n, n.Elem.wire, n.Elem.Size)
		if err != nil {
			return err
		}
		h := d.state.newSlice(n, count)
		*(*sliceHeader)(p) = h
		return d.values(n.Elem, h.data, count)
	case n.Kind == Table:
		return d.table(n, p)
	default:
		size, err := d.count(n, 1, 1)
		if err != nil {
			return err
		}
		if n.Kind == Opaque {
			return n.SetOpaque(p, d.take(size))
		}
		if s, b := (*string)(p), d.take(size); *s != string(b) {
			*s = string(b)
		}
	}
	return nil
}

// anyBytes reports whether all bytes of the right length are a value in memory.
func (n *Node) anyBytes() bool { return n.dense && !n.Holds(Bool) }

// values expects the caller to have checked the length if n is flat.
func (d *decoder) values(n *Node, first unsafe.Pointer, count int) error {
	if n.anyBytes() || n.wire == 0 {
		size := count * n.wire
		copy(bytesAt(first, uintptr(size)), d.take(size))
		return nil
	}
	for i := range count {
		if err := d.value(n, n.nth(first, i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) table(n *Node, p unsafe.Pointer) error {
	var counts [rowid.Seats]uint32
	issued := rowid.Issued{Last: d.uint32()}
	if seats := binary.LittleEndian.Uint32(d.rest) ^ hasSeatCounts; 0 < seats && seats <= rowid.Seats {
		if len(d.rest) < 4*int(seats+2) {
			return n.errorf("%w", errShort)
		}
		d.take(4)
		issued.BySeat = counts[:seats]
		for seat := range issued.BySeat {
			issued.BySeat[seat] = d.uint32()
		}
		if !issued.Valid() {
			return n.errorf("the counts of rows by seat: %w", errNotCanonical)
		}
	}
	count, err := d.count(n, 4+n.Elem.wire, n.Elem.Size)
	if err != nil {
		return err
	}
	if issued.Zero() && count == 0 {
		n.Zero(p)
		return nil
	}
	t := d.state.openTable(n, p, count)
	t.issued.Include(issued)
	for previous := uint32(0); t.rows.len < count; t.rows.len++ {
		id := d.uint32()
		if id <= previous || !issued.Has(id) {
			return n.errorf("ID %d follows %d, in a table whose last ID is %d", id, previous, issued.Last)
		}
		t.ids, previous = append(t.ids, id), id
	}
	return d.values(n.Elem, t.rows.data, count)
}
