package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/state/rules"
)

// checks says how a fenced block is tested, by its language. Any other language fails.
var checks = map[string]func(t *testing.T, sh *shell, code string) error{
	"sh":     func(_ *testing.T, sh *shell, code string) error { return sh.run(code) },
	"ini":    checkUnit,
	"go":     checkGo,
	"csharp": func(_ *testing.T, _ *shell, code string) error { return excerpt(code, ".cs") },
	"js":     func(_ *testing.T, _ *shell, code string) error { return excerpt(code, ".js") },
	"c":      func(_ *testing.T, _ *shell, code string) error { return excerpt(code, ".c") },
	"diff":   checkDiff,
	"toml":   checkTOML,
	"json":   checkJSON,
	"text":   func(*testing.T, *shell, string) error { return nil }, // output, diagrams and formulas
}

var (
	fenced  = regexp.MustCompile("(?ms)^ *```(.*?)\n(.*?)^ *```$")
	inline  = regexp.MustCompile("`([^`\n]+)`")
	link    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	comment = regexp.MustCompile(`(?m)(^|\s)//.*`)
)

// eachPage runs a subtest for each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, name, text string)) {
	var pages []string
	for _, pattern := range []string{"README*.md", "docs/*.md", "docs/*/*.md"} {
		pages = append(pages, must(fs.Glob(os.DirFS(checkout), pattern))...)
	}
	if len(pages) == 0 {
		t.Fatal("there are no pages")
	}
	for _, name := range pages {
		t.Run(strings.TrimPrefix(name, "docs/"), func(t *testing.T) { test(t, name, read(name)) })
	}
}

func read(name string) string {
	return strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(checkout, name)))), "\r\n", "\n")
}

func TestSamples(t *testing.T) {
	eachPage(t, func(t *testing.T, name, text string) {
		for _, err := range checkSamples(t, text) {
			t.Errorf("%s:%v", name, err)
		}
	})
}

// checkSamples follows a page from the top, in one shell.
func checkSamples(t *testing.T, page string) (errs []error) {
	sh := newShell(t)
	for _, at := range fenced.FindAllStringSubmatchIndex(page, -1) {
		language, code := page[at[2]:at[3]], page[at[4]:at[5]]
		err := fmt.Errorf("nothing checks a block of %q", language)
		if check := checks[language]; check != nil {
			err = check(t, sh, code)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%d: %w", 1+strings.Count(page[:at[0]], "\n"), err))
		}
	}
	return errs
}

func TestWrongSamplesFail(t *testing.T) {
	for _, block := range []string{
		"\nno language",
		"python\nprint(1)",
		"sh\ninstep serve --lisen :1",
		"sh\ninstep replay info never-made.replay",
		"sh\ngo run ./cmd/instep sim --game pong",
		"sh\ngo test ./missing",
		"sh\ngo test ./fixed -run NoSuchTest",
		"sh\ncurl localhost:7420/v1/missing",
		"sh\nscripts/missing",
		"sh\nunheard-of",
		"ini\nExecStart=/bin/instep server",
		"go\nfixed.Ratio(" + "1, 2, 3)",
		"csharp\nnew Missing();",
		"diff\n-no such line",
		"toml\nplayers = 99\ngame = 'arena'",
		"toml\nlisen = ':1'",
		`json` + "\n" + `{"protocol": 1, "game": "arena", "version": "1", "player": 7}`,
	} {
		if len(checkSamples(t, "```"+block+"\n```\n")) == 0 {
			t.Errorf("this passed:\n%s", block)
		}
	}
}

// checkGo builds and plays a whole game. Less than that must be an excerpt.
func checkGo(t *testing.T, _ *shell, code string) error {
	if !strings.HasPrefix(code, "package main\n") {
		return excerpt(code, ".go")
	} else if played[bare(code)] {
		return nil
	}
	played[bare(code)] = true
	program := filepath.Join(t.TempDir(), "game.exe")
	for _, words := range [][]string{
		{"go", "-C", checkout, "build", "-ldflags=-s -w", "-o", program, tempFile(t, "main.go", code)},
		{program, "check", "--duration", "10s"},
		{program, "sim", "--duration", "10s", "--rtt", "100ms", "--loss", "0.05"},
		{program, "sim", "--duration", "10s", "--rtt", "100ms", "--loss", "0.05", "--mode", "statesync"},
	} {
		if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%q: %w\n%s", words, err, out)
		}
	}
	return nil
}

// played holds the games that have been built, since a translation repeats them.
var played = map[string]bool{}

// bare returns code without its comments and layout.
func bare(code string) string {
	return " " + strings.Join(strings.Fields(comment.ReplaceAllString(code, "")), " ") + " "
}

// sources holds all the Go, C# and JavaScript that tests compile, bare, by extension.
var sources = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	must(0, fs.WalkDir(os.DirFS(checkout), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{".git", "testdata", "node_modules"}, d.Name()) && d.IsDir() {
			return fs.SkipDir
		} else if ext := filepath.Ext(name); ext == ".go" || ext == ".cs" || ext == ".c" || ext == ".js" {
			all[ext] = append(all[ext], bare(read(name)))
		}
		return err
	}))
	return all
})

func excerpt(code, ext string) error {
	code = bare(code)
	if !slices.ContainsFunc(sources()[ext], func(source string) bool { return strings.Contains(source, code) }) {
		return fmt.Errorf("no %s file has this code: copy it from one that a test compiles", ext)
	}
	return nil
}

