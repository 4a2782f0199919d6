package shooter

import "embed"

// Drawing is the shooter's browser front end, for cli.WithDrawing.
//
//go:embed web
var Drawing embed.FS
