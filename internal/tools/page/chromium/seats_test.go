package chromium

import (
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestATabComesBackToEachOfItsSeats(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--bots", "0")
	b := newTab(t, browser)
	switchTo := func(mode string) {
		t.Helper()
		b.click("[data-mode=" + mode + "]")
		b.until(`page.report.mode === %q && page.report.stage === "playing" && page.report.seat === 0`, mode)
	}
	b.play(demo.url + "?mode=rollback")
	b.play(demo.url + "?mode=lockstep")
	switchTo("rollback")
	b.click("[data-drill=cut]")
	b.until(`page.report.stage === "reconnecting"`) // so that no goodbye can be sent
	switchTo("lockstep")
	switchTo("rollback")

	// A named match keeps its mode. In Lockstep, the page says who has stopped it.
	b.play(demo.url + "?match=X&mode=lockstep&name=Ada")
	other := newTab(t, browser)
	other.play(demo.url + "?match=X&mode=statesync&name=Bob")
	other.until(`document.querySelector("[data-mode][aria-pressed=true]").dataset.mode === "lockstep" && location.search.includes("lockstep")`)
	b.until(`page.scene.state.Names[1] === "Bob"`)

	// A refusal does not stand under a green dot.
	other.expectErrors.Store(true)
	other.do(chromedp.Navigate(demo.url + "?match=X&name=Ada"))
	b.says("notice-text", "^Waiting for Bob$")
	other.says("notice-text", "already has a seat")
	other.until(`!document.querySelector("#status.good")`)
}

func TestTheEndOfAMatchIsInWords(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--bots", "0", "--options", `{"score_limit": 1}`)
	b := newTab(t, browser)
	b.play(demo.url + "?name=Ada")
	bots := exec.CommandContext(t.Context(), instep, "bots", "--url", demo.url, "--game", "arena",
		"--match", eval[string](b, "page.match"), "--players", "8", "--duration", "0")
	must(t, bots.Start())
	t.Cleanup(func() { _ = bots.Wait() })
	b.says("notice-text", `ended at tick \d+\.\n\S+-\d+ wins$`)

	// A game with no words of its own.
	eval[bool](b, `!!import("/page/notice.js").then(({ outcomeWords }) => globalThis.words = [[1], [10], [0xff, 65], [...new TextEncoder().encode("帧 wins")]].map(
		(bytes) => outcomeWords({ ending: "finished", tick: 9, result: Uint8Array.from(bytes) }, { scene: null }).split("\n")[1]).join("|"))`)
	b.until(`words === "Result, in bytes: 1|Result, in bytes: 10|Result, in bytes: 255 65|Result: 帧 wins"`)
}
