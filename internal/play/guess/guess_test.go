package guess

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/state/rules"
)

var _ player.Guesser = (*Guesser)(nil)

type pad struct {
	Stick   [1]int8 `instep:"min=-50,max=50"`
	Aim     fixed.Angle
	Buttons uint8
	Jump    bool    `instep:"press"`
	Orders  []uint8 `instep:"queue,max=2"`
	Say     string  `instep:"max=4"`
}

func gameOf[I any](tickRate int) *rules.Rules {
	r, err := rules.Of(instep.Game[struct{ N uint8 }, I]{
		Name: "test", Version: "1", Seats: 2, TickRate: tickRate,
		Init: func(*struct{ N uint8 }, instep.Setup) error { return nil },
		Step: func(*struct{ N uint8 }, *instep.Frame[I]) {},
	})
	if err != nil {
		panic(err)
	}
	return r
}

var game = gameOf[pad](30)

// tapper pushes the stick and two buttons for three ticks in every twelve, and
// turns steadily, through zero.
func tapper(tick int) pad {
	in := pad{Aim: fixed.Angle(tick) << 27, Jump: true, Orders: []uint8{1}, Say: "hi"}
	if tick%12 < 3 {
		in.Stick[0], in.Buttons = 50, 0b101
	}
	return in
}

// holder pushes for much longer, and never turns.
func holder(tick int) pad { return pad{Stick: [1]int8{int8(tick / 100 % 2 * 50)}} }

func run(habit func(int) pad, ticks int) (inputs [][]byte) {
	for tick := range ticks {
		in := habit(tick)
		inputs = append(inputs, game.Input.Encode(nil, unsafe.Pointer(&in)))
	}
	return inputs
}

func train(t testing.TB, habit func(int) pad) *Model {
	m, err := Train(game, [][][]byte{run(habit, 1200)})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// watch shows a guesser some inputs, and returns its guess some ticks after the last.
func watch(g *Guesser, seat instep.Seat, inputs [][]byte, age int) (in pad) {
	for tick, input := range inputs {
		g.Observe(seat, instep.Tick(tick+1), input)
	}
	b, _ := g.Guess(nil, seat, inputs[len(inputs)-1], age)
	game.Input.Decode(unsafe.Pointer(&in), b)
	return in
}

func TestForeseesAHabit(t *testing.T) {
	m := train(t, tapper)
	var guessed, repeated [3]float64
	add := func(errors *[3]float64, got, want pad) {
		for i, off := range [...]float64{float64(got.Stick[0] - want.Stick[0]), float64(int32(got.Aim - want.Aim)), float64(got.Buttons) - float64(want.Buttons)} {
			errors[i] += off * off
		}
	}
	for seen := 121; seen < 121+32; seen++ {
		for age := 1; age <= m.horizon; age++ {
			got, want := watch(m.NewGuesser(), 0, run(tapper, seen), age), tapper(seen-1+age)
			add(&guessed, got, want)
			add(&repeated, tapper(seen-1), want)
			if got.Jump || len(got.Orders) > 0 || got.Say != "hi" || got.Buttons != 0 && got.Buttons != 0b101 {
				t.Fatalf("guessed %+v", got)
			}
		}
	}
	for i, name := range []string{"stick", "aim", "buttons"} {
		if guessed[i] > repeated[i]/3 {
			t.Errorf("the squared error of the %s is %.2f of that of repeating", name, guessed[i]/repeated[i])
		}
	}
}

func TestAdaptsToEachSeatAndLeavesTheModel(t *testing.T) {
	m := train(t, holder)
	g, before := m.NewGuesser(), m.Encode()
	if known, stranger := watch(g, 0, run(tapper, 1203), 5), watch(g, 1, run(tapper, 3), 5); known.Stick[0] > 15 || stranger.Stick[0] < 40 {
		t.Errorf("at the end of a tap: %d for a known tapper, %d for a stranger", known.Stick[0], stranger.Stick[0])
	}
	if !bytes.Equal(m.Encode(), before) {
		t.Error("the model changed")
	}
}

func TestLeavesToTheGameWhatItCannotKnow(t *testing.T) {
	g, inputs := train(t, tapper).NewGuesser(), run(tapper, 2)
	g.Observe(0, 1, inputs[0])
	for name, c := range map[string]struct {
		seat instep.Seat
		last []byte
		age  int
	}{"another seat": {1, inputs[0], 1}, "another last input": {0, inputs[1], 1}, "an old input": {0, inputs[0], 8}} {
		if b, ok := g.Guess(nil, c.seat, c.last, c.age); ok {
			t.Errorf("%s: guessed %x", name, b)
		}
	}
}

func TestWarmGuesserDoesNotAllocate(t *testing.T) {
	g, inputs := train(t, tapper).NewGuesser(), run(holder, 300)
	var tick instep.Tick
	var b []byte
	if n := testing.AllocsPerRun(250, func() {
		tick++
		g.Observe(0, tick, inputs[tick])
		b, _ = g.Guess(b[:0], 0, inputs[tick], 3)
	}); n != 0 || len(b) == 0 {
		t.Errorf("%v allocations a tick, for %x", n, b)
	}
}

func TestTrainSaysWhatIsMissing(t *testing.T) {
	if _, err := Train(game, [][][]byte{run(tapper, 9), nil}); err == nil || !strings.Contains(err.Error(), "9 ticks") {
		t.Errorf("a short run: %v", err)
	}
	type presses struct {
		Jump bool `instep:"press"`
	}
	if _, err := Train(gameOf[presses](30), nil); err == nil || !strings.Contains(err.Error(), "nothing to learn") {
		t.Errorf("an input of presses: %v", err)
	}
}

// The file was trained on the tapper. One that no longer acts so needs a new version.
const golden = "testdata/tapper.model"

func TestGoldenFile(t *testing.T) {
	m, err := ReadFile(game, golden)
	if err != nil {
		t.Fatal(err)
	}
	if file, _ := os.ReadFile(golden); !bytes.Equal(m.Encode(), file) {
		t.Error("the file does not come back as it was")
	}
	got, want := watch(m.NewGuesser(), 0, run(tapper, 50), 2), watch(train(t, tapper).NewGuesser(), 0, run(tapper, 50), 2)
	if got.Stick != want.Stick || got.Buttons != want.Buttons || max(got.Aim, want.Aim)-min(got.Aim, want.Aim) > 1<<16 {
		t.Errorf("guessed %+v; a fresh model guesses %+v", got, want)
	}
}

func sign(b []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clone(b), crc32.ChecksumIEEE(b))
}

