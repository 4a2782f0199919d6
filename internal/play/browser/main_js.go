package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"syscall/js"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// A tab is what the page's engine.js calls. It has a match or a replay open, or neither.
type tab struct {
	games  []instep.AnyGame
	rules  *rules.Rules
	screen *Screen
	live   *Live
	replay *Replay
	buffer js.Value // an ArrayBuffer, for the screen's bytes
}

// A method answers a call from the page. A result that is not a js.Value goes as JSON.
type method func(args []js.Value) (any, error)

// Main offers the games to the page, and never returns.
func Main(games []instep.AnyGame) {
	t := &tab{games: games, buffer: js.Global().Get("ArrayBuffer").New(0)}
	exports := map[string]any{}
	for name, m := range map[string]method{
		"choose": t.choose, "join": promised(t.join), "openReplay": t.openReplay, "close": promised(t.close),
		"update": t.update, "seek": t.seek, "state": t.state, "points": t.points,
		"impair": t.impair, "newDevice": promised(t.newDevice), "corrupt": t.corrupt,
	} {
		exports[name] = js.FuncOf(func(_ js.Value, args []js.Value) any { return toJS(m(args)) })
	}
	js.Global().Call("instepReady", exports)
	select {}
}

func toJS(result any, err error) js.Value {
	if v, ok := result.(js.Value); ok && err == nil {
		return v
	}
	var text []byte
	if err == nil {
		text, err = json.Marshal(result)
	}
	if err == nil {
		return js.ValueOf(string(text))
	}
	thrown := js.Global().Get("Error").New(err.Error())
	if errors.Is(err, session.ErrFull) {
		thrown.Set("name", "full")
	}
	return thrown
}

// promised lets a method block, which a call from JavaScript must not.
func promised(m method) method {
	return func(args []js.Value) (any, error) {
		promise := js.Global().Get("Promise").Call("withResolvers")
		go func() {
			if result, err := m(args); err != nil {
				promise.Call("reject", toJS(nil, err))
			} else {
				promise.Call("resolve", toJS(result, nil))
			}
		}()
		return promise.Get("promise"), nil
	}
}

func (t *tab) choose(args []js.Value) (any, error) {
	for _, game := range t.games {
		r, err := rules.Of(game)
		if err != nil {
			return nil, err
		}
		if r.Name == args[0].String() {
			t.rules = r
			return Describe(r), nil
		}
	}
	return nil, fmt.Errorf("the browser client has no game %q: build the program again", args[0].String())
}

func (t *tab) join(args []js.Value) (_ any, err error) {
	var req Request
	if err := json.Unmarshal([]byte(args[0].String()), &req); err != nil {
		return nil, err
	}
	t.live, err = Join(context.Background(), js.Global().Get("location").Get("origin").String(), "instep", t.rules, req)
	return nil, err
}

func (t *tab) openReplay(args []js.Value) (_ any, err error) {
	data := make([]byte, args[0].Length())
	js.CopyBytesToGo(data, args[0])
	t.replay, err = OpenReplay(t.rules, data)
	return t.replay, err
}

func (t *tab) close([]js.Value) (any, error) {
	if t.live != nil {
		t.live.Close()
	}
	t.live, t.replay, t.screen = nil, nil, NewScreen(t.rules)
	return nil, nil
}

func (t *tab) update(args []js.Value) (any, error) {
	return t.live.Update(time.Now(), args[0].String(), args[1].Bool())
}

func (t *tab) seek(args []js.Value) (any, error) { return t.replay.Seek(args[0].Float()) }

func (t *tab) impair(args []js.Value) (any, error) {
	ms := func(v js.Value) time.Duration { return time.Duration(v.Int()) * time.Millisecond }
	t.live.Impair(session.Impairment{RTT: ms(args[0]), Jitter: ms(args[1]), Loss: args[2].Float(), Cut: args[3].Bool()})
	return nil, nil
}

func (t *tab) newDevice([]js.Value) (any, error) { return nil, t.live.NewDevice() }

func (t *tab) corrupt(args []js.Value) (any, error) {
	field, err := t.live.Corrupt(args[0].String())
	return js.ValueOf(field), err
}

func (t *tab) view() *schema.State {
	if t.replay != nil {
		return t.replay.View()
	}
	return t.live.View()
}

func (t *tab) state([]js.Value) (any, error) {
	state := t.view()
	if state == nil {
		return js.Null(), nil
	}
	return t.dataView(t.screen.State(state)), nil
}

func (t *tab) points(args []js.Value) (any, error) {
	state := t.view()
	switch args[0].String() {
	case "final":
		state, _ = t.live.Confirmed()
	case "predicted":
		state, _ = t.live.Predicted()
	}
	return t.dataView(t.screen.Points(state)), nil
}

// dataView copies b to JavaScript, where it is good until the next call.
func (t *tab) dataView(b []byte) js.Value {
	if t.buffer.Get("byteLength").Int() < len(b) {
		t.buffer = js.Global().Get("ArrayBuffer").New(2 * len(b))
	}
	js.CopyBytesToJS(js.Global().Get("Uint8Array").New(t.buffer), b)
	return js.Global().Get("DataView").New(t.buffer, 0, len(b))
}
