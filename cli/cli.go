//go:build !js && !instep_native

package cli

import (
	"io/fs"
	"os"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/tools/command"
	"github.com/instep/instep/internal/tools/page"
)

// Main runs the command in os.Args with the games linked in, and exits.
func Main(games ...instep.AnyGame) {
	os.Exit(command.Main(games))
}

// WithDrawing gives a game, for [Main], its own look and controls in a browser.
// files holds a JavaScript module named draw.js, at its top or in one folder,
// beside whatever that loads. Without one, the page shows the game's position
// fields as dots. docs/guides/browser.md says what draw.js may export.
func WithDrawing(game instep.AnyGame, files fs.FS) instep.AnyGame {
	return page.Drawn{AnyGame: game, Files: files}
}
