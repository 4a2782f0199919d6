package nav_test

import (
	"fmt"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/nav"
)

func xy(x, y int64) fixed.Vec2 { return fixed.Vec2{X: fixed.Int(x), Y: fixed.Int(y)} }

// twoRooms returns a map with one doorway, for walkers half a cell wide.
func twoRooms() nav.Map {
	rows := []string{
		"....#....",
		"....#....",
		"....#....",
		".........",
	}
	m, err := nav.FromGrid(9, 4, func(x, y int) bool { return rows[y][x] == '#' }, nav.Options{Radius: fixed.One / 4})
	if err != nil {
		panic(err)
	}
	return m
}

func ExampleMap_Path() {
	m := twoRooms()
	var scratch nav.Scratch
	fmt.Println(m.Path(nil, xy(1, 1), xy(8, 1), &scratch))
	// Output: [{1 1} {3.75 3.25} {5.25 3.25} {8 1}] true
}

func ExampleFromPolygons() {
	rock := []fixed.Vec2{xy(-2, -3), xy(2, -3), xy(0, 2)}
	m, err := nav.FromPolygons(xy(-10, -10), xy(10, 10), [][]fixed.Vec2{rock}, nav.Options{Cell: fixed.Half, Radius: fixed.Half})
	if err != nil {
		panic(err)
	}
	fmt.Println(m.Path(nil, xy(-6, 1), xy(6, 1), new(nav.Scratch)))
	// Output: [{-6 1} {-1 2.5} {1 2.5} {6 1}] true
}

func ExampleMap_Block() {
	m := twoRooms()
	var doors nav.Blocks
	var scratch nav.Scratch
	m.Block(&doors, xy(4, 3), xy(5, 4))
	ground := m.With(&doors)
	fmt.Println(ground.Path(nil, xy(1, 1), xy(8, 1), &scratch))
	// Output: [{1 1} {3.75 1}] false
}

// Three walkers share one flow, which may spread by ten cells in a tick.
func ExampleMap_Walk() {
	m := twoRooms()
	var scratch nav.Scratch
	var flow nav.Flow
	walkers := []nav.Walker{{Pos: xy(1, 1)}, {Pos: xy(2, 1)}, {Pos: xy(1, 2)}}
	flow.Aim(&m, walkers[0].Pos, xy(8, 1))
	for range 100 {
		steps := 10
		flow.Spread(&m, &steps)
		for i := range walkers {
			w := &walkers[i]
			w.Goal, w.Speed = flow.Goal(&m), fixed.One/8
			w.Next, _ = flow.Next(&m, w.Pos)
		}
		m.Walk(len(walkers), func(i int) *nav.Walker { return &walkers[i] }, &scratch)
	}
	for _, w := range walkers {
		fmt.Println(w.Arrived, w.Pos.Sub(xy(8, 1)).Len() < fixed.One)
	}
	// Output:
	// true true
	// true true
	// true true
}
