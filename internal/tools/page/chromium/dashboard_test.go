package chromium

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

func token(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command(instep, append([]string{"token"}, args...)...).Output()
	must(t, err)
	return strings.TrimSpace(string(out))
}

func (p *program) send(t *testing.T, bearer, method, path, body string) {
	t.Helper()
	request, err := http.NewRequest(method, p.url+path, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+bearer)
	answer, err := http.DefaultClient.Do(request)
	must(t, err)
	answer.Body.Close()
	if answer.StatusCode/100 != 2 {
		t.Fatalf("%s %s: %s", method, path, answer.Status)
	}
}

// fill types into a field.
func (b tab) fill(id, text string) {
	eval[bool](b, `Object.assign(document.getElementById("`+id+`"), {value: `+strconv.Quote(text)+`}).dispatchEvent(new Event("input"))`)
}

func (b tab) shows(selector, text string) {
	b.Helper()
	b.until(`document.querySelector(%q).checkVisibility() && document.querySelector(%[1]q).innerText.includes(%q)`, selector, text)
}

func TestDashboard(t *testing.T) {
	t.Setenv("INSTEP_SECRET", "a secret for tests, and long enough")
	server, admin := start(t, instep, "serve", "--data", t.TempDir()), token(t, "--role", "admin")
	server.send(t, admin, "PUT", "/v1/matches/%3Cb%3Efinal%2F1", `{"game": "arena", "roster": [{"id": "ada"}, {"id": "<i>bob"}]}`)
	server.send(t, admin, "PUT", "/v1/matches/other", `{"game": "arena", "roster": [{"id": "cy"}]}`)

	// This tab is not one that fails at an error in the console, where each refusal is one.
	b := tab{T: t, ctx: newBrowser(t)}
	downloads := t.TempDir()
	call(b, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads})
	b.do(chromedp.EmulateViewport(1100, 800), chromedp.Navigate(server.url+"/dashboard/"))
	signIn := func(text string) {
		b.shows("#login", "Paste a token")
		b.fill("token", text)
		b.click("#login button")
	}
	signIn("“" + admin + "”")
	b.shows("#refusal", "“ at position 1")
	signIn(token(t, "--sub", "ada"))
	b.shows("#refusal", "needs the role admin")
	signIn(admin)
	b.shows("#matches", "other")

	b.fill("search", "BOB")
	b.until(`document.querySelectorAll("#matches details").length === 1`)
	b.shows("#matches", "<b>final/1")
	b.click("#matches tr:last-child .kick")
	b.shows("#confirm", "Remove <i>bob")
	b.click("#confirm .danger")
	b.shows("#done", "Kicked <i>bob")
	b.click("#matches .abort")
	b.fill("reason", "rain")
	b.click("#confirm .danger")
	b.shows("#outcomes", "rain")
	b.shows("#outcomes", "aborted")
	b.click("#outcomes .replay")
	b.shows("#done", "Downloaded")
	for end := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if files, _ := filepath.Glob(filepath.Join(downloads, "*.replay")); len(files) == 1 {
			if file, _ := os.ReadFile(files[0]); strings.HasPrefix(string(file), "INSTEP\n") {
				break
			}
		}
		if time.Now().After(end) {
			t.Fatal("no replay was downloaded")
		}
	}

	b.click("#sign-out")
	b.until(`sessionStorage.length === 0 && !document.body.innerText.includes("rain")`)
	signIn(admin)
	b.shows("#outcomes", "rain")
	must(t, server.stop())
	b.shows("#notice", "These figures are stale")
	b.until(`document.querySelector("#main.stale")`)
}
