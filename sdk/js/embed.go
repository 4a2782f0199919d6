// Package js holds the source of the JavaScript package, for the commands that serve
// and write web pages. A game has no need to import it.
package js

import "embed"

// Files holds the folder lib.
//
//go:embed lib
var Files embed.FS
