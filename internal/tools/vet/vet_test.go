package vet

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// The test binary stands in for instep as go vet's tool.
func TestMain(m *testing.M) {
	ServeGoVet()
	os.Exit(m.Run())
}

func needGo(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "js" {
		t.Skip("cannot start the go command")
	}
}

// wanted reads the "want" comments of testdata, by "file.go:line".
func wanted(t *testing.T) map[string]*regexp.Regexp {
	t.Helper()
	comment := regexp.MustCompile("// want(-below)? `(.*)`")
	want := map[string]*regexp.Regexp{}
	err := filepath.WalkDir("testdata", func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		for i, line := range strings.Split(string(text), "\n") {
			if m := comment.FindStringSubmatch(line); m != nil {
				if m[1] != "" {
					i++
				}
				want[fmt.Sprintf("%s:%d", entry.Name(), i+1)] = regexp.MustCompile(m[2])
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return want
}

// expect checks that output has each wanted finding once, and no other. A line's last position is the finding's.
func expect(t *testing.T, output string) {
	t.Helper()
	want := wanted(t)
	finding := regexp.MustCompile(`(?m)^.*\b(\w+\.go:\d+):\d+: (.*)$`)
	for _, m := range finding.FindAllStringSubmatch(output, -1) {
		if pattern := want[m[1]]; pattern == nil || !pattern.MatchString(m[2]) {
			t.Errorf("got %s\nwant %v", m[0], pattern)
		}
		if !strings.Contains(m[2], "; use ") {
			t.Errorf("does not say what to use: %s", m[0])
		}
		delete(want, m[1])
	}
	for at, pattern := range want {
		t.Errorf("%s: nothing found, want %v", at, pattern)
	}
}

var checked = []string{"./testdata/faulty", "./testdata/sound", "./testdata/ray", "./testdata/program", "../../../examples/..."}

func TestRun(t *testing.T) {
	needGo(t)
	var out strings.Builder
	n, err := Run("", checked, &out)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, out.String())
	if lines := strings.Count(out.String(), "\n"); n != lines {
		t.Errorf("counted %d findings and printed %d", n, lines)
	}
}

func TestAsToolOfGoVet(t *testing.T) {
	needGo(t)
	if testing.Short() {
		t.Skip("go vet first passes every dependency through a new tool")
	}
	tool, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", append([]string{"vet", "-vettool=" + tool}, checked...)...).CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); !failed {
		t.Errorf("go vet: error %v, want a failing exit status", err)
	}
	expect(t, string(out))
	if !regexp.MustCompile(`faulty\.go:\d+:\d+: in \S+/weather/weather\.go:`).Match(out) {
		t.Errorf("another package's finding is not reported at the call that leads there:\n%s", out)
	}
}

func TestCodeThatCannotBeChecked(t *testing.T) {
	needGo(t)
	for name, c := range map[string]struct{ source, want string }{
		"no package": {"", "no Go package matches ./..."},
		"type error": {"package game\nvar x int = missing\n", "game.go:2:13: undefined: missing"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			files := map[string]string{"go.mod": "module game\n", "game.go": c.source}
			for file, text := range files {
				if text != "" {
					if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
						t.Fatal(err)
					}
				}
			}
			if _, err := Run(dir, nil, new(strings.Builder)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got error %v, want %q", err, c.want)
			}
		})
	}
}

func TestFromGoVet(t *testing.T) {
	for args, want := range map[string]bool{
		"-V=full": true, "-flags": true, "/tmp/b001/vet.cfg": true, "-json /tmp/b001/vet.cfg": true,
		"": false, "--help": false, "vet ./...": false, "serve --config vet.cfg": false,
	} {
		if got := fromGoVet(strings.Fields(args)); got != want {
			t.Errorf("fromGoVet(%q) = %v", args, got)
		}
	}
}
