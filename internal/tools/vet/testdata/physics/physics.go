// Package physics knows nothing of instep, and is used by a game.
package physics

import (
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/tools/vet/testdata/physics/weather"
)

var Gravity = int64(10)

func Fall(speed int64) int64 { return speed + Gravity + drag() }

func drag() int64 { return weather.Wind() }

// Pixels is for drawing, and no rule reaches it.
func Pixels(x int64) float64 { return float64(x) / 3 }

func Sum[M ~map[K]int64, K comparable](m M) (sum int64) {
	for _, v := range m { // want `range visits a map`
		sum = sum*31 + v
	}
	return sum
}

const Dt fixed.Num = fixed.One / 30

type Tally struct{ Calls int }

var tally Tally

func Shared() *Tally { return &tally }

func (t *Tally) Self() *Tally { return t }
