// Package tomlfile reads a TOML file that a person has written.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most that a file may hold, in bytes.
const MaxSize = 1 << 20

// Read returns a file's text in UTF-8, which a byte-order mark may say it is not.
func Read(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s: the file may have at most %d MiB", name, MaxSize>>20)
	}
	return text, err
}

// Parse decodes the text of the named file. An error gives the line and column,
// but not the line's text, which may be a secret.
func Parse(name string, text []byte) (values map[string]any, err error) {
	err = toml.Unmarshal(text, &values)
	if err == nil {
		return values, nil
	}
	at, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	line, column := at.Position()
	// Curly quotes and wide spaces look right, and the parser names only their first byte.
	if lines := bytes.Split(text, []byte("\n")); line <= len(lines) && column <= len(lines[line-1]) {
		if r, size := utf8.DecodeRune(lines[line-1][column-1:]); size > 1 {
			err = fmt.Errorf("%#U cannot stand here: use plain ASCII for quotes, spaces and punctuation", r)
		}
	}
	return nil, fmt.Errorf("%s:%d:%d: %w", name, line, column, err)
}
