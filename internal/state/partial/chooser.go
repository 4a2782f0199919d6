package partial

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/interest"
	"github.com/instep/instep/internal/state/schema"
)

const (
	// minShare is the least part of the changed rows that a view carries.
	minShare = 1.0 / 32
	// nearWeight is how many times as often the nearest row is sent as the furthest.
	nearWeight = 12
	// maxEyes bounds the own positions from which distance is measured.
	maxEyes = 16
)

// A Chooser decides which rows wait in the views of one connection.
type Chooser struct {
	seat    instep.Seat
	overdue instep.Tick // a row that has waited this long goes first, however far it is
	tables  []table
	share   float64 // of the changed rows, that the next view carries

	tracking bool       // sent has every row of the last view
	sent     []sentRows // by table

	// Scratch.
	changed []candidate
	marks   []mark
}

// sentRows say when each row of a table was last sent, in order of ID.
type sentRows struct{ now, before []sentRow }

type sentRow struct {
	id uint32
	at instep.Tick
}

// A candidate is a row that has changed since the baseline, and may wait.
type candidate struct {
	row, base unsafe.Pointer
	table     int32
	index     int32 // in sentRows.now
	mark      int32 // in marks
	distance  float32
	priority  float32
}

// NewChooser returns a chooser for a seat, or nil if the state has no rows that may wait.
func NewChooser(p *schema.Plan, seat instep.Seat, tickRate int) *Chooser {
	tables := findTables(nil, p.Root, 0, nil)
	if len(tables) == 0 {
		return nil
	}
	return &Chooser{seat: seat, overdue: instep.Tick(2 * tickRate), tables: tables, share: 1, sent: make([]sentRows, len(tables))}
}

// Fit adjusts how many rows the next views carry, given the size of the last one and the size that would fit.
func (c *Chooser) Fit(size, fits int) {
	ratio := float64(fits) / float64(max(size, 1))
	c.share = min(max(c.share*min(math.Sqrt(ratio), 1.2), minShare), 1)
	c.tracking = c.tracking && c.Active()
}

// Active reports whether the next view must go through Choose.
func (c *Chooser) Active() bool { return c.share < 1 }

// Reset notes that the client has been sent a whole view.
func (c *Chooser) Reset() { c.tracking = false }

// Choose lets the rows of a view wait that are least urgent, by giving them their values
// in the newer baseline, and appends the list of them. Urgent are those that are near eyes
// and have waited long. Rows that are new, and the seat's own, never wait.
func (c *Chooser) Choose(list []byte, view, base *schema.State, tick instep.Tick, eyes []interest.Point) []byte {
	c.changed, c.marks = c.changed[:0], c.marks[:0]
	furthest := float32(0)
	for i := range c.tables {
		furthest = max(furthest, c.collect(i, view, base, tick, eyes))
	}
	for i := range c.changed {
		x := &c.changed[i]
		waited, weight := tick-c.sent[x.table].now[x.index].at, float32(nearWeight)
		if waited < c.overdue && furthest > 0 {
			weight /= 1 + (nearWeight-1)*x.distance/furthest
		}
		x.priority = float32(waited) * weight
	}
	slices.SortFunc(c.changed, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.priority, a.priority), int(a.mark-b.mark)) })

	carried := int(math.Ceil(c.share * float64(len(c.changed))))
	for _, x := range c.changed[:carried] {
		c.sent[x.table].now[x.index].at, c.marks[x.mark] = tick, unlisted
	}
	for _, x := range c.changed[carried:] {
		view.CopyNode(c.tables[x.table].node.Elem, x.row, x.base)
	}
	c.tracking = true
	return appendList(list, slices.DeleteFunc(c.marks, func(m mark) bool { return m == unlisted }))
}

// collect adds the candidates of one table, and returns the distance of the furthest.
func (c *Chooser) collect(i int, view, base *schema.State, tick instep.Tick, eyes []interest.Point) (furthest float32) {
	t, sent := &c.tables[i], &c.sent[i]
	sent.now, sent.before = sent.before[:0], sent.now
	before, allOwn := sent.before, names(view.Ptr, t.around, c.seat)
	for row, old := range t.pairs(view, base) {
		for len(before) > 0 && before[0].id < row.ID {
			before = before[1:]
		}
		// A row that was not in the last view has no earlier value on the client.
		at, known := tick-1, !c.tracking
		if c.tracking && len(before) > 0 && before[0].id == row.ID {
			at, known = before[0].at, true
		}
		switch {
		case old == nil:
			at = tick
		case t.node.Elem.Equal(row.Ptr, old):
			at, c.marks = tick, append(c.marks, unchanged)
		case !known || allOwn || names(row.Ptr, t.owners, c.seat) || names(old, t.owners, c.seat):
			at = tick
		default:
			d := distance(interest.PointAt(t.position, unsafe.Add(row.Ptr, t.positionAt)), eyes)
			c.changed = append(c.changed, candidate{
				row: row.Ptr, base: old, table: int32(i), index: int32(len(sent.now)), mark: int32(len(c.marks)), distance: d,
			})
			furthest, c.marks = max(furthest, d), append(c.marks, waiting)
		}
		sent.now = append(sent.now, sentRow{row.ID, at})
	}
	return furthest
}

// distance returns how far a point is from the nearest eye, or 0 without any.
func distance(p interest.Point, eyes []interest.Point) float32 {
	if len(eyes) == 0 {
		return 0
	}
	least := math.Inf(1)
	for i := 0; i < len(eyes); i += 1 + (len(eyes)-1)/maxEyes {
		least = min(least, p.DistanceSquared(&eyes[i]))
	}
	return float32(math.Sqrt(least))
}
