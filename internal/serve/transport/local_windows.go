package transport

import (
	"errors"

	"golang.org/x/sys/windows"
)

func askForLocal(fd uintptr, v6 bool) error {
	err := windows.SetsockoptInt(windows.Handle(fd), windows.IPPROTO_IP, windows.IP_PKTINFO, 1)
	if errors.Is(err, windows.WSAEINVAL) && v6 { // the machine has no IPv4
		err = nil
	}
	if v6 && err == nil {
		err = windows.SetsockoptInt(windows.Handle(fd), windows.IPPROTO_IPV6, windows.IPV6_PKTINFO, 1)
	}
	return err
}

func tidyLocal([]byte) {}
