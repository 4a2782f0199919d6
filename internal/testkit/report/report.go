// Package report tells how a match went, simulated or real: as JSON for
// programs, and as a table for people.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
)

// A Report is the result of one match. Its JSON keys are a contract.
type Report struct {
	// Agree is whether every seat that did not leave, and every spectator, reached
	// FinalTick in time and with the right state, and no order was lost or doubled.
	Agree          bool           `json:"agree"`
	FinalTick      instep.Tick    `json:"final_tick"`
	FinalHash      string         `json:"final_hash"`       // 16 hex digits
	Result         []byte         `json:"result,omitempty"` // what the game gave to End
	MaxPacketBytes int            `json:"max_packet_bytes"`
	Desyncs        []match.Desync `json:"desyncs"`
	Seats          []Seat         `json:"seats"` // in order

	Problems []string `json:"-"` // why Agree is false
	Notes    []string `json:"-"` // what else the reader should know
	Findings []string `json:"-"` // the first wrong picture or event of each kind, for each seat
}

// A Seat is what one player went through.
type Seat struct {
	Seat instep.Seat `json:"seat"`
	// Stalls counts the runs of Updates in which the shown time stood still.
	Stalls    int     `json:"stalls"`
	StalledMS float64 `json:"stalled_ms"`
	// Rollbacks counts re-simulations, and MaxRollback is the deepest, in ticks.
	Rollbacks   int `json:"rollbacks"`
	MaxRollback int `json:"max_rollback"`
	// InputLatencyMS is the mean time from the Update that samples a changed input
	// to the first View that gives its tick any weight.
	InputLatencyMS float64 `json:"input_latency_ms"`
	InputsMissed   int     `json:"inputs_missed"` // final as missing
	// PressesLost and PressesDoubled count presses and orders against the final log.
	PressesLost    int `json:"presses_lost"`
	PressesDoubled int `json:"presses_doubled"`
	// OrdersLost and OrdersDoubled are the orders among those. Either is a failure.
	// OrdersExpired were dropped by their ttl. OrdersPending were still on their way
	// when the match ended or their client stopped, or got ErrInputFull.
	OrdersLost    int `json:"orders_lost"`
	OrdersDoubled int `json:"orders_doubled"`
	OrdersExpired int `json:"orders_expired"`
	OrdersPending int `json:"orders_pending"`
	// ViewError is the root mean square distance between others' drawn positions
	// and the final ones at the shown time, in the game's units.
	ViewError     float64 `json:"view_error"`
	UpBytesPerS   float64 `json:"up_bytes_per_s"`
	DownBytesPerS float64 `json:"down_bytes_per_s"`
	// RecoveredMS is the time from the end of the last outage to the first own input
	// that became final. It and RecoveredFrom are zero if there was none.
	RecoveredMS   float64      `json:"recovered_ms"`
	RecoveredFrom match.Source `json:"recovered_from"`

	Picture Picture `json:"picture,omitzero"` // zero on real sockets, where the truth is not at hand
}

// A Picture is what one player saw and heard, held against what really happened.
type Picture struct {
	// BehindMS and BehindP95MS are the mean and the 95th percentile of how far others
	// are drawn behind the server's clock. They are negative for a picture that is ahead.
	BehindMS    float64 `json:"behind_ms"`
	BehindP95MS float64 `json:"behind_p95_ms"`

	// Rows are counted once in each picture. RowsJudged leaves out those that a wrong
	// prediction, dead reckoning or a fading error may have moved.
	RowsJudged    int `json:"rows_judged"`
	RowsTwice     int `json:"rows_twice"`
	RowsMissing   int `json:"rows_missing"`
	RowsMisplaced int `json:"rows_misplaced"` // drawn where they never were

	Events          int `json:"events"`           // handed over as Predicted
	EventsCancelled int `json:"events_cancelled"` // of those
	EventsTwice     int `json:"events_twice"`     // second copies of one real event
	EventsUnsettled int `json:"events_unsettled"` // never confirmed or cancelled
	// EventOffsetMS is the mean time between the handover of a real event and the moment
	// when its cause is drawn. EventEarlyMS and EventLateMS are the worst each way.
	EventOffsetMS float64 `json:"event_offset_ms"`
	EventEarlyMS  float64 `json:"event_early_ms"`
	EventLateMS   float64 `json:"event_late_ms"`
}

