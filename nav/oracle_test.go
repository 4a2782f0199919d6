package nav

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep/fixed"
)

// TestMain gives the property tests one seed. Pass -rapid.seed=0 -rapid.checks=5000 to try others.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func at(x, y float64) fixed.Vec2 { return fixed.Vec2{X: fixed.FromFloat(x), Y: fixed.FromFloat(y)} }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A world is a grid in plain form, against which to check a Map.
type world struct {
	width, height int
	walls         []bool
	Options
	dice *rand.Rand
}

func (w *world) blocked(x, y int) bool {
	return x < 0 || y < 0 || x >= w.width || y >= w.height || w.walls[y*w.width+x]
}

func (w *world) build() Map { return must(FromGrid(w.width, w.height, w.blocked, w.Options)) }

// drawWorld makes a grid with specks and slabs of wall, for a radius of some eighths of a cell.
func drawWorld(t *rapid.T, side int, eighths ...int64) *world {
	w := &world{width: rapid.IntRange(1, side).Draw(t, "width"), height: rapid.IntRange(1, side).Draw(t, "height")}
	w.dice = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	w.width, w.height = max(w.width, w.dice.IntN(side)), max(w.height, w.dice.IntN(side))
	w.Cell = rapid.SampledFrom([]fixed.Num{fixed.One, fixed.Ratio(1, 3), fixed.One / 1024, fixed.Int(9000) + 1}).Draw(t, "cell")
	r := rapid.SampledFrom(eighths).Draw(t, "radius in eighths")
	w.Radius = times(w.Cell, int32(r)) / 8
	specks := float64(w.dice.IntN(35)) / 100 / float64(max(1, r*r/8))
	w.walls = make([]bool, w.width*w.height)
	for i := range w.walls {
		w.walls[i] = w.dice.Float64() < specks
	}
	for range w.dice.IntN(6) {
		w.fill(w.slab(), true)
	}
	return w
}

func (w *world) slab() box {
	lo, size := spot{w.dice.Int32N(int32(w.width)), w.dice.Int32N(int32(w.height))}, spot{w.dice.Int32N(2), w.dice.Int32N(30)}
	if w.dice.IntN(2) == 0 {
		size = spot{size.y, size.x}
	}
	return box{lo, spot{min(lo.x+size.x, int32(w.width-1)), min(lo.y+size.y, int32(w.height-1))}}
}

func (w *world) fill(b box, wall bool) {
	for y := b.lo.y; y <= b.hi.y; y++ {
		for x := b.lo.x; x <= b.hi.x; x++ {
			w.walls[int(y)*w.width+int(x)] = wall
		}
	}
}

func (w *world) corner(x, y int) fixed.Vec2 {
	return fixed.Vec2{X: times(w.Cell, int32(x)), Y: times(w.Cell, int32(y))}
}

func (w *world) middle(cell int) fixed.Vec2 {
	return w.corner(cell%w.width, cell/w.width).Add(fixed.Vec2{X: w.Cell / 2, Y: w.Cell / 2})
}

// anywhere returns a place on the map or just off it. Half are on eighths of a cell, where things touch.
func (w *world) anywhere() fixed.Vec2 {
	along := func(cells int) fixed.Num {
		if w.dice.IntN(2) == 0 {
			return times(w.Cell, w.dice.Int32N(int32(8*cells+9))-4) / 8
		}
		return fixed.Num(w.dice.Int64N(int64(w.Cell) * int64(cells)))
	}
	return fixed.Vec2{X: along(w.width), Y: along(w.height)}
}

// keeps reports whether the segment from a to b is at least some distance from every wall, exactly.
func (w *world) keeps(a, b fixed.Vec2, distance fixed.Num) bool {
	cell := func(v fixed.Num) int { return int(math.Floor(float64(v) / float64(w.Cell))) }
	for y := cell(min(a.Y, b.Y)-distance) - 1; y <= cell(max(a.Y, b.Y)+distance)+1; y++ {
		for x := cell(min(a.X, b.X)-distance) - 1; x <= cell(max(a.X, b.X)+distance)+1; x++ {
			if w.blocked(x, y) && roughDistance(w.corner(x, y), a, b) < float64(2*w.Cell+distance) &&
				!keepsFrom([]fixed.Vec2{w.corner(x, y), w.corner(x+1, y), w.corner(x+1, y+1), w.corner(x, y+1)}, a, b, distance) {
				return false
			}
		}
	}
	return true
}

