//go:build !amd64 || purego

package aoi

func sieve(c *columns, probes []probe, r *route, next int, hits []hit, _ bool) (int, int) {
	return sievePortable(c, probes, r, next, hits)
}
