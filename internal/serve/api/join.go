package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/metrics"
	"github.com/instep/instep/internal/serve/token"
)

const ticketLife = 48 * time.Hour

// A joiner is a Join, with what its token and its proof make of it.
type joiner struct {
	match.Join
	call  *call
	data  []byte       // the player's, from the token
	proof *link.Claims // of an earlier ticket, whose key it has
}

func (j *joiner) identity() identity { return identity{j.Game, j.Version, j.Layout} }

// playedIn reports whether the joiner's token or earlier ticket is for a seat in a match.
func (j *joiner) playedIn(s match.Spec) bool {
	if t := j.call.claims; t != nil && t.Role == token.Player {
		if t.Match == s.ID || slices.ContainsFunc(s.Roster, func(p instep.Player) bool { return p.ID == t.Subject }) {
			return true
		}
	}
	return j.proof != nil && j.proof.Instance == s.Instance && int(j.proof.Seat) < s.Seats
}

func (a *API) join(ctx context.Context, c *call) error {
	j, err := a.readJoin(c)
	if err != nil {
		return err
	}
	var ticket *match.Ticket
	switch {
	case j.Match != "":
		ticket, err = a.joinNamed(ctx, j)
	case j.Spectate:
		ticket, err = a.watchAny(ctx, j)
	default:
		ticket, err = a.joinAny(ctx, j)
	}
	if err != nil {
		return err
	}
	ticket.Addresses = a.addresses(c)
	return c.answer(http.StatusOK, ticket)
}

func (a *API) readJoin(c *call) (*joiner, error) {
	j := &joiner{call: c}
	if err := c.decode(&j.Join); err != nil {
		return nil, err
	}
	if t := c.claims; t != nil {
		roles := []token.Role{token.Player}
		j.Referee = j.Referee || t.Role == token.Referee
		if j.Referee {
			roles = []token.Role{token.Referee}
		} else if j.Spectate {
			roles = []token.Role{token.Spectator, token.Admin}
		}
		j.Match, j.Player, j.data = cmp.Or(j.Match, t.Match), t.Subject, t.Data
		if err := c.permit(j.Match, roles...); err != nil {
			return nil, err
		}
		if game := a.linked(j.Game, j.Version); game != nil && game.Mode == instep.StateSync {
			j.Mode = nil // in any other mode a player would get what the game hides
		}
	}
	switch {
	case j.Protocol != 0 && j.Protocol != link.Version:
		return nil, wrongVersion.with("this server speaks version %d of the protocol, and the client version %d: update the older one", link.Version, j.Protocol)
	case j.Referee && c.claims == nil && !a.local(c) && c.hops == 0:
		return nil, forbidden.with("with no secret, a referee can join only on loopback: set INSTEP_SECRET and send a token with the role referee").counted(metrics.Token)
	case j.Referee && j.Match == "":
		return nil, badRequest.with("a referee must name its match")
	case j.Game == "":
		return nil, badRequest.with("the request names no game")
	case j.DelayMS < 0 || j.DelayMS > match.MaxDelay.Milliseconds():
		return nil, badRequest.with("delay_ms is %d: it must be from 0 to %d", j.DelayMS, match.MaxDelay.Milliseconds())
	}
	if err := match.CheckPlayer(instep.Player{ID: cmp.Or(j.Player, "to be named"), Data: j.data}); err != nil {
		return nil, badRequest.with("%w", err)
	}
	if len(j.Proof) > link.KeySize { // a bad one proves nothing, and may just be from before a restart
		claims, key, err := a.Host.Unseal(j.Proof[link.KeySize:])
		if err == nil && subtle.ConstantTimeCompare(key, j.Proof[:link.KeySize]) == 1 {
			j.proof = &claims
		}
	}
	return j, nil
}

// plan returns the match that a joiner would make. Where players hold tokens they
// are not trusted with what decides the game, or how closely it is watched.
func (a *API) plan(j *joiner, id string) (Plan, error) {
	p := a.NewPlan(id)
	p.Game, p.Version, p.Layout, p.Length = j.Game, j.Version, j.Layout, j.Length
	p.Choose(j.Mode, nil)
	game, trusted := a.linked(j.Game, j.Version), j.call.claims == nil
	if game == nil || trusted {
		p.TickRate, p.Seats = j.TickRate, j.Seats
	}
	if trusted {
		p.Options = j.Options
		p.Choose(nil, j.Seed)
		if a.Simulate == "" {
			p.Simulate = j.Simulate
		}
	}
	if game != nil {
		return p, sameGame("this server", identity{game.Name, game.Version, game.Layout}, j.identity())
	}
	return p, nil
}

func (a *API) joinNamed(ctx context.Context, j *joiner) (*match.Ticket, error) {
	var f found
	var err error
	if j.Spectate || j.Referee {
		f, err = a.find(ctx, j.Match)
	} else {
		p, refusal := a.plan(j, j.Match)
		f, _, err = a.obtain(ctx, p, a.ReuseIDs, func() error {
			return cmp.Or(a.placeFor(j, j.Match), refusal)
		})
	}
	if err != nil {
		return nil, err
	}
	return a.admit(ctx, j, f, func() {})
}

