//go:build !linux

package transport

var fastSockets = portableSockets
