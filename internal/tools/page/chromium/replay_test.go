package chromium

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

func TestReplayViewer(t *testing.T) {
	browser, file := newBrowser(t), filepath.Join(t.TempDir(), "match.replay")
	must(t, run("", instep, "sim", "--game", "arena", "--duration", "60s", "--record", file))
	b := newTab(t, browser)
	b.do(chromedp.Navigate(start(t, instep, "replay", "watch", file).url))
	b.until("page.scene.tick > 5")
	b.click("#pause")
	b.frames()
	b.until("Number.isInteger(page.scene.tick) && tick.valueAsNumber === page.scene.tick")
	b.says("verdict", `give the recorded match: \d+ checksums`)
	b.says("ending", "ended at tick 1800")

	stateAt := func(tick int) string {
		b.slide("seek", tick)
		b.until("page.scene.tick === %d && page.scene.state.Ticks === %[1]d", tick)
		return eval[string](b, "JSON.stringify([page.scene.state, ...page.scene.state.Shots])")
	}
	first, later := stateAt(400), stateAt(1500)
	if again := stateAt(400); again != first || later == first {
		t.Errorf("tick 400 is\n%s\nand after a seek to 1500 and back\n%s", first, again)
	}

	// The keys work whatever was clicked last.
	at := func(tick int) {
		t.Helper()
		b.until("page.scene.tick === %d && page.scene.state.Ticks === %[1]d && tick.valueAsNumber === %[1]d", tick)
	}
	b.click("#forth")
	at(401)
	const shift = 8
	b.press("ArrowLeft", shift)
	at(371)
	b.click("#back")
	b.press("ArrowLeft", 0)
	at(369)
	b.says("inputs-tick", "369")
	b.says("inputs", `^0 \S+\s+Forward: -?\d+, Strafe: -?\d+, Turn: -?\d+, Fire: \w+, Dash: \w+\s+1 `)
	b.press("KeyG", 0)
	call(b, input.InsertText, input.InsertTextParams{Text: "777"})
	b.press("Enter", 0)
	at(777)
	b.press("Home", 0)
	at(0)

	b.do(chromedp.SetValue(chromedp.CSS("#speed"), "16"))
	b.press("Space", 0)
	b.until(`page.scene.tick === 1800 && document.getElementById("clock").textContent === "1:00 / 1:00"`)

	whole, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file, whole[:len(whole)/2], 0o666))
	b.do(chromedp.Navigate(start(t, instep, "replay", "watch", file).url))
	b.says("shortfall", `cut short.* it plays to tick \d+`)
}
