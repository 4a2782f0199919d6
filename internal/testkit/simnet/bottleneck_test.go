package simnet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// sendDown sends packets that take so many bytes of the link, headers included.
func sendDown(l *Link, now time.Duration, sizes ...int) {
	for _, size := range sizes {
		l.SendDown(now, make([]byte, size-28))
	}
}

func wantArrivals(t *testing.T, in *Inbox, milliseconds ...int64) {
	t.Helper()
	var got []int64
	for p := in.Take(Never); p != nil; p = in.Take(Never) {
		got = append(got, p.At.Milliseconds())
	}
	if !slices.Equal(got, milliseconds) {
		t.Errorf("packets arrive at %v ms, want %v", got, milliseconds)
	}
}

func TestARateQueuesAndDropsAtTheTail(t *testing.T) {
	n := New(1)
	l := n.Attach(Conditions{RTT: 20 * ms, Down: 10_000, Queue: 3000})
	sendDown(l, 0, 1000, 1000, 500, 1000, 500) // the fourth does not fit
	sendDown(l, 100*ms, 1000, 100)             // the first has left
	sendDown(l, time.Second, 100)              // idle time is not saved up
	wantArrivals(t, &l.Client, 110, 210, 260, 310, 410, 1020)
	l.SendUp(0, make([]byte, 1000))
	wantArrivals(t, &n.Server, 10)
}

func TestWaitingPacketsLeaveAtANewRate(t *testing.T) {
	l := New(1).Attach(Conditions{RTT: 20 * ms, Down: 1000})
	sendDown(l, 0, 1000, 1000, 1000)
	l.Set(time.Second, Conditions{RTT: 20 * ms, Down: 10_000})
	sendDown(l, time.Second, 1000)
	wantArrivals(t, &l.Client, 1010, 1110, 1210, 1310)
}

func TestARecordedLinkSharesSlotsAndRepeats(t *testing.T) {
	n, c := New(1), Conditions{DownTrace: filepath.Join(t.TempDir(), "link")}
	if err := os.WriteFile(c.DownTrace, []byte("\ufeff10\r\n10\r\n\r\n 40\r\n100"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := n.Load(c); err != nil {
		t.Fatal(err)
	}
	l := n.Attach(c)
	sendDown(l, 0, 1000, 1000, 1000, 100) // the second spans two slots
	sendDown(l, 41*ms, 1000, 1000)        // the rest of the slot at 40 is lost
	sendDown(l, 300*ms, 100)
	sendDown(l, 1011*ms, 100)
	wantArrivals(t, &l.Client, 10, 10, 10, 40, 100, 110, 300, 1040)
}

func TestABlipHoldsPackets(t *testing.T) {
	held, longest := 0, time.Duration(0)
	for _, copies := range arrivals(1, Conditions{Blip: 200 * ms, BlipEvery: time.Second}, 3000) {
		if copies[0] > 0 {
			held, longest = held+1, max(longest, copies[0])
		}
	}
	if held != 600 || longest.Round(2*ms) != 200*ms {
		t.Errorf("%d packets were held, for up to %v", held, longest)
	}
}

func TestAMalformedRecordingNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"1\n2\nthree":                         `link:3: "three" is not a time`,
		"1\n\n2.5":                            `link:3: "2.5" is not a time`,
		"-1":                                  `link:1: "-1" is not a time`,
		"1\n9999999999999999":                 "link:2: ",
		"5\n7\n6":                             "link:3: 6 comes after 7",
		"":                                    "link:1: the file ends with no time above 0",
		"0\n0\n":                              "link:2: the file ends with no time above 0",
		"1\n" + strings.Repeat("2,", 100_000): "link:2: the line is too long",
	} {
		if _, err := readRecording("link", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRecording(f *testing.F) {
	f.Add("0\n0\n7\n7\n120\n")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := readRecording("link", strings.NewReader(text))
		if err != nil {
			return
		}
		n := New(1)
		n.recordings["link"] = r
		l := n.Attach(Conditions{DownTrace: "link"})
		sendDown(l, time.Second, 1200, 1200, 1200)
		if at := l.Client.Next(); at < time.Second || at > time.Second+maxLength {
			t.Errorf("a packet sent at 1s arrives at %v", at)
		}
	})
}
