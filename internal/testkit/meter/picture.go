package meter

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

const (
	// sampleEvery is the time between two pictures that are measured. It fits no
	// usual tick rate, so that the samples fall all over a tick.
	sampleEvery = 107 * time.Millisecond
	// trackLength is how far behind the final tick a picture can be measured, and
	// maxSamples how many may wait for theirs. Others are not measured.
	trackLength = 5 * time.Second
	maxSamples  = 64
)

// A Track holds the positions in the latest final states.
type Track struct {
	blender *view.Blender
	length  instep.Tick
	maxGap  float64 // in ticks: the way between states further apart is not known
	moments ring.Deque[moment]
}

// A moment is the positions at one time, in ticks.
type moment struct {
	at     float64
	points []view.Point
}

// NewTrack returns an empty track.
func NewTrack(r *rules.Rules) *Track {
	rate := clock.Rate(r.TickRate)
	return &Track{blender: view.New(r.State), length: rate.Ceil(trackLength), maxGap: float64(rate.Ceil(time.Second / 4))}
}

// Add takes the state of a final tick, in place of any that are not older.
func (t *Track) Add(tick instep.Tick, s *schema.State) {
	for t.moments.Len() > 0 && t.moments.Last().at >= float64(tick) {
		t.moments.Keep(t.moments.Len() - 1)
	}
	for t.moments.Len() > 0 && t.moments.At(0).at < float64(tick-t.length) {
		t.moments.Drop(1)
	}
	t.take(t.moments.Push(), float64(tick), s)
}

func (t *Track) take(dst *moment, at float64, s *schema.State) {
	dst.at, dst.points = at, t.blender.Positions(dst.points[:0], s)
}

// A viewError compares what a seat drew with what became final.
type viewError struct {
	final   *Track
	seat    instep.Seat
	next    time.Duration
	samples ring.Deque[moment] // that wait for their ticks to be final
	squares float64
	count   int
}

func (c *viewError) sample(now time.Duration, shown float64, p *player.Player) {
	if now < c.next {
		return
	}
	c.next = now + sampleEvery
	c.settle()
	if state := p.View(); state != nil && c.samples.Len() < maxSamples {
		c.final.take(c.samples.Push(), shown, state)
	}
}

func (c *viewError) settle() {
	moments := &c.final.moments
	for ; c.samples.Len() > 0; c.samples.Drop(1) {
		drawn := c.samples.At(0)
		i := sort.Search(moments.Len(), func(i int) bool { return moments.At(i).at >= drawn.at })
		if i == moments.Len() {
			return
		} else if i > 0 && moments.At(i).at-moments.At(i-1).at <= c.final.maxGap {
			c.compare(drawn, moments.At(i-1), moments.At(i))
		}
	}
}

func (c *viewError) compare(drawn, before, after *moment) {
	w := (drawn.at - before.at) / (after.at - before.at)
	as, bs := before.points, after.points
	for _, d := range drawn.points {
		// An unowned position at the origin is an unused slot, which would only lower the mean.
		if d.Owner == uint8(c.seat) || d.Owner == uint8(instep.NoSeat) && d.X == 0 && d.Y == 0 && d.Z == 0 {
			continue
		}
		a, b := find(&as, d), find(&bs, d)
		switch {
		case a == nil || b == nil:
			continue // it appears, vanishes or was only guessed
		case a.Snap != b.Snap && d.Snap == b.Snap:
			a = b
		case a.Snap != b.Snap:
			b = a
		}
		x, y, z := a.X+w*(b.X-a.X)-d.X, a.Y+w*(b.Y-a.Y)-d.Y, a.Z+w*(b.Z-a.Z)-d.Z
		c.squares, c.count = c.squares+x*x+y*y+z*z, c.count+1
	}
}

// find returns the point with the same key. It drops the points before that one,
// since points keep their order from state to state.
func find(points *[]view.Point, like view.Point) *view.Point {
	i := slices.IndexFunc(*points, func(p view.Point) bool { return p.Key == like.Key })
	if i < 0 || (*points)[i].Owner != like.Owner {
		return nil
	}
	p := &(*points)[i]
	*points = (*points)[i+1:]
	return p
}

// distance returns the root mean square over all samples whose ticks are final.
func (c *viewError) distance() float64 {
	c.settle()
	return math.Sqrt(ratio(c.squares, float64(c.count)))
}
