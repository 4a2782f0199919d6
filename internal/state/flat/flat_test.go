package flat

import (
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

type row struct {
	Kind  uint8
	Pos   fixed.Vec2
	Empty struct{} // Go pads a struct that ends with this, and C does not
}

type world struct {
	Flag  bool
	Map   []uint16 `instep:"const"`
	Names [2]string
	Rows  instep.Table[row]
	Plain instep.Table[int32]
	Turn  fixed.Angle
}

func typeOf[T any](t testing.TB) *Type {
	plan, err := schema.Compile(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	return Of(plan.Root)
}

// The C side of a world.
type (
	cList[T any] struct{ items, count uint64 }
	cRow         struct {
		Kind uint8
		_    [7]byte
		Pos  fixed.Vec2
	}
	cWorld struct {
		Flag     bool
		_        [7]byte
		Map      cList[uint16]
		Names    [2]cList[byte]
		Rows     cList[cRow]
		RowIDs   uint64
		Plain    cList[int32]
		PlainIDs uint64
		Turn     fixed.Angle
		_        [4]byte
	}
)

func (l cList[T]) in(image []byte, base uint64) []T {
	if l.count == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&image[l.items-base])), l.count)
}

func TestImageIsLaidOutAsInC(t *testing.T) {
	var blocks int
	for name, allocate := range map[string]Allocator{"offsets": nil, "addresses": func(old []byte, size int) []byte {
		if old != nil {
			blocks--
		}
		if size == 0 {
			return nil
		}
		blocks++
		return make([]byte, size)
	}} {
		s := world{Flag: true, Map: []uint16{7, 8, 9}, Names: [2]string{"帧", ""}, Turn: 5}
		w := NewWriter(typeOf[world](t), allocate)
		for i := range 200 { // through several blocks, with and without holes in the tables
			s.Rows.Add(row{Kind: uint8(i), Pos: fixed.Vec2{Y: fixed.Num(-i)}})
			id := s.Plain.Add(int32(i))
			if i > 100 && i%3 == 0 {
				s.Plain.Remove(id - 50)
				s.Rows.Remove(id - 70)
			}
			image := w.Write(unsafe.Pointer(&s))
			var base uint64
			if allocate != nil {
				base = uint64(uintptr(unsafe.Pointer(&image[0])))
			}
			c := (*cWorld)(unsafe.Pointer(&image[0]))
			text := c.Names[0]
			text.count++
			if !c.Flag || c.Turn != 5 || !slices.Equal(c.Map.in(image, base), s.Map) || string(text.in(image, base)) != "帧\x00" || c.Names[1].count != 0 {
				t.Fatalf("%s, step %d: %+v", name, i, *c)
			}
			if int(c.Rows.count) != s.Rows.Len() || int(c.Plain.count) != s.Plain.Len() {
				t.Fatalf("%s, step %d: %d and %d rows", name, i, c.Rows.count, c.Plain.count)
			}
			for j, id := range (cList[instep.ID]{c.RowIDs, c.Rows.count}).in(image, base) {
				if got, want := c.Rows.in(image, base)[j], s.Rows.Get(id); got.Kind != want.Kind || got.Pos != want.Pos {
					t.Fatalf("%s, step %d: row %d is %+v, want %+v", name, i, id, got, want)
				}
			}
			for j, id := range (cList[instep.ID]{c.PlainIDs, c.Plain.count}).in(image, base) {
				if got, want := c.Plain.in(image, base)[j], *s.Plain.Get(id); got != want {
					t.Fatalf("%s, step %d: number %d is %d, want %d", name, i, id, got, want)
				}
			}
		}
		if n := testing.AllocsPerRun(10, func() { w.Write(unsafe.Pointer(&s)) }); n != 0 {
			t.Errorf("%s: a write allocates %v times", name, n)
		}
		w.Free()
	}
	if size := typeOf[world](t).Size; blocks != 0 || size != int(unsafe.Sizeof(cWorld{})) {
		t.Errorf("%d blocks were not freed, and the size is %d", blocks, size)
	}
}

type order struct {
	Units []uint16 `instep:"max=4"`
	Goal  fixed.Vec2
}

type input struct {
	X      int8
	Fire   bool
	Aim    [2]fixed.Angle
	Chat   string  `instep:"max=8"`
	Orders []order `instep:"queue,max=3"`
}

func inputPlan(t testing.TB) *schema.InputPlan {
	plan, err := schema.CompileInput(reflect.TypeFor[input]())
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestReadUndoesWrite(t *testing.T) {
	plan, dice := inputPlan(t), rand.New(rand.NewPCG(1, 2))
	typ := Of(plan.Root)
	w, in, out := NewWriter(typ, nil), plan.New(), plan.New()
	for i := range 300 {
		plan.Random(in, dice.Uint64)
		image := w.Write(in)
		if err := Read(typ, out, image, nil); err != nil || !slices.Equal(plan.Encode(nil, in), plan.Encode(nil, out)) {
			t.Fatalf("input %d is %+v, and was read as %+v, %v", i, (*input)(in), (*input)(out), err)
		}
		if n := testing.AllocsPerRun(1, func() { _ = Read(typ, out, image, nil) }); n != 0 {
			t.Fatalf("reading input %d again allocates %v times", i, n)
		}
	}
}

func TestBadImageIsRefused(t *testing.T) {
	typ := Of(inputPlan(t).Root)
	orders := func(items, count uint64) []byte {
		return binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(make([]byte, typ.Fields[4].Offset), items), count)
	}
	for want, image := range map[string][]byte{
		"it has 3 bytes":                        {1, 2, 3},
		"Orders has 1 items, and its pointer":   orders(1<<63, 1),
		"Orders has 2 items, and its pointer":   orders(0, 2),
		"Orders has 70000 items, and the most ": orders(0, 70_000),
	} {
		if err := Read(typ, unsafe.Pointer(new(input)), image, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	plan := inputPlan(f)
	typ := Of(plan.Root)
	f.Add(slices.Clone(NewWriter(typ, nil).Write(unsafe.Pointer(&input{Chat: "gg", Orders: []order{{Units: []uint16{1}}}}))))
	f.Fuzz(func(t *testing.T, image []byte) {
		in := plan.New()
		if Read(typ, in, image, nil) == nil && len(plan.Encode(nil, in)) > schema.MaxInput {
			t.Error("the input is too long")
		}
	})
}
