// Package upgrade has the tests that run the last release beside today's code: they play in the
// same matches, on each other's servers, and today's server takes over the release's data.
// .ci/upgrade builds both and runs these tests.
package upgrade
