// Package crashtest kills, stops and restarts real servers under real clients.
// It has only tests. The long ones need INSTEP_LONG=1, and with -v they log how
// long play paused.
package crashtest
