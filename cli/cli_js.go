package cli

import (
	"io/fs"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/browser"
)

// Main hands the games to the web page that loaded the program, and never returns.
func Main(games ...instep.AnyGame) { browser.Main(games) }

// WithDrawing returns the game as it is: the page fetches its drawing from the server.
func WithDrawing(game instep.AnyGame, _ fs.FS) instep.AnyGame { return game }
