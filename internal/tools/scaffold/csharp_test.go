package scaffold

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sdk/unity/test.sh builds the game and runs its tests.
func TestCSharpGameHasItsNameAndAWholeUnityPackage(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "My Brawl")
	if err := WriteCSharp(dir); err != nil {
		t.Fatal(err)
	}
	rules, err := os.ReadFile(filepath.Join(dir, "Assets/Game/Rules.cs"))
	if err != nil || !strings.Contains(string(rules), `"my-brawl"`) {
		t.Errorf("the rules lack the game's name: %v", err)
	}
	pkg, assets := os.DirFS(filepath.Join(dir, unityPackage)), 0
	err = fs.WalkDir(pkg, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && path != "." && !strings.HasSuffix(path, ".meta") {
			assets++
			_, err = fs.Stat(pkg, path+".meta") // Unity finds the linker rules by the GUID in there
		}
		return err
	})
	if err != nil || assets < 50 {
		t.Errorf("the package has %d assets: %v", assets, err)
	}
	if err := WriteCSharp(dir); err == nil {
		t.Error("a folder that is not empty was written over")
	}
}
