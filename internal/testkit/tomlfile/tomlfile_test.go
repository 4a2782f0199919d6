package tomlfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, content string) (map[string]any, error) {
	name := filepath.Join(t.TempDir(), "a.toml")
	if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	text, err := Read(name)
	if err != nil {
		return nil, err
	}
	return Parse(name, text)
}

func TestFilesReadAlikeHoweverSaved(t *testing.T) {
	const plain = "game = \"竞技场\"\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, content := range []string{plain, wide, "\ufeff\r\n" + strings.ReplaceAll(plain, "\n", "\r\n\r\n")} {
		if values, err := load(t, content); err != nil || len(values) != 1 || values["game"] != "竞技场" {
			t.Errorf("%q reads as %v, %v", content, values, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"\ngame = “arena”":             "a.toml:2:8: U+201C '“' cannot stand here",
		"game ＝ 'arena'":               "a.toml:1:6: U+FF1D '＝' cannot stand here",
		"game =\u00a0'arena'":          "a.toml:1:7: U+00A0 cannot stand here",
		"a = ['甲'，'乙']":                "U+FF0C '，' cannot stand here",
		"a = '\xbe\xba'":               "UTF-8",
		"a = 1\na = 2":                 "already defined",
		"a = 1\nb =":                   "a.toml:2:",
		strings.Repeat("#", MaxSize+1): "at most 1 MiB",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", content, err, want)
		}
	}
}
