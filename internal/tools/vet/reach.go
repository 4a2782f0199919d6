package vet

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// entries are the fields of instep.Game whose results all machines must agree on.
var entries = []string{"Step", "Init", "Guess"}

// A place is a site in a node.
type place struct {
	node *node
	site
}

// String names the place by import path, as -trimpath would.
func (p place) String() string {
	return fmt.Sprintf("%s:%d:%d", path.Join(p.node.Pkg, filepath.Base(p.node.File)), p.Line, p.Column)
}

// A visit is a node that the search has reached, and the way there.
type visit struct {
	node  *node
	entry string
	from  *visit
	at    site // in from's node
	// once says that the code runs while the game is put together, as a
	// variable's initialiser does. What it writes is then not state.
	once bool
}

type finding struct {
	at      place
	problem string
	way     *visit
}

func (f finding) String() string {
	var names []string
	for v := f.way; v != nil; v = v.from {
		if v.node.Name != "" {
			names = append(names, v.node.Name)
		}
	}
	names = append(names, f.way.entry)
	slices.Reverse(names)
	return fmt.Sprintf("%s (reached by %s)", f.problem, strings.Join(names, " > "))
}

// lastPlaceIn returns the place in a package that is nearest to the finding on the way to it.
func (f finding) lastPlaceIn(pkg string) (place, bool) {
	at := f.at
	for v := f.way; at.node.Pkg != pkg; v = v.from {
		if v.from == nil {
			return place{}, false
		}
		at = place{v.from.node, v.at}
	}
	return at, true
}

// A searcher walks the joined summaries breadth first, so each finding comes with a shortest way to it.
type searcher struct {
	nodes   map[key][]*node
	writers map[key][]writer
	users   map[key][]user

	queue     []*visit
	reached   map[key]bool
	ticking   map[key]bool // reached, and not just once
	types     []key
	dynamic   []dynamicCall
	methods   map[string]bool // those in dynamic
	examined  map[key]bool    // package variables whose writers were looked at
	elsewhere []finding
}

type writer struct {
	node *node
	write
}

type user struct {
	node *node
	call bool
}

type dynamicCall struct {
	from *visit
	method
}

func search(p *program) []finding {
	s := &searcher{
		nodes: map[key][]*node{}, writers: map[key][]writer{}, users: map[key][]user{},
		reached: map[key]bool{}, ticking: map[key]bool{}, methods: map[string]bool{}, examined: map[key]bool{},
	}
	for _, pkg := range p.Packages {
		for _, n := range pkg.Nodes {
			s.index(n)
		}
	}
	next := 0
	for _, entry := range entries {
		for _, n := range s.nodes[fieldKey(instepPath, entry)] {
			s.queue = append(s.queue, &visit{node: n, entry: entry, once: true})
		}
		for ; next < len(s.queue); next++ {
			s.expand(s.queue[next])
		}
	}
	return s.findings()
}

func (s *searcher) index(n *node) {
	s.nodes[n.Key] = append(s.nodes[n.Key], n)
	for _, w := range n.Writes {
		s.writers[w.To] = append(s.writers[w.To], writer{n, w})
	}
	if n.Role != stored {
		for _, r := range n.Refs {
			s.users[r.To] = append(s.users[r.To], user{n, r.Call})
		}
	}
}

func (s *searcher) reach(k key, from *visit, at site, once bool) {
	if s.ticking[k] || once && s.reached[k] {
		return
	}
	s.reached[k], s.ticking[k] = true, !once
	for _, n := range s.nodes[k] {
		s.queue = append(s.queue, &visit{node: n, entry: from.entry, from: from, at: at, once: once || n.Role != body})
	}
}

func (s *searcher) expand(v *visit) {
	for _, r := range v.node.Refs {
		// If the search came through the function that declares a captured variable, it has seen its values.
		if !s.reached[r.Owner] {
			s.reach(r.To, v, r.Site, v.once && r.Call)
			s.read(v, r)
		}
	}
	// A call through an interface may land in that method of any type in reach.
	for _, t := range v.node.Types {
		if !slices.Contains(s.types, t) {
			s.types = append(s.types, t)
			for _, call := range s.dynamic {
				s.dispatch(call, t)
			}
		}
	}
	for _, m := range v.node.Dynamic {
		if !s.methods[m.Selector] {
			s.methods[m.Selector] = true
			call := dynamicCall{v, m}
			s.dynamic = append(s.dynamic, call)
			for _, t := range s.types {
				s.dispatch(call, t)
			}
		}
	}
}

func (s *searcher) dispatch(call dynamicCall, typ key) {
	s.reach(methodKey(typ, call.Selector), call.from, call.Site, false)
}

// read looks at who writes a package variable that is in reach. Code that
// fills it in at start-up is in reach too; any other writer is a finding.
func (s *searcher) read(v *visit, r ref) {
	if s.examined[r.To] {
		return
	}
	s.examined[r.To] = true
	for _, w := range s.writers[r.To] {
		switch {
		case !w.Global || !s.happens(w.If, nil):
		case s.atStartUp(w.node, nil):
			s.reach(w.node.Key, v, r.Site, true)
			for i := range w.node.Params {
				s.reach(paramKey(w.node.Key, i), v, r.Site, true)
			}
		default:
			problem := "writes package variable " + w.Name + ", " + changed
			s.elsewhere = append(s.elsewhere, finding{place{w.node, w.Site}, problem, &visit{node: &node{}, entry: v.entry, from: v, at: r.Site}})
		}
	}
}

// happens reports whether any code writes through a parameter. For the empty key it is true.
func (s *searcher) happens(param key, seen map[key]bool) bool {
	if param == "" {
		return true
	}
	if seen[param] {
		return false
	}
	if seen == nil {
		seen = map[key]bool{}
	}
	seen[param] = true
	return slices.ContainsFunc(s.writers[param], func(w writer) bool { return s.happens(w.If, seen) })
}

// atStartUp reports whether n runs only while packages are initialised.
func (s *searcher) atStartUp(n *node, seen map[*node]bool) bool {
	if n.Role != body || seen[n] {
		return true
	}
	if seen == nil {
		seen = map[*node]bool{}
	}
	seen[n] = true
	users := s.users[n.Key]
	return len(users) > 0 && !slices.ContainsFunc(users, func(u user) bool { return !u.call || !s.atStartUp(u.node, seen) })
}

func (s *searcher) findings() []finding {
	var all []finding
	for _, v := range s.queue {
		for _, h := range v.node.Hazards {
			if s.happens(h.If, nil) {
				all = append(all, finding{place{v.node, h.Site}, h.Problem, v})
			}
		}
		for _, w := range v.node.Writes {
			switch at := (place{v.node, w.Site}); {
			case v.once || !s.happens(w.If, nil):
			case w.Global:
				all = append(all, finding{at, "writes package variable " + w.Name + ", " + notRewound, v})
			case w.Owner != "" && !s.ticking[w.Owner]:
				all = append(all, finding{at, "writes captured variable " + w.Name + ", " + notRewound, v})
			}
		}
	}
	for _, f := range s.elsewhere {
		if !s.ticking[f.at.node.Key] { // or else it is listed above
			all = append(all, f)
		}
	}
	return distinct(all)
}
