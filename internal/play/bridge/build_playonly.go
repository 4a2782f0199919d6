//go:build instep_playonly

package bridge

// PlayOnly is described in build_full.go.
const PlayOnly = true
