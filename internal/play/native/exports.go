//go:build instep_native

package native

// calls.c gives each function its public name. They are described where C programmers read them:
// in functions.h of package clib.

/*
#include <stdbool.h>
#include <stdint.h>
#include "types.h"
*/
import "C"

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/bridge"
	"github.com/instep/instep/internal/protocol/clock"
)

//export instep_go_abi_version
func instep_go_abi_version() C.int { return ABIVersion }

//export instep_go_layout
func instep_go_layout() (layout uint64) {
	code(func() error {
		game, err := theGame()
		if err == nil {
			layout = game.Rules.Layout
		}
		return err
	})
	return layout
}

//export instep_go_join
func instep_go_join(request *C.instep_request, options *C.instep_options, out *uint64) C.int {
	return open(out, func(game *bridge.Game) (any, error) {
		r, requestErr := requestOf(request)
		o, optionsErr := optionsOf(options)
		if err := cmp.Or(requestErr, optionsErr); err != nil {
			return nil, err
		}
		return game.Join(r, o)
	})
}

//export instep_go_connect
func instep_go_connect(ticket *C.char, options *C.instep_options, out *uint64) C.int {
	return open(out, func(game *bridge.Game) (any, error) {
		o, err := optionsOf(options)
		if err != nil {
			return nil, err
		} else if ticket == nil {
			return nil, errNull("the ticket")
		}
		return game.Connect([]byte(C.GoString(ticket)), o)
	})
}

func milliseconds(n C.uint32_t) time.Duration { return time.Duration(n) * time.Millisecond }

func requestOf(c *C.instep_request) (bridge.Request, error) {
	if c == nil {
		return bridge.Request{}, errNull("the request")
	}
	options, err := bytesAt("options", unsafe.Pointer(c.options), uint64(c.options_size))
	r := bridge.Request{
		URL: C.GoString(c.url), Match: C.GoString(c.match), Player: C.GoString(c.player), Token: C.GoString(c.token),
		Spectate: bool(c.spectate), Referee: bool(c.referee), Delay: milliseconds(c.delay_ms), Options: bytes.Clone(options),
	}
	if mode := C.GoString(c.mode); mode != "" && err == nil {
		r.Mode = new(instep.Mode)
		err = r.Mode.UnmarshalText([]byte(mode))
	}
	return r, err
}

func optionsOf(c *C.instep_options) (bridge.Options, error) {
	if c == nil {
		return bridge.Options{}, nil
	}
	model, err := bytesAt("model", unsafe.Pointer(c.model), uint64(c.model_size))
	return bridge.Options{
		SnapshotDir: C.GoString(c.snapshot_dir), Transport: C.GoString(c.transport), Model: bytes.Clone(model),
		InputDelay: int(c.input_delay), SendRate: int(c.send_rate), InterpDelay: milliseconds(c.interp_delay_ms),
		CatchUpBudget: milliseconds(c.catch_up_budget_ms), Lean: clock.Lean(c.lean), ManualReady: bool(c.manual_ready),
	}, err
}

//export instep_go_update
func instep_go_update(handle uint64, input unsafe.Pointer) C.int {
	return with(handle, func(c *bridge.Client, _ *object) error {
		var image []byte
		if game, _ := theGame(); input != nil {
			image = unsafe.Slice((*byte)(input), game.Input.Size)
		}
		return c.Update(time.Now(), image, resolve)
	})
}

// resolve follows a pointer in the caller's input.
func resolve(address uint64, size int) []byte {
	b, _ := bytesAt("", *(*unsafe.Pointer)(unsafe.Pointer(&address)), uint64(size))
	return b
}

// source is what a client and a replay have in common.
type source interface {
	Events() []byte
	Close()
}

//export instep_go_view
func instep_go_view(handle uint64, out *unsafe.Pointer) C.int {
	return read(handle, out, func(s source) []byte {
		if replay, ok := s.(*bridge.Replay); ok {
			return replay.State()
		}
		return s.(*bridge.Client).State(bridge.Picture)
	})
}

//export instep_go_confirmed
func instep_go_confirmed(handle uint64, out *unsafe.Pointer) C.int {
	return read(handle, out, func(c *bridge.Client) []byte { return c.State(bridge.Confirmed) })
}

