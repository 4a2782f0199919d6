package csharp

import (
	"bytes"
	"fmt"
	"strings"
)

// A writer lays out C# source.
type writer struct {
	bytes.Buffer
	depth int
}

func (w *writer) line(format string, args ...any) {
	if format != "" {
		w.WriteString(strings.Repeat("    ", w.depth))
	}
	fmt.Fprintf(w, format+"\n", args...)
}

// open writes a line and starts a block under it.
func (w *writer) open(format string, args ...any) {
	w.line(format, args...)
	w.line("{")
	w.depth++
}

// close ends a block, with what follows its brace.
func (w *writer) close(tail string) {
	w.depth--
	w.line("}%s", tail)
}
