// Package trace plays a seat without a person: from a file of recorded inputs,
// or else by the game's Bot.
package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/instep/instep/internal/state/schema"
)

// Limits on a file of inputs, in bytes.
const (
	maxFile = 256 << 20
	maxLine = 1 << 20
)

// A Trace is one seat's recorded inputs, a tick each. It is never empty, and
// never changed, so feeds may share it.
type Trace []tick

// A tick is one input, split into what is held down and its commands.
type tick struct {
	held     []byte // encoded, without presses and orders
	commands []command
}

// A command is one press or order.
type command struct {
	field int
	value []byte
}

// set splits an input into its commands and the rest. It overwrites scratch.
func (t *tick) set(plan *schema.InputPlan, in, scratch unsafe.Pointer) {
	t.commands = t.commands[:0]
	plan.Commands(in, func(field int, value []byte) { t.commands = append(t.commands, command{field, bytes.Clone(value)}) })
	plan.Hold(scratch, in)
	t.held = plan.Encode(t.held[:0], scratch)
}

// Load reads the JSON Lines files that match the patterns, in the order of
// their names. A pattern that matches nothing is an error.
func Load(plan *schema.InputPlan, patterns []string) ([]Trace, error) {
	var names []string
	for _, pattern := range patterns {
		if _, err := os.Stat(pattern); err == nil { // a name may hold [ or *
			names = append(names, pattern)
			continue
		}
		matches, err := filepath.Glob(pattern)
		if err != nil {
			return nil, fmt.Errorf("inputs %q: %w", pattern, err)
		} else if len(matches) == 0 {
			return nil, fmt.Errorf("inputs %q: no file matches", pattern)
		}
		names = append(names, matches...)
	}
	slices.Sort(names)
	var traces []Trace
	for _, name := range slices.Compact(names) {
		t, err := loadFile(plan, name)
		if err != nil {
			return nil, err
		}
		traces = append(traces, t)
	}
	return traces, nil
}

func loadFile(plan *schema.InputPlan, name string) (Trace, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("inputs %q is a folder: name its files, as in %q", name, filepath.Join(name, "*.jsonl"))
	} else if err == nil && info.Size() > maxFile {
		return nil, fmt.Errorf("%s: a file of inputs may have at most %d MiB", name, maxFile>>20)
	}
	return Read(plan, name, io.LimitReader(f, maxFile))
}

// Read reads one JSON object a line, and skips blank lines. Fields that a
// line leaves out are zero. An error starts with name and the line's number.
func Read(plan *schema.InputPlan, name string, r io.Reader) (Trace, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	var trace Trace
	number, scratch := 1, plan.New()
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		in := plan.New()
		if err := decode(plan.Root, in, line); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
		trace = append(trace, tick{})
		trace[len(trace)-1].set(plan, in, scratch)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the line is longer than %d MiB: write one input a line", name, number, maxLine>>20)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(trace) == 0:
		return nil, fmt.Errorf("%s has no inputs: write one a line, such as %s", name, plan.Root.AppendJSON(nil, plan.New()))
	}
	return trace, nil
}
