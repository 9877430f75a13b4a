//go:build !purego

package aoi

import "golang.org/x/sys/cpu"

func sieve(c *columns, p *probe, spans []span, hits []hit, portable bool) int {
	if portable || !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || !cpu.X86.HasBMI2 {
		return sievePortable(c, p, spans, hits)
	}
	return sieveAVX2(c, p, spans, hits)
}

// sieveAVX2 is sievePortable, eight slots at a time. It checks no bounds.
//
//go:noescape
func sieveAVX2(c *columns, p *probe, spans []span, hits []hit) int
