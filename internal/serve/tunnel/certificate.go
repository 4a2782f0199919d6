package tunnel

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"sync"
	"time"
)

// A browser accepts a certificate by its hash only if it is ECDSA P-256 and valid
// for at most 14 days. Each is used for the middle of its life, which leaves room
// for a client whose clock is wrong.
const (
	certTurn  = 5 * 24 * time.Hour
	certSlack = 4 * 24 * time.Hour
)

// selfSigned renews a certificate. The next is made one period early, so that the
// hashes in a ticket outlast a renewal.
type selfSigned struct {
	mu    sync.Mutex
	since time.Time // when the first one's period began
	certs [2]*tls.Certificate
}

// at returns the certificate to use now, and the next.
func (s *selfSigned) at(now time.Time) [2]*tls.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch age := now.Round(0).Sub(s.since); { // by the wall clock, as browsers judge
	case age < -certSlack/2 || age >= 2*certTurn:
		s.since = now.Round(0)
		s.certs = [2]*tls.Certificate{sign(s.since), sign(s.since.Add(certTurn))}
	case age >= certTurn:
		s.since = s.since.Add(certTurn)
		s.certs = [2]*tls.Certificate{s.certs[1], sign(s.since.Add(certTurn))}
	}
	return s.certs
}

func (s *selfSigned) hashes(now time.Time) (hashes [][]byte) {
	for _, c := range s.at(now) {
		sum := sha256.Sum256(c.Certificate[0])
		hashes = append(hashes, sum[:])
	}
	return hashes
}

// sign returns a certificate for the period that begins at from.
func sign(from time.Time) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		panic(err) // the system has no randomness
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "instep"},
		NotBefore:   from.Add(-certSlack),
		NotAfter:    from.Add(certTurn + certSlack),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		panic(err)
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}
