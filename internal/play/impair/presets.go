package impair

import (
	"fmt"
	"strings"
	"time"
)

// A Preset is a kind of link that players have.
type Preset struct {
	Name  string // for a flag or a scenario file
	Title string // for a button
	Conditions
}

const ms = time.Millisecond

// Presets go from best to worst. They are typical values, not measurements.
var Presets = []Preset{
	{"perfect", "Perfect", Conditions{}},
	{"wifi", "Wi-Fi", Conditions{RTT: 40 * ms, Jitter: 5 * ms, Loss: 0.01, Blip: 200 * ms, BlipEvery: 10 * time.Second}},
	{"4g", "4G", Conditions{RTT: 70 * ms, Jitter: 15 * ms, Loss: 0.01, Burst: 2, Up: 250_000, Down: 1_000_000, Queue: 256 << 10}},
	{"train", "Train", Conditions{
		RTT: 150 * ms, Jitter: 40 * ms, Loss: 0.05, Burst: 4, Up: 16_000, Down: 48_000, Blip: 1500 * ms, BlipEvery: 20 * time.Second,
	}},
}

// Named returns the conditions of a preset, given its name or its title in any case.
func Named(name string) (Conditions, error) {
	var names []string
	for _, p := range Presets {
		if strings.EqualFold(name, p.Name) || strings.EqualFold(name, p.Title) {
			return p.Conditions, nil
		}
		names = append(names, p.Name)
	}
	return Conditions{}, fmt.Errorf("unknown preset %.40q: use one of %s", name, strings.Join(names, ", "))
}
