package chromium

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

const myShip = "page.scene.state.Ships[page.scene.seat]"

// paints is true once a canvas has a pixel of a colour, given as R,G,B.
const paints = `((canvas, rgb) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
	.some((_, i, data) => i %% 4 === 0 && rgb.every((v, j) => Math.abs(data[i + j] - v) < 3)))(document.querySelector(%q), [%s])`

func TestTwoTabsAndABotReachOneHash(t *testing.T) {
	for transport, before := range map[string]string{"webtransport": "", "websocket": "delete globalThis.WebTransport"} {
		t.Run(transport, func(t *testing.T) {
			browser := newBrowser(t)
			// One window, so the first tab is hidden behind the second and must play on there.
			tabs := []tab{newTab(t, browser, chromedp.WithNewWindow(false)), newTab(t, browser, chromedp.WithNewWindow(false))}
			demo := start(t, instep, "demo", "--bots", "0", "--duration", "12s")
			// The clock starts with the first player, so the tabs load as spectators.
			for _, b := range tabs {
				b.first(before)
				b.front()
				b.do(chromedp.Navigate(demo.url + "?spectate"))
				b.until(`page.report.stage === "waiting"`)
				b.click("#autopilot")
			}
			for _, b := range tabs {
				eval[bool](b, `!document.querySelector("[data-role=play]").click()`)
			}
			var out bytes.Buffer
			bot := exec.CommandContext(t.Context(), instep, "bots", "--url", demo.url, "--game", "arena",
				"--match", eval[string](tabs[0], "page.match"), "--players", "1", "--duration", "0", "--json")
			bot.Stdout, bot.Stderr = &out, t.Output()
			must(t, bot.Start())
			for _, b := range tabs {
				b.until(`page.report.seat !== 255 && page.report.transport === %q`, transport)
			}
			tabs[1].until(`page.scene.state.Ships.filter((ship) => ship.Owner !== 255 && !ship.Away).length === 3`)

			must(t, bot.Wait())
			must(t, demo.wait())
			var report struct {
				Hash string `json:"final_hash"`
			}
			must(t, json.Unmarshal(out.Bytes(), &report))
			if report.Hash == "" || !strings.Contains(demo.stdout.String(), report.Hash) {
				t.Errorf("the bot ends at hash %q, and the demo says:\n%s", report.Hash, &demo.stdout)
			}
			for _, b := range tabs {
				b.until(`page.report.outcome.hash === %q && page.report.desyncs === 0`, report.Hash)
			}
		})
	}
}

// flies requires the ship to move toward the middle of the field, which is open
// from every start, while steer pushes that way: 1 is up and -1 is down.
func flies(b tab, steer func(way int, moved func())) {
	b.Helper()
	b.until(myShip + ".Health > 0")
	from, way := eval[float64](b, myShip+".Pos.Y"), 1
	if from > 20 {
		way = -1
	}
	steer(way, func() { b.until(`(%s.Pos.Y - %f) * %d > 1`, myShip, from, way) })
}

func byKeys(b tab) func(int, func()) {
	return func(way int, moved func()) { b.hold(map[int]string{1: "KeyW", -1: "ArrowDown"}[way], moved) }
}

func TestKeysGamepadAndTouch(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--bots", "0")
	b := newTab(t, browser)
	b.do(chromedp.EmulateViewport(390, 800, chromedp.EmulateMobile, chromedp.EmulateTouch))
	for i, steer := range []func(int, func()){
		byKeys(b),
		func(way int, moved func()) {
			eval[bool](b, fmt.Sprintf(`!!(navigator.getGamepads = () => [null, {axes: [0, %d], buttons: []}])`, -way))
			moved()
		},
		func(way int, moved func()) {
			touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
				call(b, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)})
			}
			touch(input.DispatchTouchEventTypeTouchStart, &input.TouchPoint{X: 100, Y: 300})
			touch(input.DispatchTouchEventTypeTouchMove, &input.TouchPoint{X: 100, Y: float64(300 - 60*way)})
			moved()
			touch(input.DispatchTouchEventTypeTouchEnd)
		},
	} {
		b.play(fmt.Sprintf("%s?match=m%d", demo.url, i))
		flies(b, steer)
	}
	b.do(chromedp.Tap(chromedp.CSS("#TouchB")))
	b.until(myShip + ".Recharge > 0")
	b.hold("Space", func() { b.until("page.scene.state.Shots.size > 0") })

	for _, size := range [][2]int64{{390, 844}, {320, 568}, {844, 390}} {
		b.do(chromedp.EmulateViewport(size[0], size[1], chromedp.EmulateMobile, chromedp.EmulateTouch))
		b.frames()
		b.says("help", "Drag to fly")
		if faults := eval[string](b, layoutFaults); faults != "" {
			t.Errorf("at %v: %s", size, faults)
		}
	}
}

