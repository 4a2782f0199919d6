package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/state/rules"
)

// A Plan is a match as someone asks for it. What it leaves at zero is for the
// game, the operator or chance to decide.
type Plan struct {
	match.Spec
	hasMode, hasSeed bool
}

// Choose sets those of the mode and the seed that are not nil. Their zero values
// are choices too.
func (p *Plan) Choose(mode *instep.Mode, seed *uint64) {
	if mode != nil {
		p.Mode, p.hasMode = *mode, true
	}
	if seed != nil {
		p.Seed, p.hasSeed = *seed, true
	}
}

// NewPlan returns a plan with the default settings.
func (a *API) NewPlan(id string) Plan {
	p := Plan{Spec: match.Spec{ID: id, Settings: match.Defaults()}}
	p.MaxSpectators = cmp.Or(a.MaxSpectators, p.MaxSpectators)
	return p
}

// linked returns the linked game of a name: that version if there is one, else another.
func (a *API) linked(name, version string) (game *rules.Rules) {
	for _, g := range a.Games {
		if g.Name == name && (game == nil || g.Version == version) {
			game = g
		}
	}
	return game
}

func (a *API) names() (names []string) {
	for _, g := range a.Games {
		names = append(names, g.Name)
	}
	return names
}

// complete fills in what a plan leaves open, and checks the whole.
func (a *API) complete(p Plan) (match.Spec, error) {
	s := p.Spec
	game := a.linked(s.Game, s.Version)
	if game != nil {
		s.Version = cmp.Or(s.Version, game.Version)
		if err := sameGame("this server", identity{game.Name, game.Version, game.Layout}, identity{s.Game, s.Version, s.Layout}); err != nil {
			if s.Simulate != match.Off {
				return s, err
			}
			game = nil // a relay can carry any version
		}
	}
	if game != nil {
		s.Layout, s.TickRate, s.Seats = game.Layout, cmp.Or(s.TickRate, game.TickRate), cmp.Or(s.Seats, len(s.Roster), game.Seats)
		s.Simulate = cmp.Or(s.Simulate, a.Simulate, match.Live)
		if !p.hasMode {
			s.Mode = game.Mode
		}
	}
	s.Seats, s.Simulate = cmp.Or(s.Seats, len(s.Roster)), cmp.Or(s.Simulate, match.Off)
	if len(s.Roster) == 0 {
		s.Roster = nil
	}
	if s.MinWitnesses == 0 {
		s.MinWitnesses = min(a.MinWitnesses, s.Seats)
	}
	if !p.hasSeed {
		s.Seed = randomSeed()
	}
	switch {
	case !utf8.ValidString(s.ID):
		return s, badRequest.with("the match ID is not UTF-8")
	case game == nil && s.Game != "" && (s.TickRate == 0 || s.Seats == 0 || s.Simulate != match.Off):
		return s, badRequest.with("the game %.128q is not linked into this server, which can only relay it: give its version, mode, tick_rate and seats, and leave simulate off; the linked games are %q", s.Game, a.names())
	case a.MaxSpectators > 0 && s.MaxSpectators > a.MaxSpectators:
		return s, badRequest.with("max_spectators is %d: this server allows %d", s.MaxSpectators, a.MaxSpectators)
	}
	if err := s.Check(); err != nil {
		return s, badRequest.with("%w", err)
	}
	return s, nil
}

// randomSeed must not be guessable: StateSync keeps the seed from the players.
func randomSeed() uint64 {
	var b [8]byte
	rand.Read(b[:])
	return binary.LittleEndian.Uint64(b[:])
}

// An identity is what two programs must share to play together.
type identity struct {
	game, version string
	layout        uint64 // 0 matches any
}

func identify(s match.Spec) identity { return identity{s.Game, s.Version, s.Layout} }

func sameGame(where string, ours, theirs identity) error {
	switch {
	case ours.game != theirs.game || ours.version != theirs.version:
		return wrongVersion.with("%s has %q version %q, and the request is for %.128q version %.128q: update the older one",
			where, ours.game, ours.version, theirs.game, theirs.version)
	case ours.layout != theirs.layout && ours.layout != 0 && theirs.layout != 0:
		return wrongVersion.with("%s has %q version %q with layout %016x, and the request is for version %q with layout %016x: "+
			"the state or input types differ, so build both from the same source", where, ours.game, ours.version, ours.layout, theirs.version, theirs.layout)
	}
	return nil
}

