package portable

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
	"github.com/instep/instep/nav"
)

// TestWorld calls the parts of geom and nav that the recorded matches do not, on random arguments.
func TestWorld(t *testing.T) {
	for _, sweep := range []struct {
		name string
		run  func(*testing.T, io.Writer, *instep.Rand)
	}{{"geom", sweepGeom}, {"nav", sweepNav}} {
		t.Run(sweep.name, func(t *testing.T) {
			hash, dice, pinned := xxhash.New(), instep.NewRand(seed), "testdata/"+sweep.name+".hash"
			sweep.run(t, hash, &dice)
			got := fmt.Sprintf("%016x", hash.Sum64())
			if *update {
				must(t, os.WriteFile(pinned, []byte(got+"\n"), 0o644))
			}
			want, err := os.ReadFile(pinned)
			must(t, err)
			t.Logf("result %s=%s", sweep.name, got)
			if want := strings.TrimSpace(string(want)); got != want {
				t.Errorf("hash is %s, want %s: games that use %s would no longer play their replays", got, want, sweep.name)
			}
		})
	}
}

// somewhere returns a place in a square.
func somewhere(dice *instep.Rand, side int64) fixed.Vec2 {
	return fixed.Vec2{X: dice.Num(), Y: dice.Num()}.Scale(fixed.Int(side))
}

func sweepGeom(t *testing.T, out io.Writer, dice *instep.Rand) {
	shape := func() geom.Shape {
		a, b := somewhere(dice, 4), somewhere(dice, 4)
		triangle, err := geom.Polygon(a, b, somewhere(dice, 4))
		must(t, err)
		return []geom.Shape{geom.Circle(a, b.X), geom.Capsule(a, b, dice.Num()), geom.Box(a, b), triangle}[dice.Below(4)].Rotate(dice.Angle())
	}
	for _, origin := range []fixed.Vec2{{}, {X: fixed.Int(1e6), Y: fixed.Int(-1e6)}} {
		place := func() fixed.Vec2 { return origin.Add(somewhere(dice, 40)) }
		var shapes []geom.Shape
		var moving geom.Dynamic
		for id := range instep.ID(30) {
			shapes = append(shapes, shape().At(place()))
			moving.Add(id, shape().At(place()))
		}
		walls := geom.NewStatic(shapes)
		for i := range 200 {
			body, from, to := shape(), place(), place()
			fmt.Fprintln(out, fmt.Sprint(geom.Overlap(body.At(from), shape().At(from))), fmt.Sprint(walls.Sweep(body, from, to, nil)))
			fmt.Fprintln(out, fmt.Sprint(moving.Ray(from, to, nil)), fmt.Sprint(moving.Nearest(from, fixed.Int(9), nil)), walls.Overlapping(nil, body.At(to)))
			mover := geom.Mover{Body: body, Up: fixed.Vec2{Y: fixed.Int(int64(i % 2))}, Snap: fixed.Half}
			moved := mover.Move(from, to.Sub(from), &walls, &moving)
			fmt.Fprintln(out, moved.Pos, moved.Vel, moved.OnGround, moved.Stuck, moved.Touches())
		}
	}
}

func sweepNav(t *testing.T, out io.Writer, dice *instep.Rand) {
	const side = 90
	specks, err := nav.FromGrid(side, side, func(_, _ int) bool { return dice.Below(6) == 0 }, nav.Options{Radius: fixed.One / 4})
	must(t, err)
	var rocks [][]fixed.Vec2
	for range 25 {
		at := somewhere(dice, side)
		rocks = append(rocks, []fixed.Vec2{at, at.Add(somewhere(dice, 12)), at.Sub(somewhere(dice, 12))})
	}
	field, err := nav.FromPolygons(fixed.Vec2{}, fixed.Vec2{X: side * fixed.One, Y: side * fixed.One}, rocks,
		nav.Options{Cell: fixed.Ratio(9, 7), Radius: fixed.One})
	must(t, err)

	var scratch nav.Scratch
	for _, bare := range []nav.Map{specks, field} {
		var blocks nav.Blocks
		var flow nav.Flow
		var walkers [40]nav.Walker
		for i := range walkers {
			walkers[i] = nav.Walker{Pos: somewhere(dice, 10), Speed: fixed.One/8 + dice.Num()/4}
		}
		flow.Aim(&bare, walkers[0].Pos, somewhere(dice, 20))
		for tick := range 120 {
			if tick%40 == 39 {
				at := somewhere(dice, side)
				bare.Block(&blocks, at, at.Add(somewhere(dice, 20)))
			}
			m, steps := bare.With(&blocks), 400
			path, reached := m.PathWithin(nil, somewhere(dice, side), somewhere(dice, side), &steps, &scratch)
			fmt.Fprintln(out, path, reached, steps)
			fmt.Fprintln(out, flow.Spread(&m, &steps))
			for i := range walkers {
				walkers[i].Next, _ = flow.Next(&m, walkers[i].Pos)
				walkers[i].Goal = flow.Goal(&m)
			}
			m.Walk(len(walkers), func(i int) *nav.Walker { return &walkers[i] }, &scratch)
		}
		for _, w := range walkers {
			fmt.Fprintln(out, w.Pos, w.Arrived)
		}
	}
}
