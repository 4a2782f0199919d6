package player

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// These tests take each part of a Player alone. Those of package player_test play whole matches.

const ms = time.Millisecond

// A fakeServer is an uplink that keeps what it is told.
type fakeServer struct {
	told       [][]byte
	acked      uint64 // how many messages have arrived
	connection int
	hurried    bool
}

func (s *fakeServer) tell(m wire.Message) uint64 {
	s.told = append(s.told, slices.Clone(new(wire.Coder).Encode(m)))
	return uint64(len(s.told))
}

func (s *fakeServer) delivered(end uint64) bool { return end <= s.acked }

func (s *fakeServer) hurry() { s.hurried = true }

func (s *fakeServer) replier() func(wire.Message) {
	asker := s.connection
	return func(m wire.Message) {
		if s.connection == asker {
			s.tell(m)
		}
	}
}

// expect checks what the server was told from message number from on.
func (s *fakeServer) expect(t *testing.T, from int, want ...wire.Message) {
	t.Helper()
	var wanted fakeServer
	for _, m := range want {
		wanted.tell(m)
	}
	if got := s.told[from:]; !slices.EqualFunc(got, wanted.told, bytes.Equal) {
		t.Errorf("the server was told %x, want %x", got, wanted.told)
	}
}

// A counter is a game that adds up its seats' orders.
type (
	counter struct{ Total int64 }
	orders  struct {
		Add []uint8 `instep:"queue,max=1"`
	}
)

