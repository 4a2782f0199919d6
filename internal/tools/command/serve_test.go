package command

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/instep/instep/server"
)

func settingsFrom(t *testing.T, file string, args ...string) (serveSettings, error) {
	path := filepath.Join(t.TempDir(), "instep.toml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	var s serveSettings
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	s.define(flags)
	if err := flags.Parse(append(args, "--config", path)); err != nil {
		t.Fatal(err)
	}
	err := fillSettings(flags)
	return s, err
}

func TestServeSettings(t *testing.T) {
	t.Setenv("INSTEP_LISTEN", "env:1")
	t.Setenv("INSTEP_MAX_MATCHES", "2")
	s, err := settingsFrom(t, "\ufeffListen = 'file:1'\r\n\r\nmax-matches = 3\r\nJOIN_RATE = 4\r\nopen = true\r\nretention = '1h'\r\norigins = ['a', 'b']\r\n", "--listen", "flag:1")
	want := server.Config{Listen: "flag:1", MaxMatches: 2, JoinRate: 4, Open: true, Retention: time.Hour, Origins: []string{"a", "b"}}
	if err != nil || !reflect.DeepEqual(s.Config, want) {
		t.Errorf("got %+v, %v\nwant %+v", s.Config, err, want)
	}
}

func TestServeSettingsThatAreWrong(t *testing.T) {
	for file, want := range map[string]string{
		"lisen = 'x'":                  `instep.toml: unknown setting "lisen"`,
		"[server]\nlisten = 'x'":       "no [sections]",
		"\n\nsecret = hunter2":         "instep.toml:3:10",
		"secret = 12345678901234567":   "secret: the value must be a string",
		"retention = 7":                `retention: "7" is not a valid duration`,
		"open = 'perhaps'":             `open: "perhaps" is not a valid bool`,
		"join-rate = 1\njoin_rate = 2": "join-rate is set twice",
		strings.Repeat("#\n", 1<<19+1): "at most 1 MiB",
	} {
		if _, err := settingsFrom(t, file); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %q", file, err, want)
		}
	}
	t.Setenv("INSTEP_DRAIN", "soon")
	if _, err := settingsFrom(t, ""); err == nil || !strings.Contains(err.Error(), "INSTEP_DRAIN") {
		t.Errorf("got %v, want the variable's name", err)
	}
}

func TestServeTakesWhatTokenMakes(t *testing.T) {
	t.Setenv("INSTEP_SECRET", "a secret for tests, and long enough")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- Run(ctx, nil, []string{"instep", "serve", "--listen", "127.0.0.1:0"}, stdout, io.Discard)
	}()
	line, _ := bufio.NewReader(out).ReadString('\n')
	url := strings.TrimSpace(strings.TrimPrefix(line, "listening on "))

	for args, want := range map[string]int{"--role admin": 200, "--sub ada --match m1": 403, "--role king": 401, "": 401} {
		var token strings.Builder
		Run(ctx, nil, strings.Fields("instep token "+args), &token, io.Discard)
		req, _ := http.NewRequest("GET", url+"/v1/matches", nil)
		req.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token.String()))
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if resp.StatusCode != want {
			t.Errorf("token %s: status %d, want %d", args, resp.StatusCode, want)
		}
	}
	if got := Run(ctx, nil, []string{"instep", "serve", "--listen", strings.TrimPrefix(url, "http://")}, io.Discard, io.Discard); got != 1 {
		t.Errorf("a taken port gives exit status %d", got)
	}
	stop()
	if <-status != 0 {
		t.Error("serve did not stop cleanly")
	}
}
