package release

import (
	"slices"
	"testing"
)

// A browser follows only the English tutorial, so the Chinese one must have the same steps.
func TestTutorialsHaveTheSameBlocks(t *testing.T) {
	english := fenced.FindAllString(read("docs/start/tutorial.md"), -1)
	chinese := fenced.FindAllString(read("docs/start/tutorial.zh-CN.md"), -1)
	if len(english) == 0 || !slices.Equal(english, chinese) {
		t.Errorf("the English tutorial has the blocks\n%s\nand the Chinese one has\n%s", english, chinese)
	}
}

func TestReadmesLinkToTheSamePlaces(t *testing.T) {
	for _, pair := range [][2]string{{"README.md", "README.zh.md"}, {"README.zh.md", "README.md"}} {
		var others []string
		for _, m := range link.FindAllStringSubmatch(read(pair[1]), -1) {
			others = append(others, m[1])
		}
		for _, m := range link.FindAllStringSubmatch(read(pair[0]), -1) {
			if m[1] != pair[1] && !slices.Contains(others, m[1]) {
				t.Errorf("%s links to %s, and %s does not", pair[0], m[1], pair[1])
			}
		}
	}
}
