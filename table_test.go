package instep

import (
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep/internal/base/rowid"
)

// TestTableMatchesAMap also keeps a pointer to every row from the moment it is
// added, and edits the table in the middle of loops over it.
func TestTableMatchesAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table Table[ID]
		if room := rapid.IntRange(0, 12).Draw(t, "room"); room > 0 {
			table.store = &store[ID]{rows: make([]ID, 0, room)} // as the engine leaves it
		}
		model := map[ID]*ID{}
		var last ID
		var given []ID
		var counts [3]uint32
		seats := rapid.IntRange(0, len(counts)).Draw(t, "seats")
		edit := func(t *rapid.T) {
			for range rapid.IntRange(0, 4).Draw(t, "edits") {
				if rapid.Bool().Draw(t, "add") {
					seat, want := NoSeat, last+1
					if n := rapid.IntRange(0, seats).Draw(t, "seat"); n < seats {
						counts[n]++
						seat, want = Seat(n), 1<<31+ID(n)<<24+ID(counts[n])
					} else {
						last++
					}
					if id := table.AddFor(seat, want); id != want {
						t.Fatalf("AddFor(%d) gave ID %d, want %d", seat, id, want)
					}
					model[want], given = table.Get(want), append(given, want)
				} else if ids := slices.Sorted(maps.Keys(model)); len(ids) > 0 {
					id := rapid.SampledFrom(ids).Draw(t, "remove")
					table.Remove(id)
					table.Remove(id)
					delete(model, id)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"edit": edit,
			"loop": func(t *rapid.T) {
				ahead := slices.Sorted(maps.Keys(model))
				for id, row := range table.All() {
					if len(ahead) == 0 || id != ahead[0] || row != model[id] {
						t.Fatalf("All gave row %d, with %v to come", id, ahead)
					}
					edit(t)
					ahead = slices.DeleteFunc(ahead[1:], func(id ID) bool { return model[id] == nil })
				}
				if len(ahead) > 0 {
					t.Fatalf("All missed %v", ahead)
				}
			},
			"": func(t *rapid.T) {
				if table.Len() != len(model) {
					t.Fatalf("Len is %d, want %d", table.Len(), len(model))
				}
				for _, id := range append(given, 0, last+1, 1<<31) {
					if row := table.Get(id); row != model[id] || row != nil && *row != id {
						t.Fatalf("Get(%d) is %p, want %p holding its ID", id, row, model[id])
					}
				}
			},
		})
	})
}

func TestTableForgetsRemovedRows(t *testing.T) {
	var table Table[int32]
	keeper := table.Get(table.Add(7))
	for range 100_000 {
		if id := table.Add(0); id > 21 {
			table.Remove(id - 20)
		}
	}
	if slots := cap(table.store.ids); slots > 128 {
		t.Errorf("%d rows take %d slots", table.Len(), slots)
	}
	if table.Get(1) != keeper || *keeper != 7 {
		t.Error("the first row moved")
	}
}

func TestTableNeverWrapsItsIDs(t *testing.T) {
	table := Table[bool]{&store[bool]{issued: rowid.Issued{Last: math.MaxUint32 - 1}}}
	if id := table.Add(true); id != math.MaxUint32 || table.Get(id) == nil {
		t.Fatalf("the last ID is %d", id)
	}
	defer func() {
		if recover() == nil {
			t.Error("Add went past the last ID")
		}
	}()
	table.Add(true)
}

func BenchmarkTableGet(b *testing.B) {
	for name, keepOneIn := range map[string]ID{"dense": 1, "sparse": 10} {
		b.Run(name, func(b *testing.B) {
			var table Table[int64]
			for table.Len() < 5000 {
				if id := table.Add(1); id%keepOneIn != 0 {
					table.Remove(id)
				}
			}
			r := NewRand(1)
			for b.Loop() {
				*table.Get(ID(1+r.Below(5000)) * keepOneIn)++
			}
		})
	}
}

func TestAddForRefusesWhatWouldRepeatAnID(t *testing.T) {
	with := func(issued rowid.Issued) *Table[bool] { return &Table[bool]{&store[bool]{issued: issued}} }
	for name, add := range map[string]func(){
		"a seat that no match has": func() { new(Table[bool]).AddFor(128, true) },
		"a seat's last ID":         func() { with(rowid.Issued{BySeat: []uint32{rowid.MaxCount}}).AddFor(0, true) },
		"Add has passed 2^31":      func() { with(rowid.Issued{Last: 1 << 31}).AddFor(0, true) },
		"Add would reach 2^31":     func() { with(rowid.Issued{Last: 1<<31 - 1, BySeat: []uint32{1}}).Add(true) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			add()
		})
	}
}
