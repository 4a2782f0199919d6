// A race for coins. `go run . demo` plays it in a browser, and `go run . --help`
// lists the other commands.
package main

import (
	"embed"

	"github.com/instep/instep/cli"
)

//go:embed draw.js
var drawing embed.FS

func main() { cli.Main(cli.WithDrawing(Game, drawing)) }
