package transport

import "golang.org/x/sys/unix"

func askForLocal(fd uintptr, v6 bool) error {
	if v6 { // which covers the socket's IPv4 packets too
		return unix.SetsockoptInt(int(fd), unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1)
	}
	return unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_PKTINFO, 1)
}

// tidyLocal clears the interface in a message, so that replies follow the routing table.
func tidyLocal(message []byte) {
	switch info := message[unix.CmsgLen(0):]; len(message) {
	case unix.CmsgSpace(unix.SizeofInet6Pktinfo):
		clear(info[16:])
	case unix.CmsgSpace(unix.SizeofInet4Pktinfo):
		clear(info[:4])
	}
}