// layoutFaults lists what is wrong with the page on a phone.
const layoutFaults = `(() => {
	const box = (selector) => document.querySelector(selector).getBoundingClientRect();
	const field = box("#canvas");
	const onField = (r) => r.left < field.right && r.right > field.left && r.top < field.bottom && r.bottom > field.top;
	const controls = ["#thumb", "#TouchA", "#TouchB", "#help"];
	return [
		...controls.filter((c) => onField(box(c))).map((c) => c + " lies on the field"),
		...controls.filter((c) => box(c).height === 0 || box(c).bottom > innerHeight).map((c) => c + " is out of sight"),
		...[...document.querySelectorAll("button, figcaption, h1, h2, label")].filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.innerText + " overflows"),
		field.height < 0.4 * innerHeight && "the field is small",
		box("footer").top < innerHeight && "the graphs are on the first screen",
		document.documentElement.scrollWidth > innerWidth && "the page scrolls sideways",
	].filter(Boolean).join("; ");
})()`

func TestButtonsReloadAndFreeze(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--bots", "2")
	b := newTab(t, browser)
	b.play(demo.url)
	seat, spawns := eval[int](b, "page.report.seat"), eval[int](b, myShip+".Spawns")
	sameSeat := func() {
		t.Helper()
		b.playing()
		b.until(`page.report.seat === %d && !%s.Away && page.scene.state.Ships.filter((s) => s.Owner !== 255).length === 3 && %[2]s.Spawns >= %d`, seat, myShip, spawns)
	}

	b.click("#overlay")
	b.slide("rtt", 200)
	b.until(`page.report.rtt > 170 && page.report.lastRollback > 3`)
	b.until(`parseInt(document.querySelector("#graph-rtt output").value) > 170`)
	b.until(`page.client.points("confirmed").some((p, i) => p.x !== page.client.points("predicted")[i].x)`)
	b.until(paints, "#graph-rtt canvas", "56,225,255")
	b.until(paints, "#canvas", "93,242,160") // the overlay's colour for final
	b.click(`[data-preset=train]`)
	b.says("link-words", "48 kB/s down")
	b.until(`document.getElementById("rtt").value === "150"`)
	b.click(`[data-preset=perfect]`)
	b.until(`page.report.rtt < 170`)

	for _, drill := range []struct{ button, account string }{
		{"cut", "Playing again"},
		{"newDevice", fmt.Sprintf("Back in seat %d", seat)},
		{"corrupt", fmt.Sprintf("Ships[%d].Score was", seat)},
	} {
		b.click(fmt.Sprintf("[data-drill=%s]", drill.button))
		b.until(`document.querySelector("#account .done:first-child").textContent.includes(%q)`, drill.account)
		sameSeat()
	}

	b.do(chromedp.Reload())
	sameSeat()

	before := eval[int](b, "page.report.final")
	call(b, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: page.SetWebLifecycleStateStateFrozen})
	time.Sleep(3 * time.Second)
	call(b, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: page.SetWebLifecycleStateStateActive})
	b.until(`page.report.stage === "playing" && page.report.final > %d && page.report.seat === %d`, before+3*30, seat)
}

func TestEachModeAndSpectating(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--bots", "1")
	b := newTab(t, browser)
	b.play(demo.url)
	for _, mode := range []string{"lockstep", "framesync", "statesync"} {
		b.click(fmt.Sprintf("[data-mode=%s]", mode))
		b.until(`page.match.startsWith(%q)`, mode)
		b.playing()
		flies(b, byKeys(b))
		b.click("[data-drill=corrupt]")
		b.until(`document.querySelector("#account .done:first-child")`)
	}
	b.click("[data-role=spectate]")
	b.until(`page.scene.seat === null && page.scene.state.Ships.filter((s) => s.Owner !== 255).length === 1`)
	b.playing()
}

func TestNamesStayText(t *testing.T) {
	const name, match = `<img src=x onerror=alert(1)>`, `<b id=bold>a/b&c</b>`
	browser, demo := newBrowser(t), start(t, instep, "demo", "--bots", "0")
	b := newTab(t, browser)
	b.play(demo.url + "?" + url.Values{"name": {name}, "match": {match}}.Encode())
	b.click("#state > summary")
	b.until(`document.querySelector("[data-key=Names]").open = true`)
	b.until(`document.getElementById("tree").textContent.includes(%q)`, name)
	for _, role := range []string{"play", "replay"} {
		b.click("[data-role=" + role + "]")
		b.until(`page.role === %q && page.scene && document.getElementById("status").textContent.includes(%q)`, role, match)
		b.until(`!document.querySelector("#bold, img[src=x]")`)
	}
}

func TestSlowFramesDoNotHoldPacketsBack(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--bots", "1")
	b := newTab(t, browser)
	b.play(demo.url)
	eval[bool](b, `!!(page.drawing.hud = () => { for (const end = performance.now() + 150; performance.now() < end; ); })`)
	time.Sleep(4 * time.Second)
	b.until(`page.report.stage === "playing" && page.report.rtt < 600 && page.report.tick - page.report.final < 18`)
}
