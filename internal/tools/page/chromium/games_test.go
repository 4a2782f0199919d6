package chromium

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

const oddTypes = `package main

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

type Odd struct {
	Words  [][]string
	Grid   [2][2]struct{ A int8; B int32 }
	Big    int64
	At     fixed.Vec3
	Turn   fixed.Angle
	hidden bool
	None   struct{}
	Rows   instep.Table[[]uint16]
}

// Large holds what a double or a short list cannot show.
type Large struct {
	Mask uint64
	Tiny fixed.Num
	Many [250]uint8
}

var large = Large{Mask: 1<<64 - 1, Tiny: fixed.Ratio(1, 10000), Many: [250]uint8{249: 77}}

func odd() (o Odd) {
	o.Words, o.Big, o.At.Z, o.Turn, o.hidden = [][]string{{"帧", ""}, nil}, -1<<40, -fixed.One/4, 1<<31, true
	o.Grid[1][0].A, o.Grid[1][0].B = -1, -2
	o.Rows.Remove(o.Rows.Add(nil))
	o.Rows.Add([]uint16{65535})
	return o
}
`

const oddJSON = `{"Words":[["帧",""],[]],"Grid":[[{"A":0,"B":0},{"A":0,"B":0}],[{"A":-1,"B":-2},{"A":0,"B":0}]],` +
	`"Big":-1099511627776,"At":{"X":0,"Y":0,"Z":-0.25},"Turn":3.141592653589793,"hidden":true,"None":{},"Rows":[[2,[65535]]]}`

func TestNewGameThenOtherRulesAndNoDrawing(t *testing.T) {
	browser, dir := newBrowser(t), filepath.Join(t.TempDir(), "coins")
	must(t, run("", instep, "new", dir))
	b := newTab(t, browser)
	var url string
	runsTo := func(edge int) {
		must(t, run(dir, "go", "build"))
		url = start(t, filepath.Join(dir, "coins"), "demo", "--bots", "0").url
		b.front()
		b.play(url)
		b.hold("KeyD", func() { b.until("page.scene.state.Runners[page.scene.seat].Pos.X === %d", edge) })
		b.until("page.report.desyncs === 0")
	}
	edit(t, dir, "game.go", "	Dice    instep.Rand\n", "	Dice instep.Rand\n	Odd Odd\n	Large Large\n")
	edit(t, dir, "game.go", "	s.Coin.Pos = s.anywhere()\n", "	s.Coin.Pos = s.anywhere()\n	s.Odd, s.Large = odd(), large\n")
	must(t, os.WriteFile(filepath.Join(dir, "odd.go"), []byte(oddTypes), 0o666))
	// The page then reads draw.js from the folder, so an edit needs no build.
	drawing := fmt.Sprintf("cli.WithDrawing(Game, os.DirFS(%q))", dir)
	edit(t, dir, "main.go", "cli.WithDrawing(Game, drawing)", drawing)
	edit(t, dir, "main.go", `"embed"`, `"embed"; "os"`)
	runsTo(32)
	b.until(`JSON.stringify(page.scene.state.Odd, (_, v) => v instanceof Map ? [...v] : v) === %q`, oddJSON)

	t.Run("the score is kept over a look at the replay", func(t *testing.T) {
		const score = "page.scene.state.Runners[page.scene.seat].Score"
		b.click("#autopilot")
		b.until("page.client.confirmed().Runners[page.scene.seat].Score > 0")
		b.click("#autopilot")
		b.click("[data-role=replay]")
		b.says("shortfall", "still running")
		b.click("[data-role=play]")
		b.playing()
		if eval[int](b, score) == 0 {
			t.Error("the score is 0")
		}
	})
	t.Run("the tree shows all rows and digits", func(t *testing.T) {
		b.until(`document.getElementById("state").open = true`)
		for _, key := range []string{"Large", "Many", "group 2"} {
			b.until(`document.querySelector("[data-key='%s']").open = true`, key)
		}
		b.says("tree", `Mask\s*18446744073709551615\s+Tiny\s*0\.0001\s[^]*249\s*77`)
	})
	t.Run("a fault in the drawing has its file and line", func(*testing.T) {
		b := newTab(t, browser)
		b.expectErrors.Store(true)
		defer b.close()
		for typo, line := range map[string]string{"g.fillRect(-1, -1, 34 22)": "SyntaxError", "g.filRect(-1, -1, 34, 22)": "TypeError"} {
			edit(t, dir, "draw.js", "g.fillRect(-1, -1, 34, 22)", typo)
			b.do(chromedp.Navigate(url + "?spectate"))
			b.says("notice-text", `^draw\.js, line 19\n`+line)
			edit(t, dir, "draw.js", typo, "g.fillRect(-1, -1, 34, 22)")
		}
	})
	recorded := filepath.Join(dir, "before.replay")
	must(t, run(dir, "./coins", "sim", "--duration", "30s", "--record", recorded))

	// The types and the version stay, so only a fresh build can give the new edge.
	edit(t, dir, "game.go", "32 * fixed.One", "36 * fixed.One")
	edit(t, dir, "main.go", drawing, "Game")
	edit(t, dir, "main.go", `; "os"`, "")
	runsTo(36)
	b.until(`page.scene.points.length === 5 && document.getElementById("tree").textContent.includes("Runners")`)
	b.click("[data-drill=corrupt]")
	b.until(`document.querySelector("#account .done").textContent.includes("Runners[0].Pos.X")`)

	t.Run("an input of unsigned fields has controls, or says that it has none", func(*testing.T) {
		eval[bool](b, `!!import("/page/plain.js").then(({ plainDrawing }) => globalThis.plain = plainDrawing({ kind: "struct", fields: [
			{ name: "Slot", kind: "uint", max: 4 }, { name: "Hold", kind: "uint", max: 1 }, { name: "Orders", kind: "slice" }] }))`)
		b.until(`plain.help === "Keys 1 to 4: Slot · Space: Hold · No control for Orders: export input from a draw.js"`)
		b.hold("Digit3", func() { b.until(`plain.input(page.controls).Slot === 3`) })
	})
	t.Run("a replay of other rules says where they part", func(t *testing.T) {
		watch := start(t, filepath.Join(dir, "coins"), "replay", "watch", recorded)
		b.do(chromedp.Navigate(watch.url))
		b.says("verdict", `do not give the recorded match: .* after tick 0: at tick \d+`)
		b.until(`!document.querySelector("#status.good")`)
		b.do(chromedp.Navigate("about:blank"))
		must(t, watch.stop())
		_ = watch.wait()
		if !strings.Contains(watch.stderr.String(), "warning: "+recorded+": the re-run leaves") {
			t.Errorf("the command said: %s", &watch.stderr)
		}
	})
}

