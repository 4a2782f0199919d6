// Package sdk holds the source of the Unity package, for the command that writes a new
// game in C#. A game has no need to import it.
package sdk

import "embed"

// Unity holds the files that Unity needs of the folder unity.
//
//go:embed unity/Runtime* unity/Unity* unity/Editor* unity/package.json* unity/*.md*
var Unity embed.FS
