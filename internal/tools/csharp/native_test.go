package csharp

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/shooter"
	"github.com/instep/instep/internal/play/bridge"
	"github.com/instep/instep/internal/state/flat"
	"github.com/instep/instep/internal/state/rules"
)

func readSDK(t *testing.T, path string) string {
	t.Helper()
	source, err := os.ReadFile("../../../sdk/unity/" + path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(source), "\r", "")
}

func TestNativeSampleIsUpToDate(t *testing.T) {
	const path = "Samples~/NativeArena/Arena.g.cs"
	r, err := rules.Of(arena.Game)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := GenerateNative(r, "NativeArena", "arena"); err != nil || string(got) != readSDK(t, path) {
		t.Fatalf("write %s again with gen csharp --game arena --native --namespace NativeArena (error: %v)", path, err)
	}
}

func TestRewindNeedsTheLibrary(t *testing.T) {
	r, err := rules.Of(shooter.Game)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Generate(r, ""); err == nil || !strings.Contains(err.Error(), "--native") {
		t.Errorf("the pure client gave %v", err)
	}
	if source, err := GenerateNative(r, "", "shooter"); err != nil || strings.Contains(string(source), "IShaped") {
		t.Errorf("want types that a StateClient cannot use, got %v and:\n%s", err, source)
	}
}

func TestSDKKnowsTheLibrarysRecords(t *testing.T) {
	source, records := readSDK(t, "Runtime/Native/Records.cs"), bridge.Records
	field := func(of *flat.Type, name string) *flat.Type {
		i := slices.IndexFunc(of.Fields, func(f *flat.Type) bool { return f.Name == name })
		if i < 0 {
			t.Fatalf("%v has no %s", of.Go, name)
		}
		return of.Fields[i]
	}
	members := func(enum string) []string {
		body := regexp.MustCompile(`enum ` + enum + `\s*{([^}]*)}`).FindStringSubmatch(source)[1]
		return strings.Fields(strings.NewReplacer(",", " ", " = ", "=").Replace(body))
	}
	for name, record := range map[string]*flat.Type{
		"Status": records.Status, "Outcome": field(records.Status, "Outcome"), "Stats": records.Stats,
		"Desync": field(records.Stats, "LastDesync"), "Event": records.Events.Elem, "Message": records.Messages.Elem,
	} {
		for _, member := range members(name + "At") {
			f, offset, _ := strings.Cut(member, "=")
			if want := field(record, f).Offset; offset != strconv.Itoa(want) {
				t.Errorf("%s.%s is at %d, and not %s", name, f, want, offset)
			}
		}
		if size := regexp.MustCompile(name + `Size = (\d+)`).FindStringSubmatch(source); size != nil && size[1] != strconv.Itoa(record.Size) {
			t.Errorf("%s has %d bytes, and not %s", name, record.Size, size[1])
		}
	}
	for code, name := range members("NativeCode") {
		if want := strings.ReplaceAll(bridge.CodeNames()[code], "_", ""); !strings.EqualFold(name, want) {
			t.Errorf("code %d is %s, and not %s", code, want, name)
		}
	}
}
