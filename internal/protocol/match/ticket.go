package match

import (
	"time"

	"github.com/instep/instep"
)

// A Join is the body of POST /v1/join.
type Join struct {
	Protocol int    `json:"protocol"`
	Game     string `json:"game"`
	Version  string `json:"version"`
	Layout   uint64 `json:"layout,omitempty,string"` // 0 is not checked
	Match    string `json:"match,omitempty"`         // empty: any with a free seat
	Player   string `json:"player,omitempty"`        // empty: the server makes one up
	Spectate bool   `json:"spectate,omitempty"`
	Referee  bool   `json:"referee,omitempty"`  // a token with that role implies it
	DelayMS  int64  `json:"delay_ms,omitempty"` // for a spectator
	// Proof is the Key and then the Sealed of an earlier ticket. Without a token,
	// it is what lets a player take its seat again.
	Proof []byte `json:"proof,omitempty"`

	// The rest counts only for the join that makes the match.
	Mode     *instep.Mode `json:"mode,omitempty"`
	Simulate Simulate     `json:"simulate,omitempty"`
	TickRate int          `json:"tick_rate,omitempty"`
	Seats    int          `json:"seats,omitempty"`
	Seed     *uint64      `json:"seed,omitempty,string"`
	Options  []byte       `json:"options,omitempty"`
	Length   instep.Tick  `json:"length,omitempty"`
}

// A Ticket answers a Join. It admits its holder to one seat, so it is a secret.
type Ticket struct {
	Protocol int         `json:"protocol"`
	Match    string      `json:"match"`
	Instance uint64      `json:"instance,string"`
	Game     string      `json:"game"`
	Version  string      `json:"version"`
	Layout   uint64      `json:"layout,omitempty,string"`
	Mode     instep.Mode `json:"mode"`
	Player   string      `json:"player"`
	Seat     instep.Seat `json:"seat"` // 255 for a spectator or a referee
	Referee  bool        `json:"referee,omitempty"`
	Key      []byte      `json:"key"`
	Sealed   []byte      `json:"sealed"`
	Expires  time.Time   `json:"expires"`
	Addresses
}

// Addresses say where a match is. They are also the answer of POST /v1/locate,
// which a client asks when its match cannot be reached.
type Addresses struct {
	UDP          string   `json:"udp"` // host:port
	WebSocket    string   `json:"websocket,omitempty"`
	WebTransport string   `json:"webtransport,omitempty"`
	CertHashes   [][]byte `json:"cert_hashes,omitempty"` // SHA-256, if WebTransport's certificate is self-signed
	URLs         []string `json:"urls"`                  // of servers that can locate the match
}

// A Locate is the body of POST /v1/locate.
type Locate struct {
	Sealed []byte `json:"sealed"`
}

// A Problem is the body of every HTTP error.
type Problem struct {
	Code    string `json:"code"`  // for programs, such as "version", "full", "seated", "kicked" or "over"
	Message string `json:"error"` // for people
	// Outcome comes with the code "over", for a caller who had a place in the match.
	Outcome *Outcome `json:"outcome,omitempty"`
}
