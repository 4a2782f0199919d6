// Package store keeps matches beyond the life of a server: the journal of each
// running one, and the replay and outcome of each finished one. [Disk] keeps them
// in a folder, and package cluster keeps them in NATS.
package store

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
)

// Errors that callers act on.
var (
	ErrExists   = errors.New("a match with this ID is already stored")
	ErrNotFound = errors.New("no match with this ID is stored")
	ErrDamaged  = errors.New("the stored match is damaged")
	ErrNoReplay = errors.New("the match's replay was not kept, because the quota for replays was used up")
	ErrFenced   = errors.New("this server no longer owns the match")
)

// A Store is safe for concurrent use. Any method but Secret and Health may block.
type Store interface {
	// Secret returns 32 random bytes that never change, for sealing tickets.
	Secret() []byte

	// Health returns why the store cannot take writes now, or nil. It does not block, and
	// its error may be shown to anyone.
	Health() error

	// Create claims an ID and starts its journal. An ID stays taken until it is pruned.
	Create(ctx context.Context, spec match.Spec) (Journal, error)
	// Adopt takes each running match that has no server and that can accepts, and
	// passes it to run. A store that servers share goes on doing so in the
	// background until ctx is done. Both functions may be called concurrently.
	Adopt(ctx context.Context, can func(match.Spec) bool, run func(Orphan)) error
	// SaveBundle stores the evidence of a desync, and says where.
	SaveBundle(ctx context.Context, spec match.Spec, e match.Evidence) (where string, err error)

	Get(ctx context.Context, id string) (Entry, error)
	// List returns up to limit matches whose IDs come after one, in order.
	List(ctx context.Context, after string, limit int) ([]Entry, error)
	// Recent returns up to limit of the matches that ended last, in any order. It may take
	// as long as going through all IDs in memory.
	Recent(ctx context.Context, limit int) ([]Entry, error)
	// Replay writes a match's replay file; of a running match, as far as it is written.
	Replay(ctx context.Context, id string, w io.Writer) error

	// Unreported returns the IDs of the finished matches for which Reported has not been called.
	Unreported(ctx context.Context) ([]string, error)
	Reported(ctx context.Context, id string) error
	// Prune deletes the reported matches that ended before a time, and bundles as old.
	// It aborts a match that no server has been able to adopt since then.
	Prune(ctx context.Context, before time.Time) error

	// Close releases the store. Close its journals first.
	Close() error
}

// An Entry is what a store knows of a match without reading its log.
type Entry struct {
	Spec    match.Spec     `json:"spec"`
	Created time.Time      `json:"created"`
	Outcome *match.Outcome `json:"outcome,omitempty"` // nil while it runs
	Ended   time.Time      `json:"ended,omitzero"`
}

// NewEntry returns the entry of a match, whose ending is nil while it runs.
func NewEntry(h record.Header, ending *record.Ending) Entry {
	e := Entry{Spec: h.Spec, Created: h.Created}
	if ending != nil {
		e.Outcome, e.Ended = &ending.Outcome, ending.Ended
	}
	return e
}

// Ending returns the end of the match as a file has it, or nil.
func (e *Entry) Ending() *record.Ending {
	if e.Outcome == nil {
		return nil
	}
	return &record.Ending{Outcome: *e.Outcome, Ended: e.Ended}
}

// An Orphan is a match to go on with. Its new epoch is already recorded, so
// Saved is ready for room.Restore.
type Orphan struct {
	Spec    match.Spec
	Saved   room.Saved
	Journal Journal   // nil if the store has ended the match, since its journal was damaged
	Mark    CrashMark // as the last server left it
}

// Final returns the last tick in the journal.
func (o *Orphan) Final() instep.Tick { return o.Saved.Forks[len(o.Saved.Forks)-1] }

// A CrashMark is stored before a server runs some ticks of a game, and cleared after. If
// the next server finds it, those ticks were running when the last one died.
type CrashMark struct {
	From instep.Tick `json:"from"`
	To   instep.Tick `json:"to"`
	// Deaths is how many servers in a row have died in these ticks, once the mark is found.
	Deaths int `json:"deaths"`
}

// A Journal records one match. It is safe for concurrent use.
type Journal interface {
	room.Journal

	// Commit writes, as one group, all that the journal was given since the last
	// group. Call it between the room's Advance and Flush. It does not wait for a
	// slow write, which goes on in the background.
	Commit()
	// Notify sets a function to call, from any goroutine, when a background write
	// has moved Written or set Err. It must not block.
	Notify(func())
	// Err returns nil, or an error that is ErrFenced. Then Written moves no more:
	// drop the room without an outcome and Close the journal. A failed disk is
	// not an error here: play goes on, and the records wait in memory.
	Err() error

	// Mark stores a CrashMark so that it outlives the process. The zero value clears it.
	Mark(ctx context.Context, m CrashMark) error

	// Sync waits until all that was given so far is written. Call it before handing
	// out a seat's ticket. If the journal has an outcome, Sync fails unless that is
	// stored for good: call it until it succeeds before telling anyone.
	Sync(ctx context.Context) error
	// Close syncs, and releases the match. With an outcome the journal becomes a replay.
	// Without one the match is left to be adopted, at once if the store is shared.
	Close(ctx context.Context) error
}
