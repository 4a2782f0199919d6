package clib

import (
	"cmp"
	_ "embed"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/play/bridge"
	"github.com/instep/instep/internal/play/native"
	"github.com/instep/instep/internal/state/flat"
	"github.com/instep/instep/internal/state/rules"
)

var (
	//go:embed prelude.h
	prelude string
	//go:embed functions.h
	functions string
)

// Header returns the header of a game's library. It is C99, and C++ too.
func Header(r *rules.Rules) []byte {
	h := &header{declared: map[string]string{}, structs: map[reflect.Type]string{}, taken: map[string]bool{}}
	for _, name := range regexp.MustCompile(`\binstep_\w+`).FindAllString(prelude+native.Types, -1) {
		h.taken[name] = true
	}
	prefix := identifier(r.Name)
	h.printf("/* Written by `build native`. Do not edit it: build again when the game's types change. */\n")
	h.printf("#ifndef INSTEP_%[1]s_H\n#define INSTEP_%[1]s_H\n\n%s\n", strings.ToUpper(prefix), prelude)
	h.printf("#define INSTEP_ABI_VERSION %d\n#define INSTEP_LAYOUT UINT64_C(%#x)\n\n", native.ABIVersion, r.Layout)
	h.printf("enum instep_code {\n\tINSTEP_%s\n};\n\n%s\n", strings.ToUpper(strings.Join(bridge.CodeNames(), ",\n\tINSTEP_")), native.Types)

	h.prefix = "instep"
	records := bridge.Records
	for _, t := range []*flat.Type{
		flat.Record[fixed.Vec2](), flat.Record[fixed.Vec3](), flat.Record[fixed.Quat](),
		records.Status, records.Stats, records.Events, records.Messages, records.ReplayStatus,
	} {
		h.typeName(t, "")
	}

	h.printf("/* The game's types. A slice has items and a count. A table also has the ID of each item, in rising order. */\n\n")
	h.prefix = prefix
	roots := strings.NewReplacer("$State", h.declareStruct(flat.Of(r.State.Root), "state"), "$Input", h.declareStruct(flat.Of(r.Input.Root), "input"))
	h.printf("%s\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n", roots.Replace(functions))
	return []byte(h.text.String())
}

type header struct {
	text     strings.Builder
	prefix   string                  // of the names of new types
	structs  map[reflect.Type]string // their names
	declared map[string]string       // the names of lists, by their members
	taken    map[string]bool
}

func (h *header) printf(format string, args ...any) { fmt.Fprintf(&h.text, format, args...) }

// typeName returns the C name of a type, and declares it first if it is new. hint names a type that
// has no name in Go.
func (h *header) typeName(t *flat.Type, hint string) string {
	switch t.Kind {
	case flat.Bool:
		return "bool"
	case flat.Int, flat.Uint:
		return fmt.Sprintf("%s%d_t", t.Kind, 8*t.Size)
	case flat.Float:
		return "double"
	case flat.Num, flat.Angle, flat.String:
		return "instep_" + string(t.Kind)
	case flat.Slice, flat.Table:
		return h.declareList(t, hint)
	case flat.Array: // the element of a list
		name := unique(h.taken, h.prefix+"_"+hint)
		h.printf("typedef %s;\n\n", h.member(t, name, hint+"_item"))
		return name
	}
	if name, known := h.structs[t.Go]; known {
		return name
	}
	goName, _, _ := strings.Cut(t.Go.Name(), "[")
	if goName == "" {
		return h.declareStruct(t, hint)
	}
	return h.declareStruct(t, snake(goName))
}

// member returns the declaration of a name as a type.
func (h *header) member(t *flat.Type, name, hint string) string {
	for ; t.Kind == flat.Array; t = t.Elem {
		name += fmt.Sprintf("[%d]", t.Count)
	}
	return h.typeName(t, hint) + " " + name
}

func (h *header) declareStruct(t *flat.Type, name string) string {
	members, used := "", map[string]bool{}
	for _, f := range t.Fields {
		if f.Size > 0 { // C has no empty types
			members += "\t" + h.member(f, unique(used, identifier(f.Name)), name+"_"+snake(f.Name)) + ";\n"
		}
	}
	name = h.declare(name, cmp.Or(members, "\tchar unused;\n"), max(t.Size, 1))
	h.structs[t.Go] = name
	return name
}

func (h *header) declareList(t *flat.Type, hint string) string {
	item := "void"
	if t.Elem.Size > 0 {
		item = h.typeName(t.Elem, hint+"_item")
	}
	members, kind := "\tconst "+item+" *items;\n\tuint64_t count;\n", "_list"
	if t.Kind == flat.Table {
		members, kind = members+"\tconst uint32_t *ids;\n", "_table"
	}
	if h.declared[members] == "" {
		base := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(item, "_t"), "instep_"), h.prefix+"_")
		h.declared[members] = h.declare(base+kind, members, t.Size)
	}
	return h.declared[members]
}

// declare writes a struct, and a line that stops the compiler if it lays the struct out differently.
func (h *header) declare(name, members string, size int) string {
	name = unique(h.taken, h.prefix+"_"+name)
	h.printf("typedef struct %[1]s {\n%[2]s} %[1]s;\ntypedef char %[3]s[sizeof(%[1]s) == %[4]d ? 1 : -1];\n\n", name, members, unique(h.taken, name+"_has_its_size"), size)
	return name
}
