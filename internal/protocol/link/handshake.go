package link

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"slices"
	"time"
)

// The first byte of a handshake packet.
const (
	kindHello = iota + 1
	kindRetry
	kindAccept
	kindRefuse
)

const (
	// KeySize is the size of a ticket's key.
	KeySize = 32

	nonceSize  = 16
	macSize    = 16
	cookieSize = 8 + macSize
	helloHead  = 2 + nonceSize + cookieSize // a hello is this, the sealed claims and a MAC
	claimsHead = KeySize + 8 + 8 + 4 + 4 + 1
	cookieLife = 30 * time.Second
)

// Claims are what a ticket entitles its holder to.
type Claims struct {
	Match    string
	Instance uint64 // tells apart matches that had the same name
	Seat     uint8  // 255 for a spectator
	Grant    uint32 // counts the match's tickets, so that a newer one can replace an older
	Delay    time.Duration
	Expires  time.Time
}

// A Gate is the server's half of the handshake. It keeps no state for callers,
// and is safe for concurrent use.
type Gate struct {
	tickets, cookies []byte // keys
}

// NewGate returns a gate that honours the tickets of any gate with that secret.
func NewGate(secret []byte) *Gate {
	keys := derive(secret, nil, "instep gate")
	return &Gate{tickets: keys[:16], cookies: keys[16:]}
}

// Issue returns the two secret parts of a ticket.
func (g *Gate) Issue(c Claims, rand io.Reader) (key, sealed []byte) {
	key, nonce := random(rand, KeySize), random(rand, 12)
	b := binary.BigEndian.AppendUint64(slices.Clone(key), c.Instance)
	b = binary.BigEndian.AppendUint64(b, uint64(c.Expires.Unix()))
	b = binary.BigEndian.AppendUint32(b, c.Grant)
	b = binary.BigEndian.AppendUint32(b, uint32(c.Delay.Milliseconds()))
	b = append(append(b, c.Seat), c.Match...)
	return key, newAEAD(g.tickets).Seal(nonce, nonce, b, nil)
}

// Unseal returns what Issue sealed, expired or not.
func (g *Gate) Unseal(sealed []byte) (c Claims, key []byte, err error) {
	if len(sealed) < 12+claimsHead+tagSize {
		return c, nil, Malformed
	}
	b, err := newAEAD(g.tickets).Open(nil, sealed[:12], sealed[12:], nil)
	if err != nil {
		return c, nil, Forged
	}
	key, b = b[:KeySize], b[KeySize:]
	return Claims{
		Instance: binary.BigEndian.Uint64(b),
		Expires:  time.Unix(int64(binary.BigEndian.Uint64(b[8:])), 0),
		Grant:    binary.BigEndian.Uint32(b[16:]),
		Delay:    time.Duration(binary.BigEndian.Uint32(b[20:])) * time.Millisecond,
		Seat:     b[24],
		Match:    string(b[25:]),
	}, key, nil
}

// A Caller holds a good ticket and has proved its address.
type Caller struct {
	Claims
	From  Addr
	Nonce [nonceSize]byte // the same in every hello of one attempt
	key   []byte
}

// Handshake judges a packet that is not sealed. It returns one of: a caller to
// accept or refuse; a reply for from, always shorter than packet; or a Drop.
func (g *Gate) Handshake(wall time.Time, from Addr, packet []byte) (*Caller, []byte, error) {
	if len(packet) > MaxPacket {
		return nil, nil, Oversized
	}
	if len(packet) < helloHead+macSize || packet[0] != kindHello || packet[1] != Version {
		return nil, nil, Malformed
	}
	body, proof := packet[:len(packet)-macSize], packet[len(packet)-macSize:]
	claims, key, err := g.Unseal(body[helloHead:])
	if err != nil {
		return nil, nil, err
	}
	if !hmac.Equal(proof, mac(key, body)) {
		return nil, nil, Forged
	}
	c := &Caller{Claims: claims, From: from, Nonce: [nonceSize]byte(body[2:]), key: key}
	if wall.After(c.Expires) {
		return nil, c.Refuse(Expired), nil
	}
	cookie := body[2+nonceSize : helloHead]
	expires := int64(binary.BigEndian.Uint64(cookie))
	if wall.Unix() > expires || !hmac.Equal(cookie, g.cookie(c, expires)) {
		return nil, c.reply(kindRetry, g.cookie(c, wall.Add(cookieLife).Unix())), nil
	}
	return c, nil, nil
}

