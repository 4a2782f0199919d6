// Package recipes holds five very small games. Each one solves a problem that many games
// have, and docs/guides/recipes.md explains them.
package recipes