// placeFor charges a joiner for making a match, and says if another node should.
func (a *API) placeFor(j *joiner, subject string) error {
	if j.call.hops == 0 {
		a.joins.Charge(j.call.from.Addr(), matchCost)
	}
	return a.peers.place(j.call, j.identity(), subject)
}

// joinAny takes the joiner's own seat again, or a free one, or makes a match.
// Those who want one game take turns, so that they meet.
func (a *API) joinAny(ctx context.Context, j *joiner) (*match.Ticket, error) {
	if j.proof != nil {
		f, err := a.find(ctx, j.proof.Match)
		if _, ok := errors.AsType[elsewhere](err); ok {
			return nil, err
		}
		if err == nil && f.Outcome == nil && f.Spec.Instance == j.proof.Instance {
			return a.admit(ctx, j, f, func() {})
		}
	}
	unlock, err := a.queues.lock(ctx, j.Game)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for _, m := range a.Host.Matches() {
		if a.draining.Load() || !m.Status().Free || !a.suits(j, m.Spec()) {
			continue
		}
		if ticket, err := a.admit(ctx, j, here(m), unlock); err == nil || errors.Is(err, room.ErrSeated) || ctx.Err() != nil {
			return ticket, err
		}
	}
	queue := a.queue(j)
	if err := a.peers.vacancy(j.call, queue); err != nil {
		return nil, err
	}
	p, refusal := a.plan(j, randomName("match"))
	if err := cmp.Or(a.placeFor(j, queue), refusal); err != nil {
		return nil, err
	}
	m, err := a.open(ctx, p)
	if err != nil {
		return nil, err
	}
	return a.admit(ctx, j, here(m), unlock)
}

func (a *API) watchAny(ctx context.Context, j *joiner) (*match.Ticket, error) {
	for _, m := range a.Host.Matches() {
		if s := m.Spec(); m.Status().Outcome == nil && s.Roster == nil && a.suits(j, s) {
			return a.admit(ctx, j, here(m), func() {})
		}
	}
	return nil, cmp.Or(a.peers.vacancy(j.call, a.queue(j)), error(notFound.with("there is no match of %.128q version %.128q to watch", j.Game, j.Version)))
}

// suits reports whether a match will do for a joiner who named none. Clients
// always send a mode, so only one that differs from the game's own counts as a choice.
func (a *API) suits(j *joiner, s match.Spec) bool {
	game := a.linked(j.Game, j.Version)
	return sameGame("", identify(s), j.identity()) == nil && (j.Mode == nil || *j.Mode == s.Mode || game != nil && *j.Mode == game.Mode)
}

// queue names the kind of match that a joiner looks for on other nodes.
func (a *API) queue(j *joiner) string {
	var mode instep.Mode
	if j.Mode != nil {
		mode = *j.Mode
	} else if game := a.linked(j.Game, j.Version); game != nil {
		mode = game.Mode
	}
	return queueName(j.Game, j.Version, mode)
}

func queueName(game, version string, mode instep.Mode) string {
	return fmt.Sprintf("%q %q %v", game, version, mode)
}

func randomName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:10]) }

// admit returns a ticket less its addresses. It calls seated as soon as the seat
// is taken, which is before the journal has it.
func (a *API) admit(ctx context.Context, j *joiner, f found, seated func()) (*match.Ticket, error) {
	if err := sameGame(fmt.Sprintf("the match %q", f.Spec.ID), identify(f.Spec), j.identity()); err != nil {
		return nil, err
	}
	if f.live == nil && f.Outcome != nil && j.playedIn(f.Spec) {
		return nil, f.overWithOutcome()
	}
	if f.live == nil {
		return nil, f.absent()
	}
	s := f.Spec
	t := &match.Ticket{
		Protocol: link.Version, Match: s.ID, Instance: s.Instance, Game: s.Game, Version: s.Version, Layout: s.Layout,
		Mode: s.Mode, Player: j.Player, Expires: time.Now().Add(ticketLife).UTC().Truncate(time.Second),
	}
	claims, key, sealed, err := f.live.Issue(ctx, t.Expires, func(now time.Duration, r *room.Room) (link.Claims, error) {
		if j.Referee {
			return r.Referee()
		}
		if j.Spectate {
			return r.Spectate(time.Duration(j.DelayMS) * time.Millisecond)
		}
		proven := j.call.claims != nil
		if j.proof != nil && j.proof.Match == s.ID {
			if holder, ok := r.Holder(*j.proof); ok && (t.Player == "" || t.Player == holder) {
				t.Player, proven = holder, true
			}
		}
		t.Player = cmp.Or(t.Player, randomName("player"))
		claims, err := r.Seat(now, instep.Player{ID: t.Player, Data: j.data}, proven)
		if err == nil {
			f.live.NotePlayer(t.Player)
			seated()
		}
		return claims, err
	})
	switch {
	case j.Spectate && errors.Is(err, room.ErrFull):
		return nil, full.with("the match %q has no room for this spectator", s.ID).counted(metrics.Spectators)
	case errors.Is(err, host.ErrGone) && f.live.Status().Outcome != nil:
		return nil, here(f.live).absent()
	case err != nil:
		return nil, fmt.Errorf("match %q: %w", s.ID, err)
	}
	t.Seat, t.Key, t.Sealed = instep.Seat(claims.Seat), key, sealed
	if j.Referee {
		t.Seat, t.Referee = instep.NoSeat, true
	}
	return t, nil
}