func TestBadFilesSayWhy(t *testing.T) {
	file := train(t, tapper).Encode()
	with := func(i int, b byte) []byte { return slices.Concat(file[:i], []byte{b}, file[i+1:]) }
	for want, c := range map[string]struct {
		game *rules.Rules
		file []byte
	}{
		"not a model":           {game, []byte(`{"Forward":0}`)},
		"format 2":              {game, with(len(magic), 2)},
		"damaged":               {game, with(100, ^file[100])},
		"cut":                   {game, file[:len(file)/2]},
		"wrong size":            {game, sign(file)},
		"another input type":    {gameOf[struct{ X int8 }](30), file},
		"for 30 ticks a second": {gameOf[pad](60), file},
	} {
		path := filepath.Join(t.TempDir(), "m")
		if err := os.WriteFile(path, c.file, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFile(c.game, path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q and the path", err, want)
		}
	}
}

func TestLargestModelFitsItsLimit(t *testing.T) {
	if size := len(newModel(gameOf[struct{ Axes [100]int16 }](rules.MaxTickRate)).Encode()); size > maxFile {
		t.Errorf("%d bytes", size)
	}
}

// FuzzModel writes over a good file and mends its checksum.
func FuzzModel(f *testing.F) {
	file, inputs := train(f, tapper).Encode(), run(tapper, 14)
	f.Add(uint16(0), []byte(magic))
	f.Add(uint16(26), bytes.Repeat([]byte{0xff}, 6000))
	f.Add(uint16(26), bytes.Repeat([]byte{0, 0, 0x80, 0x7f}, 1500))
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		b := slices.Clone(file[:len(file)-crc32.Size])
		copy(b[int(at)%len(b):], patch)
		for _, file := range [][]byte{patch, sign(b)} {
			if m, err := Decode(game, file); err == nil {
				if in := watch(m.NewGuesser(), 0, inputs, 3); in.Jump || in.Buttons&^0b101 != 0 || in.Say != "hi" {
					t.Fatalf("guessed %+v", in)
				}
			}
		}
	})
}
