package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// decode sets the zero value at p from JSON, as Node.AppendJSON writes it. It
// follows the plan, since encoding/json would skip unexported fields.
func decode(n *schema.Node, p unsafe.Pointer, text []byte) error {
	value := reflect.NewAt(n.Type, p)
	switch {
	case n.Kind.HasFields():
		return decodeFields(n, p, text)
	case n.Kind == schema.Array, n.Kind == schema.Slice:
		var elems []json.RawMessage
		if json.Unmarshal(text, &elems) != nil {
			return wrong(n, text, "a list")
		}
		if most := max(n.Count, n.MaxLen); len(elems) > most && !n.Queue {
			return fmt.Errorf("%s has %d elements: the most is %d", n.Path, len(elems), most)
		}
		if n.Kind == schema.Slice {
			value.Elem().Set(reflect.MakeSlice(n.Type, len(elems), len(elems)))
		}
		for i, elem := range elems {
			if err := decode(n.Elem, n.Index(p, i), elem); err != nil {
				return err
			}
		}
	case n.Kind == schema.Int:
		v, err := strconv.ParseInt(digits(text), 10, 8*int(n.Size))
		n.Store(p, uint64(v))
		return wrongInteger(n, text, err)
	case n.Kind == schema.Uint:
		v, err := strconv.ParseUint(digits(text), 10, 8*int(n.Size))
		n.Store(p, v)
		return wrongInteger(n, text, err)
	case string(text) == "null" || json.Unmarshal(text, value.Interface()) != nil:
		return wrong(n, text, cmp.Or(map[schema.Kind]string{schema.Bool: "true or false", schema.String: "a string"}[n.Kind], "a number"))
	}
	return nil
}

func decodeFields(n *schema.Node, p unsafe.Pointer, text []byte) error {
	var object map[string]json.RawMessage
	err := json.Unmarshal(text, &object)
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%w: write one whole JSON object on each line", err)
	} else if object == nil {
		return wrong(n, text, "a JSON object")
	}
	given := make([]bool, len(n.Fields))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		i := slices.IndexFunc(n.Fields, func(f *schema.Node) bool { return f.Name == key })
		if i < 0 {
			i = slices.IndexFunc(n.Fields, func(f *schema.Node) bool { return strings.EqualFold(f.Name, key) })
		}
		if i < 0 {
			var names []string
			for _, f := range n.Fields {
				names = append(names, f.Name)
			}
			return fmt.Errorf("unknown field %.40q: %s has %s", key, nameOf(n), strings.Join(names, ", "))
		}
		if given[i] {
			return fmt.Errorf("%s is given twice, in different letter case", n.Fields[i].Path)
		}
		given[i] = true
		if err := decode(n.Fields[i], n.Fields[i].At(p), object[key]); err != nil {
			return err
		}
	}
	return nil
}

// digits drops the ".0" that some tools write after a whole number.
func digits(number []byte) string { return strings.TrimSuffix(string(number), ".0") }

func nameOf(n *schema.Node) string { return cmp.Or(n.Path, "the input") }

func wrong(n *schema.Node, text []byte, want string) error {
	return fmt.Errorf("%s is %.40s: use %s", nameOf(n), text, want)
}

func wrongInteger(n *schema.Node, text []byte, err error) error {
	if err == nil {
		return nil
	}
	return wrong(n, text, fmt.Sprintf("a whole number from %d to %d", n.Min, n.Max))
}
