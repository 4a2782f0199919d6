package scaffold

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	"github.com/instep/instep/sdk"
)

//go:embed all:csharp
var csharpStarter embed.FS

// unityPackage is where Unity finds a package that is part of a project.
const unityPackage = "Packages/dev.instep.client"

// WriteCSharp writes a game in C# in dir, which must be empty or not exist. It holds a
// copy of the SDK, so it builds with no download.
func WriteCSharp(dir string) error {
	name, err := nameFor(dir)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	if err := copyTree(files, csharpStarter, "csharp", "."); err != nil {
		return err
	}
	for file, text := range files {
		files[file] = bytes.ReplaceAll(text, []byte(`"starter"`), []byte(`"`+name+`"`))
	}
	if err := errors.Join(copyTree(files, sdk.Unity, "unity", unityPackage), dropSamples(files)); err != nil {
		return err
	}
	return writeFiles(dir, files)
}

func copyTree(files map[string][]byte, tree fs.FS, from, to string) error {
	return fs.WalkDir(tree, from, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[to+strings.TrimPrefix(path, from)], err = fs.ReadFile(tree, path)
		}
		return err
	})
}

// dropSamples takes the samples out of the package's manifest, since the copy lacks them.
func dropSamples(files map[string][]byte) (err error) {
	const path = unityPackage + "/package.json"
	var manifest map[string]any
	if err := json.Unmarshal(files[path], &manifest); err != nil {
		return err
	}
	delete(manifest, "samples")
	files[path], err = json.MarshalIndent(manifest, "", "  ")
	return err
}
