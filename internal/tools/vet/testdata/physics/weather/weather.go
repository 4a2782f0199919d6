// Package weather is two imports away from a game.
package weather

import "time"

func Wind() int64 {
	return time.Now().Unix() // want `time.Now .* use Frame.Tick.*Step > faulty.step > physics.Fall > physics.drag > weather.Wind`
}
