package room_test

import (
	"crypto/sha256"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/snapshot"
)

// seated returns a relay in which some puppets have played for a second.
func seated(t *testing.T, players int, options ...func(*room.Config)) (s *stage, all []*puppet) {
	s = relay(t, options...)
	for _, name := range []string{"ada", "bob", "cy", "dee"}[:players] {
		all = append(all, s.play(name))
	}
	s.run(time.Second)
	return s, all
}

func (s *stage) referee() *puppet { return s.connect(must(s.Referee())) }

// vouch makes a puppet give one checksum for every final tick from now on, some time behind,
// and answer each Ask with a state.
func (p *puppet) vouch(sum byte, state string, behind instep.Tick) {
	play, next, answered := p.script, instep.Tick(1), len(heard[*wire.Ask](p))
	p.script = func() {
		if play != nil {
			play()
		}
		for ; next <= p.stage.Info().Final-behind; next++ {
			p.tell(&wire.Sums{First: next, Sums: []byte{sum, 0}})
		}
		for _, ask := range heard[*wire.Ask](p)[answered:] {
			offer := wire.Offer{Tick: ask.Tick, SHA256: new(sha256.Sum256([]byte(state)))[:]}
			if ask.Whole {
				offer.Packed = snapshot.Pack([]byte(state))
			}
			p.tell(&offer)
			answered++
		}
	}
}

// end has some puppets report a result, and returns the outcome and how long that took.
func (s *stage) end(results map[*puppet]string) (*match.Outcome, time.Duration) {
	s.Helper()
	began, tick := s.now, s.Info().Final
	for _, p := range s.puppets {
		if result, ok := results[p]; ok {
			p.script = nil
			p.tell(&wire.Done{Tick: tick, Hash: uint64(len(result)), Result: []byte(result)})
		}
	}
	s.until("the outcome", func() bool { return s.Outcome() != nil })
	return s.Outcome(), s.now - began
}

func repairedWith(p *puppet) (states string) {
	for _, m := range heard[*wire.Repair](p) {
		states += string(must(snapshot.Unpack(m.Packed)))
	}
	return states
}

func TestAnOutcomeListsEveryVote(t *testing.T) {
	s, p := seated(t, 4)
	tick := s.Info().Final
	for _, early := range p[:3] {
		early.tell(&wire.Done{Tick: tick, Hash: 1, Result: []byte("2:1")})
	}
	s.run(300 * ms)
	p[3].tell(&wire.Done{Tick: tick, Hash: 2, Result: []byte("0:9")})
	o, _ := s.end(nil)
	if o.DecidedBy != match.ByVote || o.Witnesses != 3 || len(o.Votes) != 4 || o.Votes[3].Player != "dee" || o.Votes[3].Hash != 2 || string(o.Votes[3].Result) != "0:9" {
		t.Errorf("%+v", o)
	}

	s, p = seated(t, 2)
	o, _ = s.end(map[*puppet]string{p[0]: "ada won", p[1]: "bob won"})
	if o.Ending != match.Disputed || o.DecidedBy != match.ByVote || len(o.Votes) != 2 {
		t.Errorf("%+v", o)
	}
}

func TestVotesFitInAMessage(t *testing.T) {
	s := relay(t, func(c *room.Config) { c.Spec.Seats = 6 })
	results := map[*puppet]string{}
	for _, name := range "abcdef" {
		results[s.play(string(name))] = strings.Repeat("x", match.MaxResult)
	}
	o, _ := s.end(results)
	if o.Witnesses != 6 || o.Votes[3].Result == nil || o.Votes[4].Result != nil || len(o.Votes[4].ResultSHA256) != sha256.Size {
		t.Errorf("%d witnesses, and the fifth vote has %d bytes", o.Witnesses, len(o.Votes[4].Result))
	}
}

func TestTheLastPlayerAloneIsOneWitness(t *testing.T) {
	for least, want := range map[int]match.Ending{0: match.Finished, 2: match.Disputed} {
		s, p := seated(t, 4, func(c *room.Config) { c.Spec.MinWitnesses = least })
		for _, leaver := range p[1:] {
			leaver.tell(&wire.Leave{})
		}
		s.run(500 * ms)
		o, took := s.end(map[*puppet]string{p[0]: "99:0"})
		if o.Ending != want || len(o.Votes) != 1 || took > time.Second || strings.Contains(o.Reason, "witnesses") != (least > 0) {
			t.Errorf("with min_witnesses %d, after %v: %+v", least, took, o)
		}
	}
}

