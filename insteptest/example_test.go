package insteptest_test

import (
	"fmt"
	"log"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/insteptest"
)

func ExampleRun() {
	report, err := insteptest.Run(arena.Game, insteptest.Scenario{
		Mode:     new(instep.FrameSync),
		Duration: 30 * time.Second,
		Network:  insteptest.Network{RTT: 100 * time.Millisecond, Loss: 0.05},
		Faults: []insteptest.Fault{
			{At: 10 * time.Second, Seat: 1, Kind: "restart", For: 5 * time.Second},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("agree:", report.Agree, "at tick", report.FinalTick)
	fmt.Println("seat 1 came back from", report.Seats[1].RecoveredFrom)
	// Output:
	// agree: true at tick 900
	// seat 1 came back from disk
}

func ExamplePlay() {
	wifi, err := insteptest.Preset("wifi")
	if err != nil {
		log.Fatal(err)
	}
	pressed, heard := false, 0
	scenario := insteptest.Scenario{Players: 2, Duration: 5 * time.Second, Network: wifi}
	_, err = insteptest.Play(arena.Game, scenario, func(now time.Duration, c *client.Client[arena.State, arena.Input]) (in arena.Input) {
		if c.Seat() == 0 && now > time.Second && !pressed {
			in.Dash, pressed = true, true
		}
		for e := range c.Events() {
			if c.Seat() == 1 && e.Kind == arena.EventDash && e.Phase == client.Predicted {
				heard++
			}
		}
		return in
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("dashes that seat 1 heard:", heard)
	// Output: dashes that seat 1 heard: 1
}

func ExampleReadScenario() {
	scenario, err := insteptest.ReadScenario("../examples/scenarios/desync.toml")
	if err != nil {
		log.Fatal(err)
	}
	report, err := insteptest.Run(arena.Game, scenario)
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range report.Desyncs {
		fmt.Printf("seat %d, %s, repaired: %v\n", d.Seat, d.Field, d.Repaired)
	}
	// Output: seat 2, Ships[3].Health, repaired: true
}
