package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
)

// coins is the sample Coins.cs, written again in Go.
var coins = instep.Game[field, controls]{
	Name: "coins", Version: "1", Seats: 4, TickRate: 30,
	Init: func(s *field, setup instep.Setup) error {
		s.Dice, s.TicksLeft = instep.NewRand(setup.Seed), int32(setup.TickRate)*int32(append(setup.Options, 120)[0])
		return nil
	},
	Step: (*field).step,
}

const reach = 8 * fixed.One

type controls struct {
	X, Y  int32        `instep:"min=-1,max=1"`
	Dash  bool         `instep:"press"`
	Drops []fixed.Vec2 `instep:"queue,max=2"`
}

type runner struct {
	Playing     bool
	Pos         fixed.Vec2
	Dash, Score int32
}

type field struct {
	Runners   [4]runner
	Loose     []fixed.Vec2
	TicksLeft int32
	Dice      instep.Rand
}

func (s *field) step(f *instep.Frame[controls]) {
	leader := 0
	for seat, presence := range f.Seats {
		r := &s.Runners[seat]
		if presence == instep.Joined || presence == instep.Left {
			*r = runner{Playing: presence == instep.Joined}
		}
		if r.Playing {
			s.run(r, f.Inputs[seat])
		}
		if r.Score > s.Runners[leader].Score {
			leader = seat
		}
	}
	if len(s.Loose) == 0 {
		s.Loose = append(s.Loose, fixed.Vec2{X: s.Dice.Num() * 8}.Rotate(s.Dice.Angle()))
	}
	s.TicksLeft--
	if s.TicksLeft <= 0 {
		f.End([]byte{byte(leader)})
	}
}

func (s *field) run(r *runner, in controls) {
	speed := fixed.Ratio(1, 5)
	r.Dash = max(r.Dash-1, 0)
	if in.Dash {
		r.Dash = 6
	}
	if r.Dash > 0 {
		speed = fixed.Ratio(3, 5)
	}
	r.Pos = inside(r.Pos.Add(fixed.Vec2{X: fixed.Int(int64(in.X)), Y: fixed.Int(int64(in.Y))}.Unit().Scale(speed)))
	for _, drop := range in.Drops {
		if len(s.Loose) < 16 {
			s.Loose = append(s.Loose, inside(drop))
		}
	}
	before := len(s.Loose)
	s.Loose = slices.DeleteFunc(s.Loose, func(coin fixed.Vec2) bool { return coin.Sub(r.Pos).Len() < fixed.One })
	r.Score += int32(before - len(s.Loose))
}

func inside(at fixed.Vec2) fixed.Vec2 {
	return fixed.Vec2{X: at.X.Clamp(-reach, reach), Y: at.Y.Clamp(-reach, reach)}
}

func play(url, name string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	r := must(rules.Of(coins))
	ticket := must(session.Join(ctx, url, r, session.Request{Join: match.Join{Match: name}}))
	c := must(session.Open(session.Config{Config: player.Config{Rules: r}, Ticket: ticket}))
	defer c.Close()
	dice, in := instep.NewRand(1), controls{}
	for now := range time.Tick(time.Second / 60) {
		in.Dash, in.Drops = dice.Below(40) == 0, nil
		if dice.Below(20) == 0 {
			in.X, in.Y = int32(dice.Below(3))-1, int32(dice.Below(3))-1
			in.Drops = []fixed.Vec2{{X: 4 * dice.Num(), Y: -4 * dice.Num()}}
		}
		err := c.Update(now, unsafe.Pointer(&in))
		if errors.Is(err, player.ErrMatchOver) {
			break
		}
		check(errors.Join(err, ctx.Err()))
	}
	last, tick := c.Confirmed()
	fmt.Println(tick, r.State.Hash(last), c.Stats().Desyncs)
}
