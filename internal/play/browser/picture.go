// Package browser is the Go half of the web page: compiled to WebAssembly with
// a game, it plays a match or a replay, hands states to JavaScript and takes
// inputs back. Package page is the other half.
package browser

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// A layout tells the page's state.js how to read a type from what appendValue wrote.
type layout struct {
	Kind   string   `json:"kind"`
	Name   string   `json:"name,omitempty"`
	Offset uintptr  `json:"offset"`
	Size   uintptr  `json:"size"`
	Flat   bool     `json:"flat,omitempty"`
	Const  bool     `json:"const,omitempty"`
	Press  bool     `json:"press,omitempty"`
	Max    uint64   `json:"max,omitempty"`
	Count  int      `json:"count"`
	Fields []layout `json:"fields,omitempty"`
	Elem   *layout  `json:"elem,omitempty"`
}

var kindNames = [...]string{
	schema.Bool: "bool", schema.Int: "int", schema.Uint: "uint", schema.Num: "num", schema.Angle: "angle", schema.Rand: "uint",
	schema.Vec2: "struct", schema.Vec3: "struct", schema.Quat: "struct", schema.Struct: "struct",
	schema.Array: "array", schema.Slice: "slice", schema.Table: "table", schema.String: "string", schema.Opaque: "opaque",
}

func layoutOf(n *schema.Node) layout {
	l := layout{
		Kind: kindNames[n.Kind], Name: n.Name, Offset: n.Offset, Size: n.Size,
		Flat: n.Flat, Const: n.Const, Press: n.Press, Max: n.Max, Count: n.Count,
	}
	for _, f := range n.Fields {
		l.Fields = append(l.Fields, layoutOf(f))
	}
	if n.Elem != nil {
		l.Elem = new(layoutOf(n.Elem))
	}
	return l
}

// appendState appends a state. Its own const fields go only in the first of a
// match, and the page keeps them.
func appendState(dst []byte, root *schema.Node, s *schema.State, first bool) []byte {
	for _, f := range root.Fields {
		if first || !f.Const {
			dst = appendValue(dst, f, f.At(s.Ptr))
		}
	}
	return dst
}

// appendValue appends whatever holds no pointers just as it lies in memory,
// since JavaScript picks fields out of bytes much faster than WebAssembly can
// print them. Strings, slices and tables follow their length, and a row its ID.
func appendValue(dst []byte, n *schema.Node, p unsafe.Pointer) []byte {
	if n.Flat {
		return append(dst, unsafe.Slice((*byte)(p), n.Size)...)
	}
	if n.Kind == schema.String || n.Kind == schema.Slice || n.Kind == schema.Table {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(n.Len(p)))
	}
	switch n.Kind {
	case schema.String:
		dst = append(dst, *(*string)(p)...)
	case schema.Array, schema.Slice:
		for i := range n.Len(p) {
			dst = appendValue(dst, n.Elem, n.Index(p, i))
		}
	case schema.Table:
		rows := n.Rows(p)
		for rows.Next() {
			dst = appendValue(binary.LittleEndian.AppendUint32(dst, rows.ID), n.Elem, rows.Ptr)
		}
	case schema.Struct:
		for _, f := range n.Fields {
			dst = appendValue(dst, f, f.At(p))
		}
	}
	return dst
}

// appendPoints appends a count, then 16 bytes a point: key, owner, x and y.
func appendPoints(dst []byte, points []view.Point) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(points)))
	for _, p := range points {
		for _, word := range [...]uint32{uint32(p.Key), uint32(p.Owner), math.Float32bits(float32(p.X)), math.Float32bits(float32(p.Y))} {
			dst = binary.LittleEndian.AppendUint32(dst, word)
		}
	}
	return dst
}
