package release

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/spf13/pflag"

	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/internal/tools/command"
	"github.com/instep/instep/server"
)

var record = flag.Bool("record", false, "record the surface as it is now; use .ci/api record")

// A surface is the names that users' scripts, files and programs rely on, a line each.
type surface map[string]bool

func (s surface) add(format string, args ...any) {
	s[strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")] = true
}

// lacks returns the lines of an earlier surface that s does not have.
func (s surface) lacks(earlier iter.Seq[string]) (gone []string) {
	for line := range earlier {
		if line := strings.TrimSpace(line); !s[line] {
			gone = append(gone, line)
		}
	}
	slices.Sort(gone)
	return gone
}

// keeps fails the test unless s has every line of a file. If it has, -record adds the new lines.
func (s surface) keeps(t *testing.T, file string) {
	for _, line := range s.lacks(strings.Lines(string(must(os.ReadFile(file))))) {
		t.Errorf("gone or changed: %s", line)
	}
	if *record && !t.Failed() {
		must(0, os.WriteFile(file, []byte(strings.Join(slices.Sorted(maps.Keys(s)), "\n")+"\n"), 0o666))
	}
}

// A sourceEdit replaces text in a source file. gone is a part of a line that the surface must lose by
// it, or empty if the surface must lose none.
type sourceEdit struct{ from, to, gone string }

// tryEdits checks which edits of a source take lines from its surface.
func tryEdits(t *testing.T, surfaceOf func(source string) surface, source string, edits []sourceEdit) {
	for _, e := range edits {
		if !strings.Contains(source, e.from) {
			t.Fatalf("the source has no %q", e.from)
		}
		got := strings.Join(surfaceOf(strings.Replace(source, e.from, e.to, 1)).lacks(maps.Keys(surfaceOf(source))), "\n")
		if !strings.Contains(got, e.gone) || e.gone == "" && got != "" {
			t.Errorf("%q in place of %q: lost %q, want %q", e.to, e.from, got, e.gone)
		}
	}
}

func TestNothingPromisedHasGone(t *testing.T) {
	s := surface{}
	s.addCommands(t)
	s.addScenarioKeys(t)
	s.addReportKeys(t)
	s.addHTTP()
	s.addMetrics(t)
	s.keeps(t, "testdata/surface.txt")
}

func (s surface) addCommands(t *testing.T) {
	for _, cmd := range commands() {
		s.add("command %s", cmd.CommandPath())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			s.add("flag %s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type())
			if cmd.Name() != "serve" {
				return
			}
			value := map[string]string{"duration": `"1s"`, "int": "1", "bool": "true"}[f.Value.Type()]
			if value == "" {
				value = fmt.Sprintf("%q", f.DefValue)
			}
			if parse("serve", "--config", tempFile(t, "c.toml", f.Name+" = "+value)) == nil {
				s.add("config %s", f.Name)
			}
		})
	}
}

// addScenarioKeys asks the reader, which answers a wrong name with the right ones.
func (s surface) addScenarioKeys(t *testing.T) {
	offered := func(where, text string) []string {
		_, err := insteptest.ReadScenario(tempFile(t, "s.toml", text))
		list := regexp.MustCompile(`(?:takes|one of) (.*)`).FindStringSubmatch(fmt.Sprint(err))
		if list == nil {
			t.Fatalf("%q gives no list of names: %v", text, err)
		}
		names := strings.Split(list[1], ", ")
		for _, name := range names {
			s.add("scenario %s%s", where, name)
		}
		return names
	}
	offered("", "wrong = 1")
	offered("[network] ", "[network]\nwrong = 1")
	for _, kind := range offered("[[fault]] ", "[[fault]]\nkind = 'wrong'") {
		offered("[[fault]] "+kind+" ", fmt.Sprintf("[[fault]]\nkind = %q\nwrong = 1", kind))
	}
}

func (s surface) addReportKeys(t *testing.T) {
	var text bytes.Buffer
	var value, info any
	r := &report.Report{Desyncs: make([]insteptest.Desync, 1), Seats: make([]report.Seat, 1)}
	if report.Print(&text, r, true) != nil || json.Unmarshal(text.Bytes(), &value) != nil {
		t.Fatalf("the report is %s", &text)
	}
	s.addJSON("report ", value)

	file := filepath.Join(t.TempDir(), "match.replay")
	for _, args := range [][]string{{"instep", "sim", "--game", "arena", "--duration", "1s", "--record", file}, {"instep", "replay", "info", "--json", file}} {
		text.Reset()
		if command.Run(t.Context(), games, args, &text, &text) != 0 {
			t.Fatalf("%q: %s", args, &text)
		}
	}
	must(0, json.Unmarshal(text.Bytes(), &info))
	s.addJSON("replay info ", info)
}

func (s surface) addJSON(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			s.addJSON(path+"."+key, inner)
		}
	case []any:
		for _, inner := range value {
			s.addJSON(path+"[]", inner)
		}
	case float64:
		s.add("%s number", path)
	default:
		s.add("%s %T", path, value)
	}
}

// addHTTP reads the OpenAPI file, which package api's tests hold to the code.
func (s surface) addHTTP() {
	doc := openAPI()
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			s.add("route %s %s", method, path)
			for _, p := range op.Parameters {
				s.add("route %s %s %s %s", method, path, p.Value.In, p.Value.Name)
			}
			if op.RequestBody != nil {
				s.addSchema("route "+method+" "+path+" body ", op.RequestBody.Value.Content.Get("application/json").Schema)
			}
		}
	}
	for name, schema := range doc.Components.Schemas {
		s.addSchema("http "+name, schema)
	}
}

func (s surface) addSchema(path string, ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	} else if ref.Ref != "" {
		s.add("%s %s", path, strings.TrimPrefix(ref.Ref, "#/components/schemas/"))
		return
	}
	for _, kind := range ref.Value.Type.Slice() {
		s.add("%s %s", path, kind)
	}
	for _, value := range ref.Value.Enum {
		s.add("%s = %v", path, value)
	}
	for key, inner := range ref.Value.Properties {
		s.addSchema(path+"."+key, inner)
	}
	for _, part := range ref.Value.AllOf {
		s.addSchema(path, part)
	}
	s.addSchema(path+"[]", ref.Value.Items)
}

func (s surface) addMetrics(t *testing.T) {
	answer := must(http.Get(serve(t, server.Config{}).URL() + "/metrics"))
	defer answer.Body.Close()
	for _, m := range regexp.MustCompile(`# TYPE (instep_.*)`).FindAllSubmatch(must(io.ReadAll(answer.Body)), -1) {
		s.add("metric %s", m[1])
	}
}
