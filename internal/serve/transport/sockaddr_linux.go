package transport

import (
	"encoding/binary"
	"net/netip"
	"strconv"

	"golang.org/x/sys/unix"
)

// A sockaddr is the kernel's struct sockaddr_in6, or in its first part sockaddr_in.
type sockaddr [unix.SizeofSockaddrInet6]byte

func (s *sockaddr) get() netip.AddrPort {
	addr := netip.AddrFrom4([4]byte(s[4:]))
	if binary.NativeEndian.Uint16(s[:]) == unix.AF_INET6 {
		addr = netip.AddrFrom16([16]byte(s[8:])).Unmap()
		if scope := binary.NativeEndian.Uint32(s[24:]); scope != 0 {
			addr = addr.WithZone(strconv.FormatUint(uint64(scope), 10))
		}
	}
	return netip.AddrPortFrom(addr, binary.BigEndian.Uint16(s[2:]))
}

// set fills in a zero sockaddr with an address that get returned.
func (s *sockaddr) set(to netip.AddrPort, v6 bool) {
	ip := to.Addr().As16()
	binary.BigEndian.PutUint16(s[2:], to.Port())
	if !v6 {
		binary.NativeEndian.PutUint16(s[:], unix.AF_INET)
		copy(s[4:], ip[12:])
		return
	}
	binary.NativeEndian.PutUint16(s[:], unix.AF_INET6)
	copy(s[8:], ip[:])
	if zone := to.Addr().Zone(); zone != "" {
		scope, _ := strconv.ParseUint(zone, 10, 32)
		binary.NativeEndian.PutUint32(s[24:], uint32(scope))
	}
}
