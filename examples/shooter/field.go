package shooter

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
	"github.com/instep/instep/nav"
)

// west is team 0's half of the map, with north at the top. The other half is the same, turned by
// half a circle. # is a wall, s a start, + a crate of health, and o a crate of grenades.
var west = [rows]string{
	"############################",
	"#..............#............",
	"#..............#............",
	"#..............#....##....o.",
	"#....#######........##......",
	"#....#.....#.............###",
	"#....#..+...................",
	"#....#.........####.........",
	"#.......####......#.........",
	"#.................#.........",
	"#.....................####..",
	"#####.................#.....",
	"#..........##.........#.....",
	"#.s.s..#...##...#.....#.....",
	"#......#........#.........#.",
	"#.s.s..#........#...........",
	"#.s.s..#....................",
	"#......#.......+...#......o.",
	"#.s.s..#...##.........#.....",
	"#..........##.........#.....",
	"#####.................#.....",
	"#...............##....###...",
	"#...............##..........",
	"#.......#####...............",
	"#....#......#...............",
	"#....#...o...........###....",
	"#....#...............#......",
	"#....###..###...##...#.+....",
	"#....................#....#.",
	"#...........................",
	"#...........................",
	"############################",
}

const (
	columns, rows = 56, 32 // of the whole map
	cell          = 2 * fixed.One
)

// A Field is the map.
type Field struct {
	Walls  geom.Static
	Boxes  [][2]fixed.Vec2 // the walls again, as opposite corners, for the drawing
	Starts [2][]fixed.Vec2 // by team
	Posts  []fixed.Vec2    // where the crates are; bots patrol these
	Paths  nav.Map         // for bots
}

func tile(x, y int) byte {
	if x >= columns/2 {
		x, y = columns-1-x, rows-1-y
	}
	return west[rows-1-y][x]
}

func start(s *State, _ instep.Setup) (err error) {
	field := &s.Field
	for y := range rows {
		for x := range columns {
			pos := fixed.Vec2{X: fixed.Int(int64(x)) + fixed.Half, Y: fixed.Int(int64(y)) + fixed.Half}.Scale(cell)
			switch kind := tile(x, y); kind {
			case 's':
				side := x / (columns / 2)
				field.Starts[side] = append(field.Starts[side], pos)
			case CrateOfHealth, CrateOfGrenades:
				field.Posts = append(field.Posts, pos)
				s.Crates.Add(Crate{Pos: pos, Kind: kind})
			}
		}
	}
	isWall := func(x, y int) bool { return tile(x, y) == '#' }
	walls := geom.Tiles(columns, rows, cell, isWall)
	for _, wall := range walls {
		lo, hi := wall.Bounds()
		field.Boxes = append(field.Boxes, [2]fixed.Vec2{lo, hi})
	}
	field.Walls = geom.NewStatic(walls)
	field.Paths, err = nav.FromGrid(columns, rows, isWall, nav.Options{Cell: cell, Radius: Radius})
	return err
}

// open reports whether no wall lies between two places.
func (field *Field) open(from, to fixed.Vec2) bool {
	_, blocked := field.Walls.Ray(from, to, nil)
	return !blocked
}
