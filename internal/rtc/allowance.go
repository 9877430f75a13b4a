package rtc

import "sync/atomic"

const (
	// amplification is the limit of RFC 9000 section 8.
	amplification = 3
	// maxAllowance is where an allowance stops growing, so that nobody can save up for a long burst.
	maxAllowance = 16 << 10
)

// Allowance bounds what is sent to an address that has not yet proven that it receives. A client knows its
// own ICE password, so it can send an authentic check under a forged source address. With this bound, the
// owner of that address gets at most three bytes for each byte that the forger sent.
//
// The zero value allows nothing. It is safe from several goroutines.
type Allowance struct{ bytes atomic.Int64 }

// Earn notes a packet from the address.
func (a *Allowance) Earn(size int) {
	if a.bytes.Load() < maxAllowance {
		a.bytes.Add(amplification * int64(size))
	}
}

// Spend reports whether a packet may go to the address, and if so takes its size off the allowance.
func (a *Allowance) Spend(size int) bool {
	for {
		left := a.bytes.Load()
		if left < int64(size) {
			return false
		}
		if a.bytes.CompareAndSwap(left, left-int64(size)) {
			return true
		}
	}
}