func TestLosersWhoVanishDoNotHoldUpTheResult(t *testing.T) {
	for _, players := range []int{2, 4} {
		s, p := seated(t, players)
		winners := map[*puppet]string{}
		for i := range players / 2 {
			winners[p[i]], p[players-1-i].mute = "we won", true
		}
		o, took := s.end(winners)
		s.run(100 * ms)
		if o.Ending != match.Finished || o.Witnesses != players/2 || took > 2500*ms || len(heard[*wire.Over](p[0])) == 0 {
			t.Errorf("of %d players, after %v: %+v", players, took, o)
		}
	}
}

func TestAFalseEndDoesNotWinWhenThePlayerWhoPlayedOnIsCutOff(t *testing.T) {
	s, p := seated(t, 2)
	p[1].vouch(1, "", 0)
	p[0].tell(&wire.Done{Tick: s.Info().Final, Result: []byte("I won")})
	s.run(time.Second)
	p[1].mute = true
	s.run(8 * time.Second)
	if s.Outcome() != nil {
		t.Errorf("%+v", s.Outcome())
	}
}

func TestARefereeSettlesAndRepairsADuel(t *testing.T) {
	for _, joinsAfterTheDispute := range []bool{false, true} {
		s, p := seated(t, 2)
		p[0].vouch(1, "right", 0)
		p[1].vouch(2, "wrong", 0)
		if joinsAfterTheDispute {
			s.until("the dispute", func() bool { return s.Info().Disputed })
			s.run(3 * time.Second)
		}
		referee := s.referee()
		referee.vouch(1, "right", 0)
		s.until("a repair", func() bool { return repairedWith(p[1]) != "" })
		if start := heard[*wire.Start](referee)[0]; start.Tick != 0 || repairedWith(p[1]) != "right" || repairedWith(p[0]) != "" || s.Info().Disputed {
			t.Errorf("the referee started at tick %d; the repairs are %q and %q", start.Tick, repairedWith(p[0]), repairedWith(p[1]))
		}
		o, _ := s.end(map[*puppet]string{p[0]: "ada won", p[1]: "bob won", referee: "ada won"})
		if o.Ending != match.Finished || o.DecidedBy != match.ByReferee || string(o.Result) != "ada won" || o.Witnesses != 1 || len(o.Votes) != 2 {
			t.Errorf("%+v", o)
		}
	}
}

func TestARefereeOutranksAMajorityEvenWhenItIsSlow(t *testing.T) {
	for _, behind := range []instep.Tick{0, 4 * 30} {
		s, p := seated(t, 3)
		referee := s.referee()
		referee.vouch(1, "right", behind)
		for _, liar := range p {
			liar.vouch(2, "wrong", 0)
		}
		s.until("repairs", func() bool { return repairedWith(p[0]) == "right" && repairedWith(p[2]) == "right" })
	}
}

func TestPlayersCannotEndAMatchThatTheRefereeSeesGoOn(t *testing.T) {
	s, p := seated(t, 2)
	referee := s.referee()
	referee.vouch(1, "", 0)
	for _, liar := range p {
		liar.tell(&wire.Done{Tick: s.Info().Final, Result: []byte("both won")})
	}
	s.run(5 * time.Second)
	referee.mute = true
	s.run(5 * time.Second)
	if s.Outcome() != nil {
		t.Errorf("%+v", s.Outcome())
	}
}

func TestTheVoteDecidesWhenTheRefereeFails(t *testing.T) {
	for _, fault := range []match.RefereeFault{match.RefereeLate, match.RefereeGone} {
		s, p := seated(t, 3)
		s.referee().mute = fault == match.RefereeGone
		p[0].vouch(1, "right", 0)
		p[1].vouch(1, "right", 0)
		p[2].vouch(2, "wrong", 0)
		s.until("a repair by vote", func() bool { return repairedWith(p[2]) == "right" })
		o, took := s.end(map[*puppet]string{p[0]: "draw", p[1]: "draw"})
		if o.Ending != match.Finished || o.DecidedBy != match.ByVote || o.Referee != fault || took > 3*time.Second {
			t.Errorf("after %v: %+v", took, o)
		}
	}
}

func TestOnlyOneRefereeOfARelayHasASay(t *testing.T) {
	s, _ := seated(t, 1, func(c *room.Config) { c.Spec.MaxSpectators = 1 })
	spectator, first := s.connect(must(s.Spectate(0))), s.referee()
	s.referee()
	spectator.tell(&wire.Done{Tick: 1, Result: []byte("I say so")})
	s.run(4 * time.Second)
	if first.closed() != link.SeatLost || s.Outcome() != nil || s.Info().Spectators != 1 || !s.Info().Refereed {
		t.Errorf("the first referee was told %v; the outcome is %+v; %+v", first.closed(), s.Outcome(), s.Info())
	}
	if _, err := emptyStage(t, instep.Rollback, match.Live).Referee(); !errors.Is(err, room.ErrSimulated) {
		t.Errorf("a referee for a live match: %v", err)
	}
}
