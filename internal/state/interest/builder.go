// Package interest builds StateSync's views: what one seat may know of a state. It
// applies the tag near, Game.Team and Game.Reveal, and then hides and rounds by tags.
package interest

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// A Builder builds the views of one match. It remembers which rows each team had
// last, so that rows at the edge of sight do not flicker. Its methods let a panic
// in the game's code through.
type Builder struct {
	rules  *rules.Rules
	runner *rules.Runner
	codec  *delta.Codec
	source *schema.State

	teams  []*team // by seat; nil until needed for this source
	byKey  map[teamKey]*team
	owners ownedPositions
	grids  []grid // one for each table tagged near

	indexed bool // grids hold the source's rows
	chooser chooser
	draft   *schema.State // what Reveal works on, for a seat without a team
}

type teamKey struct {
	number    int
	spectator bool
}

// A team is the seats that see the same. Without Game.Team, each seat is a team.
type team struct {
	sight    [][]uint32    // by grid, the IDs of the rows that it had last
	revealed *schema.State // with Game.Team, its view before the filter
	current  bool          // revealed is of the present source
	used     bool          // a seat was in it for the present source
}

// NewBuilder returns a builder for a match with some number of seats.
func NewBuilder(r *rules.Rules, runner *rules.Runner, seats int) *Builder {
	return &Builder{
		rules: r, runner: runner, codec: delta.New(r.State), teams: make([]*team, seats), byKey: map[teamKey]*team{},
		owners: newOwnedPositions(r.State.Root, seats), grids: newGrids(r.State.Root),
	}
}

// SetSource names the state from which views are built. Call it again when that state changes.
func (b *Builder) SetSource(s *schema.State) {
	b.source, b.indexed, b.owners.found = s, false, false
	clear(b.teams)
	// A game may number its teams as it likes, so forget the unused ones when there are many.
	crowded := len(b.byKey) > 2*len(b.teams)
	for key, t := range b.byKey {
		if crowded && !t.used {
			delete(b.byKey, key)
		}
		t.current, t.used = false, false
	}
}

// Forget drops what the builder remembers, so the next views depend on the source alone.
func (b *Builder) Forget() {
	clear(b.teams)
	clear(b.byKey)
}

// Build sets view to what a seat, or with instep.NoSeat a spectator, may know of the
// source. Every state that leaves a StateSync server has been through this function.
func (b *Builder) Build(view *schema.State, to instep.Seat) {
	b.Reveal(view, to)
	b.codec.Filter(view, uint8(to))
}

// Reveal is the first half of Build: it leaves the hiding and rounding undone.
func (b *Builder) Reveal(view *schema.State, to instep.Seat) {
	t, plan := b.teamOf(to), b.rules.State
	// Game.Reveal never works on the view itself. It may make a field share memory with
	// another, or with const data, and the filter must not write through to those.
	switch {
	case b.rules.HasTeam:
		if t.revealed == nil {
			t.revealed = plan.New()
		}
		if !t.current {
			b.copyNear(t.revealed, t, to)
			b.runner.Reveal(t.revealed, to)
			t.current = true
		}
		plan.Copy(view, t.revealed)
	case b.rules.HasReveal:
		if b.draft == nil {
			b.draft = plan.New()
		}
		b.copyNear(b.draft, t, to)
		b.runner.Reveal(b.draft, to)
		plan.Copy(view, b.draft)
	default:
		b.copyNear(view, t, to)
	}
}

func (b *Builder) teamOf(seat instep.Seat) *team {
	seated := int(seat) < len(b.teams)
	if seated && b.teams[seat] != nil {
		return b.teams[seat]
	}
	key := teamKey{spectator: true}
	if seated {
		key = teamKey{number: b.runner.Team(b.source, seat)}
	}
	t := b.byKey[key]
	if t == nil {
		t = &team{sight: make([][]uint32, len(b.grids))}
		b.byKey[key] = t
	}
	t.used = true
	if seated {
		b.teams[seat] = t
	}
	return t
}

// Owned returns the positions in the source that a seat owns.
func (b *Builder) Owned(seat instep.Seat) []Point { return b.owners.of(b.source, seat) }

// copyNear copies the source without the rows that are far from a team. A spectator
// owns nothing, and gets every row.
func (b *Builder) copyNear(dst *schema.State, t *team, to instep.Seat) {
	if len(b.grids) == 0 || int(to) >= len(b.teams) {
		b.rules.State.Copy(dst, b.source)
		return
	}
	if !b.indexed {
		for i := range b.grids {
			b.grids[i].index(b.source)
		}
		b.indexed = true
	}
	c := &b.chooser
	c.eyes = append(c.eyes[:0], b.Owned(to)...)
	for seat := instep.Seat(0); b.rules.HasTeam && int(seat) < len(b.teams); seat++ {
		if owned := b.Owned(seat); seat != to && len(owned) > 0 && b.teamOf(seat) == t {
			c.eyes = append(c.eyes, owned...)
		}
	}
	b.rules.State.CopyChosen(dst, b.source, func(offset uintptr) []schema.Row {
		i := 0
		for b.grids[i].offset != offset {
			i++
		}
		return c.choose(&b.grids[i], &t.sight[i])
	})
}
