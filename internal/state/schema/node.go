// Package schema copies, hashes, encodes and compares a game's state and input
// with no code from the game. Reflection turns a type into a tree of nodes
// once; after that, everything runs on plain memory.
package schema

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/instep/instep/fixed"
)

// Kind is what a node holds.
type Kind uint8

// The scalars, up to Rand, are read with Load and written with Store. Vec2 to
// Struct have Fields. Array, Slice and Table have an Elem.
const (
	Bool  Kind = iota
	Int        // signed, of Size bytes
	Uint       // unsigned, of Size bytes
	Num        // fixed.Num
	Angle      // fixed.Angle
	Rand       // instep.Rand: 8 bytes
	Vec2
	Vec3
	Quat
	Struct
	Array
	Slice
	Table
	String
	Opaque
)

// Scalar reports whether a value of this kind is one integer.
func (k Kind) Scalar() bool { return k <= Rand }

// HasFields reports whether a node of this kind is made of its Fields.
func (k Kind) HasFields() bool { return Vec2 <= k && k <= Struct }

// Node describes one place in a type: the root, a field, or the element of an
// array, slice or table. No two places share a Node, so it can key a map. A
// tree is never changed once compiled.
//
// Methods take p, a pointer to the node's own value; At gives a field's.
type Node struct {
	Kind   Kind
	Type   reflect.Type
	Name   string  // of the field; empty for the root and for elements
	Path   string  // from the root, such as "Ships[].Health"
	Offset uintptr // bytes from the start of the struct around it
	Size   uintptr // bytes in memory, padding included
	Fields []*Node // in order, without blank (_) and scratch ones
	Elem   *Node
	Count  int  // an Array's length
	Flat   bool // holds no pointers, so its bytes can be copied

	Tags     // what applies to this node
	Has  Tag // every tag on this node or below it

	// A struct's own fields with these tags, or nil.
	OwnerField, PositionField, SnapField, KeyField *Node

	layout
}

// Tag is a set of tags that are either present or not.
type Tag uint32

// One for each word of an `instep:"…"` tag.
const (
	TagOwner Tag = 1 << iota
	TagPosition
	TagSnap
	TagNoBlend
	TagSecret
	TagPrecision
	TagConst
	TagOpaque
	TagMin
	TagMax
	TagPress
	TagQueue
	TagScratch
	TagKey
	TagPredict
	TagSum
	TagTTL
	TagNear
	TagRewind
)

// Tags is a field's parsed tag. NoBlend, Secret, Precision, Const, Predict, Rewind and Sum
// are handed down to all that the field holds; Min and Max to the elements of an array.
type Tags struct {
	Owner, Position, Snap, Key bool
	NoBlend, Secret, Predict   bool
	Rewind                     bool
	// Const is dropped inside a slice or table that is not const itself: rows
	// come and go, so their fields cannot be hashed once.
	Const bool
	// Precision is the step to round to, or 0. For an Angle it is in turns, so
	// its raw value is in the angle's own units.
	Precision fixed.Num
	// Near is the distance within which StateSync sends a Table's rows, or 0.
	Near fixed.Num

	Press, Queue, Sum bool
	TTL               time.Duration // how long a Queue's orders may wait; 0 is for ever
	Min               int64         // an Int's or Uint's least value; by default, its type's
	Max               uint64        // and its greatest
	MaxLen            int           // the most elements of an input's Slice or String
}

// At returns the address of field n in the struct at parent.
func (n *Node) At(parent unsafe.Pointer) unsafe.Pointer {
	if n.Size == 0 {
		return parent // its offset may lie past the end of the allocation
	}
	return unsafe.Add(parent, n.Offset)
}

// Signed reports whether Load extends the sign.
func (n *Node) Signed() bool { return n.Kind == Int || n.Kind == Num }

// Load reads a scalar. A signed one is extended, so int64(Load(p)) is its value.
func (n *Node) Load(p unsafe.Pointer) uint64 {
	var v uint64
	switch n.Size {
	case 1:
		v = uint64(*(*uint8)(p))
	case 2:
		v = uint64(*(*uint16)(p))
	case 4:
		v = uint64(*(*uint32)(p))
	default:
		return *(*uint64)(p)
	}
	if n.Kind == Int {
		spare := 64 - 8*n.Size
		return uint64(int64(v<<spare) >> spare)
	}
	return v
}

// Store writes the low bits of v to a scalar: for a Bool, one bit.
func (n *Node) Store(p unsafe.Pointer, v uint64) {
	switch n.Size {
	case 1:
		if n.Kind == Bool {
			v &= 1
		}
		*(*uint8)(p) = uint8(v)
	case 2:
		*(*uint16)(p) = uint16(v)
	case 4:
		*(*uint32)(p) = uint32(v)
	default:
		*(*uint64)(p) = v
	}
}

// Len returns the number of elements of an Array or Slice, of rows of a Table,
// or of bytes of a String.
func (n *Node) Len(p unsafe.Pointer) int {
	switch n.Kind {
	case Slice:
		return (*sliceHeader)(p).len
	case Table:
		return storeAt(p).len()
	case String:
		return len(*(*string)(p))
	}
	return n.Count
}

// Index returns the address of element i of an Array or Slice. It does not
// check i.
func (n *Node) Index(p unsafe.Pointer, i int) unsafe.Pointer {
	if n.Kind == Slice {
		p = (*sliceHeader)(p).data
	}
	return n.Elem.nth(p, i)
}

// nth returns the address of value i in an array of n's that starts at first.
func (n *Node) nth(first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*n.Size)
}

// Walk calls visit for n and every node below it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, f := range n.Fields {
		f.Walk(visit)
	}
	if n.Elem != nil {
		n.Elem.Walk(visit)
	}
}

// sliceHeader is a slice of any type.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// value returns the value at p, settable even if its field is not exported.
func (n *Node) value(p unsafe.Pointer) reflect.Value { return reflect.NewAt(n.Type, p).Elem() }

// alloc returns the first of count zero values, in memory of their own.
func (n *Node) alloc(count int) unsafe.Pointer {
	return reflect.MakeSlice(reflect.SliceOf(n.Type), count, count).UnsafePointer()
}