// newParts returns the parts of seat 0 in a match of two counters.
func newParts(t *testing.T, mode instep.Mode) (followerParts, *fakeServer) {
	t.Helper()
	r, err := rules.Of(instep.Game[counter, orders]{Name: "counter", Version: "1", Seats: 2, TickRate: 10, Step: func(s *counter, f *instep.Frame[orders]) {
		for _, in := range f.Inputs {
			for _, n := range in.Add {
				s.Total += int64(n)
			}
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	m, server := new(matchInfo), new(fakeServer)
	m.set(&wire.Welcome{Mode: mode, Setup: instep.Setup{Seats: 2, TickRate: 10}, StateRate: 10, MaxPrediction: time.Second, Next: 1}, Options{})
	parts := followerParts{
		rules: r, match: m, server: server, inputs: new(inputs), events: new(event.Stream),
		audit: &audit{plan: r.State, match: m, server: server}, picture: &picture{plan: r.State, match: m},
	}
	parts.inputs.init(r, m, nil)
	parts.inputs.restart()
	return parts, server
}

func counterState(parts followerParts, total int64) *schema.State {
	s := parts.rules.State.New()
	(*counter)(s.Ptr).Total = total
	return s
}

func TestAPauseRequestIsSentOnEachConnectionUntilItArrives(t *testing.T) {
	var p pause
	var server fakeServer
	p.request(true)
	p.post(&server)
	p.post(&server)
	p.restart()
	p.post(&server)
	server.acked = 2
	p.post(&server)
	p.restart()
	p.post(&server)
	server.expect(t, 0, &wire.Pause{On: true}, &wire.Pause{On: true})
}

func TestChatSendsAgainOnlyWhatTheServerLacks(t *testing.T) {
	var c chat
	var server fakeServer
	for _, text := range []string{"a", "b"} {
		if err := c.say(0, []byte(text), nil); err != nil {
			t.Fatal(err)
		}
	}
	c.post(&server)
	c.restart(1)
	c.post(&server)
	server.expect(t, 2, &wire.Chat{Serial: 2, Data: []byte("b")})
}

func TestChecksumsGoInRunsOfTicks(t *testing.T) {
	parts, server := newParts(t, instep.FrameSync)
	state := counterState(parts, 7)
	for _, tick := range []instep.Tick{1, 2, 5} {
		parts.audit.add(0, tick, state)
	}
	parts.audit.sendIfDue(sumsEvery - ms)
	server.expect(t, 0)
	parts.audit.sendIfDue(sumsEvery)
	sum := binary.LittleEndian.AppendUint16(nil, wire.Sum(parts.rules.State.Hash(state)))
	server.expect(t, 0, &wire.Sums{First: 1, Sums: slices.Concat(sum, sum)}, &wire.Sums{First: 5, Sums: sum})
}

type heldStates map[instep.Tick]string

func (h heldStates) encode(tick instep.Tick) ([]byte, error) {
	if h[tick] == "" {
		return nil, errNotHeld
	}
	return []byte(h[tick]), nil
}

func TestAnOfferGoesOnlyToTheConnectionThatAsked(t *testing.T) {
	var server fakeServer
	var later []func()
	s := snapshots{background: func(work func() func()) { later = append(later, work()) }}
	for tick := range instep.Tick(4) {
		s.ask(&wire.Ask{Tick: tick})
	}
	s.answer(&server, heldStates{1: "one", 2: "two"}, 2)
	later[0]()
	server.connection++
	later[1]()
	hash := sha256.Sum256([]byte("one"))
	server.expect(t, 0, &wire.Offer{Tick: 0}, &wire.Offer{Tick: 1, SHA256: hash[:]})
	if len(s.asks) != 1 {
		t.Errorf("%v are waiting, want that of tick 3", s.asks)
	}
}

// issueUpTo issues inputs up to a tick, and returns the ticks that got orders.
func issueUpTo(in *inputs, tick instep.Tick) (carriers []instep.Tick) {
	in.issue(new(link.Tape), nil, inputTime{clock: in.match.rate.At(tick - 1)})
	for i := range in.commands.queue.Len() {
		carriers = append(carriers, in.commands.queue.At(i).tick)
	}
	return carriers
}

func TestOrdersBehindAMissedOneAreSentAgainWithIt(t *testing.T) {
	parts, _ := newParts(t, instep.FrameSync)
	in := parts.inputs
	in.take(0, unsafe.Pointer(&orders{Add: []uint8{1, 2, 3}}), instant{})
	issueUpTo(in, 3)
	in.settle(1, true)
	in.settle(2, false)
	if got := issueUpTo(in, 5); !slices.Equal(got, []instep.Tick{4, 5}) || in.missed != 1 {
		t.Errorf("the orders are in ticks %v, and %d inputs were missed", got, in.missed)
	}
}

func TestNoOrderGoesIntoATickThatIsSettled(t *testing.T) {
	parts, _ := newParts(t, instep.StateSync)
	in := parts.inputs
	in.take(0, unsafe.Pointer(&orders{Add: []uint8{1}}), instant{})
	in.settle(6, false) // the input clock is behind, as after a cut
	issueUpTo(in, 5)
	if got := issueUpTo(in, 7); !slices.Equal(got, []instep.Tick{7}) {
		t.Errorf("the order is in tick %v", got)
	}
}

func TestAnOrderThatIsLoggedButNotFinalSurvivesACrash(t *testing.T) {
	parts, _ := newParts(t, instep.Rollback)
	in := parts.inputs
	in.take(0, unsafe.Pointer(&orders{Add: []uint8{1}}), instant{})
	issueUpTo(in, 1)
	parts.match.Next, parts.match.Chain = 2, 1 // a new connection
	in.restart()
	parts.match.Next, parts.match.Chain = 1, 0 // a new server
	in.restart()
	issueUpTo(in, 1)
	if sent := in.at(1); sent == nil || in.commands.chain != 1 {
		t.Errorf("tick 1 has %+v, and the last orders are in tick %d", sent, in.commands.chain)
	}
}

func TestALogFollowerPredictsItsOwnInputsAndCannotRepairBeforeItsLog(t *testing.T) {
	parts, _ := newParts(t, instep.Rollback)
	f := newLogFollower(parts, snapshots{}, nil, nil)
	if _, err := f.start(&wire.Start{}, true); err != nil {
		t.Fatal(err)
	}
	parts.inputs.take(0, unsafe.Pointer(&orders{Add: []uint8{5, 6}}), instant{})
	issueUpTo(parts.inputs, 2)
	shown := f.run(frame{want: instant{own: 150 * ms}, live: true})
	if state, tick := f.predicted(); tick != 2 || (*counter)(state.Ptr).Total != 11 || shown.own != 150*ms {
		t.Errorf("it shows %v, and tick %d has %+v", shown.own, tick, *(*counter)(state.Ptr))
	}
	err := f.repair(&wire.Repair{Tick: -1})
	if _, ok := f.held(); ok || !errors.Is(err, errStartOver) {
		t.Errorf("after a repair from before the log: held %v, error %v", ok, err)
	}
}

func TestAStallIsCountedOnceAndNotInAPause(t *testing.T) {
	parts, _ := newParts(t, instep.FrameSync)
	v := parts.picture
	for i, at := range []time.Duration{10, 20, 20, 20, 30, 30} {
		v.show(nil, frame{elapsed: 10 * ms}, instant{others: at * ms}, i == 5)
	}
	if v.stalls != 1 || v.stalled != 20*ms {
		t.Errorf("%d stalls of %v in all", v.stalls, v.stalled)
	}
}

func TestAChannelGivesUpAfterFiveMinutesOfHellos(t *testing.T) {
	var c channel
	c.init(0, make([]byte, link.KeySize), []byte("ticket"), rand.NewChaCha8([32]byte{}), func([]byte) {})
	now := time.Duration(0)
	for ; c.dial(now) == nil; now += 50 * ms {
		if kind, _, err := c.receive(now, []byte{0x80}); kind != ignoredPacket || err != nil {
			t.Fatalf("a bad packet gave %v, %v", kind, err)
		}
	}
	if now.Truncate(time.Second) != giveUpAfter || c.sent.Packets > 800 || int64(c.dropped) != c.received.Packets {
		t.Errorf("after %v it has sent %d hellos, and dropped %d of %d packets", now, c.sent.Packets, c.dropped, c.received.Packets)
	}
}