// checkDiff requires that an edit fit the starter game. The browser's TestTutorial plays the result.
func checkDiff(_ *testing.T, _ *shell, code string) error {
	var before string
	for line := range strings.Lines(code) {
		if line[0] != '+' {
			before += line[1:]
		}
	}
	if !strings.Contains(read("internal/tools/scaffold/starter/game.go")+read("internal/tools/scaffold/starter/draw.js"), before) {
		return errors.New("the starter game does not have the lines that this changes")
	}
	return nil
}

// checkUnit checks the command of a systemd unit.
func checkUnit(_ *testing.T, sh *shell, code string) error {
	start := regexp.MustCompile(`(?m)^ExecStart=\S*/(.*)`).FindStringSubmatch(code)
	if start == nil {
		return errors.New("it has no ExecStart")
	}
	return sh.run(start[1])
}

// checkTOML takes a server's settings, or a scenario whose match ends in agreement.
func checkTOML(t *testing.T, sh *shell, code string) error {
	file := tempFile(t, "sample.toml", code)
	asConfig := parse("serve", "--config", file)
	if asConfig == nil {
		return nil
	} else if err := sh.run("instep sim '" + file + "' --duration 30s"); err != nil {
		return errors.Join(asConfig, err)
	}
	return nil
}

// checkJSON takes the arena's inputs, or a body that the HTTP API knows every key of.
func checkJSON(_ *testing.T, _ *shell, code string) error {
	_, err := trace.Read(must(rules.Of(arena.Game)).Input, "as inputs", strings.NewReader(code))
	var body map[string]any
	if err == nil || json.Unmarshal([]byte(code), &body) != nil {
		return err
	}
	for _, schema := range openAPI().Components.Schemas {
		if schema.Value.VisitJSON(body) == nil && knowsKeys(schema.Value, body) {
			return nil
		}
	}
	return fmt.Errorf("it fits no schema of openapi.yaml; %w", err)
}

func knowsKeys(schema *openapi3.Schema, body map[string]any) bool {
	for key := range body {
		if !slices.ContainsFunc(append(schema.AllOf, schema.NewRef()), func(part *openapi3.SchemaRef) bool { return part.Value.Properties[key] != nil }) {
			return false
		}
	}
	return true
}

// A command in a sentence may have stand-ins such as FILE, so only its names are checked.
func TestCommandsInProse(t *testing.T) {
	eachPage(t, func(t *testing.T, name, text string) {
		for _, code := range inline.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			words := strings.Fields(strings.TrimPrefix(code[1], "instep "))
			cmd, rest, err := commands()[0].Find(words)
			if err != nil || !cmd.HasParent() {
				if strings.HasPrefix(code[1], "instep ") && code[1] != "instep link" { // which is the protocol's
					t.Errorf("%s: %s is no command", name, code[0])
				}
				continue
			}
			cmd.InitDefaultHelpFlag()
			for _, word := range rest {
				if flag, ok := strings.CutPrefix(word, "--"); ok && cmd.Flag(flag) == nil || cmd.HasSubCommands() && !ok && word == strings.ToLower(word) {
					t.Errorf("%s: in %s, %s has no %s", name, code[0], cmd.Name(), word)
				}
			}
		}
	})
}

func TestExamplesInHelp(t *testing.T) {
	sh := newShell(t)
	sh.dry = true
	for _, cmd := range commands() {
		if err := sh.run(cmd.Example); err != nil {
			t.Errorf("%s --help: %v", cmd.CommandPath(), err)
		}
	}
}

func TestLinks(t *testing.T) {
	eachPage(t, func(t *testing.T, name, text string) {
		prose := inline.ReplaceAllString(fenced.ReplaceAllString(text, ""), "")
		for _, m := range link.FindAllStringSubmatch(prose, -1) {
			path, anchor, _ := strings.Cut(m[1], "#")
			if strings.Contains(path, "://") {
				continue
			} else if path == "" {
				path = filepath.Base(name)
			}
			path = filepath.Join(filepath.Dir(name), path)
			if _, err := os.Stat(filepath.Join(checkout, path)); err != nil {
				t.Errorf("%s links to %s, which is not there", name, m[1])
			} else if anchor != "" && !slices.Contains(anchors(read(path)), anchor) {
				t.Errorf("%s links to %s, which has only %q", name, m[1], anchors(read(path)))
			}
		}
		if !heading.MatchString(text) {
			return // it only keeps an address of a released README working
		}
		for _, index := range []string{"README.md", "README.zh.md"} {
			if name != index && !strings.Contains(read(index), "]("+name+")") {
				t.Errorf("%s does not link to %s", index, name)
			}
		}
	})
}

// anchors returns those that GitHub makes of a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, m := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return names
}

// The architecture page names every internal package, and only functions that exist.
func TestArchitectureMatchesTheTree(t *testing.T) {
	page, tree := read("docs/internals/architecture.md"), os.DirFS(checkout)
	for _, dir := range must(fs.Glob(tree, "internal/*/*")) {
		if !regexp.MustCompile("(?m)^\\| `" + path.Base(path.Dir(dir)) + "` .*`" + path.Base(dir) + "`").MatchString(page) {
			t.Errorf("the table of packages does not have %s", dir)
		}
	}
	for _, m := range regexp.MustCompile("`([a-z]+)\\.(\\w+)\\.(\\w+)`").FindAllStringSubmatch(page, -1) {
		method := regexp.MustCompile(`\nfunc \(\w+ \*?` + m[2] + `(\[.*\])?\) ` + m[3] + `\(`)
		files := append(must(fs.Glob(tree, "internal/*/"+m[1]+"/*.go")), must(fs.Glob(tree, m[1]+"/*.go"))...)
		if !slices.ContainsFunc(files, func(name string) bool { return method.MatchString(read(name)) }) {
			t.Errorf("there is no method %s", m[0])
		}
	}
}
