package playback

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

var presences = [...]string{instep.Joined: "joined ", instep.Away: "away ", instep.Left: "left "}

// Explain prints a desync bundle: up to limit differences between its states,
// which of them a re-run agrees with, and the inputs of the last few ticks. With
// nil rules it prints what it can without the game.
func Explain(w io.Writer, r *rules.Rules, b *record.Bundle, limit int, ticks instep.Tick) error {
	d := b.Evidence
	d.Field, d.Got, d.Want = Plain(d.Field), Plain(d.Got), Plain(d.Want)
	fmt.Fprintf(w, "%s\n\nmatch   %s (%s %s, %v, simulate %s)\nclient  %s\nserver  %s\n", d,
		Plain(b.Spec.ID), Plain(b.Spec.Game), Plain(b.Spec.Version), b.Spec.Mode, b.Spec.Simulate,
		Plain(cmp.Or(b.Platform, "not known")), Plain(b.Server))
	if b.Rival != nil {
		fmt.Fprintf(w, "rival   %s\n", Plain(cmp.Or(b.Rival.Platform, "not known")))
	}
	show := func(input []byte) string { return fmt.Sprintf("%x", input) }
	if r != nil {
		fmt.Fprintln(w)
		if err := explainStates(w, r, b, limit); err != nil {
			return err
		}
		in := r.Input.New()
		show = func(input []byte) string {
			r.Input.Decode(in, input)
			return string(r.Input.Root.AppendJSON(nil, in))
		}
	}
	fmt.Fprintf(w, "\nInputs up to tick %d:\n", b.Tick)
	return frames(b.Spec.Seats, b.Base.Key, b.Log, b.Tick, func(tick instep.Tick, frame []rules.Entry) {
		for seat, e := range frame {
			if tick <= b.Tick-ticks || e.Presence == instep.Empty {
				continue
			}
			input := "missing"
			if e.Age == 0 {
				input = show(e.Input)
			}
			fmt.Fprintf(w, "  tick %d  seat %d  %s%s\n", tick, seat, presences[e.Presence], input)
		}
	})
}

func explainStates(w io.Writer, r *rules.Rules, b *record.Bundle, limit int) (err error) {
	var theirs, ours *schema.State
	other := "the match's"
	if b.Rival != nil {
		other = "the rival's"
	}
	if len(b.Theirs) > 0 {
		theirs, err = snapshot.Load(r.State, b.Theirs)
		if err != nil {
			fmt.Fprintf(w, "The client sent a state that cannot be read: %v\n", err)
		}
	}
	if len(b.Ours) > 0 {
		ours, err = snapshot.Load(r.State, b.Ours)
		if err != nil && b.Rival != nil {
			fmt.Fprintf(w, "The rival sent a state that cannot be read: %v\n", err)
		} else if err != nil {
			return fmt.Errorf("the match's state: %w", err)
		}
	}
	if theirs == nil || ours == nil {
		fmt.Fprintln(w, "The bundle does not have both states, so there is nothing to compare.")
	} else {
		fmt.Fprintf(w, "The client's state beside %s, at tick %d:\n", other, b.StateTick)
		for i, d := range r.State.Diff(theirs, ours, limit+1) {
			if i == limit {
				fmt.Fprintln(w, "  and more: raise --limit")
			} else {
				fmt.Fprintf(w, "  %s is %s, want %s\n", d.Field, d.Got, d.Want)
			}
		}
	}
	if b.Spec.Mode == instep.StateSync {
		return nil // the states are one seat's view, which no re-run gives
	}
	run, err := timeline.NewRerun(r, b.Spec.Setup(), b.Base, b.Log)
	if err == nil {
		err = run.To(b.StateTick)
	}
	if err != nil {
		return err
	}
	is := func(s *schema.State) bool { return s != nil && r.State.Hash(s) == r.State.Hash(run.State) }
	switch {
	case run.Tick != b.StateTick:
	case is(ours):
		fmt.Fprintf(w, "\nA re-run here from tick %d gives %s state.\n", b.Base.Tick, other)
	case is(theirs):
		fmt.Fprintf(w, "\nA re-run here from tick %d gives the client's state: suspect the others.\n", b.Base.Tick)
	case ours != nil && (theirs != nil || b.Rival == nil):
		fmt.Fprintf(w, "\nA re-run here from tick %d gives neither state: Step is not deterministic, so try check and vet.\n", b.Base.Tick)
	}
	return nil
}

// Plain returns text from a file or a client as it is if it is safe to print, and else quoted.
func Plain(s string) string {
	for _, c := range s {
		if !strconv.IsPrint(c) || c == utf8.RuneError {
			return strconv.Quote(s)
		}
	}
	return s
}
