package tunnel

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"slices"
	"testing"
	"time"
)

func TestCertificatesAreRenewedInTime(t *testing.T) {
	const day = 24 * time.Hour
	for _, step := range []time.Duration{7 * time.Hour, 2 * day, 11 * day, -3 * day} {
		var s selfSigned
		now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		inTicket := s.hashes(now)
		for range 40 {
			now = now.Add(step)
			cert, err := x509.ParseCertificate(s.at(now)[0].Certificate[0])
			if err != nil {
				t.Fatal(err)
			}
			key, _ := cert.PublicKey.(*ecdsa.PublicKey)
			if key == nil || key.Curve != elliptic.P256() || cert.KeyUsage&x509.KeyUsageDigitalSignature == 0 || cert.NotAfter.Sub(cert.NotBefore) > 14*day {
				t.Fatalf("a browser would refuse %+v", cert)
			}
			if now.Sub(cert.NotBefore) < day || cert.NotAfter.Sub(now) < day {
				t.Fatalf("at %v the certificate is for %v to %v", now, cert.NotBefore, cert.NotAfter)
			}
			hashes := s.hashes(now)
			if step > 0 && step <= 2*day && !slices.ContainsFunc(inTicket, func(h []byte) bool { return bytes.Equal(h, hashes[0]) }) {
				t.Fatalf("at %v a ticket from %v before no longer works", now, step)
			}
			inTicket = hashes
		}
	}
}
