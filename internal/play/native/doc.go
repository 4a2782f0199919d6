// Package native binds package bridge to C. Built as a library with a game and the tag
// instep_native, it is what `build native` writes. It only converts arguments and results.
package native

import _ "embed"

// Types is the C source of the structs that a caller fills in, for the library's header.
//
//go:embed types.h
var Types string

// ABIVersion rises when functions or fields are added. None is ever changed or removed, so a
// library works with every program that was built for its version or a lower one.
const ABIVersion = 1
