package schema

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"slices"
)

// CompileInput returns the plan of an input type, or an error that names the
// field at fault.
func CompileInput(t reflect.Type) (*InputPlan, error) {
	root, err := compileInputTree(t)
	if err != nil {
		return nil, err
	}
	if err := checkInputSize(root, MaxInput); err != nil {
		return nil, err
	}
	p := &InputPlan{Root: root}
	p.parts = p.flatten(nil, root, 0).sorted()
	p.sums = slices.DeleteFunc(slices.Clone(p.parts), func(part inputPart) bool { return !part.node.Sum })
	return p, nil
}

// WithPrefix returns a plan whose encodings start with some bytes that are not the input's.
func (p InputPlan) WithPrefix(size int) (*InputPlan, error) {
	p.prefix = size
	return &p, checkInputSize(p.Root, MaxInput-size)
}

// flatten appends the parts of n, a value at offset, and notes presses and
// queues in p.
func (p *InputPlan) flatten(parts inputLayout, n *Node, offset uintptr) inputLayout {
	start := len(parts)
	switch {
	case n.Size == 0:
	case n.Kind.HasFields():
		for _, f := range n.Fields {
			parts = p.flatten(parts, f, offset+f.Offset)
		}
	case n.Kind == Array:
		for i := range n.Count {
			parts = p.flatten(parts, n.Elem, offset+uintptr(i)*n.Elem.Size)
		}
	default:
		part := newInputPart(n, offset)
		if n.Kind == Slice {
			part.elem = p.flatten(nil, n.Elem, 0).sorted()
		}
		if n.Queue {
			p.queues, p.commands = append(p.queues, part), append(p.commands, inputCommand{queue: &part})
		} else {
			parts = append(parts, part)
		}
	}
	if n.Press {
		for i := range parts[start:] {
			parts[start+i].press = true
		}
		p.commands = append(p.commands, inputCommand{press: slices.Clone(parts[start:])})
	}
	return parts
}

func newInputPart(n *Node, offset uintptr) inputPart {
	p := inputPart{node: n, offset: offset, min: n.Min, max: n.Max}
	switch n.Kind {
	case Bool:
		p.max = 1
	case Num:
		p.min, p.max = math.MinInt64, math.MaxInt64
	case Angle:
		p.max = math.MaxUint32
	case Slice, String:
		p.max = uint64(n.MaxLen)
	}
	p.width = bits.Len64(p.max - uint64(p.min))
	return p
}

// sorted puts numbers of whole bytes first, then the other numbers, and last
// what varies in length. The log codes the bytes that changed, so a change in
// one field should touch as few bytes as it can, and not move other fields.
func (l inputLayout) sorted() inputLayout {
	rank := func(p inputPart) int {
		switch {
		case !p.node.Kind.Scalar():
			return 2
		case p.width%8 != 0:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(l, func(a, b inputPart) int { return rank(a) - rank(b) })
	return l
}

// fixedBits returns the bits that a value takes if its slices and strings are empty.
func (l inputLayout) fixedBits() (n int) {
	for i := range l {
		n += l[i].width
	}
	return n
}

// checkInputSize makes sure that any one order can land, whatever is held.
func checkInputSize(root *Node, most int) error {
	total := mostBits(root)
	culprit, worst := root, total
	root.Walk(func(n *Node) {
		if n.Queue && total+mostBits(n.Elem) > worst {
			culprit, worst = n, total+mostBits(n.Elem)
		}
	})
	if worst <= 8*int64(most) {
		return nil
	}
	if culprit.Queue && mostBits(culprit.Elem) >= total {
		culprit = culprit.Elem
	} else {
		culprit = root
	}
	for len(culprit.Fields) > 0 {
		culprit = slices.MaxFunc(culprit.Fields, func(a, b *Node) int { return cmp.Compare(mostBits(a), mostBits(b)) })
	}
	err := culprit.errorf("one tick's input could take %d bytes, and the most is %d: lower this field's max or length, or send its elements over several ticks with the tag queue",
		(worst+7)/8, most)
	return fmt.Errorf("input %s: %w", cmp.Or(root.Type.Name(), "struct"), err)
}

// mostBits returns the longest encoding of a value whose queues are empty.
func mostBits(n *Node) (total int64) {
	const ceiling = 1 << 36 // times the longest array, it still fits
	switch {
	case n.Kind.HasFields():
		for _, f := range n.Fields {
			total += mostBits(f)
		}
	case n.Size == 0:
	case n.Kind == Array:
		total = int64(n.Count) * mostBits(n.Elem)
	default:
		total = int64(newInputPart(n, 0).width)
		if n.Kind == String {
			total += 8 * int64(n.MaxLen)
		} else if n.Kind == Slice && !n.Queue {
			total += int64(n.MaxLen) * mostBits(n.Elem)
		}
	}
	return min(total, ceiling)
}
