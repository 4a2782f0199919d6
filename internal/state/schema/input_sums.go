package schema

import (
	"math"
	"unsafe"
)

// Sums returns how many numbers of the input are tagged sum. The other methods
// of this file take a total for each, in raw steps.
func (p *InputPlan) Sums() int { return len(p.sums) }

// AddSums adds an input's numbers to the totals, also where they pass their ranges.
func (p *InputPlan) AddSums(totals []int64, in unsafe.Pointer) {
	for i := range p.sums {
		part := &p.sums[i]
		v := part.node.Load(unsafe.Add(in, part.offset))
		if !part.node.Signed() {
			v = min(v, math.MaxInt64)
		}
		totals[i] = part.add(totals[i], int64(v))
	}
}

// TakeSums moves into an input as much of each total as its range allows, and appends those amounts.
func (p *InputPlan) TakeSums(amounts, totals []int64, in unsafe.Pointer) []int64 {
	for i := range p.sums {
		part := &p.sums[i]
		amount := min(max(totals[i], part.min), int64(min(part.max, math.MaxInt64)))
		part.setNumber(in, uint64(amount))
		totals[i] -= amount
		amounts = append(amounts, amount)
	}
	return amounts
}

// ReturnSums adds what TakeSums took to the totals again.
func (p *InputPlan) ReturnSums(totals, amounts []int64) {
	for i, amount := range amounts {
		totals[i] = p.sums[i].add(totals[i], amount)
	}
}

// add adds to a total. An Angle wraps, and other numbers saturate.
func (p *inputPart) add(total, amount int64) int64 {
	sum := total + amount
	if p.node.Kind == Angle {
		return int64(uint32(sum))
	} else if (sum^total)&(sum^amount) < 0 {
		return math.MaxInt64 ^ total>>63
	}
	return sum
}
