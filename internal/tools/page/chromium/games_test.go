package chromium

import (
	"os"
	"path/filepath"
	"testing"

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
	runsTo := func(edge int) {
		must(t, run(dir, "go", "build"))
		b.play(start(t, filepath.Join(dir, "coins"), "demo").url)
		b.hold("KeyD", func() { b.until("page.scene.state.Runners[page.scene.seat].Pos.X === %d", edge) })
		b.until("page.report.desyncs === 0")
	}
	edit(t, dir, "game.go", "	Dice    instep.Rand\n", "	Dice instep.Rand\n	Odd Odd\n")
	edit(t, dir, "game.go", "	s.Coin.Pos = s.anywhere()\n", "	s.Coin.Pos = s.anywhere()\n	s.Odd = odd()\n")
	must(t, os.WriteFile(filepath.Join(dir, "odd.go"), []byte(oddTypes), 0o666))
	runsTo(32)
	b.until(`JSON.stringify(page.scene.state.Odd, (_, v) => v instanceof Map ? [...v] : v) === %q`, oddJSON)

	// The types and the version stay, so only a fresh build can give the new edge.
	edit(t, dir, "game.go", "32 * fixed.One", "36 * fixed.One")
	edit(t, dir, "main.go", "cli.WithDrawing(Game, drawing)", "Game")
	runsTo(36)
	b.until(`page.scene.points.length === 5 && document.getElementById("tree").textContent.includes("Runners")`)
	b.click("[data-drill=corrupt]")
	b.until(`document.querySelector("#account .done").textContent.includes("Runners[0].Pos.X")`)
}

func TestSwarmTakesOrders(t *testing.T) {
	browser, demo := newBrowser(t), start(t, instep, "demo", "--game", "swarm", "--bots", "0", "--options", `{"units": 2000}`)
	b := newTab(t, browser)
	b.play(demo.url)
	b.do(chromedp.MouseClickXY(200, 250))
	b.until(`((goal) => [...page.scene.state.Units.values()].filter((u) =>
		u.Owner === page.scene.seat && Math.hypot(u.Goal.X - goal.x, u.Goal.Y - goal.y) < 12).length > 200)(page.controls.pointer)`)
}
