// Package hook is what the root package and package rules share and a game
// never names: a game with its types erased, and the engine's side of a frame.
package hook

import "reflect"

// Game is a game without its type parameters.
type Game struct {
	State, Input reflect.Type
	// Code calls the game's functions through untyped pointers. Its methods
	// use the root package's types, so package rules declares the interface.
	Code any
}

// Erase takes an instep.AnyGame; a nil one gives the zero Game. The root
// package sets it, which keeps the method behind it out of the public API.
var Erase func(game any) Game
