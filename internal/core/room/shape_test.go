package room_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// count returns how often a text occurs in each of the package's source files.
func count(t *testing.T, text string) (byFile map[string]int, total int) {
	t.Helper()
	byFile = map[string]int{}
	for _, name := range must(filepath.Glob("*.go")) {
		n := strings.Count(string(must(os.ReadFile(name))), text)
		if n > 0 && !strings.HasSuffix(name, "_test.go") {
			byFile[name], total = n, total+n
		}
	}
	return byFile, total
}

func TestRoomStaysSmall(t *testing.T) {
	if files, methods := count(t, "\nfunc (r *Room) "); methods == 0 || methods > 70 {
		t.Errorf("Room has %d methods, want at most 70: give the new work a part that owns its state\n%v", methods, files)
	}
}

func TestOnlyTheModeFileKnowsTheModes(t *testing.T) {
	for _, mode := range []string{"Lockstep", "FrameSync", "Rollback", "StateSync"} {
		files, _ := count(t, "instep."+mode)
		delete(files, "mode.go")
		if len(files) > 0 {
			t.Errorf("%v name the mode %s: add what differs to the type mode", files, mode)
		}
	}
}
