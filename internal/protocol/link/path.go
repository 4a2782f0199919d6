package link

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"time"
)

const (
	tokenSize      = 8
	challengeEvery = 50 * time.Millisecond
	maxChallenge   = headerSize + 7 + 1 + tokenSize + tagSize
)

// A path is where a server sends a connection's packets. It moves only to an
// address that has echoed a token sent there, so nobody can aim it at a victim.
type path struct {
	addr      Addr
	secret    [16]byte
	candidate Addr
	token     []byte // nil without a candidate
	credit    int    // bytes that the candidate has sent and not been answered
	askedAt   time.Duration
}

// saw notes that the newest packet, number n, came from an address.
func (p *path) saw(from Addr, n uint64, size int) {
	if from == p.addr {
		return
	}
	if p.token == nil || from != p.candidate {
		sum := sha256.Sum256(binary.BigEndian.AppendUint64(p.secret[:], n))
		p.candidate, p.token, p.credit = from, sum[:tokenSize], 0
	}
	p.credit += size
}

func (p *path) answered(from Addr, token []byte) {
	if p.token != nil && from == p.candidate && bytes.Equal(token, p.token) {
		p.addr, p.token = from, nil
	}
}

// challenge reports whether to send the token to the candidate now.
func (p *path) challenge(now time.Duration) bool {
	if p.token == nil || p.credit < maxChallenge || now-p.askedAt < challengeEvery {
		return false
	}
	p.credit, p.askedAt = 0, now
	return true
}
