package chromium

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestSeekInAReplay(t *testing.T) {
	browser, file := newBrowser(t), filepath.Join(t.TempDir(), "match.replay")
	must(t, run("", instep, "sim", "--game", "arena", "--duration", "60s", "--record", file))
	b := newTab(t, browser)
	b.do(chromedp.Navigate(start(t, instep, "replay", "watch", file).url))
	b.until("page.scene.tick > 5")
	b.click("#pause")

	stateAt := func(tick int) string {
		b.slide("seek", tick)
		b.until("page.scene.tick === %d && page.scene.state.Ticks === %[1]d", tick)
		return eval[string](b, "JSON.stringify([page.scene.state, ...page.scene.state.Shots])")
	}
	first, later := stateAt(400), stateAt(1500)
	if again := stateAt(400); again != first || later == first {
		t.Errorf("tick 400 is\n%s\nand after a seek to 1500 and back\n%s", first, again)
	}

	stateAt(0)
	b.do(chromedp.SetValue(chromedp.CSS("#speed"), "16"))
	b.click("#pause")
	b.until(`page.scene.tick === 1800 && document.getElementById("clock").textContent === "1:00 / 1:00"`)
}
