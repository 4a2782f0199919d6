package release

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/tools/clib"
)

func TestCAPIKeepsWorking(t *testing.T) {
	cSurface(cHeader()).keeps(t, "testdata/api/c.txt")
}

// cHeader returns the header of a game with a table, a slice and an array, to show how those are laid out.
func cHeader() string {
	type row struct{ MaxHP int16 }
	type state struct {
		Rows   instep.Table[row]
		Scores []int32
		Seats  [2]bool
	}
	return string(clib.Header(must(rules.Of(instep.Game[state, struct{ Fire bool }]{
		Name: "game", Seats: 1, TickRate: 1, Step: func(*state, *instep.Frame[struct{ Fire bool }]) {},
	}))))
}

// cComments matches those of C and of TypeScript.
var cComments = regexp.MustCompile(`(?s:/\*.*?\*/)|//.*`)

// cSurface lists what a compiled program relies on: functions, the values of enums, and the offsets of members.
func cSurface(header string) surface {
	header = cComments.ReplaceAllString(header, "")
	find := func(pattern string) [][]string { return regexp.MustCompile(pattern).FindAllStringSubmatch(header, -1) }
	s := surface{}
	for _, m := range find(`(?m)^#define (\w+) `) {
		s.add("macro %s", m[1])
	}
	parameterNames := regexp.MustCompile(`([ *])\w+([,)])`)
	for _, m := range find(`(?m)^(\w[\w *]*\binstep_\w+)(\([^)]*\))`) {
		s.add("function %s%s", m[1], strings.NewReplacer(" ,", ",", " )", ")").Replace(parameterNames.ReplaceAllString(m[2], "$1$2")))
	}
	for _, m := range find(`enum (\w*) ?{([^}]*)}`) {
		value := 0
		for item := range strings.SplitSeq(m[2], ",") {
			name, given, ok := strings.Cut(item, "=")
			if ok {
				value = must(strconv.Atoi(strings.TrimSpace(given)))
			}
			s.add("enum %s %s = %d", m[1], name, value)
			value++
		}
	}

	types := map[string]cType{"bool": {1, 1}, "char": {1, 1}, "double": {8, 8}}
	for _, bytes := range []int{1, 2, 4, 8} {
		name := "int" + strconv.Itoa(8*bytes) + "_t"
		types[name], types["u"+name] = cType{bytes, bytes}, cType{bytes, bytes}
	}
	for _, m := range find(`typedef (\w+) (\w+);`) {
		s.add("typedef %s %s", m[2], m[1])
		types[m[2]] = types[m[1]]
	}
	for _, m := range find(`typedef struct (\w+) {([^}]*)}`) {
		types[m[1]] = s.addCStruct(m[1], m[2], types)
		// A result that the library only points to may grow at its end.
		if !strings.Contains(header, "const "+m[1]+" **") {
			s.add("struct %s has %d bytes", m[1], types[m[1]].size)
		}
	}
	return s
}

type cType struct{ size, align int }

// addCStruct lays a struct out as a 64-bit compiler does. New members may take the place of the one named reserved.
func (s surface) addCStruct(name, body string, types map[string]cType) cType {
	whole := cType{align: 1}
	pad := func(align int) { whole.size = (whole.size + align - 1) / align * align }
	for _, m := range regexp.MustCompile(`(?:const )?(\w+) (\*?)(\w+)(?:\[(\d+)\])?;`).FindAllStringSubmatch(body, -1) {
		member, known := types[m[1]]
		if m[2] == "*" {
			member = cType{8, 8}
		} else if !known {
			panic("the size of " + m[1] + " is not known")
		}
		if m[4] != "" {
			member.size *= must(strconv.Atoi(m[4]))
		}
		pad(member.align)
		if m[3] != "reserved" {
			s.add("struct %s at %03d %s", name, whole.size, strings.TrimSuffix(m[0], ";"))
		}
		whole = cType{whole.size + member.size, max(whole.align, member.align)}
	}
	pad(whole.align)
	return whole
}

func TestBreakingChangesInCAreSeen(t *testing.T) {
	tryEdits(t, cSurface, cHeader(), []sourceEdit{
		{"int instep_ready(instep_handle client);", "", "instep_ready"},
		{"int instep_ready(instep_handle client);", "int instep_ready(instep_handle h);\nint instep_new(void);", ""},
		{"bool paused)", "int paused)", "instep_set_paused"},
		{"INSTEP_OVER }", "INSTEP_OVER, INSTEP_NEW }", ""},
		{"INSTEP_OVER }", "INSTEP_NEW, INSTEP_OVER }", "INSTEP_OVER = 6"},
		{"= 255", "= 254", "INSTEP_NO_SEAT"},
		{"typedef uint32_t instep_angle", "typedef uint64_t instep_angle", "typedef instep_angle"},
		{"bool spectate;", "", "bool referee"},
		{"uint64_t reserved[8];", "uint64_t more; uint64_t reserved[7];", ""},
		{"uint64_t reserved[8];", "uint64_t more; uint64_t reserved[8];", "instep_request has"},
		{"} instep_stats;", "double more; } instep_stats;", ""},
		{"typedef struct instep_stats {", "typedef struct instep_stats { double more;", "instep_stats at"},
		{"} instep_event;", "double more; } instep_event;", "instep_event has"},
	})
}
