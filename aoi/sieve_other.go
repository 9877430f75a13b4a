//go:build !amd64 || purego

package aoi

func sieve(c *columns, p *probe, spans []span, hits []hit, _ bool) int {
	return sievePortable(c, p, spans, hits)
}
