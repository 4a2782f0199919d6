package link

import (
	"encoding/binary"
	"time"
)

// Repeat sends the newest live bytes once more, alone in a small packet. It sends
// nothing while packets queue on the path, since a copy would add to that.
func (c *Conn) Repeat(s *Scratch, now time.Duration, send func(to Addr, packet []byte)) {
	out := &c.Live.Out
	queueing := c.RTT > c.floor+2*c.Jitter+30*time.Millisecond
	if out.spans.Len() == 0 || out.Lost() || c.Quiet(now) || queueing {
		return
	}
	sp := out.spans.Last()
	b := appendFrameHead(c.begin(s, now), frameLive, int(sp.to-sp.from))
	b = append(binary.AppendUvarint(b, sp.from-out.origin), out.tape.Slice(sp.from, sp.to)...)
	send(c.path.addr, c.finish(s, now, b))
}
