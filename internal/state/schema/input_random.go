package schema

import "unsafe"

// How seldom a made-up player does things: once in this many ticks.
const (
	changeEvery = 12
	pressEvery  = 20
	orderEvery  = 30
)

// Random turns the input into a made-up player's next one, drawing on next.
// Given the last input it changes a held field now and then, as a person does;
// given a zero one it picks them all afresh. Presses and orders are occasional.
func (p *InputPlan) Random(in unsafe.Pointer, next func() uint64) {
	p.Hold(in, in)
	fresh := p.parts.isZero(in)
	for i := range p.parts {
		if part := &p.parts[i]; !part.press && (fresh || next()%changeEvery == 0) {
			part.random(in, next)
		}
	}
	for _, command := range p.commands {
		if command.queue == nil && next()%pressEvery == 0 {
			command.press.random(in, next)
			if len(command.press) == 1 && command.press[0].node.Kind.Scalar() && command.press.isZero(in) {
				command.press[0].setNumber(in, command.press[0].widen(1))
			}
		}
	}
	for i := range p.queues {
		if q := &p.queues[i]; next()%orderEvery == 0 {
			q.resize(in, int(1+next()%min(q.max, 3)))
			for j := range q.count(in) {
				q.elem.random(q.at(in, j), next)
			}
			for !p.fits(in) {
				q.truncate(in, q.count(in)-1)
			}
		}
	}
}

func (l inputLayout) random(base unsafe.Pointer, next func() uint64) {
	for i := range l {
		l[i].random(base, next)
	}
}

func (p *inputPart) random(base unsafe.Pointer, next func() uint64) {
	v := p.randomNumber(next)
	switch p.node.Kind {
	case String:
		text := make([]byte, v)
		for i := range text {
			text[i] = 'a' + byte(next()%26)
		}
		*p.string(base) = string(text)
	case Slice:
		p.resize(base, int(v))
		for i := range int(v) {
			p.elem.random(p.at(base, i), next)
		}
	default:
		p.setNumber(base, v)
	}
}

// randomNumber picks from the part's range. In a wide range small numbers are
// likelier, since a uniform pick would never name a real unit or a place on the map.
func (p *inputPart) randomNumber(next func() uint64) uint64 {
	switch {
	case p.node.Kind == Num:
		return uint64(int64(next()) >> (31 - next()%8)) // within ±1, up to ±128
	case p.width < 32 || p.node.Kind == Angle:
		return uint64(p.min) + next()%(p.max-uint64(p.min)+1)
	}
	v := next() >> (63 - next()%12)
	if p.min < 0 && next()%2 == 0 {
		return uint64(max(-int64(v), p.min))
	}
	return min(v, p.max)
}
