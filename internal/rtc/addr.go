package rtc

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// Unmap gives an IPv4 address one form, whether it came from an IPv4 or a dual-stack socket.
func Unmap(a netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(a.Addr().Unmap(), a.Port())
}

// LocalAddr is the address that conn is bound to.
func LocalAddr(conn *net.UDPConn) netip.AddrPort {
	addr, _ := conn.LocalAddr().(*net.UDPAddr)
	return Unmap(addr.AddrPort())
}

// Candidates returns what a server bound to an address advertises: the public addresses if there are any,
// with port 0 standing for the bound one; else the bound address; or, if that is unspecified, every
// usable local one.
func Candidates(bound netip.AddrPort, public []netip.AddrPort) ([]netip.AddrPort, error) {
	if len(public) > MaxCandidates {
		return nil, fmt.Errorf("%d public addresses is over the limit of %d", len(public), MaxCandidates)
	}
	var out []netip.AddrPort
	for _, p := range public {
		if !usable(p.Addr().Unmap()) {
			return nil, fmt.Errorf("public address %s is not one that a client can send to", p.Addr())
		}
		out = append(out, netip.AddrPortFrom(p.Addr().Unmap(), cmp.Or(p.Port(), bound.Port())))
	}
	if len(out) > 0 {
		return out, nil
	}
	if !bound.Addr().IsUnspecified() {
		return []netip.AddrPort{netip.AddrPortFrom(bound.Addr().WithZone(""), bound.Port())}, nil
	}

	local, err := interfaceAddrs()
	if err != nil {
		return nil, fmt.Errorf("list the local addresses: %w", err)
	}
	if out = rank(local, bound); len(out) == 0 {
		return nil, errors.New("this machine has no address to advertise")
	}
	return out, nil
}

func usable(a netip.Addr) bool {
	return a.Zone() == "" && (a.IsGlobalUnicast() || a.IsLoopback())
}

func interfaceAddrs() ([]netip.Addr, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	var out []netip.Addr
	for _, in := range interfaces {
		// An interface may vanish between the two calls.
		addrs, err := in.Addrs()
		if err != nil || in.Flags&net.FlagUp == 0 {
			continue
		}
		for _, a := range addrs {
			if prefix, err := netip.ParsePrefix(a.String()); err == nil {
				out = append(out, prefix.Addr())
			}
		}
	}
	return out, nil
}

// rank puts the addresses that the most clients can reach first: public, then private, then loopback.
func rank(local []netip.Addr, bound netip.AddrPort) []netip.AddrPort {
	var public, private, loopback []netip.AddrPort
	for _, a := range local {
		switch c := netip.AddrPortFrom(a, bound.Port()); {
		case !usable(a), a.Is6() && bound.Addr().Is4():
		case a.IsLoopback():
			loopback = append(loopback, c)
		case a.IsPrivate():
			private = append(private, c)
		default:
			public = append(public, c)
		}
	}
	all := slices.Concat(public, private, loopback)
	return all[:min(len(all), MaxCandidates)]
}
