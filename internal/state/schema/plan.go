package schema

import (
	"encoding/binary"
	"errors"
	"reflect"
	"sync"
	"unsafe"
)

// MaxState is the most bytes in an encoded state.
const MaxState = 16 << 20

// Plan handles the states of one type. It is safe for concurrent use.
type Plan struct {
	Root *Node

	pools     int           // slices and tables in the type
	zeroConst uint64        // the hash of the const fields of a zero state
	lendable  []scratchSite // see Workspace
	spares    sync.Pool     // of *State, to decode into
}

// Compile returns the plan of a state type, or an error that names the field at
// fault. A state may keep inputs or parts of them, such as a unit's orders: the
// tags of the structs in the given input trees are ignored, not refused.
func Compile(t reflect.Type, inputs ...*Node) (*Plan, error) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		return nil, errors.New("big-endian processors are not supported")
	}
	c := compiler{kept: map[reflect.Type]bool{}}
	for _, input := range inputs {
		input.Walk(func(n *Node) { c.kept[n.Type] = true })
	}
	root, err := c.root(t)
	if err != nil {
		return nil, err
	}
	p := &Plan{Root: root, pools: c.pools, lendable: root.appendLendable(nil, 0)}
	p.zeroConst = p.hashConst(p.New())
	return p, nil
}

// State is one value of a plan's type, and the memory that its slices and
// tables live in. Only one goroutine may change it; many may read it.
//
// Copy, Tidy, Seal and Decode leave it in normal form, which is what Step must
// be given: each slice has its own array and no spare capacity, an empty one is
// nil, and tables are packed. They also recycle the memory, so pointers into
// the state's slices and tables do not outlast them. The editing methods, such
// as Resize, only take more of it: begin each round of edits with a Copy or end
// it with a Tidy.
type State struct {
	Ptr unsafe.Pointer // a *S; it never changes
	// Past has a record for each of the latest ticks before this state, oldest first, if the type has
	// fields tagged rewind. It is copied, hashed and encoded with the state. A view has none.
	Past []Record

	memory    memory
	other     memory // Tidy copies from one to the other
	constHash uint64
	transit   []byte // an opaque field in transit
	err       error
}

// Err returns the failure of an opaque field's methods during a copy into s, or
// into a state that s was copied from. That field was left zero.
func (s *State) Err() error { return s.err }

// New returns a zero state.
func (p *Plan) New() *State {
	return &State{
		Ptr:       reflect.New(p.Root.Type).UnsafePointer(),
		memory:    make(memory, p.pools),
		constHash: p.zeroConst,
	}
}

// Copy makes dst a deep copy of src, in normal form. Strings and const fields
// are shared, and scratch fields are not copied. It allocates nothing once dst has held a state as large, except
// in the methods of opaque fields.
func (p *Plan) Copy(dst, src *State) {
	if dst == src {
		p.Tidy(dst)
		return
	}
	dst.memory.recycle()
	dst.constHash, dst.err = src.constHash, src.err
	dst.Past = append(dst.Past[:0], src.Past...)
	dst.CopyNode(p.Root, dst.Ptr, src.Ptr)
}

// Tidy puts s in normal form, at about the cost of a Copy.
func (p *Plan) Tidy(s *State) { p.rebuild(s, shareConst) }

// Seal puts s in normal form, gives it its own copy of the const fields, and
// hashes them. Call it after Init, and after changing a const field.
func (p *Plan) Seal(s *State) {
	p.rebuild(s, cloneConst)
	s.other = nil // a sealed state is mostly copied from, and never tidied again
	s.constHash = p.hashConst(s)
}

func (p *Plan) rebuild(s *State, mode copyMode) {
	if p.Root.Flat {
		return
	}
	if s.other == nil {
		s.other = make(memory, p.pools)
	}
	s.memory, s.other = s.other, s.memory
	s.memory.recycle()
	s.copy(p.Root, s.Ptr, s.Ptr, mode)
}

// ConstChanged reports whether the const fields of s differ from when they were
// hashed. It reads them all, so it is for checks and not for every tick.
func (p *Plan) ConstChanged(s *State) bool { return p.hashConst(s) != s.constHash }
