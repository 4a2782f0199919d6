package api

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
)

// inspectTimeout is how long a description waits for a match that is busy.
const inspectTimeout = time.Second

// terms are a match as the backend writes it, and reads it back.
type terms struct {
	Game     string         `json:"game"`
	Version  string         `json:"version"`
	Layout   *jsonUint64    `json:"layout,omitempty"`
	Mode     *instep.Mode   `json:"mode"`
	Simulate match.Simulate `json:"simulate"`
	TickRate int            `json:"tick_rate"`
	Seats    int            `json:"seats"`
	Seed     *jsonUint64    `json:"seed,omitempty"`
	Options  []byte         `json:"options,omitempty"`
	Roster   []player       `json:"roster,omitempty"`
	Length   instep.Tick    `json:"length,omitempty"`
	Settings *settings      `json:"settings,omitempty"`
}

type player struct {
	ID   string `json:"id"`
	Data []byte `json:"data,omitempty"`
}

// settings point into a match.Settings, so a field that JSON leaves out stays as it is.
type settings struct {
	LateWindow     *millis `json:"late_window_ms"`
	MaxPrediction  *millis `json:"max_prediction_ms"`
	LockstepWait   *millis `json:"lockstep_wait_ms"`
	SeatKept       *millis `json:"seat_kept_ms"`
	Abandon        *millis `json:"abandon_ms"`
	ReadyTimeout   *millis `json:"ready_timeout_ms"`
	SnapshotEvery  *millis `json:"snapshot_every_ms"`
	SpectatorDelay *millis `json:"spectator_delay_ms"`
	PauseAllowance *millis `json:"pause_allowance_ms"`
	MaxSpectators  *int    `json:"max_spectators"`
	StateRate      *int    `json:"state_rate"`
	StateBudget    *int    `json:"state_budget"`
	MaxRepairs     *int    `json:"max_repairs"`
	KickFlagged    *bool   `json:"kick_flagged"`
	MinWitnesses   *int    `json:"min_witnesses"`
}

func settingsOf(s *match.Settings) *settings {
	ms := func(d *time.Duration) *millis { return (*millis)(d) }
	return &settings{
		ms(&s.LateWindow), ms(&s.MaxPrediction), ms(&s.LockstepWait), ms(&s.SeatKept), ms(&s.Abandon),
		ms(&s.ReadyTimeout), ms(&s.SnapshotEvery), ms(&s.SpectatorDelay), ms(&s.PauseAllowance),
		&s.MaxSpectators, &s.StateRate, &s.StateBudget, &s.MaxRepairs, &s.KickFlagged, &s.MinWitnesses,
	}
}

// millis is a duration that JSON has as a number of milliseconds.
type millis time.Duration

func (m millis) MarshalJSON() ([]byte, error) {
	return json.Marshal(float64(time.Duration(m).Microseconds()) / 1000)
}

func (m *millis) UnmarshalJSON(text []byte) error {
	var n float64
	if json.Unmarshal(text, &n) != nil || math.Abs(n) > 1e12 {
		return &json.UnmarshalTypeError{Value: "value", Type: reflect.TypeFor[millis]()}
	}
	*m = millis(n * float64(time.Millisecond))
	return nil
}

// jsonUint64 is a number that JavaScript would round, so it is written as a string. It
// is read from either.
type jsonUint64 uint64

func (w jsonUint64) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%d"`, uint64(w)), nil }

func (w *jsonUint64) UnmarshalJSON(text []byte) error {
	var number json.Number
	_ = json.Unmarshal(text, &number) // what is no number stays empty
	n, err := strconv.ParseUint(number.String(), 10, 64)
	if err != nil {
		return &json.UnmarshalTypeError{Value: "value", Type: reflect.TypeFor[jsonUint64]()}
	}
	*w = jsonUint64(n)
	return nil
}

// readPlan lays the body of a call over a plan.
func readPlan(c *call, p Plan) (Plan, error) {
	t := terms{Layout: (*jsonUint64)(&p.Layout), Settings: settingsOf(&p.Settings)}
	if err := c.decodeStrictly(&t); err != nil {
		return p, err
	}
	p.Game, p.Version, p.Simulate, p.TickRate, p.Seats, p.Options, p.Length = t.Game, t.Version, t.Simulate, t.TickRate, t.Seats, t.Options, t.Length
	p.Choose(t.Mode, (*uint64)(t.Seed))
	for _, member := range t.Roster {
		p.Roster = append(p.Roster, instep.Player(member))
	}
	return p, nil
}

