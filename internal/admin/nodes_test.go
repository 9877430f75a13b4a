package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/vicinity-runtime/vicinity/room"
)

// states lists the nodes as /api/health has them.
func (n node) states() string {
	n.t.Helper()
	return fmt.Sprint(get[struct {
		Nodes []struct{ Name, State, Problem string }
	}](n, "/api/health").Nodes)
}

func (n node) awaitStates(want string) {
	n.t.Helper()
	eventually(n.t, "the nodes are "+want, func() bool { return n.states() == want })
}

func TestANodeThatDoesNotAnswerIsNeitherReadyNorPassedOver(t *testing.T) {
	t.Parallel()
	bus := startNATS(t)
	named := func(name string) node {
		return start(t, map[string]string{"store.nats_url": bus.ClientURL(), "cluster.name": name, "cluster.lease": "1m"})
	}
	a := named("a")
	p := a.join("Pat", "one")
	b := named("b")
	a.awaitStates("[{a ready } {b ready }]")
	eventually(t, "b finds a's player", func() bool {
		return strings.Contains(b.ok("/api/players?search=pAT", ""), `"name":"Pat","room":"one","node":"a"`)
	})

	// From here on, b answers as a node of the first release does when NATS has been away.
	b.World().SetOperator(func(_ context.Context, order []byte) ([]byte, error) {
		if strings.Contains(string(order), `"verb":"find"`) {
			return nil, room.Errorf("bad_request", `the node cannot carry out "find"`)
		}
		return []byte(`{"unready":"vicinity.retry: the node cannot renew its lease"}`), nil
	})
	a.awaitStates("[{a ready } {b unready the node cannot renew its lease}]")
	eventually(t, "the search names b", func() bool {
		text := a.ok("/api/players?search=pat", "")
		return strings.Contains(text, `"name":"Pat"`) && strings.Contains(text, "node b runs an earlier release")
	})

	// Node c writes one lease, and is never heard from again.
	conn, err := nats.Connect(bus.ClientURL())
	must(t, err)
	defer conn.Close()
	_, err = conn.Request("vicinity.nodes.C", []byte(`{"id":"C","name":"c","url":"ws://127.0.0.1:1"}`), patience)
	must(t, err)
	defer func() {
		// Otherwise the last node to close waits to hand its room to c.
		_, err := conn.Request("vicinity.nodes.C", []byte(`{"id":"C","left":true}`), patience)
		must(t, err)
	}()
	a.awaitStates("[{a ready } {b unready the node cannot renew its lease} {c silent }]")

	status, text := a.fetch("/api/announce", `{"text": "hello"}`)
	if status != http.StatusServiceUnavailable || !strings.Contains(text, "node c: it is not being heard from") {
		t.Errorf("the announcement gave %d %s", status, text)
	}
	p.hears("announcement: hello")
	if text := a.ok("/api/nodes", ""); strings.Contains(text, `"name":"c"`) {
		t.Errorf("/api/nodes has a node that is not heard from: %s", text)
	}
}

func TestAListingSaysInPlainWordsThatNATSIsAway(t *testing.T) {
	t.Parallel()
	bus := startNATS(t)
	n := start(t, map[string]string{"store.nats_url": bus.ClientURL()})
	bus.Shutdown()
	eventually(t, "the listing says that NATS is away", func() bool {
		status, text := n.fetch("/api/saved-rooms", "")
		return status == http.StatusServiceUnavailable && strings.Contains(text, `"message":"NATS cannot be reached"`)
	})
}
