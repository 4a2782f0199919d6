package page

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// A Go program carries the name of each function and the line of each instruction, for stack
// traces. The linker has no flag to leave them out, and they are a tenth of the download.
// Their format is the runtime's own (see runtime/symtab.go), so only that of one Go is touched.
const (
	knownGo      = "go1.26"
	versionLabel = "\x08language\x01\x02Go" // in the section "producers", before the length of Go's version

	tableMagic = "\xf1\xff\xff\xff\x00\x00\x01\x08"
	// Offsets of 64-bit words in the table's header.
	headerFuncCount, headerNames, headerPCTables, headerFuncs = 8, 32, 56, 64
	// Offsets of 32-bit words in a function's record. Its PC data follows it.
	funcName, funcPCSP, funcPCFile, funcPCLine, funcPCDataCount, funcUnit, funcStartLine, funcSize = 4, 16, 20, 24, 28, 32, 36, 44
	// funcID is a byte that is not 0 for a function that the runtime treats specially, and may know by name.
	funcID = 40
	// Two kinds of PC data that no function needs. One is for preempting a goroutine at any
	// instruction, which WebAssembly never does. The other marks stale arguments in a stack trace.
	unsafePoints, liveArguments = 0, 3
)

// Stripped returns a client that is smaller, since its stack traces have no names or
// lines in Go's standard library and in instep's internals. The functions of module, and
// of all other modules, keep theirs. A client built by another Go than 1.26 is returned as it is.
func (c Client) Stripped(module string) Client {
	_, producers, _ := bytes.Cut(c.Wasm, []byte(versionLabel))
	if len(producers) == 0 || !bytes.HasPrefix(producers[1:], []byte(knownGo)) {
		return c
	}
	stripped := bytes.Clone(c.Wasm)
	// joinData has made the table one run of bytes. The runtime's code has the magic too, so take the last.
	at := bytes.LastIndex(stripped, []byte(tableMagic))
	if at >= 0 && strip(&funcTable{data: stripped[at:]}, func(name string) bool { return isLibrary(name, module) }) {
		c.Wasm = stripped
	}
	return c
}

func isLibrary(function, module string) bool {
	function, _, _ = strings.Cut(function, "[") // type arguments
	top, _, nested := strings.Cut(function, "/")
	if !nested {
		top, _, _ = strings.Cut(top, ".")
	}
	own, _, _ := strings.Cut(module, "/")
	return strings.HasPrefix(function, internals) || !strings.Contains(top, ".") && top != "main" && top != own
}

// strip takes the lines and names from some functions, and zeroes the tables that no
// function uses any more. The runtime then prints "?" and 0. It reports false, and leaves
// t half changed, if the table is not as expected.
func strip(t *funcTable, drop func(name string) bool) bool {
	names, tables, funcs := t.word(headerNames), t.word(headerPCTables), t.word(headerFuncs)
	if tables > funcs || funcs > len(t.data) || names > tables {
		return false
	}
	used := make([]byte, funcs-tables)
	var unnamed [][]byte
	for i := 0; i < t.word(headerFuncCount) && !t.bad; i++ {
		f := funcs + t.word(funcs+8*i+4)
		name, _, _ := bytes.Cut(t.data[min(names+t.word(f+funcName), tables):tables], []byte{0})
		if drop(string(name)) {
			t.zero(f+funcPCFile, f+funcPCLine, f+funcUnit, f+funcStartLine)
			if t.word(f+funcID)&0xff == 0 {
				t.zero(f + funcName)
				unnamed = append(unnamed, name)
			}
		}
		fields := []int{f + funcPCSP, f + funcPCFile, f + funcPCLine}
		for k := range min(t.word(f+funcPCDataCount), 64) {
			if k == unsafePoints || k == liveArguments {
				t.zero(f + funcSize + 4*k)
			}
			fields = append(fields, f+funcSize+4*k)
		}
		for _, field := range fields {
			if at := t.word(field); at >= len(used) {
				return false
			} else if at > 0 {
				copy(used[at:], pcTable(t.data[tables+at:funcs]))
			}
		}
	}
	copy(t.data[tables:], used)
	for _, name := range unnamed {
		clear(name)
	}
	return !t.bad
}

// pcTable returns the table at the start of b: pairs of varints, which a zero ends unless it comes first.
func pcTable(b []byte) []byte {
	size := 0
	for size < len(b) && (size == 0 || b[size] != 0) {
		for range 2 {
			_, n := binary.Uvarint(b[size:])
			size = min(size+max(n, 1), len(b))
		}
	}
	return b[:size]
}

// A funcTable is the runtime's table of functions, and whatever follows it.
type funcTable struct {
	data []byte
	bad  bool // something was out of range
}

// word reads 32 bits, which is also all that the header's 64-bit words hold.
func (t *funcTable) word(at int) int {
	if at < 0 || at+4 > len(t.data) {
		t.bad = true
		return 0
	}
	return int(binary.LittleEndian.Uint32(t.data[at:]) & (1<<31 - 1))
}

func (t *funcTable) zero(words ...int) {
	for _, at := range words {
		if t.word(at) != 0 {
			clear(t.data[at : at+4])
		}
	}
}
