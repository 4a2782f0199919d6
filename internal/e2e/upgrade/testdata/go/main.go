// This program uses only what the release has, and is built against both it and today's code.
//
//	player NAME URL MATCH [URL MATCH]...
//
// It plays each match to its end, and prints for each: the match, the final tick and hash, and the
// counts of its desyncs and missed inputs.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/examples/arena"
)

func main() {
	var playing sync.WaitGroup
	for at := range slices.Chunk(os.Args[2:], 2) {
		playing.Go(func() {
			if err := play(os.Args[1], at[0], at[1]); err != nil {
				log.Fatalf("%s: %v", at[1], err)
			}
		})
	}
	playing.Wait()
}

func play(name, url, match string) error {
	ticket, err := client.Join(context.Background(), url, arena.Game, client.Request{Match: match, Player: name})
	if err != nil {
		return err
	}
	c, err := client.Dial(context.Background(), arena.Game, ticket, client.Options{})
	if err != nil {
		return err
	}
	defer c.Close()
	dice := instep.NewRand(1)
	var input arena.Input
	for now := range time.Tick(20 * time.Millisecond) {
		err = c.Update(now, input)
		if err != nil {
			break
		}
		if view := c.View(); view != nil {
			input = arena.Game.Bot(view, c.Seat(), &dice)
		}
	}
	outcome := c.Status().Outcome
	if _, tick := c.Confirmed(); !errors.Is(err, client.ErrMatchOver) || tick != outcome.Tick {
		return fmt.Errorf("it ended at tick %d with %+v: %w", tick, outcome, err)
	}
	fmt.Println(match, outcome.Tick, outcome.Hash, c.Stats().Desyncs, c.Stats().InputsMissed)
	return nil
}
