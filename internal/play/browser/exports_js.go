package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"syscall/js"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/bridge"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/state/flat"
	"github.com/instep/instep/internal/state/rules"
)

// version is that of the calls between this package and sdk/js/lib/engine.js.
const version = 1

// An object is a game, a client or a replay that JavaScript holds by a handle.
type object interface {
	// call runs a method. The result is a value for js.ValueOf, an image, an object or a task.
	call(method string, args []js.Value) (any, error)
}

// A task is work that may block, so JavaScript gets a promise for it.
type task func() error

// handles holds the objects that JavaScript has not released.
type handles struct {
	objects map[int]object
	last    int
}

// Main offers the games to the JavaScript that loaded the program, and never returns.
func Main(games []instep.AnyGame) {
	h := &handles{objects: map[int]object{0: program(games)}}
	js.Global().Call("instepReady", version, js.FuncOf(h.call))
	select {}
}

// call takes a handle, a method's name and its arguments. Go cannot throw, so it returns an Error.
func (h *handles) call(_ js.Value, args []js.Value) any {
	result, err := h.dispatch(args[0].Int(), args[1].String(), args[2:])
	if err != nil {
		return errorOf(err)
	}
	switch result := result.(type) {
	case []byte: // JavaScript reads an image where it lies, and Go's heap does not move
		return uintptr(unsafe.Pointer(unsafe.SliceData(result)))
	case object:
		h.last++
		h.objects[h.last] = result
		return h.last
	case task:
		return promise(result)
	}
	return result
}

func (h *handles) dispatch(handle int, method string, args []js.Value) (_ any, err error) {
	defer rules.Catch(&err) // such as an argument of the wrong type
	if method == "release" {
		delete(h.objects, handle)
		return nil, nil
	}
	return h.objects[handle].call(method, args)
}

func promise(work task) js.Value {
	executor := js.FuncOf(func(_ js.Value, settle []js.Value) any {
		go func() {
			if err := work(); err != nil {
				settle[1].Invoke(errorOf(err))
			} else {
				settle[0].Invoke()
			}
		}()
		return nil
	})
	defer executor.Release()
	return js.Global().Get("Promise").New(executor)
}

func errorOf(err error) js.Value {
	e := js.Global().Get("Error").New(err.Error())
	e.Set("code", int(bridge.CodeOf(err)))
	return e
}

// bytesOf copies a Uint8Array.
func bytesOf(array js.Value) []byte {
	b := make([]byte, array.Length())
	js.CopyBytesToGo(b, array)
	return b
}

func milliseconds(v js.Value) time.Duration {
	return time.Duration(v.Float() * float64(time.Millisecond))
}

var errNoMethod = errors.New("the WebAssembly does not have this call: build it with the same version of instep as the JavaScript package")

// A program is the games that were given to cli.Main.
type program []instep.AnyGame

// call opens the game of a name, or the first if the name is empty.
func (p program) call(_ string, args []js.Value) (any, error) {
	name := args[0].String()
	var names []string
	for _, g := range p {
		opened, err := bridge.NewGame(g, nil)
		if err != nil {
			return nil, err
		}
		if name == "" || name == opened.Rules.Name {
			return game{opened}, nil
		}
		names = append(names, opened.Rules.Name)
	}
	return nil, fmt.Errorf("the WebAssembly has no game %q: it has %q", name, names)
}

type game struct{ *bridge.Game }

func (g game) call(method string, args []js.Value) (any, error) {
	switch method {
	case "describe":
		return g.describe()
	case "join":
		req, err := requestOf(args[0])
		if err != nil {
			return nil, err
		}
		c, err := g.Join(req, optionsOf(args[1]))
		return &client{Client: c}, err
	case "connect":
		c, err := g.Connect([]byte(args[0].String()), optionsOf(args[1]))
		return &client{Client: c}, err
	case "openReplay":
		if bridge.PlayOnly {
			return nil, bridge.ErrPlayOnly
		}
		r, err := g.OpenReplay(bytesOf(args[0]))
		return replay{r}, err
	}
	return nil, errNoMethod
}

func (g game) describe() (string, error) {
	r := g.Rules
	text, err := json.Marshal(struct {
		Name, Version, Mode string
		Seats, TickRate     int
		State, Input        *flat.Type
		Records             any
		Codes               []string
	}{r.Name, r.Version, r.Mode.String(), r.Seats, r.TickRate, g.State, g.Input, bridge.Records, bridge.CodeNames()})
	return string(text), err
}

// requestOf and optionsOf take objects in which game.js has set every field.
func requestOf(v js.Value) (bridge.Request, error) {
	req := bridge.Request{
		URL: v.Get("url").String(), Match: v.Get("match").String(), Player: v.Get("player").String(), Token: v.Get("token").String(),
		Spectate: v.Get("spectate").Bool(), Referee: v.Get("referee").Bool(),
		Delay: milliseconds(v.Get("delay")), Options: bytesOf(v.Get("options")), Mode: new(instep.Mode),
	}
	return req, req.Mode.UnmarshalText([]byte(v.Get("mode").String()))
}

func optionsOf(v js.Value) bridge.Options {
	return bridge.Options{
		InputDelay: v.Get("inputDelay").Int(), SendRate: v.Get("sendRate").Int(),
		InterpDelay: milliseconds(v.Get("interpDelay")), CatchUpBudget: milliseconds(v.Get("catchUpBudget")),
		Lean: clock.Lean(v.Get("lean").Int()), SnapshotDir: v.Get("storage").String(), ManualReady: v.Get("manualReady").Bool(),
		Transport: v.Get("transport").String(), Model: bytesOf(v.Get("model")),
	}
}
