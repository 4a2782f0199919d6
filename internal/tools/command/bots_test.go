package command_test

import (
	"bufio"
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/tools/command"
)

func TestBotsPlayRecordedInputsAgainstServe(t *testing.T) {
	t.Setenv("INSTEP_SECRET", "")
	var played atomic.Bool
	spied := arena.Game
	spied.Step = func(s *arena.State, f *instep.Frame[arena.Input]) {
		arena.Game.Step(s, f)
		if f.Inputs[0].Turn == 7 && f.Inputs[1].Turn == -7 {
			played.Store(true)
		}
	}
	d := newDesk(t, spied)
	d.write("a.jsonl", `{"Turn": 7}`)
	d.write("b.jsonl", `{"Turn": -7}`)

	ctx, stop := context.WithCancel(t.Context())
	out, stdout := io.Pipe()
	go func() {
		defer stdout.Close()
		command.Run(ctx, []instep.AnyGame{arena.Game}, strings.Fields("instep serve --listen 127.0.0.1:0"), stdout, io.Discard)
	}()
	defer func() { _, _ = io.Copy(io.Discard, out) }() // until it has stopped
	defer stop()
	line, _ := bufio.NewReader(out).ReadString('\n')

	url := strings.TrimPrefix(line, "listening on ")
	d.run("bots --players 2 --duration 2s --mode lockstep --simulate off --inputs *.jsonl --json --url "+url, 0, `"agree": true`, `"final_tick": 60`)
	if !played.Load() {
		t.Error("no tick had both files' inputs")
	}
}
