package page

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

const configName = "config.js"

// Site returns the files of the page that a game ships, for writing into dir. It keeps the
// config.js that is there, and sets the constants in it that set names.
func Site(c Config, dir string, set map[string]string) (Files, error) {
	files, drawing, err := c.common(map[string]any{})
	if err == nil {
		err = files.add(static, "", "index.html", configName)
	}
	if err == nil && drawing != nil {
		err = files.add(drawing, "game", ".")
	}
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, configName)
	if edited, err := os.ReadFile(config); err == nil {
		files[configName] = edited
	}
	for name, value := range set {
		line := regexp.MustCompile(`(?m)^export const ` + name + ` = .*;`)
		if !line.Match(files[configName]) {
			return nil, fmt.Errorf("%s no longer has the line `export const %s = \"…\";`: set it there by hand, or delete the file", config, name)
		}
		literal, _ := json.Marshal(value) // a string cannot fail
		files[configName] = line.ReplaceAllLiteral(files[configName], fmt.Appendf(nil, "export const %s = %s;", name, literal))
	}
	return files, nil
}

// CheckFolder returns an error unless a site can be written into dir without replacing
// anyone's work: it must be new, empty, or hold an earlier site.
func CheckFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s cannot be the page's folder: %w", dir, err)
	}
	if _, err := os.Stat(filepath.Join(dir, settingsName)); err == nil {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && name != clientName && name != loaderName {
			return fmt.Errorf("%s holds %s, which build web did not write: choose a new folder, or add --client-only to write only the WebAssembly", dir, name)
		}
	}
	return nil
}
