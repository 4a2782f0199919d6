// Package release has the tests of the promises that a release makes: nothing that was
// promised has gone, and every sample in the manual works. See docs/reference/releases.md.
package release
