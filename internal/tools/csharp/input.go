package csharp

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/instep/instep/internal/state/schema"
)

// A part is one number, slice or string of an input.
type part struct {
	node  *schema.Node
	path  string
	press int // which press it belongs to, from 1
}

// rank gives the order of the encoding: whole bytes, other numbers, lists, queues.
func (p part) rank() int {
	switch n := p.node; {
	case n.Queue:
		return 3
	case !n.Kind.Scalar():
		return 2
	case n.Kind == schema.Bool, (n.Kind == schema.Int || n.Kind == schema.Uint) && bits.Len64(n.Max-uint64(n.Min))%8 != 0:
		return 1
	}
	return 0
}

// describe writes the statements that pass each part of the value n, at path, through an InputCoder.
func (g *generator) describe(w *writer, n *schema.Node, path string, depth int) {
	var parts []part
	presses := 0
	var flatten func(n *schema.Node, path string, press int)
	flatten = func(n *schema.Node, path string, press int) {
		if n.Press {
			presses++
			press = presses
		}
		switch {
		case n.Size == 0:
		case n.Kind.HasFields():
			for _, f := range n.Fields {
				flatten(f, g.field(path, n, f), press)
			}
		case n.Kind == schema.Array:
			w.line("%s ??= %s;", path, g.newArray(n))
			for i := range n.Count {
				flatten(n.Elem, fmt.Sprintf("%s[%d]", path, i), press)
			}
		default:
			parts = append(parts, part{n, path, press})
		}
	}
	flatten(n, path, 0)
	slices.SortStableFunc(parts, func(a, b part) int { return a.rank() - b.rank() })
	for _, p := range parts {
		g.describePart(w, p, depth)
	}
}

func (g *generator) describePart(w *writer, p part, depth int) {
	n, coder, end := p.node, "c", ");"
	if depth > 0 {
		coder = fmt.Sprint("c", depth)
	}
	if p.press > 0 {
		end = fmt.Sprintf(", press: %d);", p.press)
	}
	if n.Sum {
		g.describeSum(w, p)
		return
	}
	switch n.Kind {
	case schema.Bool:
		w.line("%s = %s.Bool(%[1]s%[3]s", p.path, coder, end)
	case schema.Num, schema.Angle:
		w.line("%s = %s.%s(%[1]s%[4]s", p.path, coder, g.typeOf(n), end)
	case schema.Int:
		w.line("%s = (%s)%s.Int(%[1]s, %[4]d, %d%s", p.path, g.typeOf(n), coder, n.Min, n.Max, end)
	case schema.Uint:
		w.line("%s = (%s)%s.UInt(%[1]s, %[4]d%s", p.path, g.typeOf(n), coder, n.Max, end)
	case schema.String:
		w.line("%s = %s.Text(%[1]s, %[3]d%s", p.path, coder, n.MaxLen, end)
	default:
		method, item := "List", fmt.Sprint("item", depth+1)
		if n.Queue {
			method = "Queue"
		}
		limits := fmt.Sprint(n.MaxLen)
		if n.TTL > 0 { // a TimeSpan counts in 100 ns
			limits += fmt.Sprintf(", global::System.TimeSpan.FromTicks(%d)", max(1, n.TTL.Nanoseconds()/100))
		}
		w.open("%s = %s.%s(%[1]s, %[4]s, (c%d, %s) =>", p.path, coder, method, limits, depth+1, item)
		g.describe(w, n.Elem, item, depth+1)
		w.line("return %s;", item)
		w.close(end)
	}
}

func (g *generator) describeSum(w *writer, p part) {
	switch n := p.node; n.Kind {
	case schema.Int:
		w.line("%s = (%s)c.Sum((long)%[1]s, %[3]d, %d);", p.path, g.typeOf(n), n.Min, n.Max)
	case schema.Uint:
		w.line("%s = (%s)c.Sum((ulong)%[1]s, %[3]d);", p.path, g.typeOf(n), n.Max)
	default:
		w.line("%s = c.Sum(%[1]s);", p.path)
	}
}
