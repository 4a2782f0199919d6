//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/bench/child"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/impair"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// The herd is 200 entities that walk 5 lengths a second and turn by up to 90° a
// second. Each seat steers one, and the rest pick a new turn about once a second.
// colyseus/server.js plays the same game.
const herdSize = 200

type herd struct {
	Rand     instep.Rand `instep:"secret"`
	TickRate uint32      `instep:"const"`
	Owned    []owned
	Wild     []entity
}

type entity struct {
	Pos     fixed.Vec2  `instep:"position,precision=1/64"`
	Heading fixed.Angle `instep:"precision=1/256"`
	Turn    int8        `instep:"secret"` // degrees a second
}

type owned struct {
	entity
	Owner instep.Seat `instep:"owner"`
}

type steer struct{ Turn int8 }

var herdGame = instep.Game[herd, steer]{
	Name: "herd", Seats: 10, TickRate: 20,
	Init: func(s *herd, setup instep.Setup) error {
		s.Rand, s.TickRate = instep.NewRand(setup.Seed), uint32(setup.TickRate)
		for i := range herdSize {
			e := entity{Pos: fixed.Vec2{X: 500 * s.Rand.Num(), Y: 500 * s.Rand.Num()}, Heading: s.Rand.Angle()}
			if i < setup.Seats || string(setup.Options) == oneList {
				s.Owned = append(s.Owned, owned{e, instep.Seat(i)})
			} else {
				s.Wild = append(s.Wild, e)
			}
		}
		return nil
	},
	Step: func(s *herd, f *instep.Frame[steer]) {
		stride, degree := fixed.Vec2{X: fixed.Ratio(5, int64(s.TickRate))}, fixed.Degrees(fixed.Ratio(1, int64(s.TickRate)))
		move := func(e *entity, seat int) {
			if seat < len(f.Inputs) {
				e.Turn = f.Inputs[seat].Turn
			} else if s.Rand.Below(s.TickRate) == 0 {
				e.Turn = int8(int(s.Rand.Below(181)) - 90)
			}
			e.Heading += fixed.Angle(e.Turn) * degree
			e.Pos = e.Pos.Add(stride.Rotate(e.Heading))
		}
		for i := range s.Owned {
			move(&s.Owned[i].entity, i)
		}
		for i := range s.Wild {
			move(&s.Wild[i], int(instep.NoSeat))
		}
	},
}

// oneList is the option that puts the whole herd in the list with owners, so that
// no two seats see that list alike.
const oneList = "one list"

// A herdMatch is a way to play the herd, or another game in which each seat steers a walker.
type herdMatch struct {
	game            instep.AnyGame
	mode            instep.Mode
	seats, tickRate int
	rtt             time.Duration
	options         string
	clientGame      instep.AnyGame // nil if the clients have the server's rules
}

var herdMatches = map[string]herdMatch{
	"statesync":             {herdGame, instep.StateSync, 10, 20, 100 * time.Millisecond, "", nil},
	"statesync in one list": {herdGame, instep.StateSync, 10, 20, 100 * time.Millisecond, oneList, nil},
	"128 seats":             {herdGame, instep.Rollback, 128, 30, 0, "", nil},
	"world":                 {worldGame(1), instep.StateSync, worldSeats, 30, 100 * time.Millisecond, "", stillWorld()},
}

// playHerd plays with whole clients, each of which is updated once a tick.
func playHerd(url string, players int, m herdMatch) (counts func() (child.Counts, error), err error) {
	game, err := rules.Of(cmp.Or(m.clientGame, m.game))
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex // over all that follows
	var seen child.Counts
	sessions, hashes := make([]*session.Session, players), map[instep.Tick]uint64{}
	config := player.Config{Rules: game, OnView: func(instep.Tick, *schema.State) { seen.States++ }}
	if m.mode != instep.StateSync {
		config.OnFinal = func(f player.Final) {
			hash := game.State.Hash(f.State)
			if first, ok := hashes[f.Tick]; ok && first != hash {
				seen.Desyncs++
			}
			hashes[f.Tick], seen.States = hash, seen.States+1
			if f.Landed {
				seen.Landed++
			}
		}
	}
	for i := range sessions {
		join := match.Join{Match: fmt.Sprint("herd", i/m.seats), Mode: &m.mode, Seats: m.seats, TickRate: m.tickRate, Options: []byte(m.options)}
		ticket, err := session.Join(context.Background(), url, game, session.Request{Join: join})
		if err != nil {
			return nil, err
		}
		sessions[i], err = session.Open(session.Config{Config: config, Ticket: ticket})
		if err != nil {
			return nil, err
		}
		sessions[i].Impair(session.Impairment{Conditions: impair.Conditions{RTT: m.rtt}})
	}
	var failed error
	for _, s := range sessions {
		go func() {
			time.Sleep(rand.N(time.Second))
			in := new(steer)
			for range time.Tick(time.Second / time.Duration(m.tickRate)) {
				if rand.N(m.tickRate) == 0 {
					in.Turn = int8(rand.N(181) - 90)
				}
				mu.Lock()
				if err := s.Update(time.Now(), unsafe.Pointer(in)); err != nil {
					failed = err
				}
				mu.Unlock()
			}
		}()
	}
	return func() (child.Counts, error) {
		mu.Lock()
		defer mu.Unlock()
		c := seen
		for _, s := range sessions {
			stats := s.Stats()
			c.Down.Bytes, c.Desyncs = c.Down.Bytes+stats.Received.Bytes, c.Desyncs+int64(stats.Desyncs)
		}
		return c, failed
	}, nil
}
