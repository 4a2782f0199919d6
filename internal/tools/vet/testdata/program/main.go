// This program changes a variable that a game in another package reads.
package main

import (
	"os"

	"github.com/instep/instep/internal/tools/vet/testdata/faulty"
	"github.com/instep/instep/internal/tools/vet/testdata/physics"
)

func main() {
	physics.Gravity = int64(len(os.Args)) // want `writes package variable physics.Gravity, which the rules read.*physics.Fall`
	println(faulty.Game.Name)
}
