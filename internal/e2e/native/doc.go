// Package native has the tests of `build native`: C programs that use the library against a real
// server. They need C compilers, SDL2 and Xvfb, which .ci/native installs.
package native
