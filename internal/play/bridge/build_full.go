//go:build !instep_playonly

package bridge

// PlayOnly is true under the build tag instep_playonly, which the page of build web uses. The
// linker then leaves out replays, guess models and the calls for testing, and they give [ErrPlayOnly].
const PlayOnly = false
