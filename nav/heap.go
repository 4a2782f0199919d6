package nav

// A heap gives back items in the order of their priorities, least first. Among equal priorities
// the greatest item is first, so the order never depends on how they were added.
type heap struct {
	keys []uint64 // the first n are in use; a state's slices have no spare capacity to grow into
	n    uint32
}

// least returns the priority of the next item.
func (h *heap) least() uint32 { return uint32(h.keys[0] >> 32) }

func (h *heap) push(priority, item uint32) {
	if int(h.n) == len(h.keys) {
		h.keys = append(h.keys, make([]uint64, len(h.keys)+64)...)
	}
	h.n++
	h.rise(h.n-1, uint64(priority)<<32|uint64(^item))
}

// rise puts a key into the hole at i, or as far above it as it belongs.
func (h *heap) rise(i uint32, key uint64) {
	keys := h.keys
	for i > 0 && keys[(i-1)/2] > key {
		keys[i] = keys[(i-1)/2]
		i = (i - 1) / 2
	}
	keys[i] = key
}

func (h *heap) pop() (priority, item uint32) {
	h.n--
	keys, top, hole := h.keys, h.keys[0], uint32(0)
	for child := uint32(1); child < h.n; child = 2*hole + 1 {
		var right uint32 // chosen without a branch, which could not be predicted
		if keys[child+1] < keys[child] {
			right = 1
		}
		keys[hole], hole = keys[child+right], child+right
	}
	h.rise(hole, keys[h.n])
	return uint32(top >> 32), ^uint32(top)
}
