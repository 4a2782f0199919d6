package demo

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const logEvery = 10 * time.Second

// A Status is a line that is kept up to date on a terminal, and is printed now
// and then anywhere else. What is written to it goes above the line.
type Status struct {
	To io.Writer

	mu      sync.Mutex
	shown   bool // on a terminal
	printed time.Time
}

// Show replaces the line.
func (s *Status) Show(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if width := widthOf(s.To); width > 0 {
		s.erase()
		fmt.Fprintf(s.To, "%.*s", width-1, line)
		s.shown = true
	} else if time.Since(s.printed) > logEvery {
		fmt.Fprintln(s.To, line)
		s.printed = time.Now()
	}
}

// Clear erases the line.
func (s *Status) Clear() { _, _ = s.Write(nil) }

func (s *Status) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	return s.To.Write(b)
}

func (s *Status) erase() {
	if s.shown {
		fmt.Fprint(s.To, "\r\x1b[K")
	}
	s.shown = false
}

// widthOf returns 0 for anything but a terminal.
func widthOf(w io.Writer) (width int) {
	if f, ok := w.(*os.File); ok {
		width, _, _ = term.GetSize(int(f.Fd()))
	}
	return width
}
