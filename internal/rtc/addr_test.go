package rtc

import (
	"fmt"
	"net/netip"
	"testing"
)

func TestLocalAddressesAreRankedAndUnusableOnesLeftOut(t *testing.T) {
	var local []netip.Addr
	for _, s := range []string{"127.0.0.1", "::1", "fe80::1", "169.254.0.1", "10.0.0.1", "2001:db8::1", "192.0.2.1"} {
		local = append(local, netip.MustParseAddr(s))
	}
	for bound, want := range map[string]string{
		"[::]:7":    "[[2001:db8::1]:7 192.0.2.1:7 10.0.0.1:7 127.0.0.1:7 [::1]:7]",
		"0.0.0.0:7": "[192.0.2.1:7 10.0.0.1:7 127.0.0.1:7]",
	} {
		if got := fmt.Sprint(rank(local, netip.MustParseAddrPort(bound))); got != want {
			t.Errorf("bound to %s: got %s, want %s", bound, got, want)
		}
	}
}

func TestLoopbackServerAdvertisesLoopback(t *testing.T) {
	bound := netip.MustParseAddrPort("127.0.0.1:8080")
	if got, err := Candidates(bound, nil); err != nil || len(got) != 1 || got[0] != bound {
		t.Errorf("got %v, %v", got, err)
	}
}
