// Rig is the Go side of the C# SDK's tests. Beside the usual commands for its
// games, it has three of its own:
//
//	rig vectors DIR      writes what the SDK must agree with
//	rig proxy URL        stands before a server, and delays and loses its packets
//	rig play URL MATCH   plays coins as a Go client, and prints its last tick and hash
package main

import (
	"log"
	"os"

	"github.com/instep/instep/cli"
	"github.com/instep/instep/examples/swarm"
)

func main() {
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "vectors":
		writeVectors(args[1])
	case len(args) == 2 && args[0] == "proxy":
		proxy(args[1])
	case len(args) == 3 && args[0] == "play":
		play(args[1], args[2])
	default:
		cli.Main(coins, awkward, parade, swarm.Game)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
