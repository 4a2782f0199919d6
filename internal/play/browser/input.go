package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// setInput sets the input at p from the JSON of what a drawing returned. Unlike
// json.Unmarshal it reaches unexported fields, rounds and clamps numbers, and
// reads fixed types in the units that the page shows them in.
func setInput(root *schema.Node, p unsafe.Pointer, text string) error {
	var v any
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		return err
	}
	root.Zero(p)
	return assign(root, p, v)
}

func assign(n *schema.Node, p unsafe.Pointer, v any) error {
	switch v := v.(type) {
	case nil:
		return nil
	case bool:
		if n.Kind.Scalar() {
			return assign(n, p, map[bool]float64{true: 1}[v])
		}
	case float64:
		if n.Kind.Scalar() {
			n.Store(p, scalar(n, v))
			return nil
		}
	case string:
		if n.Kind == schema.String {
			*(*string)(p) = v
			return nil
		}
	case []any:
		if n.Kind == schema.Slice || n.Kind == schema.Array {
			return assignElements(n, p, v)
		}
	case map[string]any:
		if n.Kind.HasFields() {
			return assignFields(n, p, v)
		}
	}
	return fmt.Errorf("%s has the type %v, so it cannot be %#v", pathOf(n), n.Type, v)
}

func scalar(n *schema.Node, v float64) uint64 {
	switch {
	case n.Kind == schema.Num:
		return uint64(fixed.FromFloat(v))
	case n.Kind == schema.Angle:
		return uint64(fixed.Radians(fixed.FromFloat(v)))
	case n.Kind == schema.Bool:
		return uint64(min(math.Ceil(math.Abs(v)), 1))
	case v >= float64(n.Max):
		return n.Max
	case v <= float64(n.Min):
		return uint64(n.Min)
	}
	return uint64(int64(math.Round(v)))
}

func assignElements(n *schema.Node, p unsafe.Pointer, elements []any) error {
	if n.Kind == schema.Slice {
		reflect.NewAt(n.Type, p).Elem().Set(reflect.MakeSlice(n.Type, len(elements), len(elements)))
	} else if len(elements) > n.Count {
		return fmt.Errorf("%s has room for %d elements, not %d", pathOf(n), n.Count, len(elements))
	}
	for i, v := range elements {
		if err := assign(n.Elem, n.Index(p, i), v); err != nil {
			return err
		}
	}
	return nil
}

func assignFields(n *schema.Node, p unsafe.Pointer, fields map[string]any) error {
	for name, v := range fields {
		i := slices.IndexFunc(n.Fields, func(f *schema.Node) bool { return f.Name == name })
		if i < 0 {
			var names []string
			for _, f := range n.Fields {
				names = append(names, f.Name)
			}
			return fmt.Errorf("%s has no field %q: it has %s", pathOf(n), name, strings.Join(names, ", "))
		}
		if err := assign(n.Fields[i], n.Fields[i].At(p), v); err != nil {
			return err
		}
	}
	return nil
}

func pathOf(n *schema.Node) string { return cmp.Or(n.Path, "the input") }
