package release

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// .ci/web holds the package's code to these types.
func TestJavaScriptAPIKeepsWorking(t *testing.T) {
	s := typeScriptSurface(read("sdk/js/lib/types.d.ts"))
	for _, m := range regexp.MustCompile(`export {(.*?)}`).FindAllStringSubmatch(read("sdk/js/lib/index.js"), -1) {
		for _, name := range splitOutside(m[1], ',') {
			s.add("index.js exports %s", name)
		}
	}
	s.keeps(t, "testdata/api/javascript.txt")
	typeScriptSurface(read("internal/tools/page/static/instep.d.ts")).keeps(t, "testdata/api/draw.txt")
}

// typeScriptSurface lists the exports of a declaration file. Each member, parameter and alternative
// of a union has its own line, so that more can be added.
func typeScriptSurface(source string) surface {
	s := surface{}
	head := regexp.MustCompile(`(?s)^(interface|class|function|type) (\w*)(<.*?>)?(.*)`)
	for _, export := range strings.Split("\n"+cComments.ReplaceAllString(source, ""), "\nexport ")[1:] {
		m := head.FindStringSubmatch(strings.TrimRight(export, "; \n"))
		if m == nil {
			panic("this test cannot read: export " + export)
		}
		kind, name, generic, rest := m[1], m[2], m[3], strings.TrimSpace(m[4])
		switch {
		case name == "": // types of another file
			for _, name := range splitOutside(strings.Trim(rest, "{}"), ',') {
				s.add("type %s", name)
			}
		case kind == "type":
			s.addTypeScriptType(name+generic, strings.TrimPrefix(rest, "="))
		case kind == "function":
			s.add("function %s%s", name, generic)
			s.addTypeScriptCall(name, rest)
		default:
			parents, body, _ := strings.Cut(rest, "{")
			s.add("%s %s%s", kind, name, generic)
			for _, parent := range splitOutside(strings.TrimPrefix(parents, "extends"), ',') {
				s.add("%s extends %s", name, parent)
			}
			s.addTypeScriptType(name, "{"+body)
		}
	}
	return s
}

func (s surface) addTypeScriptType(path, text string) {
	for _, choice := range splitOutside(text, '|') {
		if choice[0] != '{' || !strings.HasSuffix(choice, "}") {
			s.add("%s: %s", path, choice)
			continue
		}
		allOptional := true
		for _, member := range splitOutside(choice[1:len(choice)-1], ';') {
			m := regexp.MustCompile(`(?s)^(readonly )?(\w+\??|\[.*?\])(.*)`).FindStringSubmatch(member)
			if kind, isField := strings.CutPrefix(m[3], ":"); isField {
				s.addTypeScriptType(path+"."+m[2]+strings.TrimRight(" "+m[1], " "), kind)
			} else {
				s.addTypeScriptCall(path+"."+m[2], m[3])
			}
			allOptional = allOptional && strings.HasSuffix(m[2], "?")
		}
		if allOptional { // users write such objects, so a new member must be optional too
			s.add("%s may be empty", path)
		}
	}
}

// addTypeScriptCall takes a signature such as "(a: number, b?: string): void".
func (s surface) addTypeScriptCall(path, signature string) {
	parts, required := splitOutside(signature, ':'), 0
	for i, parameter := range splitOutside(parts[0][1:len(parts[0])-1], ',') {
		name, kind, _ := strings.Cut(parameter, ":")
		if !strings.HasSuffix(name, "?") && !strings.HasPrefix(name, "...") {
			required++
		}
		s.addTypeScriptType(fmt.Sprintf("%s argument %d", path, i+1), kind)
	}
	s.add("%s needs %d arguments", path, required)
	if len(parts) > 1 {
		s.addTypeScriptType(path+" returns", parts[1])
	}
}

// splitOutside splits text at each separator that is outside all brackets, and drops empty parts.
func splitOutside(text string, separator byte) (parts []string) {
	text += string(separator)
	depth, start := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case strings.IndexByte("([{<", c) >= 0:
			depth++
		case strings.IndexByte(")]}>", c) >= 0 && !strings.HasSuffix(text[:i+1], "=>"):
			depth--
		case c == separator && depth == 0:
			if part := strings.TrimSpace(text[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + 1
		}
	}
	return parts
}

func TestBreakingChangesInTypeScriptAreSeen(t *testing.T) {
	const released = `export function load<S = any>(url: string | URL, options?: Options): Promise<Client<S>>;
export type Mode = "rollback" | "lockstep"; // a comment
export interface Options { /** In ticks. */ delay?: number; camera?: (scene: Scene) => Rect; }
export interface Client<S> extends Source<S> { seat: number | null; last: { tick: number }; send(data: string): void; }`
	tryEdits(t, typeScriptSurface, released, []sourceEdit{
		{"load", "open", "function load"},
		{"url: string | URL", "wasm: string | URL | Blob", ""},
		{"options?", "options", "load needs 1"},
		{`"lockstep"`, `"statesync" | "lockstep"`, ""},
		{` | "lockstep"`, "", `Mode: "lockstep"`},
		{"delay?: number;", "delay?: number; rate?: number;", ""},
		{"delay?: number;", "delay?: number; rate: number;", "Options may be empty"},
		{"delay?: number;", "", "Options.delay"},
		{"=> Rect", "=> void", "Options.camera"},
		{" extends Source<S>", "", "Client extends"},
		{"seat:", "readonly seat:", "Client.seat"},
		{"tick: number", "tick: number; field: string", ""},
		{"tick: number", "tick: bigint", "Client.last.tick"},
		{"data: string", "data: string, to?: number", ""},
		{"data: string", "data: string, to: number", "Client.send needs 1"},
		{": void", ": boolean", "Client.send returns"},
	})
}
