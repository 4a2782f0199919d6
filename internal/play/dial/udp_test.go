//go:build !js

package dial

import (
	"net"
	"net/netip"
	"testing"
	"time"
)

func TestTheAddressThatAnswersWinsTheRace(t *testing.T) {
	var servers [2]*net.UDPConn
	var addresses []netip.AddrPort
	for i := range servers {
		s, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		servers[i], addresses = s, append(addresses, s.LocalAddr().(*net.UDPAddr).AddrPort())
	}
	read := func(s *net.UDPConn, wait time.Duration) (string, netip.AddrPort) {
		b := make([]byte, 16)
		_ = s.SetReadDeadline(time.Now().Add(wait))
		n, from, _ := s.ReadFromUDPAddrPort(b)
		return string(b[:max(n, 0)]), from
	}
	silent, live := servers[0], servers[1]
	answers := make(chan string, 1)
	conn, err := raceUDP(addresses, func(packet []byte) { answers <- string(packet) })
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	conn.Send([]byte("hello"))
	first, _ := read(silent, time.Minute)
	second, client := read(live, time.Minute)
	if first != "hello" || second != "hello" {
		t.Fatalf("the two addresses got %q and %q", first, second)
	}
	if _, err := live.WriteToUDPAddrPort([]byte("here"), client); err != nil {
		t.Fatal(err)
	}
	conn.Send([]byte(<-answers))
	second, _ = read(live, time.Minute)
	first, _ = read(silent, 20*time.Millisecond)
	if first != "" || second != "here" {
		t.Errorf("after the answer they got %q and %q", first, second)
	}
}
