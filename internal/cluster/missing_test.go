package cluster

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/sched"
)

func TestANodeThatStopsRenewingIsSilentAndThenLostUnlessItSaidThatItLeft(t *testing.T) {
	tasks, link := sched.NewStepped(1), &leaseList{leases: map[string][]byte{}}
	router := startRouter(t, tasks, link, "a")
	write := func(id, fields string) {
		_ = link.WriteLease(t.Context(), id, fmt.Appendf(nil, `{"id":%q,%s}`, id, fields))
	}
	missingAfter := func(seconds int, want string) {
		t.Helper()
		for range 2 * seconds {
			tasks.Advance(time.Second / 2)
			tasks.Settle()
		}
		got := ""
		for _, n := range router.MissingNodes() {
			got += fmt.Sprintf("[%s rooms=%d %v lost=%v]", n.Name, n.Rooms, n.Silence, n.Lost)
		}
		if got != want {
			t.Fatalf("missing: %s, want %s", got, want)
		}
	}

	write("b1", `"name":"b","rooms":3`)
	write("c1", `"name":"c"`)
	write("d1", `"name":"d"`)
	write("d1", `"left":true`)
	missingAfter(1, "")
	missingAfter(4, "[b rooms=3 5s lost=false][c rooms=0 5s lost=false]")
	delete(link.leases, "b1")
	delete(link.leases, "c1")
	missingAfter(1, "[b rooms=3 6s lost=true][c rooms=0 6s lost=true]")
	write("c2", `"name":"c"`)
	missingAfter(1, "[b rooms=3 7s lost=true]")
	write("c2", `"left":true`)
	missingAfter(int(lostTime.Seconds()), "")
}

// unpluggable is a link that can be made to write no leases.
type unpluggable struct {
	*leaseList
	unplugged bool
}

func (l *unpluggable) WriteLease(ctx context.Context, node string, lease []byte) error {
	if l.unplugged {
		return ErrNotSent
	}
	return l.leaseList.WriteLease(ctx, node, lease)
}

func TestANodeKnowsThatItIsIsolatedBeforeItsLeaseEnds(t *testing.T) {
	tasks, link := sched.NewStepped(1), &unpluggable{leaseList: &leaseList{leases: map[string][]byte{}}}
	router := startRouter(t, tasks, link, "a")
	tasks.Settle()
	for i, want := range []bool{false, false, false, true, false} {
		link.unplugged = i < 4
		tasks.Advance(time.Second)
		tasks.Settle()
		if _, held := router.member.leaseTerm(); !held || router.Isolated() != want {
			t.Fatalf("after %d s: the lease is held: %v; want isolated: %v", i+1, held, want)
		}
	}
}
