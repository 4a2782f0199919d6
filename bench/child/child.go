//go:build linux

// Package child runs a benchmark's servers and clients as processes, each pinned
// to a core, and reads what they cost from /proc.
//
// A child answers each line on its standard input with its Counts as a line of
// JSON, the first time once it is ready, and ends when its input does. The line
// that begins a measurement is "measure", and the next line ends it.
package child

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/instep/instep/internal/serve/host"
)

// Counts are what a child has seen since it began.
type Counts struct {
	// From a server.
	Addr     string
	Lateness host.Histogram

	// From clients.
	Inputs    int64 // sent during the measurement
	Delivered int64 // of those inputs, the ones that came back, once for each player who got one
	States    int64 // received or made final
	Landed    int64 // final ticks that had the client's own input
	Desyncs   int64
	Up, Down  Traffic
	Waits     []time.Duration // for each of a probe's ticks, from its time until it was heard to be final
}

// Traffic counts payloads: what is above UDP or TCP.
type Traffic struct{ Packets, Bytes int64 }

const beginLine = "measure"

var measuring atomic.Bool

// Measuring reports, in a child, whether its parent is measuring it now.
func Measuring() bool { return measuring.Load() }

// Answer is a child's side of the conversation.
func Answer(counts func() (Counts, error)) error {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		measuring.Store(lines.Text() == beginLine)
		c, err := counts()
		if err == nil {
			err = json.NewEncoder(os.Stdout).Encode(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A Process is a running child.
type Process struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *json.Decoder
}

// AnyCore is the core of a child that is not pinned.
const AnyCore = -1

// Start runs a command on the nth of the cores that this process may use, or on AnyCore.
func Start(nth int, command ...string) (p *Process, err error) {
	p = &Process{cmd: exec.Command(command[0], command[1:]...)}
	p.cmd.Stderr = os.Stderr
	p.in, err = p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.out = json.NewDecoder(out)
	if nth == AnyCore {
		return p, p.cmd.Start()
	}

	runtime.LockOSThread() // a child gets the cores of the thread that starts it
	defer runtime.UnlockOSThread()
	var all, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil {
		return nil, err
	}
	for core, left := 0, nth%all.Count(); one.Count() == 0; core++ {
		if all.IsSet(core) {
			left--
			if left < 0 {
				one.Set(core)
			}
		}
	}
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		return nil, err
	}
	return p, errors.Join(p.cmd.Start(), unix.SchedSetaffinity(0, &all))
}

// Stop ends the child.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// Counts asks the child, and ends it if it takes a minute to answer.
func (p *Process) Counts() (Counts, error) { return p.ask("") }

func (p *Process) ask(line string) (c Counts, err error) {
	defer time.AfterFunc(time.Minute, func() { _ = p.cmd.Process.Kill() }).Stop()
	_, err = io.WriteString(p.in, line+"\n")
	if err == nil {
		err = p.out.Decode(&c)
	}
	if err != nil {
		return c, fmt.Errorf("%s did not answer: %w", strings.Join(p.cmd.Args[1:], " "), err)
	}
	return c, nil
}

// Usage is what a process has used.
type Usage struct {
	CPU    time.Duration // of all its threads, in the kernel too
	Memory int64         // resident bytes, less the pages of files, which the kernel may drop
}

// Usage reads /proc.
func (p *Process) Usage() (u Usage, err error) {
	dir := fmt.Sprint("/proc/", p.cmd.Process.Pid)
	threads, _ := filepath.Glob(dir + "/task/*/schedstat")
	for _, name := range threads {
		var ran time.Duration
		err = errors.Join(err, scan(name, &ran))
		u.CPU += ran
	}
	var size, resident, mapped int64
	err = errors.Join(err, scan(dir+"/statm", &size, &resident, &mapped))
	u.Memory = (resident - mapped) * int64(os.Getpagesize())
	return u, err
}

func scan(name string, numbers ...any) error {
	text, err := os.ReadFile(name)
	if err == nil {
		_, err = fmt.Sscan(string(text), numbers...)
	}
	return err
}
