//go:build instep_native

package cli

import (
	"io/fs"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/native"
)

// Main offers the games to the program that has loaded this one as a C library, and never returns.
func Main(games ...instep.AnyGame) { native.Main(games) }

// WithDrawing returns the game, since a C library draws nothing.
func WithDrawing(game instep.AnyGame, _ fs.FS) instep.AnyGame { return game }
