package wire

import (
	"crypto/subtle"
	"math"
	"slices"

	"github.com/instep/instep"
)

const (
	fragmentSize = 1080
	maxFragments = 128
	// MaxUpdate is the size of the largest delta; beyond it a whole view is sent.
	MaxUpdate = fragmentSize * maxFragments
)

// An Update is a StateSync view, as a delta.
type Update struct {
	Tick         instep.Tick
	Newer, Older int  // the ages of its baselines in ticks; Older may be 0 for none
	Verified     bool // every input of the client's up to Tick is in it, or never will be
	Partial      bool // Delta starts with the list of rows that wait, after its length
	Delta        []byte
}

// A Fragment is a datagram with a piece of an Update. The first pieces are the
// delta itself. Parity piece k after them is the XOR of those whose index is k
// modulo Parity, and makes up for the loss of any one of these.
type Fragment struct {
	Update            // Delta is this piece
	Size          int // of the whole delta
	Parity, Index int
}

func (m *Fragment) code(c *Coder) {
	c.tick(&m.Tick)
	unsigned(c, &m.Newer, math.MaxInt32)
	unsigned(c, &m.Older, math.MaxInt32)
	c.flagPair(&m.Verified, &m.Partial)
	unsigned(c, &m.Size, MaxUpdate)
	unsigned(c, &m.Parity, maxFragments)
	unsigned(c, &m.Index, 2*maxFragments)
	c.bytes(&m.Delta, fragmentSize)
}

func pieces(size int) int { return max(1, (size+fragmentSize-1)/fragmentSize) }

func piece(delta []byte, i int) []byte {
	return delta[i*fragmentSize : min((i+1)*fragmentSize, len(delta))]
}

// A Splitter cuts updates into fragments. The zero value is ready.
type Splitter struct {
	fragment Fragment
	parity   [fragmentSize]byte
}

// Split sends an update, with enough parity that most come through a given loss.
func (s *Splitter) Split(u Update, loss float64, send func(*Fragment)) {
	f, n := &s.fragment, pieces(len(u.Delta))
	*f = Fragment{Update: u, Size: len(u.Delta)}
	if expected := loss * float64(n); n > 1 && expected > 0.05 {
		// With g groups, two losses share one with a chance of about expected²/2g.
		f.Parity = min(n, int(math.Ceil(max(3*expected*expected, 2*expected))))
	}
	for f.Index = 0; f.Index < n; f.Index++ {
		f.Delta = piece(u.Delta, f.Index)
		send(f)
	}
	for ; f.Index < n+f.Parity; f.Index++ {
		f.Delta = s.parity[:]
		clear(f.Delta)
		for i := f.Index - n; i < n; i += f.Parity {
			subtle.XORBytes(f.Delta, f.Delta, piece(u.Delta, i))
		}
		send(f)
	}
}

// A Joiner puts the fragments of the last few updates together. The zero value is ready.
type Joiner struct{ partial [4]partial }

type partial struct {
	Fragment // the first that came; Delta has room for every piece
	have     []bool
}

// Add returns the update that a fragment completes, once. It is good until the next Add.
func (j *Joiner) Add(f *Fragment) (Update, bool) {
	n := pieces(f.Size)
	p := &j.partial[0]
	for i := range j.partial {
		if q := &j.partial[i]; q.Tick == f.Tick || p.Tick != f.Tick && q.Tick < p.Tick {
			p = q
		}
	}
	if all := n + f.Parity; p.Tick != f.Tick || p.Size != f.Size || len(p.have) != all {
		buf := slices.Grow(p.Delta[:0], all*fragmentSize)[:all*fragmentSize]
		p.Fragment, p.have = *f, slices.Grow(p.have[:0], all)[:all]
		p.Delta = buf
		clear(p.have)
	}
	if f.Index >= len(p.have) || p.have[f.Index] || !slices.Contains(p.have[:n], false) {
		return Update{}, false
	}
	slot := piece(p.Delta, f.Index)
	clear(slot[copy(slot, f.Delta):])
	p.have[f.Index] = true
	if p.Parity > 0 && f.Index < n {
		p.repair(n, f.Index%p.Parity)
	} else if p.Parity > 0 {
		p.repair(n, f.Index-n)
	}
	u := p.Update
	u.Delta = u.Delta[:p.Size]
	return u, !slices.Contains(p.have[:n], false)
}

// repair rebuilds the piece of a parity group that is missing, if only one is.
func (p *partial) repair(n, group int) {
	missing := -1
	for i := group; i < n; i += p.Parity {
		if !p.have[i] && missing >= 0 {
			return
		} else if !p.have[i] {
			missing = i
		}
	}
	if missing < 0 || !p.have[n+group] {
		return
	}
	slot := piece(p.Delta, missing)
	copy(slot, piece(p.Delta, n+group))
	for i := group; i < n; i += p.Parity {
		if i != missing {
			subtle.XORBytes(slot, slot, piece(p.Delta, i))
		}
	}
	p.have[missing] = true
}
