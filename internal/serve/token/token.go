// Package token makes and checks the JWTs with which a studio's backend says
// who may do what.
package token

import (
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	// MinSecret is the length of the shortest secret, in bytes. Any player has
	// a token, and can try to guess the secret from it offline.
	MinSecret = 16
	// GoodSecret is the length that RFC 7518 requires for HS256.
	GoodSecret = 32

	skew = 5 * time.Second // between the backend's clock and the server's
)

// A Role says what a token's holder may do.
type Role string

// The values of Role.
const (
	Player    Role = "player"    // take a seat
	Spectator Role = "spectator" // watch
	Referee   Role = "referee"   // follow a relayed match, and outrank its players' vote
	Admin     Role = "admin"     // use the backend's and the operator's routes
)

// Claims are the contents of a token.
type Claims struct {
	jwt.RegisteredClaims        // Subject is the player's ID; ExpiresAt is required
	Role                 Role   `json:"role"`
	Match                string `json:"match,omitempty"` // empty: any
	Data                 []byte `json:"data,omitempty"`  // the player's, in a match with no roster
}

// Validate returns an error if the claims name no role, or a player without an ID.
func (c *Claims) Validate() error {
	switch {
	case c.Role != Player && c.Role != Spectator && c.Role != Referee && c.Role != Admin:
		return fmt.Errorf("unknown role %q: use player, spectator, referee or admin", c.Role)
	case c.Role == Player && c.Subject == "":
		return errors.New("a player's token needs the player's ID in sub")
	}
	return nil
}

// CheckSecret returns an error if a secret is too short to be safe.
func CheckSecret(secret string) error {
	if len(secret) < MinSecret {
		return fmt.Errorf("the secret has %d bytes and needs at least %d: make one with `openssl rand -hex 32`", len(secret), MinSecret)
	}
	return nil
}

// Sign returns a token that is good until expires.
func Sign(secret string, c Claims, expires time.Time) (string, error) {
	if err := errors.Join(CheckSecret(secret), c.Validate()); err != nil {
		return "", err
	}
	c.ExpiresAt = jwt.NewNumericDate(expires)
	return jwt.NewWithClaims(jwt.SigningMethodHS256, &c).SignedString([]byte(secret))
}

// Verify returns the claims of a token that is signed with secret and has not expired.
// Unless audience is empty, the token's aud must include it.
func Verify(secret, audience, token string) (*Claims, error) {
	options := []jwt.ParserOption{jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired(), jwt.WithLeeway(skew)}
	if audience != "" {
		options = append(options, jwt.WithAudience(audience))
	}
	c := new(Claims)
	if _, err := jwt.ParseWithClaims(token, c, func(*jwt.Token) (any, error) { return []byte(secret), nil }, options...); err != nil {
		return nil, err
	}
	return c, nil
}
