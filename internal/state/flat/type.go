// Package flat lays Go values out so that C and JavaScript can read them in place.
//
// An image is one block of memory. It starts with the value as a C compiler would lay
// it out: fields in order, each number aligned to its own size, in the machine's byte
// order. A string, slice or table is a reference to more of the block:
//
//	string, slice   struct { uint64 items; uint64 count; }
//	table           struct { uint64 items; uint64 count; uint64 ids; }  // ids are uint32, ascending
//
// A reference is an offset from the start of the block, or an address if the block came
// from an [Allocator]. A zero byte follows each string. Opaque fields take no room.
package flat

import (
	"math"
	"reflect"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// A Kind is what a Type holds.
type Kind string

// The values of Kind.
const (
	Bool   Kind = "bool"
	Int    Kind = "int"
	Uint   Kind = "uint"
	Float  Kind = "float" // only in records: a game has none
	Num    Kind = "num"   // an int64 with 32 bits of fraction
	Angle  Kind = "angle" // a uint32, of which 2^32 is a full turn
	Struct Kind = "struct"
	Array  Kind = "array"
	Slice  Kind = "slice"
	Table  Kind = "table"
	String Kind = "string"
	Opaque Kind = "opaque"
)

const (
	word      = 8 // bytes; blocks and all that references point to are aligned to it
	listSize  = 2 * word
	tableSize = 3 * word
)

// A Type says where the parts of a value lie in an image. Its JSON is what the
// JavaScript package builds its readers and writers from.
type Type struct {
	Kind   Kind    `json:"kind"`
	Name   string  `json:"name,omitempty"` // of the field; empty for the root and for elements
	Offset int     `json:"offset"`         // in the struct around it
	Size   int     `json:"size"`
	Align  int     `json:"-"`
	Fields []*Type `json:"fields,omitempty"`
	Elem   *Type   `json:"elem,omitempty"`
	Count  int     `json:"count,omitempty"` // of an Array

	Const bool    `json:"const,omitempty"`
	Press bool    `json:"press,omitempty"`
	Min   float64 `json:"min,omitempty"` // the range of an Int or a Uint
	Max   float64 `json:"max,omitempty"`

	Go reflect.Type `json:"-"`

	goOffset uintptr
	table    *schema.Node // reads the rows of a Table
	verbatim bool         // Go's memory is the image, so one copy will do
}

// Of returns the type of a game's state or input.
func Of(n *schema.Node) *Type {
	t := &Type{Kind: kindOf(n), Name: n.Name, Count: n.Count, Const: n.Const, Press: n.Press, Go: n.Type, goOffset: n.Offset}
	switch t.Kind {
	case Int, Uint:
		t.Min, t.Max = float64(n.Min), float64(n.Max)
	case Struct:
		for _, f := range n.Fields {
			t.Fields = append(t.Fields, Of(f))
		}
	case Array, Slice:
		t.Elem = Of(n.Elem)
	case Table:
		t.Elem, t.table = Of(n.Elem), n
	}
	t.layOut()
	return t
}

func kindOf(n *schema.Node) Kind {
	switch n.Kind {
	case schema.Bool:
		return Bool
	case schema.Int:
		return Int
	case schema.Uint, schema.Rand:
		return Uint
	case schema.Num:
		return Num
	case schema.Angle:
		return Angle
	case schema.Vec2, schema.Vec3, schema.Quat, schema.Struct:
		return Struct
	case schema.Array:
		return Array
	case schema.Slice:
		return Slice
	case schema.Table:
		return Table
	case schema.String:
		return String
	}
	return Opaque
}

// Record returns the type of a plain Go value that is no part of a game, such as a status.
// It may hold bools, sized integers, float64, fixed.Num, strings, structs and slices.
// Record panics on anything else.
func Record[T any]() *Type { return record(reflect.TypeFor[T]()) }

func record(of reflect.Type) *Type {
	t := &Type{Go: of}
	switch kind := of.Kind(); {
	case of == reflect.TypeFor[fixed.Num]():
		t.Kind = Num
	case kind == reflect.Bool:
		t.Kind = Bool
	case reflect.Int8 <= kind && kind <= reflect.Int64:
		t.Kind, t.Min, t.Max = Int, -math.Ldexp(1, of.Bits()-1), math.Ldexp(1, of.Bits()-1)-1
	case reflect.Uint8 <= kind && kind <= reflect.Uint64:
		t.Kind, t.Max = Uint, math.Ldexp(1, of.Bits())-1
	case kind == reflect.Float64:
		t.Kind = Float
	case kind == reflect.String:
		t.Kind = String
	case kind == reflect.Slice:
		t.Kind, t.Elem = Slice, record(of.Elem())
	case kind == reflect.Struct:
		t.Kind = Struct
		for i := range of.NumField() {
			from := of.Field(i)
			f := record(from.Type)
			f.Name, f.goOffset = from.Name, from.Offset
			t.Fields = append(t.Fields, f)
		}
	default:
		panic("flat: a record cannot hold " + of.String())
	}
	t.layOut()
	return t
}

// layOut places the parts of a type, whose own parts are already placed.
func (t *Type) layOut() {
	switch t.Kind {
	case Opaque:
		t.Align = 1
	case String, Slice:
		t.Size, t.Align = listSize, word
	case Table:
		t.Size, t.Align = tableSize, word
	case Array:
		t.Size, t.Align, t.verbatim = t.Count*t.Elem.Size, t.Elem.Align, t.Elem.verbatim
	case Struct:
		t.Align, t.verbatim = 1, true
		for _, f := range t.Fields {
			f.Offset = roundUp(t.Size, f.Align)
			t.Size, t.Align = f.Offset+f.Size, max(t.Align, f.Align)
			t.verbatim = t.verbatim && f.verbatim && f.Offset == int(f.goOffset)
		}
		t.Size = roundUp(t.Size, t.Align)
		t.verbatim = t.verbatim && t.Size == t.goSize()
	default:
		t.Size, t.Align, t.verbatim = t.goSize(), t.goSize(), true
	}
	if t.Size == 0 {
		t.Align = 1 // C has no empty types, so a header leaves this one out
	}
}

func (t *Type) goSize() int { return int(t.Go.Size()) }

func roundUp(n, to int) int { return (n + to - 1) / to * to }
