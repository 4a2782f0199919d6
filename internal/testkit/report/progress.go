package report

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

const (
	progressAfter = 500 * time.Millisecond // so that a short run shows none
	progressEvery = 100 * time.Millisecond
	eraseLine     = "\r\x1b[K"
)

// Progress is a line on a terminal that says how far a long run has come.
type Progress struct {
	terminal io.Writer // nil if there is none
	next     time.Time
	shown    bool
}

// NewProgress returns a line that stays silent unless w is a terminal.
func NewProgress(w io.Writer) *Progress {
	if f, ok := w.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		return new(Progress)
	}
	return &Progress{terminal: w, next: time.Now().Add(progressAfter)}
}

// Show says how much game time has been played. It may be called at any rate.
func (p *Progress) Show(done, total time.Duration) {
	if p.terminal == nil || total <= 0 || time.Now().Before(p.next) {
		return
	}
	p.next, p.shown = time.Now().Add(progressEvery), true
	fmt.Fprintf(p.terminal, "%splayed %v of %v (%.0f%%)", eraseLine, done.Round(time.Second), total, 100*done.Seconds()/total.Seconds())
}

// Clear erases the line.
func (p *Progress) Clear() {
	if p.shown {
		p.shown = false
		fmt.Fprint(p.terminal, eraseLine)
	}
}
