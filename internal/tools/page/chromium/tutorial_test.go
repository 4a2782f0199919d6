package chromium

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// TestTutorial makes the tutorial's edits and runs its commands.
func TestTutorial(t *testing.T) {
	browser, dir := newBrowser(t), filepath.Join(t.TempDir(), "coins")
	must(t, run("", instep, "new", dir))
	text, err := os.ReadFile("../../../../docs/start/tutorial.md")
	must(t, err)
	_, rest, _ := strings.Cut(string(text), "## Try a bad network")
	sound, broken, _ := strings.Cut(rest, "## Break it")
	broken, online, _ := strings.Cut(broken, "## Put it online")

	for _, command := range follow(t, dir, sound) {
		must(t, run(dir, command[0], command[1:]...))
	}
	must(t, run(dir, "go", "build"))
	demo := start(t, filepath.Join(dir, "coins"), "demo", "--bots", "0") // bots would end the match
	first, second := newTab(t, browser), newTab(t, browser)
	first.play(demo.url)
	second.play(eval[string](first, `document.getElementById("second").href`))
	// The tabs must still meet after the clicks that the text asks for.
	for _, click := range regexp.MustCompile(`\*\*(Lockstep|Rollback)\*\*( in both)?`).FindAllStringSubmatch(sound, -1) {
		for _, b := range []tab{first, second}[:1+min(len(click[2]), 1)] {
			b.click("[data-mode=" + strings.ToLower(click[1]) + "]")
			b.until("page.report.mode === %q", strings.ToLower(click[1]))
		}
	}
	second.until("page.match === %q", eval[string](first, "page.match"))
	second.until("page.scene.state.Runners.filter((runner) => runner.Here).length === 2")
	second.close()
	eval[int](first, "setInterval(() => globalThis.dashed ||= page.scene.state.Runners[page.scene.seat].Dash > 0, 10)")
	// A dash lasts a few ticks, and a busy machine may draw none of them.
	for end := time.Now().Add(patience); !eval[bool](first, "!!globalThis.dashed") && time.Now().Before(end); first.frames() {
		first.hold("Space", first.frames)
	}
	first.until("dashed")

	// The commands that need no public address.
	local, _, _ := strings.Cut(online, "###")
	for _, command := range follow(t, dir, local) {
		if command[3] != "serve" {
			must(t, run(dir, command[0], command[1:]...))
			continue
		}
		command[5] = filepath.Join(dir, command[5])
		first.do(chromedp.Navigate(start(t, filepath.Join(dir, "coins"), command[3:]...).url))
		first.until("page.screen.scene.state.Runners[page.client.seat].Here") // an earlier key would not be heard
		first.hold("KeyD", func() { first.until("page.screen.scene.state.Runners[page.client.seat].Pos.X === 32") })
	}

	for _, command := range follow(t, dir, broken) {
		if err := run(dir, command[0], command[1:]...); err == nil || !regexp.MustCompile(`Coin\.Pos\.X|game\.go:\d+.*steps`).MatchString(err.Error()) {
			t.Errorf("%s should name the fault, and gave: %v", command, err)
		}
	}
}

// follow applies each diff in some Markdown to the file that it fits, and returns the commands.
func follow(t *testing.T, dir, markdown string) (commands [][]string) {
	for _, block := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$").FindAllStringSubmatch(markdown, -1) {
		var before, after string
		for line := range strings.Lines(block[2]) {
			if block[1] == "sh" {
				commands = append(commands, strings.Fields(line))
				continue
			}
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		if block[1] == "diff" && !edit(t, dir, "game.go", before, after) && !edit(t, dir, "draw.js", before, after) {
			t.Fatalf("no file has\n%s", before)
		}
	}
	if len(commands) == 0 {
		t.Fatal("the tutorial has lost its commands")
	}
	return commands
}

// edit replaces text in a file, and reports whether it was there.
func edit(t *testing.T, dir, file, before, after string) bool {
	text, err := os.ReadFile(filepath.Join(dir, file))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, file), []byte(strings.Replace(string(text), before, after, 1)), 0o666))
	return strings.Contains(string(text), before)
}
