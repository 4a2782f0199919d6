package schema_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

func TestDocumentedSample(t *testing.T) {
	type Shot struct {
		Hot bool
		Aim fixed.Angle
	}
	type State struct {
		Round int16
		Name  string
		Pos   fixed.Vec2
		Shots instep.Table[Shot]
		Walls []uint8 `instep:"const"`
	}
	v := State{Round: -2, Name: "hi", Pos: fixed.Vec2{X: fixed.Ratio(3, 2), Y: fixed.Int(-1)}, Walls: []uint8{7, 9}}
	v.Shots.Add(Shot{Hot: true, Aim: fixed.Degrees(fixed.Int(90))})
	v.Shots.Remove(v.Shots.Add(Shot{}))
	v.Shots.Add(Shot{Aim: fixed.Degrees(fixed.Int(180))})
	p, s := stateOf(t, v)

	page, err := os.ReadFile("../../../docs/internals/encoding.md")
	if err != nil {
		t.Fatal(err)
	}
	var want []byte
	for _, line := range regexp.MustCompile(`(?m)^(?:[0-9a-f]{2} )+`).FindAllString(string(page), -1) {
		b, _ := hex.DecodeString(strings.ReplaceAll(line, " ", ""))
		want = append(want, b...)
	}
	if got := encode(t, p, s); !bytes.Equal(got, want) {
		t.Fatalf("got % x\nthe page has % x", got, want)
	}

	rest, walls := want[:len(want)-6], xxhash.Sum64(want[len(want)-6:])
	hash := xxhash.Sum64(append(binary.LittleEndian.AppendUint64(nil, walls), rest...))
	if p.Hash(s) != hash {
		t.Errorf("Hash is %016x, and by the page's method %016x", p.Hash(s), hash)
	}
	for _, h := range []uint64{xxhash.Sum64(want), walls, hash} {
		if !bytes.Contains(page, fmt.Appendf(nil, "`%016x`", h)) {
			t.Errorf("the page lacks the hash %016x", h)
		}
	}
}

// checkRows compares the encoding of rows full of noise, padding included, with
// that of encoding/binary, at lengths on each side of the encoder's batches.
func checkRows[R any](t *testing.T) {
	t.Helper()
	type state struct{ Rows []R }
	noise := instep.NewRand(1)
	for _, n := range []int{0, 1, 2, 3, 4, 5, 6, 17, 255, 256, 2730, 2731, 2732} {
		p, s := stateOf(t, state{make([]R, n)})
		rows := as[state](s).Rows
		raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(rows))), n*int(unsafe.Sizeof(rows[0])))
		for i := range raw {
			raw[i] = byte(noise.Uint64())
		}
		want, err := binary.Append(words(uint32(n)), binary.LittleEndian, rows)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(encode(t, p, s), want) || p.Hash(s) != xxhash.Sum64(want) {
			t.Fatalf("%d of %T: wrong encoding or hash", n, *new(R))
		}
		back := p.New()
		if err := p.Decode(back, want); err != nil {
			t.Fatal(err)
		}
		mustMatch(t, p, back, s)
	}
}

func TestPaddingPlaysNoPart(t *testing.T) {
	type tiny struct {
		A uint8
		B int16
	}
	checkRows[uint32](t)
	checkRows[tiny](t)
	checkRows[[3]tiny](t)
	checkRows[[5]tiny](t)
	checkRows[[11]tiny](t)
	checkRows[[70]tiny](t)
	checkRows[struct {
		A int8
		B [5]int64
		C tiny
		D [0]int64
		E fixed.Vec3
		F uint8
	}](t)
}

func TestDecodeRefuses(t *testing.T) {
	type state struct {
		Lists  [][]int64
		Table  instep.Table[struct{}]
		Engine engine `instep:"opaque"`
		Flag   bool
	}
	p, s := stateOf(t, state{Lists: [][]int64{{1}}})
	before := clone(p, s)
	for want, b := range map[string][]byte{
		"end early":                         nil,
		"Lists: a length of 4294967295":     append(words(1<<32-1, 0, 0, 0), 0),
		"Lists[]: a length of 536870912":    append(words(1, 1<<29, 0, 0, 0), 0),
		"Table: ID 0 follows 0":             append(words(0, 5, 1, 0, 0), 0),
		"Table: ID 2 follows 2":             append(words(0, 5, 2, 2, 2, 0), 0),
		"Table: ID 6 follows 0":             append(words(0, 5, 1, 6, 0), 0),
		"Engine: UnmarshalBinary: bad":      append(words(0, 0, 0, 1), 0xff, 0),
		"Engine: UnmarshalBinary panicked:": append(words(0, 0, 0, 1), 0xfe, 0),
		"Flag: a bool is 2":                 append(words(0, 0, 0, 0), 2),
		"3 bytes are left over":             words(0, 0, 0, 0, 0),
		"past the limit":                    make([]byte, schema.MaxState+1),
	} {
		var start, end runtime.MemStats
		runtime.ReadMemStats(&start)
		err := p.Decode(s, b)
		runtime.ReadMemStats(&end)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if took := end.TotalAlloc - start.TotalAlloc; took > 1<<20 {
			t.Errorf("%s: allocated %d bytes", want, took)
		}
		mustMatch(t, p, s, before)
	}
}

func TestDecodeRefusesEveryCut(t *testing.T) {
	p, s := playedWorld(t, 3, 20)
	b := encode(t, p, s)
	for n := range len(b) {
		if p.Decode(p.New(), b[:n]) == nil {
			t.Fatalf("took the first %d of %d bytes", n, len(b))
		}
	}
}

func TestStateLimit(t *testing.T) {
	type state struct{ Bytes []byte }
	p, s := stateOf(t, state{make([]byte, schema.MaxState-4)})
	if err := p.Decode(s, encode(t, p, s)); err != nil {
		t.Error(err)
	}
	as[state](s).Bytes = make([]byte, schema.MaxState-3)
	if b, err := p.Encode([]byte("kept"), s); err == nil || string(b) != "kept" {
		t.Errorf("one byte past the limit gives %d bytes and %v", len(b), err)
	}
}

// Whatever Decode takes must be canonical, and fit to play on.
func FuzzDecode(f *testing.F) {
	for ticks := range 6 {
		p, s := playedWorld(f, 1, 3*ticks)
		f.Add(encode(f, p, s))
	}
	p := compile[world](f)
	f.Fuzz(func(t *testing.T, b []byte) {
		s := p.New()
		if p.Decode(s, b) != nil {
			return
		}
		if again := encode(t, p, s); !bytes.Equal(again, b) {
			t.Fatalf("encodes again as % x", again)
		}
		mustMatch(t, p, clone(p, s), s)
		units := &as[world](s).Units
		for id, u := range units.All() {
			if units.Get(id) != u {
				t.Fatalf("row %d cannot be found", id)
			}
		}
	})
}
