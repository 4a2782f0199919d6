// Package release has the tests that hold a release to its word: nothing that was
// promised has gone, and every sample in the manual works. See docs/releases.md.
package release
