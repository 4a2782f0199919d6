// Package browser binds package bridge to JavaScript. Compiled to WebAssembly with a game,
// it is what sdk/js loads. It only converts arguments and results.
package browser
