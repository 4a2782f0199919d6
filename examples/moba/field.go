package moba

import (
	"math"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
	"github.com/instep/instep/nav"
)

const (
	columns, rows = 56, 32
	tile          = 2 * fixed.One
	width, height = columns * tile, rows * tile
	radius        = fixed.One * 3 / 5 // of heroes and minions
	lanes         = 3
)

// Places on the left team's side.
var (
	fountain   = xy(5, 32) // where heroes start, and heal
	base       = xy(12, 32)
	towerSites = [...]fixed.Vec2{xy(21, 19), xy(41, 7), xy(25, 35), xy(43, 29), xy(21, 45), xy(41, 57)}
)

// A Field is the ground, which never changes.
type Field struct {
	Forest [rows][columns]bool
	Map    nav.Map
	trees  geom.Static // they block sight
	// All the minions of a lane share a flow to its middle, and then one to the other team's base.
	toMiddle [lanes]nav.Flow
	toBase   [2]nav.Flow
}

func xy(x, y int64) fixed.Vec2 { return fixed.Vec2{X: fixed.Int(x), Y: fixed.Int(y)} }

// mirror turns a place on the left team's side into a team's own.
func mirror(team uint8, p fixed.Vec2) fixed.Vec2 {
	if team == 1 {
		p.X = width - p.X
	}
	return p
}

// footing returns the corners of the ground that a building stands on.
func footing(kind Kind, at fixed.Vec2) (lo, hi fixed.Vec2) {
	half := fixed.Vec2{X: kinds[kind].size, Y: kinds[kind].size}
	return at.Sub(half), at.Add(half)
}

func (f *Field) layOut() (err error) {
	road := func(x0, y0, x1, y1, width int64) geom.Shape {
		return geom.Capsule(xy(x0, y0), xy(x1, y1), fixed.Ratio(width, 2))
	}
	// The bottom left quarter: base, lanes, river and the paths through the forest.
	clearings := geom.NewStatic([]geom.Shape{
		geom.Circle(xy(11, 32), fixed.Int(10)),
		road(12, 32, 56, 32, 9), road(14, 28, 30, 12, 9), road(30, 12, 56, 8, 9), road(56, 8, 56, 32, 8),
		road(34, 12, 38, 21, 4), road(38, 21, 33, 30, 4), road(38, 21, 56, 20, 4),
	})
	for y := range f.Forest {
		for x := range f.Forest[y] {
			middle := xy(int64(2*min(x, columns-1-x)+1), int64(2*min(y, rows-1-y)+1))
			_, open := clearings.Nearest(middle, 0, nil)
			f.Forest[y][x] = !open
		}
	}
	forest := func(x, y int) bool { return f.Forest[y][x] }
	f.trees = geom.NewStatic(geom.Tiles(columns, rows, tile, forest))
	f.Map, err = nav.FromGrid(columns, rows, forest, nav.Options{Cell: tile, Radius: radius})

	fill := func(flow *nav.Flow, goal fixed.Vec2) {
		steps := math.MaxInt32
		flow.Aim(&f.Map, base, goal)
		flow.Spread(&f.Map, &steps)
	}
	for lane := range f.toMiddle {
		fill(&f.toMiddle[lane], xy(56, int64(8+24*lane)))
	}
	for team := range f.toBase {
		fill(&f.toBase[team], mirror(uint8(team), base))
	}
	return err
}

// along returns a place a little further along a lane, for one of a team.
func (f *Field) along(team, lane uint8, from fixed.Vec2) fixed.Vec2 {
	flow := &f.toMiddle[lane%lanes]
	if mirror(team, from).X > width/2-2*fixed.One {
		flow = &f.toBase[(team+1)%2]
	}
	next, _ := flow.Next(&f.Map, from)
	return next
}

func (f *Field) inSight(a, b fixed.Vec2) bool {
	_, blocked := f.trees.Ray(a, b, nil)
	return !blocked
}
