// Instep serves, simulates, checks and replays matches. It has the example
// games linked in, and relays any other.
package main

import (
	"github.com/instep/instep/cli"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/moba"
	"github.com/instep/instep/examples/shooter"
	"github.com/instep/instep/examples/swarm"
)

func main() {
	cli.Main(
		cli.WithDrawing(arena.Game, arena.Drawing),
		cli.WithDrawing(swarm.Game, swarm.Drawing),
		cli.WithDrawing(moba.Game, moba.Drawing),
		cli.WithDrawing(shooter.Game, shooter.Drawing),
	)
}
