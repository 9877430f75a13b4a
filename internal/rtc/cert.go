package rtc

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"sync"
	"time"
)

const (
	certificateLife = 30 * 24 * time.Hour
	// certificateMargin allows for a peer whose clock is off, at both ends of a certificate's life.
	certificateMargin = 7 * 24 * time.Hour
)

// Certificate is a self-signed DTLS identity.
type Certificate struct {
	TLS         tls.Certificate // Leaf is set
	Fingerprint [sha256.Size]byte
}

// Certificates shares one certificate among new peers, and replaces it well before it expires.
type Certificates struct {
	now     func() time.Time
	mu      sync.Mutex
	current *Certificate
}

// NewCertificates returns a source of certificates that are valid by the given clock.
func NewCertificates(now func() time.Time) *Certificates {
	return &Certificates{now: now}
}

// Current returns the certificate for a new peer, which keeps it for life.
func (c *Certificates) Current() (*Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	if old := c.current; old != nil && now.After(old.TLS.Leaf.NotBefore) && old.TLS.Leaf.NotAfter.Sub(now) > certificateMargin {
		return old, nil
	}
	cert, err := newCertificate(now)
	if err != nil {
		return nil, fmt.Errorf("make a DTLS certificate: %w", err)
	}
	c.current = cert
	return cert, nil
}

func newCertificate(now time.Time) (*Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: Label},
		NotBefore: now.Add(-certificateMargin),
		NotAfter:  now.Add(certificateLife),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return &Certificate{
		TLS:         tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf},
		Fingerprint: sha256.Sum256(der),
	}, nil
}