// Hash spells a state's hash as FinalHash does.
func Hash(h uint64) string { return fmt.Sprintf("%016x", h) }

// Print writes the report as JSON or as a table.
func Print(w io.Writer, r *Report, asJSON bool) error {
	if !asJSON {
		_, err := io.WriteString(w, r.String())
		return err
	}
	lists := *r // are empty, never null
	lists.Desyncs, lists.Seats = append([]match.Desync{}, r.Desyncs...), append([]Seat{}, r.Seats...)
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(lists)
}

// String returns a table of the seats, then the desyncs and the verdict.
func (r *Report) String() string {
	var b strings.Builder
	t := tabwriter.NewWriter(&b, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(t, "\t\t\tinput\tinputs\tpresses\tview\tup\tdown\t\t")
	fmt.Fprintln(t, "seat\tstalls\trollbacks\tlatency\tmissed\tlost/doubled\terror\tB/s\tB/s\trecovered\t")
	for _, s := range r.Seats {
		fmt.Fprintf(t, "%d\t%s\t%s\t%.0f ms\t%d\t%d/%d\t%.3f\t%.0f\t%.0f\t%s\t\n", s.Seat,
			either(s.Stalls > 0, fmt.Sprintf("%d (%.0f ms)", s.Stalls, s.StalledMS), "0"),
			either(s.Rollbacks > 0, fmt.Sprintf("%d (max %d)", s.Rollbacks, s.MaxRollback), "0"),
			s.InputLatencyMS, s.InputsMissed, s.PressesLost, s.PressesDoubled, s.ViewError, s.UpBytesPerS, s.DownBytesPerS,
			either(s.RecoveredFrom != "", fmt.Sprintf("%.0f ms (%s)", s.RecoveredMS, s.RecoveredFrom), "-"))
	}
	t.Flush()
	b.WriteByte('\n')
	r.printPictures(&b)
	r.printOrders(&b)
	if len(r.Result) > 0 {
		fmt.Fprintf(&b, "result: %.200q\n", r.Result)
	}
	for _, d := range r.Desyncs {
		fmt.Fprintln(&b, "desync:", d)
	}
	for _, finding := range r.Findings {
		fmt.Fprintln(&b, "picture:", finding)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&b, "note:", note)
	}
	for _, problem := range r.Problems {
		fmt.Fprintln(&b, "problem:", problem)
	}
	fmt.Fprintf(&b, "%s at tick %d, hash %s; largest packet %d bytes\n",
		either(r.Agree, "all agree", "NO AGREEMENT"), r.FinalTick, r.FinalHash, r.MaxPacketBytes)
	return b.String()
}

func (r *Report) printPictures(b *strings.Builder) {
	if !slices.ContainsFunc(r.Seats, func(s Seat) bool { return s.Picture != Picture{} }) {
		return
	}
	t := tabwriter.NewWriter(b, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(t, "\tbehind server\trows\trows twice/\t\tevents twice/\tevent offset\t")
	fmt.Fprintln(t, "seat\tmean/p95\tjudged\tmissing/misplaced\tevents\tunsettled\tmean (early/late)\t")
	for _, s := range r.Seats {
		p := s.Picture
		fmt.Fprintf(t, "%d\t%.0f/%.0f ms\t%d\t%d/%d/%d\t%d\t%d/%d\t%.0f (%.0f/%.0f) ms\t\n", s.Seat, p.BehindMS, p.BehindP95MS,
			p.RowsJudged, p.RowsTwice, p.RowsMissing, p.RowsMisplaced,
			p.Events, p.EventsTwice, p.EventsUnsettled, p.EventOffsetMS, p.EventEarlyMS, p.EventLateMS)
	}
	t.Flush()
	b.WriteByte('\n')
}

func (r *Report) printOrders(b *strings.Builder) {
	for _, s := range r.Seats {
		if s.OrdersExpired > 0 {
			fmt.Fprintf(b, "seat %d: %d orders were dropped by their ttl\n", s.Seat, s.OrdersExpired)
		}
	}
}

func either(cond bool, yes, no string) string {
	if cond {
		return yes
	}
	return no
}
