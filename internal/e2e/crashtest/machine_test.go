//go:build unix

package crashtest

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/instep/instep/internal/serve/store/storetest"
)

func TestTheDataFolderIsOneServersUntilThatIsKilled(t *testing.T) {
	data := t.TempDir()
	n := newNode(t, "--data", data)
	c := newCrowd(t, 1, n)
	out, err := exec.CommandContext(t.Context(), os.Args[0], "serve", "--listen", "127.0.0.1:0", "--data", data).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "another server has it open") {
		t.Errorf("a second server: %v\n%s", err, out)
	}
	n.kill()
	n.start()
	c.advance()
	c.agree(n)
}

func TestTenKills(t *testing.T) {
	long(t)
	n := newNode(t, "--data", t.TempDir())
	c := newCrowd(t, 20, n)
	for i := range 10 {
		if i%3 != 2 { // else the kill comes while clients are finding their way back
			c.advance()
		}
		time.Sleep(rand.N(500 * time.Millisecond))
		n.kill()
		n.start()
	}
	c.advance()
	t.Log("over ten kills,", c.pauses())
	c.agree(n)
}

func TestADeployIsAPause(t *testing.T) {
	long(t)
	n := newNode(t, "--data", t.TempDir(), "--drain", "0")
	c := newCrowd(t, 12, n)
	Check(t, n.end(syscall.SIGTERM))
	n.start()
	c.advance()
	t.Log(c.pauses())
	c.agree(n)
}

func TestClientsReloadAfterAPowerLoss(t *testing.T) {
	long(t)
	data := t.TempDir()
	n := newNode(t, "--data", data)
	c := newCrowd(t, 12, n)
	synced := map[string]int64{}
	for _, id := range c.ids {
		path := filepath.Join(data, "journals", id+".journal")
		info, err := os.Stat(path)
		Check(t, err)
		synced[path] = info.Size() + rand.Int64N(20)
	}
	for range 4 {
		c.advance()
	}
	n.kill()
	for path, size := range synced {
		Check(t, os.Truncate(path, size))
	}
	n.start()
	c.advance()
	if c.finish(n) == 0 {
		t.Error("no final tick changed, so nothing was lost")
	}
}
