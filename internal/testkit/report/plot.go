package report

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"math"
	"time"
)

// A Series is one seat's figures over time.
type Series struct {
	Start, Step time.Duration // the time of the first point, from the match's tick 0, and between points
	Points      []Point
}

// A Point has the means over one step of a Series. A time that was not measured is NaN.
type Point struct {
	RTT, Latency, Buffer, Behind float64 // in milliseconds
	Stalled                      float64 // the share of the step
	Up, Down                     float64 // bytes a second
}

// A Mark is something that happened at a time, such as a fault.
type Mark struct {
	At    time.Duration
	Label string
}

// The plot's layout, in pixels.
const (
	plotWidth            = 960
	plotLeft, plotRight  = 64, 936
	plotTop              = 76
	panelHeight, spacing = 110, 44
)

// A panel is one chart of a plot. All share the axis of time.
type panel struct {
	title string
	lines []line
}

type line struct {
	name, color string
	value       func(Point) float64
}

const blue, orange, red = "#2563a8", "#d9760b", "#c62f2f"

var panels = []panel{
	{"Round trip, ms", []line{{"", blue, func(p Point) float64 { return p.RTT }}}},
	{"Input latency, ms", []line{{"", blue, func(p Point) float64 { return p.Latency }}}},
	{"Buffer, ms", []line{
		{"the client's buffer", blue, func(p Point) float64 { return p.Buffer }},
		{"the picture, behind the server", orange, func(p Point) float64 { return p.Behind }},
	}},
	{"Stalled, % of the time", []line{{"", red, func(p Point) float64 { return 100 * p.Stalled }}}},
	{"Traffic, KB/s", []line{
		{"down", blue, func(p Point) float64 { return p.Down / 1000 }},
		{"up", orange, func(p Point) float64 { return p.Up / 1000 }},
	}},
}

type plot struct {
	bytes.Buffer
	Series
}

// Plot draws a series as SVG.
func Plot(w io.Writer, title string, s Series, marks []Mark) error {
	p := &plot{Series: s}
	bottom := plotTop + len(panels)*(panelHeight+spacing) - spacing
	p.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="#333">`, plotWidth, bottom+48)
	p.printf(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	p.printf(`<text x="%d" y="24" font-size="16" font-weight="bold">%s</text>`, plotLeft, html.EscapeString(title))
	for i, panel := range panels {
		p.panel(panel, float64(plotTop+i*(panelHeight+spacing)))
	}
	for _, second := range ticks(0, p.end().Seconds(), 12) {
		if at := time.Duration(second * float64(time.Second)); at <= p.end() {
			p.printf(`<text x="%.1f" y="%d" text-anchor="middle">%g</text>`, p.x(at), bottom+18, second)
		}
	}
	p.printf(`<text x="%d" y="%d" text-anchor="middle">seconds from the start of the match</text>`, (plotLeft+plotRight)/2, bottom+38)
	free := 0.0 // where the last label ends
	for _, m := range marks {
		x := p.x(m.At)
		p.printf(`<path d="M%.1f 46V%d" stroke="#888" stroke-dasharray="3 4"><title>%s</title></path>`, x, bottom, html.EscapeString(m.Label))
		if x >= free {
			p.printf(`<text x="%.1f" y="42" text-anchor="middle" fill="#666">%s</text>`, x, html.EscapeString(m.Label))
			free = x + 3.5*float64(len(m.Label)) + 45
		}
	}
	p.printf(`</svg>`)
	_, err := p.WriteTo(w)
	return err
}

func (p *plot) printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *plot) end() time.Duration { return p.Start + time.Duration(len(p.Points))*p.Step }

func (p *plot) x(at time.Duration) float64 {
	return plotLeft + (plotRight-plotLeft)*float64(at-p.Start)/float64(max(1, p.end()-p.Start))
}

func (p *plot) panel(panel panel, top float64) {
	least, most := 0.0, 1.0
	for _, l := range panel.lines {
		for _, point := range p.Points {
			if v := l.value(point); !math.IsNaN(v) {
				least, most = min(least, v), max(most, v)
			}
		}
	}
	grid := ticks(least, most, 4)
	least, most = grid[0], grid[len(grid)-1]
	y := func(v float64) float64 { return top + panelHeight*(most-v)/(most-least) }
	for _, v := range grid {
		p.printf(`<path d="M%d %.1fH%d" stroke="%s"/>`, plotLeft, y(v), plotRight, either(v == 0, "#999", "#e4e4e4"))
		p.printf(`<text x="%d" y="%.1f" text-anchor="end">%g</text>`, plotLeft-8, y(v)+4, v)
	}
	p.printf(`<text x="%d" y="%.0f"><tspan font-weight="bold">%s</tspan>`, plotLeft, top-10, panel.title)
	for _, l := range panel.lines {
		if l.name != "" {
			p.printf(`<tspan dx="16" fill="%s">— %s</tspan>`, l.color, html.EscapeString(l.name))
		}
	}
	p.printf(`</text>`)
	for _, l := range panel.lines {
		p.line(l, y)
	}
}

// line joins the measured points, except over a gap of more than a second.
func (p *plot) line(l line, y func(float64) float64) {
	var path []byte
	var last time.Duration
	for i, point := range p.Points {
		v, at := l.value(point), p.Start+time.Duration(i)*p.Step+p.Step/2
		if math.IsNaN(v) {
			continue
		}
		if len(path) == 0 || at-last > max(time.Second, p.Step) {
			path = fmt.Appendf(path, "M%.1f %.1f", p.x(at), y(v))
		}
		path, last = fmt.Appendf(path, "L%.1f %.1f", p.x(at), y(v)), at
	}
	p.printf(`<path d="%s" fill="none" stroke="%s" stroke-width="1.3" stroke-linejoin="round" stroke-linecap="round"/>`, path, l.color)
}

// ticks returns round, evenly spaced values that cover a range in about so many steps.
func ticks(least, most float64, steps int) (values []float64) {
	rough := max(most-least, 1) / float64(steps)
	unit := math.Pow(10, math.Floor(math.Log10(rough)))
	step := 10 * unit
	for _, factor := range [...]float64{5, 2.5, 2, 1} {
		if factor*unit >= rough {
			step = factor * unit
		}
	}
	for i := math.Floor(least / step); i <= math.Ceil(most/step); i++ {
		values = append(values, math.Round(i*step*1000)/1000) // so that 3 × 0.1 prints as 0.3
	}
	return values
}
