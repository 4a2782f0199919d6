package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// A field tagged scratch is not among its struct's Fields, so whatever encodes,
// compares or draws a state never meets it. Its type is not looked into.

// addScratch makes f a scratch field of the struct n.
func (n *Node) addScratch(f *Node, written Tag, inList bool) error {
	switch {
	case written != TagScratch:
		return fmt.Errorf("tag scratch excludes %v: a scratch field is no part of the state, so keep only one", written&^TagScratch)
	case n.Const:
		return errors.New("tag scratch is inside a const field, which all copies of the state share: move it out")
	}
	f.Kind, f.Size, f.inList = Opaque, f.Type.Size(), inList
	n.scratch = append(n.scratch, f)
	n.Has |= TagScratch
	return nil
}

// scratchBetween reports whether a scratch field starts between two offsets.
func (n *Node) scratchBetween(from, to uintptr) bool {
	return slices.ContainsFunc(n.scratch, func(f *Node) bool { return from <= f.Offset && f.Offset < to })
}

// EachScratch visits the scratch fields of s, in every row.
func (p *Plan) EachScratch(s *State, visit func(path string, field reflect.Value)) {
	p.Root.eachScratch(s.Ptr, visit)
}

func (n *Node) eachScratch(p unsafe.Pointer, visit func(string, reflect.Value)) {
	if n.Has&TagScratch == 0 {
		return
	}
	for _, f := range n.scratch {
		visit(f.Path, f.value(f.At(p)))
	}
	for _, f := range n.Fields {
		f.eachScratch(f.At(p), visit)
	}
	if n.Elem != nil {
		n.each(p, func(_ uint32, elem unsafe.Pointer) { n.Elem.eachScratch(elem, visit) })
	}
}

// ClearScratch sets the scratch fields of s to zero.
func (p *Plan) ClearScratch(s *State) {
	p.EachScratch(s, func(_ string, field reflect.Value) { field.SetZero() })
}

// A scratchSite is a scratch field at a fixed offset from the start of a state.
type scratchSite struct {
	node   *Node
	offset uintptr
}

// appendLendable appends the scratch fields outside slices and tables that can hold on to memory.
func (n *Node) appendLendable(sites []scratchSite, offset uintptr) []scratchSite {
	if n.Has&TagScratch == 0 {
		return sites
	}
	for _, f := range n.scratch {
		if f.Size > 0 && holdsPointers(f.Type) {
			sites = append(sites, scratchSite{f, offset + f.Offset})
		}
	}
	for _, f := range n.Fields {
		sites = f.appendLendable(sites, offset+f.Offset)
	}
	for i := range uintptr(n.Count) {
		sites = n.Elem.appendLendable(sites, offset+i*n.Elem.Size)
	}
	return sites
}

func holdsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if holdsPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}

// A Workspace holds the memory of a type's scratch fields. A timeline has
// hundreds of states and steps one at a time, so they all borrow from one
// Workspace, which stays in the cache.
type Workspace struct {
	sites         []scratchSite
	held, transit []reflect.Value
}

// NewWorkspace returns a Workspace in which every field is zero.
func (p *Plan) NewWorkspace() *Workspace {
	w := &Workspace{sites: p.lendable}
	for _, site := range w.sites {
		w.held = append(w.held, reflect.New(site.node.Type).Elem())
		w.transit = append(w.transit, reflect.New(site.node.Type).Elem())
	}
	return w
}

// Swap exchanges the scratch fields of s with those of w. Call it before and after the game's code.
func (w *Workspace) Swap(s *State) {
	for i, site := range w.sites {
		field := site.node.value(unsafe.Add(s.Ptr, site.offset))
		w.transit[i].Set(field)
		field.Set(w.held[i])
		w.held[i], w.transit[i] = w.transit[i], w.held[i]
	}
}
