// Package scaffold writes a new game: a copy of the one in the folder starter,
// in a module of its own, or of the one in the folder csharp, with the Unity package.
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
	name, err := nameFor(dir)
	if err != nil {
		return false, err
	}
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

	return lib.dir != "", writeFiles(dir, files)
}

// nameFor returns the name of a game in dir, which must be empty or not exist.
func nameFor(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("the folder's name is empty: give one, such as mygame")
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty: choose a new folder", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s cannot be the game's folder: %w", dir, err)
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return gameName(filepath.Base(abs)), nil
}

// writeFiles writes files by their slash-separated paths in dir.
func writeFiles(dir string, files map[string][]byte) error {
	for file, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(file))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o666); err != nil {
			return err
		}
	}
	return nil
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
