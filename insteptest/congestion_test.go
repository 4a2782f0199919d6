package insteptest_test

import (
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/insteptest"
)

type static struct {
	Noise []uint8
	Rand  instep.Rand
}

// staticGame has states that do not compress. At 20 a second they take about 36 KB/s.
var staticGame = instep.Game[static, struct{}]{
	Name: "static", Seats: 2, TickRate: 30, Mode: instep.StateSync,
	Init: func(s *static, _ instep.Setup) error { s.Noise = make([]uint8, 1650); return nil },
	Step: func(s *static, _ *instep.Frame[struct{}]) {
		for i := range s.Noise {
			s.Noise[i] = uint8(s.Rand.Uint64())
		}
	},
}

// A second is what seat 0 went through in one second, beside seat 1 on a good link.
type second struct {
	states        int
	behind, worst float64 // its newest state, in ms: the mean and the most
	picture       float64 // its picture, the mean
}

func playStatic(t *testing.T, s insteptest.Scenario) ([]second, *insteptest.Report) {
	const fps = 30
	s.Players, s.FPS = 2, fps
	seconds := make([]second, s.Duration/time.Second-1)
	var newest [2]instep.Tick
	var shown [2]float64
	r, err := insteptest.Play(staticGame, s, func(now time.Duration, c *client.Client[static, struct{}]) (none struct{}) {
		_, tick := c.Confirmed()
		fresh := tick != newest[c.Seat()]
		newest[c.Seat()] = tick
		_, shown[c.Seat()] = c.Shown()
		if i := int(now / time.Second); c.Seat() == 0 && i < len(seconds) {
			x, behind := &seconds[i], float64(newest[1]-newest[0])*1000/30
			x.behind, x.worst, x.picture = x.behind+behind/fps, max(x.worst, behind), x.picture+(shown[1]-shown[0])*1000/30/fps
			if fresh {
				x.states++
			}
		}
		return none
	})
	if err != nil || !r.Agree {
		t.Fatal(r, err)
	}
	return seconds, r
}

// on returns a fault that gives seat 0 a link, from one time to another.
func on(n insteptest.Network, from, to time.Duration) insteptest.Fault {
	return insteptest.Fault{Kind: "network", At: from, For: to - from, Network: n}
}

func mean(seconds []second) (m second) {
	for _, s := range seconds {
		m.states, m.behind = m.states+s.states, m.behind+s.behind/float64(len(seconds))
		m.picture += s.picture / float64(len(seconds))
	}
	m.states /= len(seconds)
	return m
}

func TestNarrowLinkGetsFewerStatesButFreshOnes(t *testing.T) {
	for _, c := range []struct {
		link   insteptest.Network
		states int
	}{
		{insteptest.Network{RTT: 40 * ms, Down: 32_000}, 14},
		{insteptest.Network{RTT: 300 * ms, Down: 24_000}, 9},
		{insteptest.Network{RTT: 100 * ms, Jitter: 20 * ms, Loss: 0.05, Down: 24_000}, 6},
	} {
		s := insteptest.Scenario{Duration: 11 * time.Second, Network: insteptest.Network{RTT: c.link.RTT}, Faults: []insteptest.Fault{on(c.link, 0, 0)}}
		seconds, r := playStatic(t, s)
		m := mean(seconds[4:])
		t.Logf("%d B/s at %v: %+v; sent %.0f B/s of %.0f", c.link.Down, c.link.RTT, m, r.Seats[0].DownBytesPerS, r.Seats[1].DownBytesPerS)
		if m.behind > 250 || m.states < c.states || r.Seats[0].DownBytesPerS > float64(c.link.Down) {
			t.Errorf("%+v: %+v\n%v", c.link, seconds, r)
		}
	}
}

func TestFullRateComesBackAfterADipOrOnALongerRoute(t *testing.T) {
	wide := insteptest.Network{RTT: 40 * ms, Down: 64_000}
	for _, c := range []struct {
		change insteptest.Network
		until  time.Duration
	}{
		{insteptest.Network{RTT: 40 * ms, Down: 16_000}, 6 * time.Second},
		{insteptest.Network{RTT: 40 * ms, Down: 4_000}, 6 * time.Second},
		{insteptest.Network{RTT: 300 * ms}, time.Minute},
	} {
		s := insteptest.Scenario{Duration: 12 * time.Second, Network: wide, Faults: []insteptest.Fault{on(c.change, 3*time.Second, c.until)}}
		seconds, _ := playStatic(t, s)
		t.Log(seconds[8:])
		if m := mean(seconds[9:]); m.states < 19 || m.behind > 150 {
			t.Errorf("%+v: %+v", c.change, seconds)
		}
	}
}

type bulky struct {
	Noise []uint8
	Sum   uint32
}

type wideInput struct {
	Bytes []uint8 `instep:"max=990"`
}

// bulkyGame has a state and inputs of some bytes, none of which compress.
func bulkyGame(state, input, tickRate int) instep.Game[bulky, wideInput] {
	noise := func(n int, r *instep.Rand) []uint8 {
		b := make([]uint8, n)
		for i := range b {
			b[i] = uint8(r.Uint64())
		}
		return b
	}
	return instep.Game[bulky, wideInput]{
		Name: "bulky", Seats: 32, TickRate: tickRate, Mode: instep.FrameSync,
		Init: func(s *bulky, _ instep.Setup) error { s.Noise = noise(state, new(instep.NewRand(1))); return nil },
		Step: func(s *bulky, f *instep.Frame[wideInput]) {
			for _, in := range f.Inputs {
				s.Sum += uint32(len(in.Bytes))
			}
		},
		Bot: func(_ *bulky, _ instep.Seat, r *instep.Rand) wideInput { return wideInput{noise(input, r)} },
	}
}

func TestLargestInputsAreCarriedAtTheHighestTickRate(t *testing.T) {
	s := insteptest.Scenario{Players: 7, Duration: 2 * time.Second, FPS: 120, Network: insteptest.Network{RTT: 10 * ms}}
	r, err := insteptest.Run(bulkyGame(0, 990, 120), s)
	if err != nil || !r.Agree || r.Seats[0].InputLatencyMS > 100 {
		t.Error(r, err)
	}
	t.Log(r)
}

// A repair sends the whole state to a seat that is playing. Its inputs must not notice.
func TestSnapshotOnANarrowLinkDelaysNoInput(t *testing.T) {
	s := insteptest.Scenario{
		Players: 2, Duration: 12 * time.Second, Simulate: "live", Network: insteptest.Network{RTT: 60 * ms, Down: 20_000},
		Faults: []insteptest.Fault{{At: 3 * time.Second, Kind: "corrupt", Field: "Sum"}},
	}
	r, err := insteptest.Run(bulkyGame(100_000, 2, 30), s)
	if err != nil || !r.Agree || len(r.Desyncs) != 1 || r.Seats[0].InputsMissed > 0 || r.Seats[0].InputLatencyMS > r.Seats[1].InputLatencyMS+100 {
		t.Error(r, err)
	}
	t.Log(r)
}
