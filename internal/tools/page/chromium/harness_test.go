package chromium

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// patience is how long anything may take on a busy machine.
const patience = 45 * time.Second

var instep string // the built program

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "instep")
	if err == nil {
		defer os.RemoveAll(dir)
		instep = filepath.Join(dir, "instep")
		err = run("../../../..", "go", "build", "-o", instep, "./cmd/instep")
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func run(dir, name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", name, args, err, out)
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A program is a running command that serves the page.
type program struct {
	url    string
	stderr bytes.Buffer // whole after wait
	stdout bytes.Buffer // whole after wait
	wait   func() error
	stop   func() error
}

// start runs a command, away from the checkout, until it has printed its URL.
func start(t *testing.T, name string, args ...string) *program {
	t.Helper()
	p := new(program)
	lines, w := io.Pipe()
	cmd := exec.CommandContext(t.Context(), name, append(args, "--listen", "127.0.0.1:0")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), io.MultiWriter(&p.stdout, w), io.MultiWriter(&p.stderr, w)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	must(t, cmd.Start())
	p.stop = cmd.Cancel
	p.wait = sync.OnceValue(func() error { defer w.Close(); return cmd.Wait() })
	go p.wait() //nolint:errcheck // asked again by whoever cares
	t.Cleanup(func() { _ = p.wait() })

	said := ""
	for scan := bufio.NewScanner(lines); p.url == "" && scan.Scan(); said += scan.Text() + "\n" {
		p.url = regexp.MustCompile(`http://127\S+`).FindString(scan.Text())
		p.url = strings.TrimSuffix(p.url, "/dashboard/") // serve's log may come before its output
	}
	if p.url == "" {
		t.Fatalf("%s %s printed no URL:\n%s", name, args, said)
	}
	go io.Copy(io.Discard, lines) //nolint:errcheck // ends with the program
	return p
}

// newBrowser starts Chromium: the one on the PATH, or INSTEP_CHROMIUM.
func newBrowser(t *testing.T) context.Context {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("INSTEP_CHROMIUM"), "chromium"))
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs chromium on the PATH, or its path in INSTEP_CHROMIUM")
	}
	must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	must(t, chromedp.Do(ctx))
	return ctx
}

// A tab fails its test if the page logs an error.
type tab struct {
	*testing.T
	ctx          context.Context
	expectErrors *atomic.Bool
	close        func()
}

// newTab opens a blank tab. It is small, since the canvas is drawn without a GPU.
func newTab(t *testing.T, browser context.Context, options ...chromedp.ContextOption) tab {
	t.Helper()
	ctx, stop := chromedp.NewContext(browser, options...)
	b := tab{t, ctx, new(atomic.Bool), stop}
	b.do(chromedp.EmulateViewport(900, 700))
	var listener sync.WaitGroup
	messages := chromedp.Console(ctx)
	listener.Go(func() {
		for m, err := range messages {
			if err != nil || t.Context().Err() != nil || b.expectErrors.Load() { // the server stops with the test
				return
			} else if m.Type == "error" || m.IsException() {
				t.Errorf("the console says: %s", m)
			}
		}
	})
	t.Cleanup(func() { stop(); listener.Wait() })
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b.T, chromedp.Do(b.ctx, steps...))
}

func call[P, R any](b tab, command cdp.Command[P, R], params P) {
	b.Helper()
	_, err := chromedp.Call(b.ctx, command, params)
	must(b.T, err)
}

func eval[T any](b tab, expression string) T {
	b.Helper()
	v, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	must(b.T, err)
	return v
}

// first runs a script before each page's own.
func (b tab) first(script string) {
	call(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
}

// until waits for an expression, made as by Sprintf, to be true.
func (b tab) until(format string, args ...any) {
	b.Helper()
	expression := fmt.Sprintf(format, args...)
	for end := time.Now().Add(patience); !eval[bool](b, "(() => { try { return Boolean("+expression+") } catch { return false } })()"); {
		if time.Now().After(end) {
			b.Fatalf("never true: %s\n%s", expression, eval[string](b, `JSON.stringify({...globalThis.page?.report, events: undefined}) + "\n" + document.body.innerText.replace(/\n+/g, " | ")`))
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// play opens a URL and waits until the match is under way there.
func (b tab) play(url string) {
	b.Helper()
	b.do(chromedp.Navigate(url))
	b.playing()
}

// playing waits for ticks to become final and be drawn.
func (b tab) playing() {
	b.Helper()
	b.until(`page.report.stage === "playing" && page.scene`)
	b.until(`page.report.stage === "playing" && page.scene.tick > %d`, eval[int](b, "page.report.final")+15)
}

func (b tab) click(selector string) {
	b.Helper()
	b.until(`!document.querySelector(%q).disabled`, selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// slide moves a slider.
func (b tab) slide(id string, value int) {
	b.Helper()
	eval[bool](b, fmt.Sprintf(`Object.assign(document.getElementById(%q), {value: %d}).dispatchEvent(new Event("input"))`, id, value))
}

// hold keeps a key down while do runs.
func (b tab) hold(code string, do func()) {
	b.Helper()
	call(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Code: code})
	do()
	call(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyUp, Code: code})
}

// press presses and releases a key, with some modifiers.
func (b tab) press(code string, modifiers int64) {
	b.Helper()
	for _, kind := range []input.DispatchKeyEventType{input.DispatchKeyEventTypeKeyDown, input.DispatchKeyEventTypeKeyUp} {
		call(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kind, Code: code, Key: code, Modifiers: modifiers})
	}
}

// says waits until an element's text matches a regular expression.
func (b tab) says(id, pattern string) {
	b.Helper()
	b.until(`new RegExp(%q).test(document.getElementById(%q).innerText)`, pattern, id)
}

// frames waits until the page has drawn two more frames.
func (b tab) frames() {
	b.Helper()
	for range 2 {
		eval[bool](b, "!!(globalThis.lastScene = page.scene)")
		b.until("page.scene !== lastScene")
	}
}

// front makes this the window's visible tab.
func (b tab) front() { call(b, page.BringToFront, cdp.Empty{}) }
