package server

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/transport"
)

func TestFallbackWarningNeedsRepeatedFailuresOfMostPlayers(t *testing.T) {
	for name, c := range map[string]struct {
		conns, channels, failEvery int
		want                       []int
	}{
		"nobody gets through":     {4, 0, 1, []int{3, 3 + fallbackQuiet}},
		"a few strict firewalls":  {100, 90, 1, nil},
		"bots chose websocket":    {100, 0, 1000, nil},
		"a failure now and again": {4, 1, fallbackWindow / 2, nil},
	} {
		var f fallbacks
		var warnings []int
		for look := 1; look < 2*fallbackQuiet; look++ {
			if _, warn := f.look(transport.Stats{Conns: c.conns, Channels: c.channels, HandshakeFailures: uint64(look / c.failEvery)}); warn {
				warnings = append(warnings, look)
			}
		}
		if !slices.Equal(warnings, c.want) {
			t.Errorf("%s: warned at %v, want %v", name, warnings, c.want)
		}
	}
}

func TestFallbackWarningNamesTheSetting(t *testing.T) {
	at := netip.MustParseAddrPort
	for want, got := range map[string]string{
		"set webrtc.listen":                           fallbackCause(at("127.0.0.1:8080"), nil),
		"set webrtc.public":                           fallbackCause(at("172.17.0.2:8080"), nil),
		"[203.0.113.7:4000] does not reach port 8080": fallbackCause(at("172.17.0.2:8080"), []netip.AddrPort{at("203.0.113.7:4000")}),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
