package cluster

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/sched"
)

// leaseList is a Link that carries only leases.
type leaseList struct {
	Link
	leases  map[string][]byte
	hearers []func([]byte)
}

func (l *leaseList) LeaseTime() time.Duration                       { return 5 * time.Second }
func (l *leaseList) LeaseHolders(context.Context) ([]string, error) { return nil, nil }

func (l *leaseList) Listen(_ string, _ func(string, []byte) []byte, hear func([]byte)) error {
	l.hearers = append(l.hearers, hear)
	return nil
}

func (l *leaseList) WriteLease(_ context.Context, node string, lease []byte) error {
	l.leases[node] = lease
	for _, hear := range l.hearers {
		hear(lease)
	}
	return nil
}

func (l *leaseList) ReadLease(_ context.Context, node string) ([]byte, error) {
	return l.leases[node], nil
}

// startRouter returns the router of a node that has joined the cluster, and has no rooms.
func startRouter(t *testing.T, tasks *sched.Stepped, link Link, name string, features ...Feature) *Router {
	t.Helper()
	m := NewMember(tasks.NewProcess(), link, name, "ws://"+name, zerolog.Nop())
	m.Features = slices.Concat(m.Features, features)
	if err := m.join(m.announced, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return &Router{member: m}
}

func TestAFeatureIsCommonOnlyWhileNoNodeWithoutItHasALease(t *testing.T) {
	const flying Feature = "flying"
	tasks, link := sched.NewStepped(1), &leaseList{leases: map[string][]byte{}}
	pass := func(d time.Duration) {
		for range d / (100 * time.Millisecond) {
			tasks.Advance(100 * time.Millisecond)
			tasks.Settle()
		}
	}
	a, b := startRouter(t, tasks, link, "a", flying), startRouter(t, tasks, link, "b", flying)
	if !a.AllHave(flying) || !a.NodeHas(a.NodeID(), flying) || !a.NodeHas(b.NodeID(), flying) {
		t.Error("two nodes with the feature do not count as having it")
	}
	if a.AllHave("swimming") || a.NodeHas(b.NodeID(), "swimming") || a.NodeHas("stranger", flying) {
		t.Error("a feature or a node that nobody has announced counts")
	}

	_ = link.WriteLease(t.Context(), "old", []byte(`{"id":"old","name":"old","url":"ws://old","rooms":0,"players":0}`))
	pass(10 * time.Second)
	if a.AllHave(flying) || a.NodeHas("old", flying) {
		t.Error("a silent node of the first release is overlooked while it has a lease")
	}
	delete(link.leases, "old")
	pass(time.Second)
	if !a.AllHave(flying) {
		t.Error("a node whose lease has ended still counts")
	}
}