func (g *Gate) cookie(c *Caller, expires int64) []byte {
	cookie := binary.BigEndian.AppendUint64(nil, uint64(expires))
	addr := c.From.AppendTo(binary.BigEndian.AppendUint64(nil, c.From.Via))
	return append(cookie, mac(g.cookies, cookie, c.Nonce[:], addr)...)
}

// Accept returns a connection under fresh keys, and the reply that tells the caller.
func (c *Caller) Accept(now time.Duration, id uint32, rand io.Reader) (*Conn, []byte) {
	nonce := random(rand, nonceSize)
	up, down := sessionKeys(c.key, c.Nonce[:], nonce)
	conn := newConn(now, id, down, up, newServerPacer(now))
	conn.path = path{addr: c.From, secret: [16]byte(random(rand, 16))}
	return conn, c.reply(kindAccept, binary.BigEndian.AppendUint32(nonce, id))
}

// Refuse returns the reply that turns the caller away.
func (c *Caller) Refuse(why Refusal) []byte { return c.reply(kindRefuse, []byte{byte(why)}) }

func (c *Caller) reply(kind byte, body []byte) []byte {
	b := append([]byte{kind}, body...)
	return append(b, mac(c.key, b, c.Nonce[:])...)
}

// A Dialer is the client's half of one attempt to connect.
type Dialer struct {
	key, sealed, nonce []byte
	cookie             [cookieSize]byte
	since              time.Duration // when the present hello was first made
}

// NewDialer starts an attempt with the two secret parts of a ticket.
func NewDialer(now time.Duration, key, sealed []byte, rand io.Reader) *Dialer {
	return &Dialer{key: key, sealed: sealed, nonce: random(rand, nonceSize), since: now}
}

// Hello returns the packet to send, again and again until there is an answer.
func (d *Dialer) Hello() []byte {
	b := slices.Concat([]byte{kindHello, Version}, d.nonce, d.cookie[:], d.sealed)
	return append(b, mac(d.key, b)...)
}

// Receive judges an answer. It returns the connection, a Refusal or a Drop; with
// none of them, Hello has changed and should be sent at once.
func (d *Dialer) Receive(now time.Duration, packet []byte) (*Conn, error) {
	if len(packet) <= 1+macSize {
		return nil, Malformed
	}
	signed, proof := packet[:len(packet)-macSize], packet[len(packet)-macSize:]
	if !hmac.Equal(proof, mac(d.key, signed, d.nonce)) {
		return nil, Forged
	}
	switch kind, body := signed[0], signed[1:]; {
	case kind == kindRetry && len(body) == cookieSize:
		if bytes.Equal(body, d.cookie[:]) {
			return nil, Replayed
		}
		if d.cookie == [cookieSize]byte{} {
			d.since = now
		}
		d.cookie = [cookieSize]byte(body)
		return nil, nil
	case kind == kindAccept && len(body) == nonceSize+4:
		up, down := sessionKeys(d.key, d.nonce, body[:nonceSize])
		conn := newConn(now, binary.BigEndian.Uint32(body[nonceSize:]), up, down, newClientPacer())
		conn.heard += min(now-d.since, 5*time.Second) // nothing can come for a round trip
		return conn, nil
	case kind == kindRefuse && len(body) == 1:
		return nil, Refusal(body[0])
	}
	return nil, Malformed
}

func sessionKeys(key, clientNonce, serverNonce []byte) (up, down cipher.AEAD) {
	keys := derive(key, slices.Concat(clientNonce, serverNonce), "instep link")
	return newAEAD(keys[:16]), newAEAD(keys[16:])
}

func derive(secret, salt []byte, purpose string) []byte {
	return must(hkdf.Key(sha256.New, secret, salt, purpose, 32))
}

func newAEAD(key []byte) cipher.AEAD { return must(cipher.NewGCM(must(aes.NewCipher(key)))) }

func mac(key []byte, parts ...[]byte) []byte {
	h := hmac.New(sha256.New, key)
	for _, p := range parts {
		h.Write(p)
	}
	return h.Sum(nil)[:macSize]
}

func random(rand io.Reader, n int) []byte {
	b := make([]byte, n)
	must(io.ReadFull(rand, b))
	return b
}

// must is for calls that fail only on a wrong key size or a broken source of randomness.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
