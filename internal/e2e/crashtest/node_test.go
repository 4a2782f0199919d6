//go:build unix

package crashtest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"github.com/instep/instep/cli"
	"github.com/instep/instep/internal/serve/cluster/natstest"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

// TestMain lets the test binary stand in for the instep program.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && (os.Args[1] == "serve" || os.Args[1] == "replay") {
		debug.SetMaxStack(1 << 20) // so that an overflow is quick
		cli.Main(game, trap, heavy)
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
	process *exec.Cmd  // nil while it is down
	exited  chan error // of that process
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
			t.Logf("the log of %s:\n%s", n.url, stackLines.ReplaceAllString(n.logged(), ""))
		}
	})
	n.start()
	return n
}

// start returns once the server is ready.
func (n *node) start() {
	n.t.Helper()
	n.launch()
	n.await("/readyz", http.StatusOK)
}

func (n *node) launch() {
	n.t.Helper()
	process, exited := exec.Command(os.Args[0], n.args...), make(chan error, 1)
	process.Stderr = n.log
	Check(n.t, process.Start())
	go func() { exited <- process.Wait() }()
	n.process, n.exited = process, exited
}

// revive starts the server again if it has died, as a supervisor would, and reports whether it had.
func (n *node) revive() bool {
	select {
	case err := <-n.exited:
		fmt.Fprintln(n.log, "---", err)
		n.launch()
		return true
	default:
		return false
	}
}

func (n *node) signal(s syscall.Signal) {
	n.t.Helper()
	fmt.Fprintln(n.log, "---", s)
	if err := n.process.Process.Signal(s); !errors.Is(err, os.ErrProcessDone) {
		Check(n.t, err)
	}
}

// end sends a signal, and returns how the process exited.
func (n *node) end(s syscall.Signal) error {
	n.t.Helper()
	n.signal(s)
	defer func() { n.process = nil }()
	return <-n.exited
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

// ask sends one request, and returns the status, which is 0 if there is no answer, and the body.
func (n *node) ask(method, path, body string) (int, string) {
	request, err := http.NewRequest(method, n.url+path, strings.NewReader(body))
	Check(n.t, err)
	request.Close = true
	answer, err := (&http.Client{Timeout: Patience}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body)
	return answer.StatusCode, string(text)
}

func (n *node) put(id, terms string) {
	n.t.Helper()
	if status, text := n.ask("PUT", "/v1/matches/"+id, terms); status != http.StatusCreated {
		n.t.Fatalf("making %s: %d %s", id, status, text)
	}
}

func (n *node) logged() string {
	said, err := os.ReadFile(n.log.Name())
	Check(n.t, err)
	return string(said)
}

// matches returns how many the server is running.
func (n *node) matches() (count int) {
	n.t.Helper()
	line := matchesMetric.FindSubmatch(n.await("/metrics", http.StatusOK))
	_, err := fmt.Sscan(string(line[1]), &count)
	Check(n.t, err)
	return count
}

var stackLines = regexp.MustCompile(`(?m)^(\t.*|[\w%./*()\[\]-]+\(.*\)|goroutine .*|created by .*|)\n`)

var matchesMetric = regexp.MustCompile(`\ninstep_matches (\d+)`)
