package playback

import (
	"bufio"
	"fmt"
	"io"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
)

// frames visits the final ticks of a log after a key's horizon and up to last,
// with no game code. A frame is good only during the call.
func frames(seats int, key matchlog.Key, log []byte, last instep.Tick, visit func(instep.Tick, []rules.Entry)) error {
	reader, err := matchlog.NewReader(seats, key.Lanes)
	if err != nil {
		return fmt.Errorf("the log's starting place is damaged: %w", err)
	}
	frame := make([]rules.Entry, seats)
	for tick := max(key.Horizon, reader.Final()) + 1; tick <= last; tick++ {
		for reader.Forget(tick - 1); reader.Final() < tick; reader.Forget(tick - 1) {
			size, err := reader.ReadFrom(log)
			if err != nil {
				return fmt.Errorf("the log is damaged after tick %d: %w", reader.Final(), err)
			} else if size == 0 {
				return nil
			}
			log = log[size:]
		}
		for seat := range frame {
			frame[seat] = reader.Entry(tick, instep.Seat(seat))
		}
		visit(tick, frame)
	}
	return nil
}

// A Stay is one player's time in a seat.
type Stay struct {
	Seat    instep.Seat `json:"seat"`
	Player  string      `json:"player"`
	First   instep.Tick `json:"first"`
	Last    instep.Tick `json:"last"`
	Missing int         `json:"inputs_missing"`

	Inputs [][]byte `json:"-"` // encoded, less the missing ones; only if asked for
}

// Stays returns who played a match, in the order of their joining.
func Stays(f *record.File, withInputs bool) ([]*Stay, error) {
	stays, seated := []*Stay{}, make([]*Stay, f.Spec.Seats)
	err := frames(f.Spec.Seats, matchlog.Key{}, f.Log, f.Last, func(tick instep.Tick, frame []rules.Entry) {
		for seat, e := range frame {
			if e.Presence == instep.Joined {
				seated[seat] = &Stay{Seat: instep.Seat(seat), Player: e.Player.ID, First: tick}
				stays = append(stays, seated[seat])
			}
			s := seated[seat]
			if s == nil || e.Presence == instep.Empty {
				continue
			}
			s.Last = tick
			if e.Age > 0 {
				s.Missing++
			} else if withInputs && e.Presence != instep.Left {
				s.Inputs = append(s.Inputs, append([]byte{}, e.Input...))
			}
		}
	})
	return stays, err
}

// Export writes each seat's inputs to its writer, if it has one, as JSON Lines in
// which line N is tick N. An empty seat's is the zero input, and a missing one is
// the guess that the game was given.
func Export(r *rules.Rules, f *record.File, seats []io.Writer) (err error) {
	defer rules.Catch(&err)
	p, err := New(r, f) // moves only if the game's own Guess needs the state
	if err != nil {
		return err
	}
	out := make([]*bufio.Writer, len(seats))
	for seat, w := range seats {
		if w != nil {
			out[seat] = bufio.NewWriter(w)
		}
	}
	runner, in := r.NewRunner(f.Spec.Seats, f.Spec.TickRate), r.Input.New()
	var seekErr error
	err = frames(f.Spec.Seats, matchlog.Key{}, f.Log, f.Last, func(tick instep.Tick, frame []rules.Entry) {
		for seat, w := range out {
			if w == nil || seekErr != nil {
				continue
			}
			e := frame[seat]
			if e.Age > 0 && r.HasGuess && !p.Ended {
				seekErr = p.Seek(tick - 1)
			}
			if e.Age > 0 {
				e.Input = runner.Guess(nil, p.State, instep.Seat(seat), e.Input, e.Age)
			}
			r.Input.Decode(in, e.Input)
			_, _ = w.Write(append(r.Input.Root.AppendJSON(w.AvailableBuffer(), in), '\n')) // Flush tells
		}
	})
	if err == nil && !p.Ended {
		err = seekErr
	}
	for _, w := range out {
		if w != nil && err == nil {
			err = w.Flush()
		}
	}
	return err
}
