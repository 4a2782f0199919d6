package main

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

// A sheet is one file of vectors: a line each, of a name and then values.
// Bytes are in hex, and numbers in decimal as int64.
type sheet struct {
	bytes.Buffer
	*rand.Rand
}

func (s *sheet) put(name string, values ...any) {
	line := []string{name}
	for _, v := range values {
		switch v := v.(type) {
		case []byte:
			line = append(line, hex.EncodeToString(v))
		case uint64:
			line = append(line, fmt.Sprint(int64(v)))
		default:
			line = append(line, fmt.Sprintf("%d", v))
		}
	}
	s.WriteString(strings.Join(line, " ") + "\n")
}

func (s *sheet) noise(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(s.Uint32())
	}
	return b
}

func writeVectors(dir string) {
	check(os.MkdirAll(dir, 0o777))
	for name, write := range map[string]func(*sheet){
		"numbers": numbers, "hashes": hashes, "ciphers": ciphers, "connection": connection, "records": records, "fragments": fragments, "waiting": waiting, "log": logs, "pacing": pacing, "events": events,
		"arena":   func(s *sheet) { game(s, arena.Game) },
		"swarm":   func(s *sheet) { game(s, swarm.Game) },
		"awkward": func(s *sheet) { game(s, awkward) },
	} {
		s := &sheet{Rand: rand.New(rand.NewPCG(1, 2))}
		write(s)
		check(os.WriteFile(filepath.Join(dir, name), s.Bytes(), 0o666))
	}
}

func hashes(s *sheet) {
	for n := range 200 {
		b := s.noise(n)
		s.put("xxh64", b, xxhash.Sum64(b), snapshot.Pack(b))
	}
}

// logs writes random blocks, each followed by what a reader holds around its final tick. Now and then a new reader starts at a key.
func logs(s *sheet) {
	const seats = 5
	w, r, read := matchlog.NewWriter(seats), must(matchlog.NewReader(seats, nil)), uint64(0)
	s.put("key", seats, []byte(nil))
	for round := range 600 {
		for range s.IntN(8) {
			logOne(s, w, instep.Seat(s.IntN(seats)))
		}
		w.Seal(w.Final() + instep.Tick(s.IntN(4)))
		for end := w.Tape().End(); read < end; {
			size := uint64(must(r.ReadFrom(w.Tape().Slice(read, end))))
			s.put("blocks", w.Tape().Slice(read, read+size))
			read += size
		}
		for tick := max(r.First(), r.Horizon()+1); tick < r.Final()+4; tick++ {
			for seat := range instep.Seat(seats) {
				e := r.Entry(tick, seat)
				s.put("entry", tick, seat, e.Presence, e.Age, e.Input, []byte(e.Player.ID), e.Player.Data)
			}
		}
		r.Forget(r.Final())
		s.put("final", r.Final())
		if round%50 == 49 {
			var key matchlog.Key
			w.Key(&key)
			r = must(matchlog.NewReader(seats, key.Lanes))
			s.put("key", seats, key.Lanes)
		}
	}
}

func logOne(s *sheet, w *matchlog.Writer, seat instep.Seat) {
	lane := w.Lane(seat)
	switch tick := lane.Next + instep.Tick(s.IntN(5)/4); {
	case lane.Presence == instep.Empty:
		w.Join(seat, tick, instep.Player{ID: fmt.Sprint("p", tick), Data: s.noise(s.IntN(3))})
	case s.IntN(30) == 0:
		w.Leave(seat)
	case s.IntN(30) == 0:
		w.Away(seat)
	default:
		w.Input(seat, tick, append([]byte{1, byte(s.IntN(2))}, s.noise(s.IntN(9)/8*20)...))
	}
}

// game writes inputs as any bytes decode and encode again, and a match of bots as seat 0 is sent it.
func game(s *sheet, g instep.AnyGame) {
	r := must(rules.Of(g))
	in := r.Input.New()
	for i := range 300 {
		b := s.noise(s.IntN(i*4 + 1))
		r.Input.Decode(in, b)
		whole := r.Input.Encode(nil, in)
		r.Input.Hold(in, in)
		s.put("input", b, whole, r.Input.Encode(nil, in))
	}

	seats := min(r.Seats, 4)
	state, runner := must(r.Init(instep.Setup{Seed: 1, Seats: seats, TickRate: r.TickRate})), r.NewRunner(seats, r.TickRate)
	codec, dice, frame := delta.New(r.State), instep.NewRand(2), make([]rules.Entry, seats)
	var views []*schema.State
	for tick := range 200 {
		for seat := range frame {
			bot := r.Input.New()
			runner.Bot(bot, state, instep.Seat(seat), &dice)
			frame[seat] = rules.Entry{Presence: instep.Joined + instep.Presence(min(tick, 1)), Input: r.Input.Encode(nil, bot), Player: instep.Player{ID: "é"}}
		}
		runner.Step(state, instep.Tick(tick+1), frame, new(rules.Outcome))
		view := r.State.New()
		r.State.Copy(view, state)
		runner.Reveal(view, 0)
		codec.Filter(view, 0)
		views = append(views, view)
		if tick%40 == 0 {
			s.put("state", must(r.State.Encode(nil, state)), r.State.Hash(state))
		}
		if tick == 0 {
			s.put("view", must(r.State.Encode(nil, view)))
			continue
		}
		newer, older := delta.Base{Age: 1 + s.IntN(min(tick, 6))}, delta.Base{}
		if age := newer.Age + 1 + s.IntN(4); age <= tick && s.IntN(4) > 0 {
			older = delta.Base{State: views[tick-age], Age: age}
		}
		newer.State = views[tick-newer.Age]
		s.put("delta", codec.Encode(nil, view, newer, older), newer.Age, older.Age, r.State.Hash(view), xxhash.Sum64(must(r.State.Encode(nil, view))))
	}
}
