//go:build unix

package crashtest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/instep/instep/cli"
	"github.com/instep/instep/internal/serve/cluster/natstest"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

// TestMain lets the test binary stand in for the instep program.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && (os.Args[1] == "serve" || os.Args[1] == "replay") {
		cli.Main(game)
	}
	m.Run()
}

func long(t *testing.T) {
	if os.Getenv("INSTEP_LONG") == "" {
		t.Skip("set INSTEP_LONG=1: it plays in real time")
	}
}

// A node is one serve process after another, on the same port.
type node struct {
	t       *testing.T
	url     string
	args    []string
	log     *os.File
	process *exec.Cmd // nil while it is down
}

// newNode starts a server. If the test fails, it shows what the server logged.
func newNode(t *testing.T, flags ...string) *node {
	addr := fmt.Sprint("127.0.0.1:", natstest.FreePort(t))
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Check(t, err)
	n := &node{t: t, url: "http://" + addr, log: log, args: append([]string{"serve", "--listen", addr, "--webtransport", "off"}, flags...)}
	t.Cleanup(func() {
		if n.process != nil {
			n.kill()
		}
		log.Close()
		if t.Failed() {
			said, _ := os.ReadFile(log.Name())
			t.Logf("the log of %s:\n%s", n.url, said)
		}
	})
	n.start()
	return n
}

// start returns once the server is ready.
func (n *node) start() {
	n.t.Helper()
	n.process = exec.Command(os.Args[0], n.args...)
	n.process.Stderr = n.log
	Check(n.t, n.process.Start())
	n.await("/readyz", http.StatusOK)
}

func (n *node) signal(s syscall.Signal) {
	n.t.Helper()
	fmt.Fprintln(n.log, "---", s)
	Check(n.t, n.process.Process.Signal(s))
}

// end sends a signal, and returns how the process exited.
func (n *node) end(s syscall.Signal) error {
	n.t.Helper()
	n.signal(s)
	defer func() { n.process = nil }()
	return n.process.Wait()
}

func (n *node) kill() { _ = n.end(syscall.SIGKILL) }

// await asks until a route answers with a status, and returns the body.
func (n *node) await(path string, status int) (body []byte) {
	n.t.Helper()
	Eventually(n.t, fmt.Sprint(n.url, path, " answers ", status), func() bool {
		answer, err := (&http.Client{Timeout: Patience}).Get(n.url + path)
		if err != nil {
			return false
		}
		defer answer.Body.Close()
		body, err = io.ReadAll(answer.Body)
		return err == nil && answer.StatusCode == status
	})
	return body
}

// matches returns how many the server is running.
func (n *node) matches() (count int) {
	n.t.Helper()
	line := matchesMetric.FindSubmatch(n.await("/metrics", http.StatusOK))
	_, err := fmt.Sscan(string(line[1]), &count)
	Check(n.t, err)
	return count
}

var matchesMetric = regexp.MustCompile(`\ninstep_matches (\d+)`)