// A description is a match as the backend and the dashboard see it.
type description struct {
	ID       string     `json:"id"`
	Instance jsonUint64 `json:"instance"`
	terms
	State   string         `json:"state"` // running or over
	Outcome *match.Outcome `json:"outcome,omitempty"`
	Ended   time.Time      `json:"ended,omitzero"`
	Live    *liveMatch     `json:"live,omitempty"`
	// What the node that runs or ran the match remembers of it.
	Players []string       `json:"players,omitempty"`
	Desyncs []match.Desync `json:"desyncs,omitempty"`
}

type liveMatch struct {
	Started    bool        `json:"started"`
	Paused     bool        `json:"paused"`
	Disputed   bool        `json:"disputed"`
	Refereed   bool        `json:"refereed"`
	Tick       instep.Tick `json:"tick"`
	Spectators int         `json:"spectators"`
	Players    []liveSeat  `json:"players"`
}

type liveSeat struct {
	Seat          instep.Seat `json:"seat"`
	Player        string      `json:"player"`
	Presence      string      `json:"presence"`
	Connected     bool        `json:"connected"`
	Ready         bool        `json:"ready"`
	Flagged       bool        `json:"flagged"`
	RTT           millis      `json:"rtt_ms"`
	Jitter        millis      `json:"jitter_ms"`
	Loss          float64     `json:"loss"`
	BytesSent     int64       `json:"bytes_sent"`
	BytesReceived int64       `json:"bytes_received"`
}

// Describe returns what the webhook is told of a match.
func Describe(e store.Entry) any { return found{Entry: e}.describe() }

// summarize leaves out what may be large.
func (f found) summarize() description {
	s := f.Spec
	d := description{ID: s.ID, Instance: jsonUint64(s.Instance), State: "running", Ended: f.Ended.UTC(), terms: terms{
		Game: s.Game, Version: s.Version, Mode: &s.Mode, Simulate: s.Simulate, TickRate: s.TickRate, Seats: s.Seats, Length: s.Length,
	}}
	if o := f.Outcome; o != nil {
		d.State, d.Outcome = "over", &match.Outcome{
			Ending: o.Ending, Tick: o.Tick, Hash: o.Hash,
			Reason: o.Reason, DecidedBy: o.DecidedBy, Witnesses: o.Witnesses, Referee: o.Referee, RefereeFrom: o.RefereeFrom,
		}
	}
	return d
}

func (f found) describe() description {
	d, s := f.summarize(), f.Spec
	d.Layout, d.Seed, d.Options, d.Settings, d.Outcome = (*jsonUint64)(&s.Layout), (*jsonUint64)(&s.Seed), s.Options, settingsOf(&s.Settings), f.Outcome
	for _, member := range s.Roster {
		d.Roster = append(d.Roster, player(member))
	}
	return d
}

// inspect describes a match together with what is going on in it.
func (f found) inspect(ctx context.Context) description {
	live := f.look(ctx)
	if f.live != nil { // it may have ended meanwhile
		f.Outcome = f.live.Status().Outcome
	}
	d := f.describe()
	d.Live = live
	return d
}

// look returns nil for a match that is not here, or does not answer.
func (f found) look(ctx context.Context) *liveMatch {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	var info room.Info
	if f.live == nil || f.live.Do(ctx, func(_ time.Duration, r *room.Room) { info = r.Info() }) != nil {
		return nil
	}
	live := &liveMatch{info.Started, info.Paused, info.Disputed, info.Refereed, info.Final, info.Spectators, []liveSeat{}}
	for _, s := range info.Seats {
		live.Players = append(live.Players, liveSeat{
			s.Seat, s.Player, s.Presence.String(), s.Connected, s.Ready, s.Flagged,
			millis(s.RTT), millis(s.Jitter), s.Loss, s.Sent.Bytes, s.Received.Bytes,
		})
	}
	return live
}

type page struct {
	Matches []description `json:"matches"`
	Next    string        `json:"next,omitempty"` // the after of the next page, if there is one
}

func newPage(matches []found, limit int, describe func(found) description) page {
	p := page{Matches: []description{}}
	if len(matches) > limit {
		matches, p.Next = matches[:limit], matches[limit-1].Spec.ID
	}
	for _, f := range matches {
		p.Matches = append(p.Matches, describe(f))
	}
	return p
}
