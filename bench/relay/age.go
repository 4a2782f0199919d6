//go:build linux

package relay

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
)

// An Age is what a relayed match costs when it has run for some time.
type Age struct {
	Age time.Duration `json:"age_ns"`
	CPU float64       `json:"cpu_us"`  // of the room and its journal, per player-tick
	KB  float64       `json:"heap_kb"` // live, per player
}

// Ages plays a match up to each age, in virtual time and with no sockets. Then
// the matches take turns at a second of play, and the median one is reported.
func Ages(dir string, traces []Trace, ages ...time.Duration) ([]Age, error) {
	disk, err := store.OpenDisk(dir, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer disk.Close()
	tables, took, shared := make([]*table, len(ages)), make([][]time.Duration, len(ages)), new(room.Scratch)
	for i, age := range ages {
		tables[i], err = newTable(disk, fmt.Sprint(i), traces, shared)
		if err != nil {
			return nil, err
		}
		tables[i].play(age)
	}
	const turns = 21
	for range turns {
		for i, t := range tables {
			took[i] = append(took[i], t.play(time.Second))
		}
	}
	results := make([]Age, len(ages))
	for i, t := range tables {
		if played := t.tally.delivered.Load(); played < t.tally.inputs.Load()*Seats*9/10 || played == 0 {
			err = errors.Join(err, fmt.Errorf("the match of %v lost its players", ages[i]))
		}
		err = errors.Join(err, t.journal.Close(ever))
		before := liveHeap()
		t.room, t.journal, t.work = nil, nil, nil
		slices.Sort(took[i])
		results[i] = Age{ages[i], took[i][turns/2].Seconds() * 1e6 / (Seats * TickRate), float64(before-liveHeap()) / 1000 / Seats}
	}
	runtime.KeepAlive(tables)
	return results, err
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // for what pools hold
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// A table is a room wired straight to its seats.
type table struct {
	room     *room.Room
	journal  store.Journal
	gate     *link.Gate
	traces   []Trace
	tally    tally
	tick     instep.Tick
	work     []func() (then func())
	seats    [Seats]*seat
	up, down [Seats]link.Tape
}

func newTable(disk store.Store, id string, traces []Trace, scratch *room.Scratch) (t *table, err error) {
	spec := match.Spec{ID: id, Game: "arena", Simulate: match.Off, TickRate: TickRate, Seats: Seats, Settings: match.Defaults()}
	t = &table{gate: link.NewGate(disk.Secret()), traces: traces}
	t.tally.measuring = func() bool { return true }
	t.journal, err = disk.Create(ever, spec)
	if err != nil {
		return nil, err
	}
	t.room, err = room.New(0, room.Config{
		Spec: spec, Rand: rand.Reader, Journal: t.journal, Scratch: scratch,
		Go:   func(work func() func()) { t.work = append(t.work, work) },
		Send: func(to link.Addr, packet []byte) { t.down[to.Via].AppendMessage(packet) },
	})
	for i := 0; i < Seats && err == nil; i++ {
		var claims link.Claims
		claims, err = t.room.Seat(0, instep.Player{ID: fmt.Sprint(i)}, false)
		claims.Expires = time.Now().Add(time.Hour)
		key, sealed := t.gate.Issue(claims, rand.Reader)
		t.seats[i] = newSeat(key, sealed, t.up[i].AppendMessage, &t.tally)
	}
	return t, err
}

// play returns how long the server's side took.
func (t *table) play(length time.Duration) (took time.Duration) {
	for range clock.Rate(TickRate).Floor(length) {
		t.tick++
		now := clock.Rate(TickRate).At(t.tick)
		for i, s := range t.seats {
			drain(&t.down[i], func(packet []byte) { s.receive(now, packet) })
			s.play(now, t.traces[i%len(t.traces)].at(int(t.tick)+97*i))
		}
		began := time.Now()
		for i := range t.seats {
			drain(&t.up[i], func(packet []byte) { t.receive(now, link.Addr{Via: uint64(i)}, packet) })
		}
		for ; len(t.work) > 0; t.work = t.work[1:] {
			t.work[0]()()
		}
		t.room.Advance(now)
		t.journal.Commit()
		t.room.Flush(now)
		took += time.Since(began)
	}
	return took
}

func (t *table) receive(now time.Duration, from link.Addr, packet []byte) {
	if _, _, sealed := link.Route(packet); sealed {
		t.room.Receive(now, from, packet)
	} else if caller, reply, _ := t.gate.Handshake(time.Now(), from, packet); caller != nil {
		t.room.Admit(now, caller)
	} else {
		t.room.Send(from, reply)
	}
}

func drain(t *link.Tape, take func(packet []byte)) {
	for b := t.Slice(t.Start(), t.End()); len(b) > 0; {
		packet, size, _ := link.SplitMessage(b, link.MaxPacket)
		take(packet)
		b = b[size:]
	}
	t.Cut(t.End())
}
