package geom

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

type index interface {
	Overlapping([]instep.ID, Shape) []instep.ID
	Nearest(fixed.Vec2, fixed.Num, Filter) (Hit, bool)
	Sweep(Shape, fixed.Vec2, fixed.Vec2, Filter) (Hit, bool)
}

// Both kinds answer as a loop over all shapes does, whatever the Dynamic held before, in whatever
// order it was filled, and whenever it was asked meanwhile.
func TestQueriesEqualALoopOverAll(t *testing.T) {
	var dynamic Dynamic
	check(t, 1, func(t *rapid.T, s scene) {
		shapes := make([]Shape, rapid.SampledFrom([]int{0, 1, 4, 5, 9, 33, 120}).Draw(t, "shapes"))
		ids := make([]instep.ID, len(shapes))
		for i := range shapes {
			shapes[i], ids[i] = s.body().At(s.origin.Add(s.vec(9))), instep.ID(i)
		}
		static := NewStatic(shapes)
		dynamic.Reset()
		for _, id := range rapid.Permutation(ids).Draw(t, "order") {
			if static.Shape(id) != shapes[id] {
				t.Fatalf("Shape(%d) is %v, want %v", id, static.Shape(id), shapes[id])
			}
			dynamic.Add(id, shapes[id])
			dynamic.Overlapping(nil, Shape{})
		}

		for range 10 {
			body, from, to, within := s.body(), s.place(), s.place(), s.num(0, 9)
			every := rapid.Uint32Range(1, 9).Draw(t, "every")
			accept := func(id instep.ID) bool { return uint32(id)%every == 0 }
			wantIDs := []instep.ID{999}
			var wantHit, wantNear Hit
			var hits, finds bool
			for _, id := range ids {
				if _, ok := Overlap(body.At(from), shapes[id]); ok {
					wantIDs = append(wantIDs, id)
				}
				if hit, ok := Sweep(body, from, to, shapes[id]); ok && accept(id) && (!hits || hit.Distance < wantHit.Distance) {
					hit.ID = id
					wantHit, hits = hit, true
				}
				c, _ := Overlap(Circle(from, 0), shapes[id])
				if gap := max(-c.Depth, 0); accept(id) && gap <= within && (!finds || gap < wantNear.Distance) {
					wantNear, finds = Hit{ID: id, Distance: gap, Normal: c.Normal}, true
				}
			}
			for _, x := range []index{&static, &dynamic} {
				if got := x.Overlapping([]instep.ID{999}, body.At(from)); !slices.Equal(got, wantIDs) {
					t.Fatalf("%T.Overlapping gave %v, want %v", x, got, wantIDs)
				}
				if got, ok := x.Sweep(body, from, to, accept); got != wantHit || ok != hits {
					t.Fatalf("%T.Sweep gave %+v, want %+v", x, got, wantHit)
				}
				got, ok := x.Nearest(from, within, accept)
				wantNear.Point = got.Point
				if got != wantNear || ok != finds || ok && depthOver(Shape{}, got.Point, got.Point, shapes[got.ID]) < -3 {
					t.Fatalf("%T.Nearest gave %+v, want %+v", x, got, wantNear)
				}
			}
		}
	})
}

func TestShapesMayShareAnID(t *testing.T) {
	parts := []Shape{Circle(v(5, 3), n(5)), Circle(v(5, -3), n(5))}
	var hits [2]Hit
	for i := range hits {
		var d Dynamic
		d.Add(7, parts[i])
		d.Add(7, parts[1-i])
		hits[i], _ = d.Ray(v(0, 0), v(9, 0), nil)
		if got := d.Overlapping(nil, Circle(v(5, 0), 0)); !slices.Equal(got, []instep.ID{7}) {
			t.Errorf("Overlapping gave %v, want [7]", got)
		}
	}
	if hits[0] != hits[1] || hits[0].Point != v(1, 0) {
		t.Errorf("the order of adding shows: %+v", hits)
	}
}

func TestHilbertCurveGoesFromCellToNeighbour(t *testing.T) {
	cells := map[uint64][2]int{}
	for i := range 32 * 32 {
		cells[hilbert(uint32(i%32), uint32(i/32))] = [2]int{i % 32, i / 32}
	}
	for place := range uint64(32*32 - 1) {
		a, b := cells[place], cells[place+1]
		if dx, dy := a[0]-b[0], a[1]-b[1]; dx*dx+dy*dy != 1 {
			t.Fatalf("the curve jumps from %v to %v", a, b)
		}
	}
}

func TestTilesCoverJustTheBlockedCells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const width, height = 7, 6
		cells := rapid.SliceOfN(rapid.IntRange(0, 3), width*height, width*height).Draw(t, "cells")
		blocked := func(x, y int) bool { return cells[y*width+x] > 0 }
		walls := NewStatic(Tiles(width, height, n(2), blocked))
		for i := range cells {
			x, y := i%width, i/width
			if got := walls.Overlapping(nil, Circle(v(float64(2*x+1), float64(2*y+1)), 0)); len(got) != min(cells[i], 1) {
				t.Fatalf("cell (%d, %d) is in %d boxes; blocked: %v", x, y, len(got), blocked(x, y))
			}
		}
	})
	if boxes := Tiles(50, 40, fixed.One, func(int, int) bool { return true }); len(boxes) != 1 {
		t.Errorf("a full grid gave %d boxes, want 1", len(boxes))
	}
}

// crowd returns a tick of a game in which each of count bodies uses every query once.
func crowd(count int) (tick func()) {
	random := rand.New(rand.NewPCG(1, 2))
	side := int(fixed.Int(int64(count)).Sqrt().Int64()) * 4
	walls := NewStatic(Tiles(side, side, fixed.One, func(x, y int) bool { return x%8 == 0 && y%8 < 4 }))
	places := make([]fixed.Vec2, count)
	for i := range places {
		places[i] = v(random.Float64()*float64(side), random.Float64()*float64(side))
	}
	var bodies Dynamic
	var found []instep.ID
	body := Circle(fixed.Vec2{}, fixed.Half)
	return func() {
		bodies.Reset()
		for i, p := range places {
			bodies.Add(instep.ID(i), body.At(p))
		}
		for i, p := range places {
			others := func(id instep.ID) bool { return id != instep.ID(i) }
			found = bodies.Overlapping(found[:0], Circle(p, n(3)))
			bodies.Nearest(p, n(10), others)
			bodies.Ray(p, p.Add(v(20, 7)), others)
			Mover{Body: body, Blocks: func(t Touch) bool { return t.Set == 0 || others(t.ID) }}.Move(p, v(0.2, 0.1), &walls, &bodies)
		}
	}
}

func TestATickDoesNotAllocate(t *testing.T) {
	if allocs := testing.AllocsPerRun(3, crowd(100)); allocs != 0 {
		t.Errorf("a tick allocates %v times", allocs)
	}
}

func BenchmarkCrowd(b *testing.B) {
	for _, count := range []int{200, 2000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			tick := crowd(count)
			for b.Loop() {
				tick()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/body")
		})
	}
}
