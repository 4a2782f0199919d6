//go:build !linux && !darwin && !windows

package transport

// Here the system chooses where replies leave from.

func askForLocal(uintptr, bool) error { return nil }

func tidyLocal([]byte) {}
