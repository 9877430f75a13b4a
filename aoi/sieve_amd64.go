//go:build !purego

package aoi

import "golang.org/x/sys/cpu"

func sieve(c *columns, probes []probe, r *route, next int, hits []hit, portable bool) (int, int) {
	if portable || !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || !cpu.X86.HasBMI2 {
		return sievePortable(c, probes, r, next, hits)
	}
	// Assembly cannot be preempted, so it gets a bounded share at a time.
	const share = 256
	return sieveAVX2(c, probes[:min(len(probes), next+share)], r, next, hits)
}

// sieveAVX2 is sievePortable, eight slots at a time. It checks no bounds.
//
//go:noescape
func sieveAVX2(c *columns, probes []probe, r *route, next int, hits []hit) (resume, written int)
