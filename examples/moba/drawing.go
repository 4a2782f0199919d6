package moba

import "embed"

// Drawing is the battle arena's browser front end, for cli.WithDrawing.
//
//go:embed web
var Drawing embed.FS
