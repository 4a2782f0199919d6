package store

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
)

// hashMark separates a name's readable start from its hash. No plain name has one.
const hashMark = "="

var (
	unplain = regexp.MustCompile(`[^a-z0-9_-]`)
	devices = regexp.MustCompile(`^(|con|prn|aux|nul|com\d|lpt\d)$`) // not file names on Windows
)

// Name returns a name for a match that is safe as a file name on any system, and
// as a NATS key or subject token. A plain lower-case ID is its own name; any other
// gets a hash, so that no two share one even where file names ignore case.
func Name(id string) string {
	if !unplain.MatchString(id) && !devices.MatchString(id) {
		return id
	}
	readable, sum := unplain.ReplaceAllString(strings.ToLower(id), "_"), sha256.Sum256([]byte(id))
	return fmt.Sprintf("%.40s%s%x", readable, hashMark, sum[:12])
}

// Bundle returns the name and the bytes of the file for a desync.
func Bundle(spec match.Spec, e match.Evidence) (name string, file []byte) {
	server := fmt.Sprintf("%s/%s %s", runtime.GOOS, runtime.GOARCH, runtime.Version())
	if info, ok := debug.ReadBuildInfo(); ok {
		server += fmt.Sprintf(" %s %s", info.Main.Path, info.Main.Version)
	}
	b := record.Bundle{Header: record.Header{Spec: spec, Created: time.Now().UTC()}, Evidence: e, Server: server}
	return fmt.Sprintf("%s.tick%d.seat%d.desync", Name(spec.ID), e.Tick, e.Seat), b.Bytes()
}
