package schema

import (
	"reflect"
	"unsafe"

	"github.com/instep/instep/internal/base/rowid"
)

// memory is where a state keeps its slices and tables: a pool for each one in
// the type. Spare capacity lives here and not in the slices, which is how a
// slice can change length without allocating and still have cap equal to len.
type memory []pool

// pool serves one Slice node, by cutting pieces off a block, or one Table node,
// by handing out stores in turn.
type pool struct {
	block      unsafe.Pointer
	size, used int // in elements, or in stores
	stores     []pooledStore
}

type pooledStore struct {
	*store
	idle int // uses in a row that left most of it empty
}

// maxIdle is for how many uses a mostly empty store keeps its memory, so that a
// table which grows and shrinks does not allocate, and one that stays small
// gives the memory back.
const maxIdle = 1024

func (m memory) recycle() {
	for i := range m {
		m[i].used = 0
	}
}

// newSlice returns a slice for n whose elements hold stale values.
func (s *State) newSlice(n *Node, count int) sliceHeader {
	switch {
	case count == 0:
		return sliceHeader{}
	case n.Const: // other states will share it, and outlive this one's memory
		return sliceHeader{n.Elem.alloc(count), count, count}
	}
	p := &s.memory[n.pool]
	if count > p.size-p.used {
		// Slices that were handed out keep the old block alive. The new block has
		// room for them too, so that all fit after the next recycle. That extra room
		// is limited, in case the state is edited for ever and never recycled.
		if uintptr(p.used)*max(n.Elem.Size, 1) > MaxState {
			p.used = 0
		}
		p.size = max(p.size, withRoom(p.used+count))
		p.block = n.Elem.alloc(p.size)
	}
	data := n.Elem.nth(p.block, p.used)
	p.used += count
	return sliceHeader{data, count, count}
}

// owns reports whether data lies in the block of the Slice n.
func (s *State) owns(n *Node, data unsafe.Pointer) bool {
	p := &s.memory[n.pool]
	return uintptr(data)-uintptr(p.block) < uintptr(p.used)*n.Elem.Size
}

// newStore returns an empty store for the Table n, with room for count rows.
func (s *State) newStore(n *Node, count int) *store {
	if n.Const {
		t := allocStore(n)
		t.reserve(n.Elem, count)
		return t
	}
	p := &s.memory[n.pool]
	if p.used == len(p.stores) {
		p.stores = append(p.stores, pooledStore{store: allocStore(n)})
	}
	t := &p.stores[p.used]
	p.used++

	// It must also fit what it held last time, rows that Step added included.
	need := max(count, len(t.ids))
	t.idle++
	if withRoom(need) > t.rows.cap/4 {
		t.idle = 0
	}
	if need > t.rows.cap || t.idle > maxIdle {
		t.reserve(n.Elem, withRoom(need))
	}
	clear(t.spill)
	*t.store = store{
		issued: rowid.Issued{BySeat: t.issued.BySeat[:0]},
		ids:    t.ids[:0], gone: t.gone[:0], rows: sliceHeader{t.rows.data, 0, t.rows.cap}, spill: t.spill[:0],
	}
	return t.store
}

func allocStore(n *Node) *store { return (*store)(reflect.New(n.storeType).UnsafePointer()) }

// withRoom returns how many elements to allocate when count are needed.
func withRoom(count int) int { return count + count/2 + 4 }