func roughDistance(p, a, b fixed.Vec2) float64 {
	x, y, dx, dy := float64(p.X-a.X), float64(p.Y-a.Y), float64(b.X-a.X), float64(b.Y-a.Y)
	t := min(max((x*dx+y*dy)/(dx*dx+dy*dy+1), 0), 1)
	return math.Hypot(x-t*dx, y-t*dy)
}

// keepsFrom reports whether a segment is outside a polygon, and at least some distance from it.
func keepsFrom(polygon []fixed.Vec2, a, b fixed.Vec2, distance fixed.Num) bool {
	inside := false
	for i, p := range polygon {
		q := polygon[(i+1)%len(polygon)]
		crosses := side(a, b, p)*side(a, b, q) < 0 && side(p, q, a)*side(p, q, b) < 0
		if crosses || near(p, a, b, distance) || near(a, p, q, distance) || near(b, p, q, distance) {
			return false
		}
		if (p.Y > a.Y) != (q.Y > a.Y) && side(p, q, a) > 0 == (q.Y > p.Y) {
			inside = !inside
		}
	}
	return !inside
}

// sum returns a·b + c·d.
func sum(a, b, c, d fixed.Num) *big.Int {
	x, y := big.NewInt(int64(a)), big.NewInt(int64(c))
	return x.Add(x.Mul(x, big.NewInt(int64(b))), y.Mul(y, big.NewInt(int64(d))))
}

func side(a, b, p fixed.Vec2) int { return sum(b.X-a.X, p.Y-a.Y, a.Y-b.Y, p.X-a.X).Sign() }

// near reports whether p is less than a distance from the segment between a and b.
func near(p, a, b fixed.Vec2, distance fixed.Num) bool {
	way, u, v, limit := b.Sub(a), p.Sub(a), p.Sub(b), sum(distance, distance, 0, 0)
	switch {
	case sum(u.X, way.X, u.Y, way.Y).Sign() <= 0:
		return sum(u.X, u.X, u.Y, u.Y).Cmp(limit) < 0
	case sum(v.X, way.X, v.Y, way.Y).Sign() >= 0:
		return sum(v.X, v.X, v.Y, v.Y).Cmp(limit) < 0
	}
	area := sum(way.X, u.Y, -way.Y, u.X)
	return area.Mul(area, area).Cmp(limit.Mul(limit, sum(way.X, way.X, way.Y, way.Y))) < 0
}

// distances returns each cell's distance from one, by eight-way moves that cut no corner.
func (w *world) distances(from int) []float64 {
	d := slices.Repeat([]float64{math.Inf(1)}, len(w.walls))
	d[from] = 0
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		x, y := queue[0]%w.width, queue[0]/w.width
		for _, move := range moves {
			nx, ny := x+int(move.x), y+int(move.y)
			next := d[queue[0]] + math.Sqrt(float64(move.x*move.x+move.y*move.y))
			if !w.blocked(nx, ny) && !w.blocked(nx, y) && !w.blocked(x, ny) && next < d[ny*w.width+nx]-1e-9 {
				d[ny*w.width+nx], queue = next, append(queue, ny*w.width+nx)
			}
		}
	}
	return d
}

// openCell returns a cell that is no wall, and makes one if it must.
func (w *world) openCell() int {
	cell := w.dice.IntN(len(w.walls))
	w.walls[cell] = false
	return cell
}

// length returns the length of a path in cells.
func (w *world) length(path []fixed.Vec2) (cells float64) {
	for i := 1; i < len(path); i++ {
		cells += float64(path[i].Sub(path[i-1]).Len()) / float64(w.Cell)
	}
	return cells
}

func TestTheOracleSeesAPathThatIsOneStepTooNear(t *testing.T) {
	w := &world{width: 5, height: 5, walls: make([]bool, 25), Options: Options{Cell: fixed.One}}
	w.walls[12] = true
	a, b := at(1, 1.75), at(4, 1.75)
	if !w.keeps(a, b, fixed.One/4) || w.keeps(a, b, fixed.One/4+1) || w.keeps(at(2.5, 2.5), at(2.5, 2.5), 1) || w.keeps(at(1, 2.5), at(4, 2.5), 1) {
		t.Error("it does not")
	}
}
