//go:build linux

package native

import (
	"bufio"
	"bytes"
	"context"
	"debug/pe"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/instep/instep/internal/serve/store/storetest"
)

// A workshop is a folder with the instep command in it.
type workshop struct {
	*testing.T
	dir string
}

// command takes leading NAME=VALUE words as the environment.
func (w workshop) command(words ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.Context(), 15*time.Minute)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "env", words...)
	cmd.Dir = w.dir
	return cmd
}

func (w workshop) run(words ...string) string {
	w.Helper()
	out, err := w.command(words...).CombinedOutput()
	if err != nil {
		w.Fatalf("%q: %v\n%s", words, err, out)
	}
	return string(out)
}

// serve starts a server, and returns its URL.
func (w workshop) serve() string {
	cmd := w.command("./instep", "serve", "--listen", "127.0.0.1:0", "--webtransport", "off")
	out, err := cmd.StdoutPipe()
	Check(w.T, err)
	Check(w.T, cmd.Start())
	w.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	Check(w.T, err)
	return regexp.MustCompile(`http://\S+`).FindString(line)
}

func (w workshop) build(out string, env ...string) {
	w.run(append(env, "./instep", "build", "native", "--game", "arena", "--out", out)...)
}

// compile builds a C program on the library in a folder.
func (w workshop) compile(compiler, source, library, program string, flags ...string) {
	w.run(append([]string{
		compiler, "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-g", source, "-o", program,
		"-I" + library, "-L" + library, "-larena", "-Wl,-rpath," + filepath.Join(w.dir, library),
	}, flags...)...)
}

func TestLibrary(t *testing.T) {
	if os.Getenv("INSTEP_NATIVE") == "" {
		t.Skip("run .ci/native: it installs the C compilers, SDL2 and Xvfb")
	}
	checkout, err := filepath.Abs("../../..")
	Check(t, err)
	api := filepath.Join(checkout, "internal/e2e/native/testdata/api.c")
	top := workshop{t, t.TempDir()}
	top.run("go", "-C", checkout, "build", "-buildvcs=false", "-ldflags=-w", "-o", top.dir, "./cmd/instep")
	top.run("./instep", "sim", "--game", "arena", "--duration", "5s", "--record", "match.replay")
	top.build("linux")
	test := func(name string, f func(w workshop)) { t.Run(name, func(t *testing.T) { f(workshop{t, top.dir}) }) }

	test("every call under the address sanitizer", func(w workshop) {
		w.compile("gcc", api, "linux", "api", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
		// This sanitizer cannot start under the wider address randomisation of new kernels.
		w.run("setarch", "-R", "./api", w.serve(), "match.replay", "rollback", "lockstep", "framesync", "statesync")
	})

	test("the SDL sample draws its own ship and another", func(w workshop) {
		flags := strings.Fields(w.run("sdl2-config", "--cflags", "--libs") + " -lm")
		w.compile("gcc", filepath.Join(checkout, "examples/sdl/arena.c"), "linux", "arena", flags...)
		url := w.serve()
		bots := w.command("./instep", "bots", "--url", url, "--game", "arena", "--match", "m", "--players", "5", "--duration", "5m")
		Check(w.T, bots.Start())
		w.Cleanup(func() { _ = bots.Wait() })
		w.run("SDL_RENDER_DRIVER=software", "xvfb-run", "-a", "./arena", url, "m", "200", "arena.bmp")
		image, err := os.ReadFile(filepath.Join(w.dir, "arena.bmp"))
		Check(w.T, err)
		for what, bgr := range map[string][]byte{"its own ship": {160, 220, 80}, "other ships": {100, 120, 240}, "walls": {88, 66, 56}} {
			if pixels := bytes.Count(image, bgr); pixels < 100 {
				w.Errorf("the screenshot has %d pixels of %s", pixels, what)
			}
		}
		if keep := os.Getenv("INSTEP_SCREENSHOT"); keep != "" {
			Check(w.T, os.WriteFile(keep, image, 0o666))
		}
	})

	test("arm64 under qemu, from an archive", func(w workshop) {
		const compiler = "aarch64-linux-gnu-gcc"
		w.run("GOARCH=arm64", "CC="+compiler, "./instep", "build", "native", "--game", "arena", "--out", "arm64", "--archive")
		w.compile(compiler, api, "arm64", "api-arm64", "-pthread")
		w.run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "./api-arm64", w.serve(), "match.replay", "rollback")
	})

	test("Windows has every function of the header", func(w workshop) {
		w.build("windows", "GOOS=windows", "CC=x86_64-w64-mingw32-gcc")
		dll, err := pe.Open(filepath.Join(w.dir, "windows/arena.dll"))
		Check(w.T, err)
		defer dll.Close()
		exports, err := dll.Section(".edata").Data()
		Check(w.T, err)
		header, err := os.ReadFile(filepath.Join(w.dir, "windows/arena.h"))
		Check(w.T, err)
		functions := regexp.MustCompile(`(?m)^(?:int|void|uint64_t|const char) \*?(instep_\w+)\(`).FindAllSubmatch(header, -1)
		for _, f := range functions {
			if !bytes.Contains(exports, []byte(string(f[1])+"\x00")) {
				w.Errorf("it does not export %s", f[1])
			}
		}
		if len(functions) < 20 {
			w.Errorf("the header has only %d functions", len(functions))
		}
	})

	test("no C compiler", func(w workshop) {
		out, err := w.command("CC=missing-cc", "./instep", "build", "native", "--game", "arena", "--out", "none").CombinedOutput()
		if err == nil || !bytes.Contains(out, []byte("needs a C compiler")) {
			w.Errorf("%v\n%s", err, out)
		}
	})
}
