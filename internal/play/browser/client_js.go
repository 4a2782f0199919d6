package browser

import (
	"slices"
	"syscall/js"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/bridge"
	"github.com/instep/instep/internal/play/impair"
	"github.com/instep/instep/internal/play/session"
)

type client struct {
	*bridge.Client
	input []byte
}

func (c *client) call(method string, args []js.Value) (any, error) {
	switch method {
	case "update":
		size := args[1].Int()
		c.input = slices.Grow(c.input[:0], size)[:size]
		js.CopyBytesToGo(c.input, args[0])
		return nil, c.Update(time.Now(), c.input, nil)
	case "updateIdle":
		return nil, c.UpdateIdle(time.Now())
	case "state":
		return c.State(bridge.Which(args[0].Int())), nil
	case "points":
		return c.Points(bridge.Which(args[0].Int())), nil
	case "events":
		return c.Events(), nil
	case "messages":
		return c.Messages(), nil
	case "status":
		return c.Status(), nil
	case "stats":
		return c.Stats(), nil
	case "waitForTicket":
		return task(c.WaitForTicket), nil
	case "ticket":
		ticket, err := c.Ticket()
		return string(ticket), err
	case "ready":
		c.Ready()
		return nil, nil
	case "networkChanged":
		c.NetworkChanged()
		return nil, nil
	case "setPaused":
		return nil, c.SetPaused(args[0].Bool())
	case "send":
		var to []instep.Seat
		for _, seat := range bytesOf(args[1]) {
			to = append(to, instep.Seat(seat))
		}
		return nil, c.Send(bytesOf(args[0]), to)
	case "close":
		return task(func() error { c.Close(); return nil }), nil
	case "drop":
		return task(func() error { c.Drop(); return nil }), nil
	}
	if bridge.PlayOnly {
		return nil, bridge.ErrPlayOnly
	}
	switch method {
	case "updateByBot":
		return nil, c.UpdateByBot(time.Now())
	case "impair":
		return nil, c.Impair(impairmentOf(args[0]))
	case "corrupt":
		return c.Corrupt(args[0].String())
	}
	return nil, errNoMethod
}

func impairmentOf(v js.Value) session.Impairment {
	return session.Impairment{Cut: v.Get("cut").Bool(), Conditions: impair.Conditions{
		RTT: milliseconds(v.Get("rtt")), Jitter: milliseconds(v.Get("jitter")), Loss: v.Get("loss").Float(), Burst: v.Get("burst").Float(),
		Up: v.Get("up").Int(), Down: v.Get("down").Int(), Queue: v.Get("queue").Int(),
		Blip: milliseconds(v.Get("blip")), BlipEvery: milliseconds(v.Get("blipEvery")),
	}}
}

type replay struct{ *bridge.Replay }

func (r replay) call(method string, args []js.Value) (any, error) {
	switch method {
	case "seek":
		return nil, r.Seek(args[0].Float())
	case "verify":
		return nil, r.Verify(milliseconds(args[0]))
	case "state":
		return r.State(), nil
	case "points":
		return r.Points(), nil
	case "events":
		return r.Events(), nil
	case "status":
		return r.Status(), nil
	case "seats":
		return r.Seats(), nil
	case "input":
		return r.Input(instep.Seat(args[0].Int())), nil
	}
	return nil, errNoMethod
}
