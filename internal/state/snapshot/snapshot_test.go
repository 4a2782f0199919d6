package snapshot

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/schema"
)

type world struct {
	Name  string
	Units instep.Table[[]int16]
}

func sample(t testing.TB) (*schema.Plan, *schema.State, []byte) {
	plan, err := schema.Compile(reflect.TypeFor[world]())
	if err != nil {
		t.Fatal(err)
	}
	s := plan.New()
	w := (*world)(s.Ptr)
	w.Name = "a world"
	w.Units.Add([]int16{1, -2})
	plan.Seal(s)
	packed, err := Of(plan, s)
	if err != nil {
		t.Fatal(err)
	}
	return plan, s, packed
}

func TestUnpackUndoesPackAndRefusesAnyCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := bytes.Repeat(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"), rapid.IntRange(1, 300).Draw(t, "times"))
		packed := Pack(want)
		if got, err := Unpack(packed); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %x, %v", got, err)
		}
		if _, err := Unpack(packed[:rapid.IntRange(0, len(packed)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("a cut snapshot was unpacked")
		}
	})
}

func TestLargestNoiseFitsMaxPacked(t *testing.T) {
	noise := make([]byte, schema.MaxState)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	packed := Pack(noise)
	if got, err := Unpack(packed); len(packed) > MaxPacked || !bytes.Equal(got, noise) {
		t.Errorf("packed to %d bytes of at most %d; %v", len(packed), MaxPacked, err)
	}
}

func TestFalseLengths(t *testing.T) {
	body := Pack(make([]byte, 100))[1:]
	for size, want := range map[uint64]string{99: "does not hold", 101: "does not hold", schema.MaxState + 1: "at most"} {
		if _, err := Unpack(append(binary.AppendUvarint(nil, size), body...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("100 bytes that claim %d: %v", size, err)
		}
	}
}

func TestLoadUndoesOf(t *testing.T) {
	plan, want, packed := sample(t)
	if got, err := Load(plan, packed); err != nil || plan.Hash(got) != plan.Hash(want) {
		t.Errorf("another state came back, or %v", err)
	}
	if _, err := Load(plan, Pack([]byte{200})); err == nil || !strings.Contains(err.Error(), "does not fit") {
		t.Errorf("another game's state: %v", err)
	}
}

func FuzzSnapshot(f *testing.F) {
	plan, _, packed := sample(f)
	encoded, _ := Unpack(packed)
	f.Add(packed)
	f.Add(encoded)
	f.Fuzz(func(t *testing.T, b []byte) {
		for _, packed := range [][]byte{b, Pack(b)} {
			s, err := Load(plan, packed)
			if err != nil {
				continue
			}
			packed, _ = Of(plan, s)
			if again, err := Load(plan, packed); err != nil || plan.Hash(again) != plan.Hash(s) {
				t.Fatalf("a loaded state does not survive packing: %v", err)
			}
		}
	})
}
