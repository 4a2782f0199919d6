package js_test

import (
	"io/fs"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/instep/instep/client"
	"github.com/instep/instep/sdk/js"
)

// renamed holds what JavaScript has under another name.
var renamed = map[string]string{
	"Client.Shown": "Status.ownTick", "Request.ModeSet": "Request.mode",
	"Request.SnapshotDir": "Request.rejoin", "Options.SnapshotDir": "Request.rejoin",
}

// When this fails, add what is new in package client to package bridge, package browser and lib.
func TestPackageHasAllThatTheGoClientHas(t *testing.T) {
	types, err := fs.ReadFile(js.Files, "lib/types.d.ts")
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string]bool{}
	for _, block := range regexp.MustCompile(`(?ms)^export interface (\w+).*?^}`).FindAllStringSubmatch(string(types), -1) {
		name := strings.NewReplacer("GameEvent", "Event", "Source", "Client").Replace(block[1])
		for _, member := range regexp.MustCompile(`(?m)^  (?:readonly )?(\w+)`).FindAllStringSubmatch(block[0], -1) {
			declared[strings.ToLower(name+"."+member[1])] = true
		}
	}

	var wanted []string
	for method := range reflect.TypeFor[*client.Client[struct{}, struct{}]]().Methods() {
		wanted = append(wanted, "Client."+method.Name)
	}
	for _, value := range []any{client.Request{}, client.Options{}, client.Status{}, client.Stats{}, client.Event{}, client.Message{}} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if field.IsExported() && !field.Anonymous {
				wanted = append(wanted, reflect.TypeOf(value).Name()+"."+field.Name)
			}
		}
	}
	for _, name := range wanted {
		if !declared[strings.ToLower(name)] && !declared[strings.ToLower(renamed[name])] {
			t.Errorf("types.d.ts has no %s", name)
		}
	}
}
