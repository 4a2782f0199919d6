// Package replay plays recorded matches: the files that a server keeps under
// --data, serves at /v1/matches/{id}/replay, and that sim --record writes.
package replay

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
)

// A Player stands at one tick of a recorded match. It holds no file open, and
// belongs to one goroutine.
type Player[S, I any] struct {
	player *playback.Player
	file   *record.File
	inputs []I
	err    error
}

// Info describes a recorded match.
type Info struct {
	Match string
	Mode  instep.Mode
	Setup instep.Setup
	// Last is the last tick that can be played. Unless the match finished, the game
	// may call End before it.
	Last instep.Tick
	// Whole is false if the file is cut, or its match was still running. It then
	// plays up to its last whole record.
	Whole  bool
	Ending string // finished, disputed, aborted or abandoned; empty if the file does not say
	Result []byte // given to End
}

// Open reads a replay or a server's journal, and stands at tick 0. It fails for a
// file that is damaged, in a newer format, or from another game or version.
func Open[S, I any](path string, game instep.Game[S, I]) (p *Player[S, I], err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := record.ReadAll(f)
	if err == nil {
		p, err = Load(data, game)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Load is [Open] for a file's bytes.
func Load[S, I any](data []byte, game instep.Game[S, I]) (*Player[S, I], error) {
	r, err := rules.Of(game)
	if err != nil {
		return nil, err
	}
	file, err := record.Read(data)
	if err != nil {
		return nil, err
	}
	player, err := playback.New(r, file)
	if err != nil {
		return nil, err
	}
	return &Player[S, I]{player: player, file: file, inputs: make([]I, file.Spec.Seats)}, nil
}

// Info describes the match.
func (p *Player[S, I]) Info() Info {
	f := p.file
	info := Info{Match: f.Spec.ID, Mode: f.Spec.Mode, Setup: f.Spec.Setup(), Last: f.Last, Whole: f.Whole}
	if o := f.Outcome; o != nil {
		info.Ending, info.Result = string(o.Ending), o.Result
	}
	return info
}

// Seek moves to a tick from 0 to Info().Last, by way of the nearest seek point.
func (p *Player[S, I]) Seek(tick instep.Tick) error {
	p.err = nil
	return p.player.Seek(tick)
}

// Next plays one tick. It reports false at the end, and after a failure, which Err gives.
func (p *Player[S, I]) Next() (ok bool) {
	ok, p.err = p.player.Next()
	return ok
}

// Err returns what made Next fail since the last Seek, such as a panic in Step, or nil.
func (p *Player[S, I]) Err() error { return p.err }

// Tick returns where the player stands.
func (p *Player[S, I]) Tick() instep.Tick { return p.player.Tick }

// State returns the state at Tick. Like the results of Events and Input, it is
// read-only, and good until the next Seek or Next.
func (p *Player[S, I]) State() *S { return (*S)(p.player.State.Ptr) }

// Events returns what the game emitted at Tick.
func (p *Player[S, I]) Events() []instep.Event { return p.player.Events }

// Input returns what a seat sent for Tick. It reports false if the seat was empty
// or its input never came.
func (p *Player[S, I]) Input(seat instep.Seat) (input I, ok bool) {
	if int(seat) >= len(p.inputs) || !p.player.Input(seat, unsafe.Pointer(&p.inputs[seat])) {
		return input, false
	}
	return p.inputs[seat], true
}
