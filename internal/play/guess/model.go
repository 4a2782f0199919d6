package guess

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"

	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

const (
	magic   = "instepgm"
	version = 1
	maxFile = 1 << 20

	headerSize = 18

	minTicks = 100
	// maxWeight is the most ticks that a model counts for, however many it was
	// trained on, so that a player's own habits can outweigh it.
	maxWeight = 20_000
)

// A Model is what was learned from some recordings. It never changes, so clients may share one.
type Model struct {
	plan    *schema.InputPlan
	header  header
	horizon int // ticks
	fields  []field
	fits    []fit // by field
}

// A header follows the magic in a model's file. Then come the sums of all fits as
// float32s, and the CRC-32 of all before it. Everything is little-endian.
type header struct {
	Version  uint8
	TickRate uint8
	Input    uint64 // the fingerprint of the input's type
	Ticks    uint64 // that it was trained on
}

func newModel(r *rules.Rules) *Model {
	m := &Model{
		plan: r.Input, header: header{Version: version, TickRate: uint8(r.TickRate), Input: schema.Fingerprint(r.Input.Root)},
		horizon: max(1, r.TickRate/4), fields: appendFields(nil, r.Input.Root, 0, min(1, 30/float64(r.TickRate))),
	}
	for range m.fields {
		m.fits = append(m.fits, newFit(m.horizon))
	}
	return m
}

// Train learns from runs of play. A run is one player's encoded inputs, one a tick.
func Train(r *rules.Rules, runs [][][]byte) (*Model, error) {
	m, in := newModel(r), r.Input.New()
	if len(m.fields) == 0 {
		return nil, fmt.Errorf("there is nothing to learn: the input of %s has no number that a player holds, and presses and orders are never guessed", r.Name)
	}
	for _, run := range runs {
		tracks := make([]track, len(m.fields))
		for i := range tracks {
			tracks[i] = newTrack(&m.fields[i], m.fits[i], m.horizon)
		}
		for _, input := range run {
			m.plan.Decode(in, input)
			for i := range tracks {
				tracks[i].observe(in, 1)
			}
		}
		m.header.Ticks += uint64(len(run))
	}
	if m.header.Ticks < minTicks {
		return nil, fmt.Errorf("%d ticks of input are too few to learn from: give at least %d, and better some minutes of play", m.header.Ticks, minTicks)
	}
	scale := min(1, maxWeight/float64(m.header.Ticks))
	for sum := range m.sums {
		*sum = float64(float32(*sum * scale))
	}
	return m, nil
}

func (m *Model) sums(yield func(*float64) bool) {
	for _, f := range m.fits {
		for sum := range f.sums {
			if !yield(sum) {
				return
			}
		}
	}
}

// String describes the model in a few words.
func (m *Model) String() string {
	return fmt.Sprintf("%d input fields, up to %d ticks ahead, learned from %d ticks", len(m.fields), m.horizon, m.header.Ticks)
}

// Encode returns the model's file.
func (m *Model) Encode() []byte {
	b := append([]byte(magic), m.header.Version, m.header.TickRate)
	b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, m.header.Input), m.header.Ticks)
	for sum := range m.sums {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(*sum)))
	}
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// Decode reads a model's file, which must be for a game with this input and tick rate.
func Decode(r *rules.Rules, file []byte) (*Model, error) {
	const retrain = "make it again with replay train"
	m := newModel(r)
	b, ok := bytes.CutPrefix(file, []byte(magic))
	if !ok || len(b) < headerSize {
		return nil, errors.New("not a model of guesses: make one with replay train")
	}
	h := header{Version: b[0], TickRate: b[1], Input: binary.LittleEndian.Uint64(b[2:]), Ticks: binary.LittleEndian.Uint64(b[10:])}
	switch end := len(file) - crc32.Size; {
	case h.Version != version:
		return nil, fmt.Errorf("the model has format %d, and this build reads format %d: %s", h.Version, version, retrain)
	case crc32.ChecksumIEEE(file[:end]) != binary.LittleEndian.Uint32(file[end:]):
		return nil, errors.New("the model is cut or damaged: " + retrain)
	case h.Input != m.header.Input:
		return nil, fmt.Errorf("the model is for another input type than that of %s %s: %s", r.Name, r.Version, retrain)
	case h.TickRate != m.header.TickRate:
		return nil, fmt.Errorf("the model is for %d ticks a second, and %s has %d: %s", h.TickRate, r.Name, r.TickRate, retrain)
	case len(file) != len(m.Encode()):
		return nil, errors.New("the model has the wrong size: " + retrain)
	}
	m.header, b = h, b[headerSize:]
	for sum := range m.sums {
		*sum, b = float64(math.Float32frombits(binary.LittleEndian.Uint32(b))), b[4:]
	}
	return m, nil
}

// ReadFile reads and decodes a model's file.
func ReadFile(r *rules.Rules, path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	file, err := io.ReadAll(io.LimitReader(f, maxFile))
	if err != nil {
		return nil, err
	}
	m, err := Decode(r, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
