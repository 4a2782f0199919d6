package record

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
)

// A Recovery is what a server needs from a journal to go on with its match.
type Recovery struct {
	Header
	Ending  *Ending
	Base    match.Snapshot // the newest; the zero value is the start of the match
	Log     []byte         // from Base.Key on
	End     matchlog.Cursor
	Holders []match.Holder // the newest of each seat
	Forks   []instep.Tick
	Size    int64 // of the whole, undamaged records, after which the journal goes on
}

// Recover reads a journal, holding only its newest snapshot and the log since. If
// it meets a damaged record after the header, it returns all that came before
// along with the [DamageError].
func Recover(journal io.Reader) (*Recovery, error) {
	w, err := start(journal)
	if err != nil {
		return nil, err
	}
	r := &Recovery{Header: w.Header}
	err = w.walk(visitor{
		log: func(blocks []byte) error {
			r.Log = append(r.Log, blocks...)
			return nil
		},
		snapshot: func(s match.Snapshot) {
			if w.reaches(s) {
				r.rebase(s)
			}
		},
		holder: func(h match.Holder) {
			r.Holders = append(slices.DeleteFunc(r.Holders, func(old match.Holder) bool { return old.Seat == h.Seat }), h)
		},
		fork: func(final instep.Tick) { r.Forks = append(r.Forks, final) },
	})
	r.Ending, r.End, r.Size = w.ending, w.end, w.size
	return r, err
}

// UseSnapshot takes a snapshot record that was stored apart from the journal, and makes it
// the Base if it is newer. It reports false if the record is damaged or beyond the log.
func (r *Recovery) UseSnapshot(record []byte) (ok bool) {
	w := &walker{Header: r.Header, end: r.End, in: bufio.NewReader(bytes.NewReader(record))}
	_ = w.walk(visitor{snapshot: func(s match.Snapshot) { // an error leaves ok false
		ok = w.reaches(s)
		if ok {
			r.rebase(s)
		}
	}})
	return ok
}

func (r *Recovery) rebase(s match.Snapshot) {
	if s.Tick > r.Base.Tick && s.Key.Offset >= r.Base.Key.Offset {
		r.Base, r.Log = s, r.Log[s.Key.Offset-r.Base.Key.Offset:]
	}
}
