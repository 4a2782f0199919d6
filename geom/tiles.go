package geom

import "github.com/instep/instep/fixed"

// Tiles returns boxes that cover the blocked cells of a grid, for [NewStatic]. Neighbouring cells
// are merged into larger boxes. Cell (x, y) covers x to x+1 and y to y+1, times cell.
func Tiles(width, height int, cell fixed.Num, blocked func(x, y int) bool) []Shape {
	corner := func(x, y int) fixed.Vec2 {
		return fixed.Vec2{X: fixed.Int(int64(x)), Y: fixed.Int(int64(y))}.Scale(cell)
	}
	covered := make([]int, max(width, 0)) // for each column, the row up to which boxes reach
	var boxes []Shape
	for y := range height {
		for x := 0; x < width; x++ {
			end := x
			for end < width && covered[end] <= y && blocked(end, y) {
				end++
			}
			if end == x {
				continue
			}
			top := y + 1
			for top < height && allBlocked(x, end, top, blocked) {
				top++
			}
			boxes = append(boxes, Box(corner(x, y), corner(end, top)))
			for ; x < end; x++ {
				covered[x] = top
			}
		}
	}
	return boxes
}

func allBlocked(from, to, y int, blocked func(x, y int) bool) bool {
	for x := from; x < to; x++ {
		if !blocked(x, y) {
			return false
		}
	}
	return true
}
