package server_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/instep/instep/client"
	"github.com/instep/instep/server"
)

func TestAClientThatReturnsAfterTheEndGetsTheOutcome(t *testing.T) {
	t.Parallel()
	for _, data := range []string{"", t.TempDir()} {
		s, dir := start(t, server.Config{Secret: secret, Data: data}, game), t.TempDir()
		token := func(id string) string { return sign(object{"role": "player", "sub": id}) }
		ada := party{s.dial(game, client.Request{Match: "m", Token: token("ada")}, client.Options{})}
		bob := party{s.dial(game, client.Request{Match: "m", Token: token("bob")}, client.Options{SnapshotDir: dir})}
		append(ada, bob...).advance(t, 5)
		bob[0].Close() // which keeps its ticket
		ada.finish(t)
		want := ada[0].Status().Outcome
		eventually(t, "the match to close", func() bool { return s.metric("instep_matches") == 0 })

		for name, request := range map[string]client.Request{
			"a saved ticket":        {Match: "m", Token: token("bob"), SnapshotDir: dir},
			"a token for the match": {Token: sign(object{"role": "player", "sub": "bob", "match": "m"})},
		} {
			if _, err := client.Join(t.Context(), s.URL(), game, request); !reflect.DeepEqual(client.OutcomeOf(err), want) {
				t.Errorf("joining with %s: %v, and the outcome %+v", name, err, client.OutcomeOf(err))
			}
		}
		_, err := client.Join(t.Context(), s.URL(), game, client.Request{Match: "m", Token: token("eve")})
		if !errors.Is(err, client.ErrMatchOver) || client.OutcomeOf(err) != nil {
			t.Errorf("a stranger got %v, and the outcome %+v", err, client.OutcomeOf(err))
		}

		back := party{{Client: must(client.Dial(t.Context(), game, must(client.SavedTicket(dir)), client.Options{}))}}
		back.until(t, "the end", func(g *gamer) bool { return g.err != nil })
		if got := back[0].Status(); !errors.Is(back[0].err, client.ErrMatchOver) || got.Stage != client.Over || !reflect.DeepEqual(got.Outcome, want) {
			t.Errorf("got %v and %+v, want %+v", back[0].err, got.Outcome, want)
		}
		back[0].Close()
	}
}
