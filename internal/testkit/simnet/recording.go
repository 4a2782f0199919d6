package simnet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/instep/instep/internal/play/impair"
)

// Limits on a recorded link.
const (
	maxLines  = 10_000_000
	maxLength = 24 * time.Hour
)

// Load reads the recorded links that c names. A link can take only conditions
// that have been loaded.
func (n *Network) Load(c Conditions) error {
	for _, name := range [...]string{c.UpTrace, c.DownTrace} {
		if name == "" || n.recordings[name] != nil {
			continue
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		n.recordings[name], err = readRecording(name, file)
		file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// readRecording reads Mahimahi's format: a time in milliseconds on each line.
func readRecording(name string, r io.Reader) (*impair.Recording, error) {
	var slots []time.Duration
	var last time.Duration
	lines, line := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), 1
	for ; lines.Scan(); line++ {
		if line > maxLines {
			return nil, fmt.Errorf("%s:%d: a recorded link may have at most %d lines: use a shorter one", name, line, maxLines)
		}
		text := strings.TrimSpace(lines.Text())
		if text == "" {
			continue
		}
		ms, err := strconv.ParseInt(text, 10, 64)
		if err != nil || ms < 0 || ms > maxLength.Milliseconds() {
			return nil, fmt.Errorf("%s:%d: %.40q is not a time: each line must be a whole number of milliseconds, from 0 to %d", name, line, text, maxLength.Milliseconds())
		}
		at := time.Duration(ms) * time.Millisecond
		if at < last {
			return nil, fmt.Errorf("%s:%d: %d comes after %d: the times must be in order", name, line, ms, last.Milliseconds())
		}
		slots, last = append(slots, at), at
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the line is too long: each line must be one time in milliseconds", name, line)
	case err != nil:
		return nil, err
	case last == 0:
		return nil, fmt.Errorf("%s:%d: the file ends with no time above 0: a recorded link repeats after its last time, so it needs one", name, max(line-1, 1))
	}
	return &impair.Recording{Slots: slots}, nil
}
