package server

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
)

// A Match is what a backend may fix about a match, which joiners cannot change.
// For a linked game only Game is needed. The late window and the other settings
// of play have their defaults; PUT /v1/matches/{id} can set those too.
type Match struct {
	Game, Version string
	Mode          *instep.Mode // nil: the game's, or Rollback on a relay
	Simulate      string       // as in Config, which it overrides
	TickRate      int
	Seats         int     // 0: the size of the roster, or else the game's
	Seed          *uint64 // nil: random
	Options       []byte
	Roster        []instep.Player // by seat; the match starts when all are ready. With none, anyone may join
	Length        instep.Tick     // the last tick; 0 leaves it to the game

	ReadyTimeout time.Duration // for the roster to load; 0: a minute
	SeatKept     time.Duration // for a player who is away; 0: until the end
	Abandon      time.Duration // after which a match with no player connected ends; 0: five minutes

	MinWitnesses int // as in Config, which it overrides
}

// Create makes a match on this server. If the ID is taken, it succeeds only if
// the match that has it is the same.
func (s *Server) Create(ctx context.Context, id string, m Match) error {
	p := s.api.NewPlan(id)
	p.Game, p.Version, p.Simulate, p.TickRate, p.Seats = m.Game, m.Version, match.Simulate(strings.ToLower(m.Simulate)), m.TickRate, m.Seats
	p.Options, p.Roster, p.Length, p.MinWitnesses = m.Options, m.Roster, m.Length, m.MinWitnesses
	p.ReadyTimeout, p.SeatKept, p.Abandon = cmp.Or(m.ReadyTimeout, p.ReadyTimeout), m.SeatKept, cmp.Or(m.Abandon, p.Abandon)
	p.Choose(m.Mode, m.Seed)
	return s.api.Create(ctx, p)
}
