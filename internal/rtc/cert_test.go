package rtc

import (
	"testing"
	"time"
)

func TestCertificateIsSharedAndReplacedLongBeforeItExpires(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	certs := NewCertificates(func() time.Time { return now })
	seen := map[[32]byte]bool{}
	check := func() {
		cert, err := certs.Current()
		if err != nil {
			t.Fatal(err)
		}
		if leaf := cert.TLS.Leaf; now.Before(leaf.NotBefore) || leaf.NotAfter.Sub(now) < 24*time.Hour {
			t.Fatalf("on %s the certificate runs from %s to %s", now, leaf.NotBefore, leaf.NotAfter)
		}
		seen[cert.Fingerprint] = true
	}
	for range 365 {
		check()
		now = now.Add(24 * time.Hour)
	}
	if len(seen) < 12 || len(seen) > 20 {
		t.Errorf("%d certificates in a year", len(seen))
	}
	now = now.AddDate(-5, 0, 0) // the clock is corrected
	check()
}
