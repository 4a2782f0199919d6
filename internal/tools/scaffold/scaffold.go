// Package scaffold writes a new game: a copy of the one in the folder starter,
// in a module of its own.
package scaffold

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/module"
)

//go:embed starter
var starter embed.FS

var unfit = regexp.MustCompile(`[^a-z0-9]+`)

// Write writes a game in dir, which must be empty or not exist. checkout is a
// copy of instep for its go.mod to point at; by default it is the one that the
// working directory is in, or else the instep of this program.
//
// ready is false if the module needs `go mod tidy` first, because instep's source
// could not be found or fetched.
func Write(ctx context.Context, dir, checkout string) (ready bool, err error) {
	if dir == "" {
		return false, errors.New("the folder's name is empty: give one, such as mygame")
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return false, fmt.Errorf("%s is not empty: choose a new folder", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("%s cannot be the game's folder: %w", dir, err)
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return false, err
	}
	name := gameName(filepath.Base(abs))

	lib, err := findLibrary(ctx, checkout)
	if err != nil {
		return false, err
	}
	files, err := lib.moduleFiles("example.com/" + name)
	if err != nil {
		return false, err
	}
	entries, _ := starter.ReadDir("starter")
	for _, entry := range entries {
		text, _ := starter.ReadFile("starter/" + entry.Name())
		files[entry.Name()] = bytes.ReplaceAll(text, []byte(`"starter"`), []byte(`"`+name+`"`))
	}

	if err := os.MkdirAll(dir, 0o777); err != nil {
		return false, err
	}
	for file, text := range files {
		if err := os.WriteFile(filepath.Join(dir, file), text, 0o666); err != nil {
			return false, err
		}
	}
	return lib.dir != "", nil
}

// gameName makes a folder's name fit for a game and for a module path.
func gameName(folder string) string {
	name := unfit.ReplaceAllString(strings.ToLower(folder), "-")
	name = strings.Trim(name[:min(len(name), 64)], "-")
	if module.CheckPath("example.com/"+name) != nil {
		return "game"
	}
	return name
}
