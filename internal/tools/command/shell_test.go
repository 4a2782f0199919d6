package command

import (
	"path"
	"runtime"
	"testing"

	"mvdan.cc/sh/v3/shell"
)

func TestAShellReadsAPrintedPathBack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the shell here is a POSIX one")
	}
	for _, dir := range []string{"coins", "../帧", "my game", "it's", `a"b`, "$HOME", "a;b", "a&b", "(x)", "*", "~", "-x", "a\\b", "`x`", "#1"} {
		words, err := shell.Fields(shellWord(dir), nil)
		if err != nil || len(words) != 1 || path.Clean(words[0]) != dir || words[0][0] == '-' {
			t.Errorf("%q is printed as %s, which a shell reads as %q, %v", dir, shellWord(dir), words, err)
		}
	}
}
