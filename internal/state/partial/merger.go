package partial

import (
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// A Merger puts a client's views together from rows of different ages.
//
// A row that is sent less often than others is drawn further in the past, by about as long as
// it waits, so that it always has a newer value to move towards. Each such row has its own
// clock, which runs a little fast or slow when the row's wait changes.
type Merger struct {
	plan    *schema.Plan
	seat    instep.Seat
	blender *view.Blender
	tables  []table
	lags    []tableLags // by table
	list    listReader

	latest, spare *schema.State
}

// tableLags are the rows of a table that are drawn behind the rest, in order of ID.
type tableLags struct{ now, before []lag }

// A lag is one row's own clock. Times are in ticks.
type lag struct {
	id     uint32
	shown  float64 // the time of the row's value in the picture
	newest float64 // and of its newest value
	wait   float64 // the longest recent time for which it waited
}

// A Step is a view that has come, and the one before it.
type Step struct {
	View, Base *schema.State // as decoded, and its newer baseline
	List       []byte        // the rows that wait, if any do; see Check
	Tick       instep.Tick

	Picture     *schema.State // of the view before: what Merge gave for it, or else that view itself
	PictureTick instep.Tick
}

// NewMerger returns a merger for the views of a seat.
func NewMerger(p *schema.Plan, seat instep.Seat, blender *view.Blender) *Merger {
	tables := findTables(nil, p.Root, 0, nil)
	return &Merger{plan: p, seat: seat, blender: blender, tables: tables, lags: make([]tableLags, len(tables))}
}

// Lagging reports whether any row is drawn behind the rest. Only then, or if it has
// rows that wait, does a view need Merge.
func (m *Merger) Lagging() bool {
	for i := range m.lags {
		if len(m.lags[i].now) > 0 {
			return true
		}
	}
	return false
}

// Reset forgets all lags, after a whole view.
func (m *Merger) Reset() {
	for i := range m.lags {
		m.lags[i].now = m.lags[i].now[:0]
	}
}

// Latest returns the last merged view with the newest known value of each row.
func (m *Merger) Latest() *schema.State { return m.latest }

// Merge sets picture to what to draw for a view's tick.
func (m *Merger) Merge(picture *schema.State, s Step) {
	if m.latest == nil {
		m.latest, m.spare = m.plan.New(), m.plan.New()
	}
	known := s.Picture
	if m.Lagging() {
		known = m.latest
	}
	m.latest, m.spare = m.spare, m.latest
	m.plan.Copy(m.latest, s.View)
	if s.List != nil {
		m.list.reset(s.List)
	}
	for i := range m.tables {
		m.fill(i, known, &s)
	}
	m.plan.Copy(picture, m.latest)
	for i := range m.tables {
		m.glide(i, picture, &s)
	}
}

// fill gives the waiting rows of a table their last known values, and notes how long they wait.
func (m *Merger) fill(i int, known *schema.State, s *Step) {
	t, lags := &m.tables[i], &m.lags[i]
	lags.now, lags.before = lags.before[:0], lags.now
	before, tick, last := lags.before, float64(s.Tick), float64(s.PictureTick)
	for row, base := range t.pairs(m.latest, s.Base) {
		waits := s.List != nil && base != nil && t.node.Elem.Equal(row.Ptr, base) && m.list.next()
		for len(before) > 0 && before[0].id < row.ID {
			before = before[1:]
		}
		l, lagging := lag{id: row.ID, shown: last, newest: last}, len(before) > 0 && before[0].id == row.ID
		if lagging {
			l = before[0]
		}
		switch {
		case waits:
			value := t.node.Row(unsafe.Add(known.Ptr, t.offset), row.ID)
			if value == nil {
				continue // the view in which it came back was lost
			}
			m.latest.CopyNode(t.node.Elem, row.Ptr, value)
			l.wait = max(l.wait, tick-l.newest)
		case lagging && !names(row.Ptr, t.owners, m.seat) && !names(m.latest.Ptr, t.around, m.seat): // prediction starts from the own rows
			l.wait, l.newest = max(last-l.newest, 0.9*l.wait), tick
		default:
			continue
		}
		lags.now = append(lags.now, l)
	}
}

// glide moves each lagging row of a table from where it was drawn towards its newest value.
func (m *Merger) glide(i int, picture *schema.State, s *Step) {
	t, lags := &m.tables[i], &m.lags[i]
	tick, step := float64(s.Tick), float64(s.Tick-s.PictureTick)
	kept := lags.now[:0]
	for _, l := range lags.now {
		from, wanted := l.shown, 0.0
		if l.wait > step/4 {
			wanted = 1.25*l.wait + step/2 // with a margin for the next wait being longer
		}
		behind := tick - step - l.shown
		speed := min(max(1+(behind-wanted)/(2*max(wanted, step)), 0.7), 1.3)
		l.shown = min(from+speed*step, l.newest)
		if l.newest-l.shown < step/16 {
			l.shown = l.newest
		} else {
			row, drawn := t.node.Row(unsafe.Add(picture.Ptr, t.offset), l.id), t.node.Row(unsafe.Add(s.Picture.Ptr, t.offset), l.id)
			m.blender.BlendRow(t.node, row, drawn, (l.newest-l.shown)/(l.newest-from))
		}
		if l.shown < tick || wanted > 0 {
			kept = append(kept, l)
		}
	}
	lags.now = kept
}
