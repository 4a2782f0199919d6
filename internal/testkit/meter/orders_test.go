package meter

import (
	"testing"
	"time"

	"github.com/instep/instep"
)

func TestOrdersLandOnceAndInTurn(t *testing.T) {
	// Each step of a story is 100 ms and a tick. A capital letter is an order that is made,
	// and the small one its landing. ! is a restart, ? is ErrInputFull, and ~ is a bad link.
	const wait = "..........................." // long enough for an order to land
	for _, c := range []struct {
		story string
		ttl   time.Duration
		want  orderCounts
	}{
		{story: "ABAaba" + wait},
		{story: "ABCac" + wait, want: orderCounts{lost: 1}},
		{story: "ABaab" + wait, want: orderCounts{doubled: 1}},
		{story: "ABba" + wait, want: orderCounts{lost: 1, doubled: 1}},
		{story: "AaBC" + wait, want: orderCounts{lost: 2}},
		{story: "Aa" + wait + "BC", want: orderCounts{pending: 2}},
		{story: "ABC" + wait + "a", want: orderCounts{pending: 2, overdue: 2}},
		{story: "A" + wait + "~", want: orderCounts{pending: 1, overdue: 1}},
		{story: "AB!Bb" + wait, want: orderCounts{pending: 2, overdue: 2}},
		{story: "A?Bb" + wait, want: orderCounts{pending: 1, overdue: 1}},
		{story: "AB" + wait + "AaBb" + wait, ttl: time.Second, want: orderCounts{expired: 2}},
		{story: "A" + wait + "BCc" + wait, ttl: time.Second, want: orderCounts{expired: 1, lost: 1}},
	} {
		o := orders{ttl: func(int) time.Duration { return c.ttl }, backlog: backlog{}}
		const step = 100 * time.Millisecond
		for i, letter := range []byte(c.story) {
			tick, now := instep.Tick(i), time.Duration(i)*step
			switch {
			case letter == '!':
				o.restart()
			case letter == '?':
				o.refuse(now - step)
			case letter == '~':
				o.progress = tick
			case 'A' <= letter && letter <= 'Z':
				o.make(0, []byte{letter + 'a' - 'A'}, origin{now, tick})
			case letter != '.':
				o.land(tick, issue{at: now, backlog: o.backlog}, 0, []byte{letter})
			}
		}
		end := instep.Tick(len(c.story))
		if got := o.count(time.Duration(end)*step, end-20, end-10); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.story, got, c.want)
		}
	}
}

func TestASeriesIsBoundedAndKeepsItsTotals(t *testing.T) {
	var s series
	for now := time.Duration(0); now < time.Hour; now += 50 * time.Millisecond {
		s.at(now).up++
	}
	var total int64
	for _, i := range s.intervals {
		total += i.up
	}
	if len(s.intervals) > maxPoints || total != 72_000 || s.intervals[1].up != int64(s.step/(50*time.Millisecond)) {
		t.Errorf("%d points of %v hold %d bytes", len(s.intervals), s.step, total)
	}
}
