package server

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/transport"
)

const (
	fallbackLookEvery = 5 * time.Second
	// fallbackWindow is a minute of looks, in which one SDK that cannot get through fails fallbackFailures times.
	fallbackWindow   = 12
	fallbackFailures = 3
	// fallbackQuiet is ten minutes of looks.
	fallbackQuiet = 120
)

// fallbacks tells a server that cannot be reached by UDP from one with a few players behind strict firewalls, or
// with clients that chose the WebSocket: handshakes keep failing, and most players have no data channel.
type fallbacks struct {
	failures [fallbackWindow]uint64 // the counter at each of the latest looks
	looks    int
	quiet    int
}

func (f *fallbacks) look(now transport.Stats) (failed uint64, warn bool) {
	oldest := &f.failures[f.looks%fallbackWindow]
	failed, *oldest = now.HandshakeFailures-*oldest, now.HandshakeFailures
	f.looks++
	if f.quiet = max(f.quiet-1, 0); f.quiet > 0 || failed < fallbackFailures || 2*now.Channels >= now.Conns {
		return failed, false
	}
	f.quiet = fallbackQuiet
	return failed, true
}

func (s *Server) watchFallbacks() {
	ticker := time.NewTicker(fallbackLookEvery)
	defer ticker.Stop()
	var f fallbacks
	for {
		select {
		case <-s.closing:
			return
		case <-ticker.C:
		}
		stats := s.transport.Stats()
		if failed, warn := f.look(stats); warn {
			public, _ := s.plan.config.WebRTC.Addresses() // The config has checked them.
			s.log.Warn().Int("connections", stats.Conns).Int("on_webrtc", stats.Channels).Uint64("failed_handshakes", failed).
				Msg("players keep falling back to WebSocket: " + fallbackCause(s.transport.UDPAddr(), public) +
					"; `vicinity doctor URL` on a player's machine tests it")
		}
	}
}

func fallbackCause(bound netip.AddrPort, public []netip.AddrPort) string {
	told, _ := rtc.Candidates(bound, public) // It worked at the start, and an empty list does here.
	switch {
	case bound.Addr().IsLoopback():
		return fmt.Sprintf("the UDP port is on %s, which Firefox and other machines cannot reach; set webrtc.listen", bound)
	case len(public) == 0 && !slices.ContainsFunc(told, func(a netip.AddrPort) bool { return !a.Addr().IsPrivate() && !a.Addr().IsLoopback() }):
		return fmt.Sprintf("they are told to send UDP to %v; behind NAT or Docker, set webrtc.public to the address that they can reach", told)
	}
	return fmt.Sprintf("their UDP to %v does not reach port %d here; check firewalls, port forwarding and webrtc.public", told, bound.Port())
}
