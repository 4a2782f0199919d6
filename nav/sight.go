package nav

import "github.com/instep/instep/fixed"

// Clear reports whether a walker can go straight from a to b, and keep its radius from every wall.
// To touch a wall is allowed. With a equal to b, it reports whether the walker fits there.
func (m *Map) Clear(a, b fixed.Vec2) bool { return m.clear(m.local(a), m.local(b)) }

func (m *Map) clear(a, b fixed.Vec2) bool { return m.misses(&m.floor.walls, a, b) }

// misses finds the walls near the line, row by row in rough numbers, and tests those exactly.
func (m *Map) misses(walls *bitmap, a, b fixed.Vec2) bool {
	if !m.inside(a) || !m.inside(b) {
		return false
	}
	if a.Y > b.Y {
		a, b = b, a
	}
	const one, rounding = 1 << 16, 16
	ax, ay, bx, by := m.inCells(a.X), m.inCells(a.Y), m.inCells(b.X), m.inCells(b.Y)
	reach := m.inCells(m.radius) + rounding
	left, right := max(min(ax, bx)-reach, 0), min(max(ax, bx)+reach, int64(m.width)*one-1)
	top, bottom := max(ay-reach, 0)>>16, min((by+reach)>>16, int64(m.height-1))

	// In each row, the walker stays within half of x. A line that is nearly level gets its whole box.
	x, slope, half := ax, int64(0), right-left
	if by-ay >= one {
		slope = (bx - ax) << 16 / (by - ay)
		x += slope * (top*one + one/2 - ay) >> 16
		half = max(slope, -slope)*(one/2+reach)>>16 + reach + bottom - top
	}
	for y := int32(top); y <= int32(bottom); y, x = y+1, x+slope {
		lo, hi := int32(max(x-half, left)>>16), int32(min(x+half, right)>>16)
		for wall := walls.first(lo, hi, y); wall <= hi; wall = walls.first(wall+1, hi, y) {
			if m.hits(a, b, spot{wall, y}) {
				return false
			}
		}
	}
	return true
}

// away returns the shortest vector from a cell to a place.
func (m *Map) away(p fixed.Vec2, cell spot) fixed.Vec2 {
	x, y := p.X-times(m.cell, cell.x), p.Y-times(m.cell, cell.y)
	return fixed.Vec2{X: x - min(max(x, 0), m.cell), Y: y - min(max(y, 0), m.cell)}
}

// overlaps reports whether a walker at p overlaps a cell.
func (m *Map) overlaps(p fixed.Vec2, cell spot) bool { return shorter(m.away(p, cell), m.radius) }

// shorter reports whether v is shorter than a length.
func shorter(v fixed.Vec2, length fixed.Num) bool {
	if v.X >= length || v.Y >= length || -v.X >= length || -v.Y >= length {
		return false
	}
	return v.LenSq().Cmp(fixed.Product(length, length)) < 0
}

// hits reports whether a walker overlaps a cell anywhere on its way from a to b, where a.Y <= b.Y.
// It is exact, except that a slanted line must miss a corner by one step of a fixed.Num.
func (m *Map) hits(a, b fixed.Vec2, cell spot) bool {
	x, y := times(m.cell, cell.x), times(m.cell, cell.y)
	gapX, gapY := max(x-max(a.X, b.X), min(a.X, b.X)-x-m.cell), max(y-b.Y, a.Y-y-m.cell)
	if gapX >= m.radius || gapY >= m.radius {
		return false
	}
	way := b.Sub(a)
	if way.X == 0 || way.Y == 0 {
		return shorter(fixed.Vec2{X: max(gapX, 0), Y: max(gapY, 0)}, m.radius)
	}

	// Of the cell's corners, these two are furthest to the left and to the right of the line.
	left, right := fixed.Vec2{X: x, Y: y}, fixed.Vec2{X: x + m.cell, Y: y + m.cell}
	if way.X > 0 {
		left.Y, right.Y = right.Y, left.Y
	}
	var zero fixed.Wide
	corner, offset := right, cross(way, right.Sub(a)) // its distance from the line, times the length of way
	if offset.Cmp(zero) <= 0 {
		corner, offset = left, cross(left.Sub(a), way)
	}
	if offset.Cmp(zero) <= 0 { // the line crosses the cell, though perhaps beyond an end
		return gapX <= 0 && gapY <= 0 || m.overlaps(a, cell) || m.overlaps(b, cell)
	}
	// The length of way is between the larger of its parts and their sum, which often saves a root.
	if offset.Cmp(fixed.Product(m.radius, way.X.Abs()+way.Y)) >= 0 {
		return false
	}
	if dot(way, corner.Sub(a)).Cmp(zero) <= 0 || dot(way, corner.Sub(b)).Cmp(zero) >= 0 {
		return m.overlaps(a, cell) || m.overlaps(b, cell)
	}
	return offset.Cmp(fixed.Product(m.radius, max(way.X.Abs(), way.Y))) < 0 || offset.Cmp(fixed.Product(m.radius, way.Len()+1)) < 0
}

func cross(u, v fixed.Vec2) fixed.Wide { return fixed.Product(u.X, v.Y).SubMul(u.Y, v.X) }
func dot(u, v fixed.Vec2) fixed.Wide   { return fixed.Product(u.X, v.X).AddMul(u.Y, v.Y) }
