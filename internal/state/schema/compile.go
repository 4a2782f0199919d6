package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/instep/instep/fixed"
)

// rootPackage imports nothing of this package and is not imported by it, so its
// types are known by name.
var rootPackage = strings.TrimSuffix(reflect.TypeFor[Node]().PkgPath(), "/internal/state/schema")

// specialKinds goes by exact type: a struct that embeds one of these, or a type
// defined from one, is ordinary.
var specialKinds = map[reflect.Type]Kind{
	reflect.TypeFor[fixed.Num]():   Num,
	reflect.TypeFor[fixed.Angle](): Angle,
	reflect.TypeFor[fixed.Vec2]():  Vec2,
	reflect.TypeFor[fixed.Vec3]():  Vec3,
	reflect.TypeFor[fixed.Quat]():  Quat,
}

func isRootType(t reflect.Type, name string) bool {
	base, _, _ := strings.Cut(t.Name(), "[")
	return t.PkgPath() == rootPackage && base == name
}

// kindOf returns the kind of a type, or else what to use in its place.
func kindOf(t reflect.Type) (kind Kind, advice string) {
	if kind, ok := specialKinds[t]; ok {
		return kind, ""
	}
	switch t.Kind() {
	case reflect.Bool:
		return Bool, ""
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return Int, ""
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return Uint, ""
	case reflect.Array:
		return Array, ""
	case reflect.Slice:
		return Slice, ""
	case reflect.String:
		return String, ""
	case reflect.Struct:
		switch {
		case isRootType(t, "Table"):
			return Table, ""
		case isRootType(t, "Rand"):
			return Rand, ""
		case t.PkgPath() == "time" && t.Name() == "Time":
			return 0, "is clock time, which differs between machines: use instep.Tick"
		}
		return Struct, ""
	case reflect.Int:
		return 0, "has a size that depends on the platform: use int32 or int64"
	case reflect.Uint, reflect.Uintptr:
		return 0, "has a size that depends on the platform: use uint32 or uint64"
	case reflect.Float32, reflect.Float64:
		return 0, "rounds differently between platforms: use fixed.Num"
	case reflect.Complex64, reflect.Complex128:
		return 0, "rounds differently between platforms: use fixed.Vec2"
	case reflect.Map:
		return 0, "is a map, whose order is random: use an instep.Table or a sorted slice"
	case reflect.Pointer, reflect.UnsafePointer:
		return 0, "is a pointer, which means nothing on another machine: use the value itself, an index or an instep.ID"
	case reflect.Interface:
		return 0, "is an interface, whose type is not known at start: use a struct with a field that says which kind it is"
	}
	return 0, "is not data: use an integer that Step switches on, or keep it outside the struct"
}

// compiler builds the tree of one type.
type compiler struct {
	input bool                  // the type is an input, not a state
	kept  map[reflect.Type]bool // structs of the input, whose tags a state ignores
	open  map[reflect.Type]bool // the types being compiled, to find recursion
	pools int                   // slices and tables so far
}

// compileInputTree returns the tree of an input type, with its tags checked.
func compileInputTree(t reflect.Type) (*Node, error) {
	return (&compiler{input: true}).root(t)
}

func (c *compiler) root(t reflect.Type) (*Node, error) {
	role := "state"
	if c.input {
		role = "input"
	}
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s type %v is not a struct: wrap it in one", role, t)
	}
	c.open = map[reflect.Type]bool{}
	n := &Node{Type: t}
	if err := c.build(n, 0, false); err != nil {
		name := t.Name()
		if name == "" {
			name = "struct"
		}
		return nil, fmt.Errorf("%s %s: %w", role, name, err)
	}
	return n, nil
}

func (n *Node) errorf(format string, args ...any) error {
	if n.Path == "" {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("field %s: %w", n.Path, fmt.Errorf(format, args...))
}

// build completes n, whose type, place and tag values are set. written is the
// tags on its own field, and inList says that a slice or table is around it.
func (c *compiler) build(n *Node, written Tag, inList bool) error {
	t := n.Type
	n.Size = t.Size()
	if n.Size > MaxState {
		return n.errorf("takes %d bytes, and the most for a whole state is %d: make its arrays smaller", n.Size, MaxState)
	}
	if written&TagOpaque != 0 {
		n.Kind = Opaque
	} else {
		var advice string
		n.Kind, advice = kindOf(t)
		if advice != "" {
			return n.errorf("%v %s", t, advice)
		}
	}
	if c.input && (n.Kind == Table || n.Kind == Rand) {
		return n.errorf("%v belongs in the state: use integers, or a slice with max", t)
	}
	if n.Kind != Opaque {
		if c.open[t] {
			return n.errorf("%v is recursive: keep the items in one instep.Table or slice, and link them by ID or index", t)
		}
		c.open[t] = true
		defer delete(c.open, t)
	}

	var err error
	switch {
	case n.Kind.HasFields():
		err = c.buildFields(n, inList)
	case n.Kind == Array:
		n.Count = t.Len()
		err = c.buildElem(n, t.Elem(), inList)
	case n.Kind == Slice:
		err = c.buildElem(n, t.Elem(), true)
	case n.Kind == Table:
		n.storeType = t.Field(0).Type.Elem()
		rows, _ := n.storeType.FieldByName("rows")
		err = cmp.Or(checkStore(n.storeType), c.buildElem(n, rows.Type.Elem(), true))
	}
	if err != nil {
		return err
	}
	if n.Kind == Slice || n.Kind == Table {
		n.pool = c.pools
		c.pools++
	}
	n.Has |= written
	n.lay()
	return nil
}

func (c *compiler) buildElem(n *Node, t reflect.Type, inList bool) error {
	n.Elem = n.child(t, n.Path+"[]")
	if err := c.build(n.Elem, 0, inList); err != nil {
		return err
	}
	if c.input && n.Elem.Kind.needsMax() {
		return n.Elem.errorf("%v has no place for its max tag: wrap it in a struct", t)
	}
	n.Has |= n.Elem.Has
	return nil
}

func (c *compiler) buildFields(n *Node, inList bool) error {
	for i := range n.Type.NumField() {
		field := n.Type.Field(i)
		if field.Name == "_" {
			continue // Go cannot read it, so it counts as padding
		}
		f := n.child(field.Type, joinPath(n.Path, field.Name))
		f.Name, f.Offset = field.Name, field.Offset
		var tag parsedTag
		if !c.kept[n.Type] {
			var err error
			tag, err = parseTag(field.Tag, c.input)
			if err != nil {
				return f.errorf("%w", err)
			}
		}
		if tag.set&TagScratch != 0 {
			if err := n.addScratch(f, tag.set, inList); err != nil {
				return f.errorf("%w", err)
			}
			continue
		}
		if inList && !n.Const {
			tag.set &^= TagConst
		}
		tag.apply(&f.Tags)
		if err := c.build(f, tag.set, inList); err != nil {
			return err
		}
		if err := c.checkTag(n, f, tag, inList); err != nil {
			return f.errorf("%w", err)
		}
		n.Fields = append(n.Fields, f)
		n.Has |= f.Has
	}
	return nil
}

// child returns a node below n, with the tags that are handed down.
func (n *Node) child(t reflect.Type, path string) *Node {
	return &Node{Type: t, Path: path, Tags: Tags{
		NoBlend: n.NoBlend, Secret: n.Secret, Const: n.Const, Precision: n.Precision, Predict: n.Predict, Rewind: n.Rewind, Sum: n.Sum,
	}}
}

func joinPath(path, field string) string {
	if path == "" {
		return field
	}
	return path + "." + field
}
