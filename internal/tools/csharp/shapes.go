package csharp

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/instep/instep/internal/state/schema"
)

// maxInline is the longest array of numbers whose elements a delta treats as separate fields.
const maxInline = 4

// A shape is a row type with its structs flattened, as calls that build a Shape<T>.
// One type has several where it inherits different tags.
type shape struct {
	name, row string
	calls     []string
	public    bool
}

// shape returns the name of the shape for rows like n.
func (g *generator) shape(n *schema.Node) string {
	row := g.typeOf(n)
	calls := g.flatten(nil, row, n, "r")
	if n.KeyField != nil {
		calls = append(calls, fmt.Sprintf("Key((ref %s r) => (ulong)%s)", row, g.field("r", n, n.KeyField)))
	}
	return g.addShape(row, n.Kind == schema.Struct, calls)
}

func (g *generator) addShape(row string, named bool, calls []string) string {
	for _, s := range g.shapes {
		if s.row == row && slices.Equal(s.calls, calls) {
			return s.name
		}
	}
	s := shape{name: fmt.Sprintf("items%d", len(g.shapes)), row: row, calls: calls, public: named}
	if named {
		s.name = g.shapeNames.claim(row)
	}
	g.shapes = append(g.shapes, s)
	return s.name
}

// flatten appends the calls for the value n, at path in a row.
func (g *generator) flatten(calls []string, row string, n *schema.Node, path string) []string {
	find := fmt.Sprintf("(ref %s r) => ref %s", row, path)
	switch {
	case n.Size == 0:
	case n.Kind.Scalar():
		calls = append(calls, g.number(row, n, path, traits(n)))
	case n.Kind == schema.Quat:
		for _, f := range n.Fields {
			calls = append(calls, g.number(row, f, g.field(path, n, f), slices.DeleteFunc(traits(f), func(t string) bool { return t == "Blend" })))
		}
		if blends(n) {
			calls = append(calls, fmt.Sprintf("Rotation(%s)", find))
		}
	case n.Position:
		for _, f := range n.Fields {
			calls = append(calls, g.number(row, f, g.field(path, n, f), append(traits(f), "Position")))
		}
	case n.Kind.HasFields():
		calls = append(calls, g.flattenFields(row, n, path)...)
	case n.Kind == schema.Array && n.Elem.Kind.Scalar() && n.Count <= maxInline:
		for i := range n.Count {
			calls = g.flatten(calls, row, n.Elem, fmt.Sprintf("(%s ??= %s)[%d]", path, g.newArray(n), i))
		}
	case n.Kind == schema.String:
		calls = append(calls, fmt.Sprintf("Text(%s, %s)", flags(traits(n)), find))
	case n.Kind == schema.Opaque:
		b := &schema.Node{Kind: schema.Uint, Size: 1}
		calls = append(calls, fmt.Sprintf("Slice(%s, %s, %s)", flags(traits(n)), find, g.shape(b)))
	default:
		method := map[schema.Kind]string{schema.Array: fmt.Sprintf("Items(%d, ", n.Count), schema.Slice: "Slice(", schema.Table: "Table("}[n.Kind]
		calls = append(calls, fmt.Sprintf("%s%s, %s, %s)", method, flags(traits(n)), find, g.shape(n.Elem)))
	}
	return calls
}

// flattenFields puts a struct's fields behind what says when it jumps: its snap counter, and a change of owner.
func (g *generator) flattenFields(row string, n *schema.Node, path string) (calls []string) {
	for _, f := range n.Fields {
		calls = g.flatten(calls, row, f, g.field(path, n, f))
	}
	for _, f := range []*schema.Node{n.SnapField, n.OwnerField} {
		if f != nil {
			calls = slices.Insert(calls, 0, fmt.Sprintf("Snap(%d, (ref %s r) => (ulong)%s)", len(calls), row, g.field(path, n, f)))
		}
	}
	return calls
}

func (g *generator) number(row string, n *schema.Node, path string, traits []string) string {
	width, grid := 8*int(n.Size), 0
	get, set := "(ulong)"+path, "("+g.typeOf(n)+")v"
	switch n.Kind {
	case schema.Bool:
		width, get, set = 1, path+" ? 1UL : 0", "v != 0"
	case schema.Num:
		get, set = get+".Raw", "Fixed.FromRaw((long)v)"
	case schema.Angle:
		get, set = path+".Raw", "Angle.FromRaw((uint)v)"
	case schema.Rand:
		get, set = path+".State", "new Rand(v)"
	}
	if n.Precision > 0 && (n.Kind == schema.Num || n.Kind == schema.Angle) {
		grid = min(bits.Len64(uint64(n.Precision)), width) - 1
	}
	return fmt.Sprintf("Number(%d, %d, %s, (ref %s r) => %s, (ref %[4]s r, ulong v) => %[6]s = %s)", width, grid, flags(traits), row, get, path, set)
}

func blends(n *schema.Node) bool {
	return !n.Const && !n.NoBlend && (n.Holds(schema.Num) || n.Holds(schema.Angle))
}

func traits(n *schema.Node) (names []string) {
	if n.Const {
		names = append(names, "Const")
	}
	if n.Secret || n.Kind == schema.Rand {
		names = append(names, "Hidden")
	}
	if blends(n) {
		names = append(names, "Blend")
	}
	return names
}

func flags(traits []string) string {
	return "Traits." + cmp.Or(strings.Join(traits, " | Traits."), "None")
}

// writeShapes lists each shape after those of its lists, since C# sets static fields in order.
func (g *generator) writeShapes(w *writer) {
	w.open("public static class Shapes")
	for i, s := range g.shapes {
		if i > 0 {
			w.line("")
		}
		access := ""
		if s.public {
			access = "public "
		}
		calls := strings.Join(append([]string{""}, s.calls...), "\n"+strings.Repeat("    ", w.depth+1)+".")
		w.line("%sstatic readonly Shape<%s> %s = new Shape<%[2]s>()%[4]s;", access, s.row, s.name, calls)
	}
	w.close("")
}