//export instep_go_predicted
func instep_go_predicted(handle uint64, out *unsafe.Pointer) C.int {
	return read(handle, out, func(c *bridge.Client) []byte { return c.State(bridge.Predicted) })
}

//export instep_go_take_events
func instep_go_take_events(handle uint64, out *unsafe.Pointer) C.int {
	return read(handle, out, source.Events)
}

//export instep_go_take_messages
func instep_go_take_messages(handle uint64, out *unsafe.Pointer) C.int {
	return read(handle, out, (*bridge.Client).Messages)
}

//export instep_go_get_status
func instep_go_get_status(handle uint64, out *unsafe.Pointer) C.int {
	return read(handle, out, (*bridge.Client).Status)
}

//export instep_go_get_stats
func instep_go_get_stats(handle uint64, out *unsafe.Pointer) C.int {
	return read(handle, out, (*bridge.Client).Stats)
}

//export instep_go_get_ticket
func instep_go_get_ticket(handle uint64, out *unsafe.Pointer) C.int {
	if out == nil {
		return code(func() error { return errNull("the place for the ticket") })
	}
	*out = nil
	return with(handle, func(c *bridge.Client, o *object) error {
		ticket, err := c.Ticket()
		if err == nil {
			o.ticket = allocate(o.ticket, len(ticket)+1)
			o.ticket[copy(o.ticket, ticket)] = 0
			*out = unsafe.Pointer(&o.ticket[0])
		}
		return err
	})
}

//export instep_go_ready
func instep_go_ready(handle uint64) C.int {
	return with(handle, func(c *bridge.Client, _ *object) error {
		c.Ready()
		return nil
	})
}

//export instep_go_network_changed
func instep_go_network_changed(handle uint64) C.int {
	return with(handle, func(c *bridge.Client, _ *object) error {
		c.NetworkChanged()
		return nil
	})
}

//export instep_go_set_paused
func instep_go_set_paused(handle uint64, paused bool) C.int {
	return with(handle, func(c *bridge.Client, _ *object) error { return c.SetPaused(paused) })
}

//export instep_go_send
func instep_go_send(handle uint64, data unsafe.Pointer, size uint64, to unsafe.Pointer, count uint64) C.int {
	return with(handle, func(c *bridge.Client, _ *object) error {
		message, dataErr := bytesAt("data", data, size)
		seats, seatsErr := bytesAt("to", to, count)
		if err := cmp.Or(dataErr, seatsErr); err != nil || to != nil && count == 0 {
			return err
		}
		return c.Send(bytes.Clone(message), slices.Clone(unsafe.Slice((*instep.Seat)(to), len(seats))))
	})
}

//export instep_go_close
func instep_go_close(handle uint64) C.int { return release(handle, source.Close) }

//export instep_go_disconnect
func instep_go_disconnect(handle uint64) C.int { return release(handle, (*bridge.Client).Drop) }

//export instep_go_disconnect_all
func instep_go_disconnect_all() {
	handles.Lock()
	all := slices.Collect(maps.Keys(handles.objects))
	handles.Unlock()
	for _, handle := range all {
		release(handle, func(s source) {
			if c, ok := s.(*bridge.Client); ok {
				c.Drop()
			} else {
				s.Close()
			}
		})
	}
}

//export instep_go_replay_open
func instep_go_replay_open(data unsafe.Pointer, size uint64, out *uint64) C.int {
	return open(out, func(game *bridge.Game) (any, error) {
		file, err := bytesAt("data", data, size)
		if err != nil {
			return nil, err
		}
		return game.OpenReplay(file)
	})
}

//export instep_go_replay_seek
func instep_go_replay_seek(handle uint64, tick float64) C.int {
	return with(handle, func(r *bridge.Replay, _ *object) error { return r.Seek(tick) })
}

//export instep_go_replay_verify
func instep_go_replay_verify(handle uint64, budget C.uint32_t) C.int {
	return with(handle, func(r *bridge.Replay, _ *object) error { return r.Verify(milliseconds(budget)) })
}

//export instep_go_replay_get_status
func instep_go_replay_get_status(handle uint64, out *unsafe.Pointer) C.int {
	return read(handle, out, (*bridge.Replay).Status)
}
