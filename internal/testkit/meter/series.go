package meter

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/instep/instep/internal/testkit/report"
)

// A series has a point for each firstStep of time. At maxPoints, the step doubles.
const (
	firstStep = 100 * time.Millisecond
	maxPoints = 1024
)

type mean struct{ sum, count float64 }

func (m *mean) add(x float64)  { m.sum, m.count = m.sum+x, m.count+1 }
func (m mean) and(n mean) mean { return mean{m.sum + n.sum, m.count + n.count} }

// value is NaN if nothing was added.
func (m mean) value() float64 { return m.sum / m.count }

// An interval is what was measured in one step of a series.
type interval struct {
	rtt, latency, buffer, behind mean // in milliseconds
	stalled                      time.Duration
	up, down                     int64
}

// A series holds a seat's figures over time, in bounded memory.
type series struct {
	step      time.Duration
	intervals []interval
}

func (s *series) at(now time.Duration) *interval {
	s.step = max(s.step, firstStep)
	for now/s.step >= maxPoints {
		var merged []interval
		for pair := range slices.Chunk(s.intervals, 2) {
			var b interval
			a := pair[0]
			if len(pair) == 2 {
				b = pair[1]
			}
			merged = append(merged, interval{
				a.rtt.and(b.rtt), a.latency.and(b.latency), a.buffer.and(b.buffer), a.behind.and(b.behind),
				a.stalled + b.stalled, a.up + b.up, a.down + b.down,
			})
		}
		s.step, s.intervals = 2*s.step, merged
	}
	for len(s.intervals) <= int(now/s.step) {
		s.intervals = append(s.intervals, interval{})
	}
	return &s.intervals[now/s.step]
}

// Series returns the seat's figures over time, which counts from origin.
func (m *Meter) Series(origin time.Duration) report.Series {
	s := report.Series{Start: -origin, Step: m.series.step}
	for _, i := range m.series.intervals {
		s.Points = append(s.Points, report.Point{
			RTT: i.rtt.value(), Latency: i.latency.value(), Buffer: i.buffer.value(), Behind: i.behind.value(),
			Stalled: min(1, i.stalled.Seconds()/s.Step.Seconds()), Up: float64(i.up) / s.Step.Seconds(), Down: float64(i.down) / s.Step.Seconds(),
		})
	}
	return s
}

// A histogram counts times by the millisecond.
type histogram map[int64]int

func (h histogram) add(milliseconds float64) { h[int64(math.Round(milliseconds))]++ }

// summary returns the mean and the 95th percentile.
func (h histogram) summary() (average, p95 float64) {
	var total, sum int64
	for value, count := range h {
		total, sum = total+int64(count), sum+value*int64(count)
	}
	below := int64(0)
	for _, value := range slices.Sorted(maps.Keys(h)) {
		below += int64(h[value])
		if 100*below >= 95*total {
			return float64(sum) / float64(total), float64(value)
		}
	}
	return 0, 0
}