func TestSwarmTakesOrders(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--game", "swarm", "--mode", "framesync", "--bots", "0", "--options", `{"units": 2000}`)
	b := newTab(t, browser)
	b.play(demo.url)

	eval[bool](b, `!!((input) => page.drawing.input = (...args) => {
		const given = input(...args);
		if (given.Orders) globalThis.sent = given.Orders.flatMap((order) => order.Units).length;
		return given;
	})(page.drawing.input)`)
	mouse := func(kind input.DispatchMouseEventType, x, y float64) {
		call(b, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: kind, X: x, Y: y, Button: input.MouseButtonLeft, ClickCount: 1})
		b.frames()
	}
	// ordered clicks on the field, and returns how many units that sends there.
	ordered := func() int {
		eval[int](b, "globalThis.sent = 0")
		b.do(chromedp.MouseClickXY(200, 250))
		b.until("sent > 0")
		return eval[int](b, "sent")
	}
	const army = "[...page.scene.state.Units.values()].filter((u) => u.Owner === page.scene.seat)"

	// A drag from the middle of the army to beyond the canvas selects a part of it.
	middle := eval[[2]float64](b, `((units, box, side) => ["X", "Y"].map((axis, i) => {
		const at = (units.reduce((sum, u) => sum + u.Pos[axis], 0) / units.length - side / 2) / page.scene.pixel;
		return i ? box.top + box.height / 2 - at : box.left + box.width / 2 + at;
	}))(`+army+`, canvas.getBoundingClientRect(), page.drawing.camera(page.scene).width)`)
	mouse(input.DispatchMouseEventTypeMousePressed, middle[0], middle[1])
	mouse(input.DispatchMouseEventTypeMouseMoved, 890, 5)
	mouse(input.DispatchMouseEventTypeMouseReleased, 890, 5)
	if some, all := ordered(), eval[int](b, army+".length"); some > all/2 {
		t.Errorf("after a drag that ended outside, %d of %d units were sent", some, all)
	}

	b.click("[data-mode=rollback]")
	b.until(`page.match.startsWith("rollback")`)
	b.playing()
	if sent, all := ordered(), eval[int](b, army+".length"); sent < all*3/4 {
		t.Errorf("in the next match %d of %d units were sent", sent, all)
	}
	b.until(`((goal) => ` + army + `.filter((u) => Math.hypot(u.Goal.X - goal.x, u.Goal.Y - goal.y) < 12).length > 200)(page.controls.pointer)`)
}

func TestAMobaHeroWalksAndBlasts(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--game", "moba", "--bots", "0")
	b := newTab(t, browser)
	b.play(demo.url + "?mode=statesync")
	const hero = `page.scene.state.Units.get(page.scene.seat + 1)`
	b.until(`!page.scene.state.Units.has(2)`) // an enemy, in the fog
	b.do(chromedp.MouseClickXY(350, 250))
	b.until(`%s.Walker.Pos.X > 12`, hero)
	b.hold("KeyQ", func() { b.until(`%s.BlastReady > 0`, hero) })
}

func TestAShooterFiresAndThrows(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--game", "shooter", "--bots", "1")
	b := newTab(t, browser)
	b.play(demo.url)
	const me = `[...page.scene.state.Soldiers.values()].find((s) => s.Owner === page.scene.seat)`
	b.until(`%s && page.scene.state.Crates.size < page.scene.state.Field.Posts.length`, me) // only the near ones
	b.press("KeyR", 0)
	b.hold("Space", func() { b.until(`%s.Reload > 0`, me) })
	b.hold("ShiftLeft", func() { b.until(`%s.Grenades === 0`, me) })
}
