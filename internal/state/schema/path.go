package schema

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unsafe"
)

// A leaf is a scalar or a string. Its path is written as in Go, such as
// Ships[3].Pos.X, except that the number after a Table is a row's ID.

func (k Kind) leaf() bool { return k.Scalar() || k == String }

func indexPath(path string, i uint32) string {
	return path + "[" + strconv.FormatUint(uint64(i), 10) + "]"
}

// each calls visit for the elements of an Array or Slice, with their indexes,
// or for the rows of a Table, with their IDs.
func (n *Node) each(p unsafe.Pointer, visit func(key uint32, elem unsafe.Pointer)) {
	if n.Kind == Table {
		for c := n.Rows(p); c.Next(); {
			visit(c.ID, c.Ptr)
		}
		return
	}
	for i := range n.Len(p) {
		visit(uint32(i), n.Index(p, i))
	}
}

// Leaves returns the path of every leaf of s, in the order of the encoding.
func (p *Plan) Leaves(s *State) []string { return p.Root.appendLeaves(nil, s.Ptr, "") }

func (n *Node) appendLeaves(paths []string, p unsafe.Pointer, path string) []string {
	if n.Kind.leaf() {
		return append(paths, path)
	}
	for _, f := range n.Fields {
		paths = f.appendLeaves(paths, f.At(p), joinPath(path, f.Name))
	}
	if n.Elem != nil {
		n.each(p, func(key uint32, elem unsafe.Pointer) {
			paths = n.Elem.appendLeaves(paths, elem, indexPath(path, key))
		})
	}
	return paths
}

// CheckPath returns an error unless some state of the type has this leaf.
func (p *Plan) CheckPath(field string) error {
	_, _, err := p.Root.resolve(nil, field)
	return err
}

// Poke damages one leaf, to test that a desync is found: it adds one to a
// number or to the first byte of a string, and flips a bool.
func (p *Plan) Poke(s *State, field string) error {
	n, at, err := p.Root.resolve(s.Ptr, field)
	if err != nil {
		return err
	}
	if n.Const {
		p.Seal(s) // other states share the old memory
		_, at, _ = p.Root.resolve(s.Ptr, field)
		defer func() { s.constHash = p.hashConst(s) }()
	}
	if n.Kind != String {
		n.Store(at, n.Load(at)+1)
		return nil
	}
	b := []byte(*(*string)(at))
	if len(b) == 0 {
		b = []byte{0}
	}
	b[0]++
	*(*string)(at) = string(b)
	return nil
}

// resolve follows a path to a leaf. With a nil p it follows the type alone.
func (n *Node) resolve(p unsafe.Pointer, path string) (*Node, unsafe.Pointer, error) {
	for rest := "." + path; rest != "" || !n.Kind.leaf(); {
		where := path[:max(0, len(path)-len(rest))]
		if where == "" {
			where = "the state"
		}
		var err error
		switch {
		case n.Kind.HasFields():
			n, p, rest, err = n.resolveField(p, rest)
		case n.Elem != nil:
			n, p, rest, err = n.resolveElem(p, rest)
		case n.Kind == Opaque:
			err = errors.New("is opaque, so no path leads into it")
		default:
			err = fmt.Errorf("is a %v and has no parts: remove %q", n.Type, rest)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("field %q: %s %w", path, where, err)
		}
	}
	return n, p, nil
}

// resolveField follows the ".Name" at the start of path.
func (n *Node) resolveField(p unsafe.Pointer, path string) (_ *Node, _ unsafe.Pointer, rest string, _ error) {
	name, dotted := strings.CutPrefix(path, ".")
	if end := strings.IndexAny(name, ".["); end >= 0 {
		name, rest = name[:end], name[end:]
	}
	names := make([]string, len(n.Fields))
	for i, f := range n.Fields {
		if dotted && f.Name == name {
			if p != nil {
				p = f.At(p)
			}
			return f, p, rest, nil
		}
		names[i] = f.Name
	}
	if !dotted {
		return nil, nil, "", fmt.Errorf("is a struct: follow it with a dot and one of %s", strings.Join(names, ", "))
	}
	return nil, nil, "", fmt.Errorf("has no field %q: use one of %s", name, strings.Join(names, ", "))
}

// resolveElem follows the "[3]" at the start of path.
func (n *Node) resolveElem(p unsafe.Pointer, path string) (_ *Node, _ unsafe.Pointer, rest string, _ error) {
	inside, opened := strings.CutPrefix(path, "[")
	digits, rest, closed := strings.Cut(inside, "]")
	key, err := strconv.ParseUint(digits, 10, 32)
	switch {
	case !opened || !closed || err != nil:
		return nil, nil, "", fmt.Errorf("must be followed by a number in brackets, such as [1], and not by %q", path)
	case n.Kind == Table && key == 0:
		return nil, nil, "", errors.New("has no row 0: IDs start at 1")
	case p == nil && n.Kind != Array:
	case n.Kind == Table:
		p = n.Row(p, uint32(key))
		if p == nil {
			return nil, nil, "", fmt.Errorf("has no row with ID %d", key)
		}
	case key >= uint64(n.Len(p)):
		return nil, nil, "", fmt.Errorf("has no element %d: its length is %d", key, n.Len(p))
	case p != nil:
		p = n.Index(p, int(key))
	}
	return n.Elem, p, rest, nil
}
