package schema

import (
	"reflect"
	"sync"
	"time"
	"unsafe"

	"github.com/instep/instep/internal/base/bits"
)

// MaxInput is the most bytes that one seat's input takes at one tick.
const MaxInput = 1000

// An InputPlan encodes, copies and takes apart inputs of one type I, given as
// pointers to I. It is safe for concurrent use. docs/internals/deltas.md gives the format.
type InputPlan struct {
	Root *Node

	prefix   int         // bytes before the input's own, which Encode leaves zero and Decode skips
	parts    inputLayout // all but the queues
	queues   inputLayout
	sums     inputLayout
	commands []inputCommand // indexed by field, in the order of declaration
}

// An inputCommand is a field tagged press or queue.
type inputCommand struct {
	press inputLayout
	queue *inputPart // nil for a press
}

// New returns a zero *I.
func (p *InputPlan) New() unsafe.Pointer { return reflect.New(p.Root.Type).UnsafePointer() }

// Encode appends the input, clamped to its ranges. Orders that would take it
// past MaxInput are left out; Commands and Put spread them over ticks instead.
func (p *InputPlan) Encode(dst []byte, in unsafe.Pointer) []byte {
	dst = append(dst, make([]byte, p.prefix)...)
	var w bits.Writer
	w.Reset(dst)
	p.parts.write(&w, in)
	room := p.orderRoom(w.Len() - 8*len(dst))
	for i := range p.queues {
		q := &p.queues[i]
		n := 0
		for ; n < q.count(in); n++ {
			size := q.elem.bitLen(q.at(in, n))
			if size > room {
				break
			}
			room -= size
		}
		q.writeElements(&w, in, n)
	}
	return w.Bytes()
}

// orderRoom returns the bits left for orders when all but the queues take used.
func (p *InputPlan) orderRoom(used int) int {
	return 8*(MaxInput-p.prefix) - used - p.queues.fixedBits()
}

// Decode sets the input from b. Any bytes give a valid input, and missing ones
// read as zero. It overwrites the elements of the input's slices, and allocates
// only for a slice whose length changes or a string whose text does.
func (p *InputPlan) Decode(in unsafe.Pointer, b []byte) {
	if len(b) == 0 && p.Root.Flat { // an empty seat, at every tick
		p.Root.Zero(in)
		return
	}
	r := inputReader{b: b[min(p.prefix, len(b)):]}
	p.parts.read(&r, in)
	room := p.orderRoom(r.pos)
	for i := range p.queues {
		q := &p.queues[i]
		n := int(q.widen(r.take(q.width)))
		if room < 0 {
			n = 0
		} else if least := q.elem.fixedBits(); least > 0 {
			n = min(n, room/least+1) // a false count must not allocate much
		}
		q.resize(in, n)
		for j := range n {
			start := r.pos
			q.elem.read(&r, q.at(in, j))
			room -= r.pos - start
			if room < 0 {
				q.truncate(in, j)
				break
			}
		}
	}
}

// truncate keeps the first n elements of a slice.
func (p *inputPart) truncate(base unsafe.Pointer, n int) {
	p.list(base).len = n
	p.resize(base, n)
}

// Hold sets dst to a deep, clamped copy of src without presses, orders and sums.
// dst may be src.
func (p *InputPlan) Hold(dst, src unsafe.Pointer) {
	p.parts.hold(dst, src)
	for i := range p.queues {
		p.queues[i].zero(dst)
	}
}

var commandBuffers = sync.Pool{New: func() any { return new([MaxInput]byte) }}

// Commands yields each press that is not zero and every order, even past its
// queue's max, in order. value is valid during the call.
func (p *InputPlan) Commands(in unsafe.Pointer, yield func(field int, value []byte)) {
	emit := func(field int, layout inputLayout, base unsafe.Pointer) {
		buf := commandBuffers.Get().(*[MaxInput]byte)
		defer commandBuffers.Put(buf)
		var w bits.Writer
		w.Reset(buf[:0])
		layout.write(&w, base)
		yield(field, w.Bytes())
	}
	for field, command := range p.commands {
		if q := command.queue; q != nil {
			for i := range q.list(in).len {
				emit(field, q.elem, q.at(in, i))
			}
		} else if !command.press.isZero(in) {
			emit(field, command.press, in)
		}
	}
}

// Put adds what Commands yielded to an input. It changes nothing and returns false
// if that press is set already, the queue is at its max, or the input would
// pass MaxInput. An input without presses and orders has room for any one.
func (p *InputPlan) Put(in unsafe.Pointer, field int, value []byte) bool {
	r := inputReader{b: value}
	command := p.commands[field]
	if command.queue != nil {
		return p.putOrder(in, command.queue, &r)
	}
	if !command.press.isZero(in) {
		return false
	}
	command.press.read(&r, in)
	if p.fits(in) {
		return true
	}
	for i := range command.press {
		command.press[i].zero(in)
	}
	return false
}

func (p *InputPlan) putOrder(in unsafe.Pointer, q *inputPart, r *inputReader) bool {
	before := *q.list(in)
	if before.len >= int(q.max) {
		return false
	}
	orders := q.node.value(unsafe.Add(in, q.offset))
	orders.SetCap(before.len) // the caller may be using the memory past the end
	orders.Grow(1)
	q.truncate(in, before.len+1)
	q.elem.read(r, q.at(in, before.len))
	if p.fits(in) {
		return true
	}
	*q.list(in) = before
	return false
}

func (p *InputPlan) fits(in unsafe.Pointer) bool {
	return p.parts.bitLen(in)+p.queues.bitLen(in) <= 8*(MaxInput-p.prefix)
}

// IsQueue reports whether a field that Commands yielded is a queue, not a press.
func (p *InputPlan) IsQueue(field int) bool { return p.commands[field].queue != nil }

// IsButton reports whether a field that Commands yielded is a press with no data of its own.
func (p *InputPlan) IsButton(field int) bool {
	press := p.commands[field].press
	return len(press) == 1 && press[0].node.Kind == Bool
}

// TTL returns how long the orders of a field that Commands yielded may wait, or 0 if they never expire.
func (p *InputPlan) TTL(field int) time.Duration {
	if q := p.commands[field].queue; q != nil {
		return q.node.TTL
	}
	return 0
}
