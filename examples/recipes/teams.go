package recipes

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// Teams is a game of two teams. A player sees what is near any scout of its own team.
var Teams = instep.Game[TeamState, TeamInput]{
	Name: "teams", Version: "1", Seats: 4, TickRate: 30, Mode: instep.StateSync,
	Step: stepTeams,
	Team: func(s *TeamState, seat instep.Seat) int { return int(s.TeamOf[seat]) },
}

// TeamState is the state of [Teams].
type TeamState struct {
	TeamOf [4]uint8            // by seat: 1 or 2, and 0 for an empty seat
	Scouts instep.Table[Scout] `instep:"near=20"`
}

// A Scout is a player's piece in [Teams].
type Scout struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position"`
}

// TeamInput is the input of [Teams].
type TeamInput struct {
	Walk int8 `instep:"min=-1,max=1"`
}

func stepTeams(s *TeamState, f *instep.Frame[TeamInput]) {
	for i, presence := range f.Seats {
		switch seat := instep.Seat(i); presence {
		case instep.Joined:
			s.TeamOf[seat] = s.smallerTeam()
			base := fixed.Vec2{X: fixed.Int(100 * int64(s.TeamOf[seat]))}
			s.Scouts.AddFor(seat, Scout{Owner: seat, Pos: base})
		case instep.Left:
			s.TeamOf[seat] = 0
		}
	}
	for id, scout := range s.Scouts.All() {
		scout.Pos.X += fixed.Int(int64(f.Inputs[scout.Owner].Walk))
		if f.Seats[scout.Owner] == instep.Left {
			s.Scouts.Remove(id)
		}
	}
}

func (s *TeamState) smallerTeam() uint8 {
	var size [3]int
	for _, team := range s.TeamOf {
		size[team]++
	}
	if size[2] < size[1] {
		return 2
	}
	return 1
}
