package api

import (
	"encoding/json"
	"maps"
	"net/http/httptest"
	"net/netip"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/metrics"
	"github.com/instep/instep/internal/serve/transport"
)

func openAPI(t *testing.T) *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromFile("../../../docs/openapi.yaml")
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func same(t *testing.T, what string, code, documented []string) {
	t.Helper()
	slices.Sort(code)
	slices.Sort(documented)
	if !slices.Equal(code, documented) {
		t.Errorf("%s:\nin the code %q\ndocumented  %q", what, code, documented)
	}
}

func newAPI(t *testing.T) *API {
	port, err := transport.Listen(netip.MustParseAddrPort("127.0.0.1:0"))
	if err != nil {
		t.Fatal(err)
	}
	h, err := host.New(host.Config{Port: port})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return New(Config{Host: h, Metrics: metrics.New()})
}

func TestOpenAPIHasEveryRoute(t *testing.T) {
	var routes, documented []string
	for pattern := range newAPI(t).routes() {
		routes = append(routes, strings.ReplaceAll(pattern, "...", ""))
	}
	for path, item := range openAPI(t).Paths.Map() {
		for method := range item.Operations() {
			documented = append(documented, method+" "+path)
		}
	}
	same(t, "routes", routes, documented)
}

func TestOpenAPIHasEveryField(t *testing.T) {
	schemas := openAPI(t).Components.Schemas
	var compare func(name string, typ reflect.Type, schema *openapi3.Schema)
	compare = func(name string, typ reflect.Type, schema *openapi3.Schema) {
		for typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice && schema.Items != nil {
			typ = typ.Elem()
			if schema.Items != nil {
				schema = schema.Items.Value
			}
		}
		if typ.Kind() != reflect.Struct || schema.Format == "date-time" {
			return
		}
		properties := openapi3.Schemas{}
		for _, part := range append(schema.AllOf, schema.NewRef()) {
			maps.Copy(properties, part.Value.Properties)
		}
		var fields []string
		for _, f := range reflect.VisibleFields(typ) {
			if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" {
				fields = append(fields, key)
				if properties[key] != nil {
					compare(name+"."+key, f.Type, properties[key].Value)
				}
			}
		}
		same(t, name, fields, slices.Collect(maps.Keys(properties)))
	}
	for name, value := range map[string]any{"Join": match.Join{}, "Ticket": match.Ticket{}, "Problem": match.Problem{}, "Terms": terms{}, "Status": status{}} {
		compare(name, reflect.TypeOf(value), schemas[name].Value)
	}

	defaults := match.Defaults()
	if reflect.TypeFor[settings]().NumField() != reflect.TypeOf(defaults).NumField() {
		t.Error("a backend cannot reach every field of match.Settings")
	}
	for field, value := range reflect.ValueOf(*settingsOf(&defaults)).Fields() {
		want := schemas["Settings"].Value.Properties[field.Tag.Get("json")].Value.Default
		if got, want := marshal(value.Interface()), marshal(want); got != want {
			t.Errorf("the default of %s is %s, and documented as %s", field.Name, got, want)
		}
	}
}

func TestManualHasEveryMetric(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/operating/server.md")
	if err != nil {
		t.Fatal(err)
	}
	a, scrape := newAPI(t), httptest.NewRecorder()
	a.Metrics.Handler(a.Host).ServeHTTP(scrape, httptest.NewRequest("GET", "/metrics", nil))
	names := regexp.MustCompile(`TYPE instep_(\w+)|limit="(\w+)"`).FindAllStringSubmatch(scrape.Body.String(), -1)
	for _, name := range names {
		if !strings.Contains(string(manual), "`"+name[1]+name[2]+"`") {
			t.Errorf("docs/operating/server.md lacks %s", name[1]+name[2])
		}
	}
	if len(names) < 30 {
		t.Errorf("only %d metrics in %s", len(names), scrape.Body)
	}
}

func marshal(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}