// A found match is on this server, or else only in the ledger.
type found struct {
	store.Entry
	live *host.Match // nil if it is not here
}

func here(m *host.Match) found {
	return found{store.Entry{Spec: m.Spec(), Outcome: m.Status().Outcome}, m}
}

// find looks a match up. If another node has it, the error is an elsewhere.
func (a *API) find(ctx context.Context, id string) (found, error) {
	if len(id) > match.MaxName {
		return found{}, badRequest.with("the match ID has %d bytes: the most is %d", len(id), match.MaxName)
	}
	if m, err := a.Host.Await(ctx, id); err != nil {
		return found{}, err
	} else if m != nil {
		return here(m), nil
	}
	if err := a.peers.owner(ctx, id); err != nil {
		return found{}, err
	}
	entry, err := a.Ledger.Get(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		err = noSuchMatch(id)
	}
	return found{Entry: entry}, err
}

// absent says why a match that was found cannot be played here.
func (f found) absent() error {
	if f.Outcome != nil {
		return over.with("the match %q is over", f.Spec.ID)
	}
	return busy.with("the match %q waits for its outcome to be stored, or for a server that has %q version %q", f.Spec.ID, f.Spec.Game, f.Spec.Version)
}

// overWithOutcome is the answer for a caller who had a place in a match that has ended.
func (f found) overWithOutcome() error {
	p := over.with("the match %q is over", f.Spec.ID)
	p.outcome = f.Outcome.ForPlayers()
	return p
}

// obtain finds the match that a plan names, or makes it: here, or on the node
// that place names in its error.
func (a *API) obtain(ctx context.Context, p Plan, reuseID bool, place func() error) (f found, made bool, err error) {
	if m := a.Host.Match(p.ID); m != nil {
		return here(m), false, nil
	}
	unlock, err := a.making.lock(ctx, p.ID)
	if err != nil {
		return f, false, err
	}
	defer unlock()
	f, err = a.find(ctx, p.ID)
	if free := errors.Is(err, store.ErrNotFound) || reuseID && err == nil && f.live == nil; !free {
		return f, false, err
	}
	if err := place(); err != nil {
		return f, false, err
	}
	m, err := a.open(ctx, p)
	if errors.Is(err, host.ErrExists) { // another node was quicker, or the ID's last match is still closing
		return f, false, cmp.Or(a.peers.owner(ctx, p.ID), error(busy.with("the match %q is just opening or closing: try again", p.ID)))
	}
	if err != nil {
		return f, false, err
	}
	return here(m), true, nil
}

// open starts a match on this server.
func (a *API) open(ctx context.Context, p Plan) (*host.Match, error) {
	spec, err := a.complete(p)
	if err != nil {
		return nil, err
	}
	if a.draining.Load() {
		return nil, errDraining
	}
	m, err := a.Host.Create(ctx, spec)
	if cause := a.storeHealth(); errors.Is(err, host.ErrStore) && cause != nil {
		return nil, busy.with("%w: %w", host.ErrStore, cause)
	}
	if err != nil {
		return nil, invalid(err)
	}
	return m, nil
}

// Create makes a match on this server, unless the same one exists.
func (a *API) Create(ctx context.Context, p Plan) error {
	f, made, err := a.obtain(ctx, p, false, func() error { return nil })
	if _, ok := errors.AsType[elsewhere](err); ok {
		f.Entry, err = a.Ledger.Get(ctx, p.ID)
	}
	if err != nil || made {
		return err
	}
	return a.fulfils(f.Spec, p)
}

// fulfils returns an error that names what differs, if a match is not the one planned.
func (a *API) fulfils(have match.Spec, p Plan) error {
	want, err := a.complete(p)
	if err != nil {
		return err
	}
	want.Instance = have.Instance
	if !p.hasSeed {
		want.Seed = have.Seed
	}
	differing, wanted := fields(have), fields(want)
	for name, value := range wanted {
		if slices.Equal(differing[name], value) {
			delete(differing, name)
		} else {
			differing[name] = value
		}
	}
	if len(differing) > 0 {
		return conflict.with("the match %q exists, and differs in %s: use another ID", have.ID, strings.Join(slices.Sorted(maps.Keys(differing)), ", "))
	}
	return nil
}

func fields(s match.Spec) (byName map[string]json.RawMessage) {
	text, err := json.Marshal(s)
	err = cmp.Or(err, json.Unmarshal(text, &byName))
	if err != nil {
		panic(fmt.Errorf("a checked spec is not JSON: %w", err))
	}
	return byName
}
