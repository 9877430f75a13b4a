//go:build unix

package cluster_test

import (
	"context"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/world"
)

func TestKilledNodesRoomsComeBackElsewhere(t *testing.T) {
	r := newRig(t, 1)
	nodes := r.nodes("a", "b", "c")
	a, b := nodes[0], nodes[1]
	for _, id := range []string{"town", "empty"} {
		a.do("add", "market", id)
	}
	a.do("add", "match", "duel")
	players := crowd(t, size(4, 100), func(int) (*process, string, string) { return a, "market", "town" })
	dueller := a.join("dueller", "match", "duel")
	saved, before := players[0].save(), players[0].report()

	a.kill()
	killed := time.Now()
	each(len(players), func(i int) {
		players[i].reportOnce("the room to come back", func(r report) bool { return r.Node != "a" })
	})
	t.Logf("with a lease of %v, all %d players could play again %v after the kill (target: 20s)", r.lease, len(players), time.Since(killed))
	if now := players[0].report(); now.State.Birth != before.State.Birth || now.Purse.Count1 != saved ||
		now.Players != len(players) || now.State.Joins-now.State.Leaves != len(players) {
		t.Errorf("the room was %+v, and is %+v", before, now)
	}
	until(t, "the room with no players to come back", func() bool { return b.nodeOf("empty") != "" })
	dueller.reportOnce("a new room of the same id", func(r report) bool { return r.State.Joins == 1 })
}

func TestNodePausedPastItsLeaseWritesNothingAndSendsItsPlayersOn(t *testing.T) {
	r := newRig(t, 1)
	nodes := r.nodes("a", "b")
	a, b := nodes[0], nodes[1]
	a.do("add", "market", "town")
	a.do("add", "match", "duel")
	ada := a.join("ada", "market", "town")
	saved := ada.save()

	a.signal(syscall.SIGSTOP)
	// This waits in the paused node's socket, and would be saved over the new owner's state.
	must(t, ada.Send("count", true, client.ToRoom()))
	bob := b.join("bob", "market", "town")
	bob.save()
	writes := r.watchWrites(t)
	a.signal(syscall.SIGCONT)

	now := ada.reportOnce("the player to be sent on", func(r report) bool { return r.Node == "b" })
	if now.Purse.Count1 != saved || ada.durable.Load() != int64(saved) || now.Players != 2 {
		t.Errorf("%d was durable, %d was reported so, and the room has %+v", saved, ada.durable.Load(), now)
	}
	until(t, "the woken node to be ready", func() bool { return a.try(nil, "readyz") == nil })
	if a.count("rooms_lost") != 1 || a.nodeOf("town") != "b" {
		t.Error("the woken node has kept the room")
	}
	if bob.save(); slices.Contains(writes(), get[[]world.Node](a, "nodes")[0].ID) {
		t.Error("the woken node has tried to write the room")
	}
	if now := b.join("dueller", "match", "duel").report(); now.Node != "a" {
		t.Errorf("the match that nobody took has %+v", now)
	}
}

var townOwner = regexp.MustCompile(`"id":"town","type":"market","node":"(\w+)"`)

// watchWrites returns the owners named by every attempt, refused or not, to write the room town from now on.
func (r *rig) watchWrites(t *testing.T) func() []string {
	conn, err := nats.Connect(r.nats[0].url)
	must(t, err)
	t.Cleanup(conn.Close)
	attempts, err := conn.SubscribeSync("vicinity.world.room.*")
	must(t, err)
	must(t, conn.Flush())
	return func() (owners []string) {
		must(t, conn.Flush())
		for n, _, _ := attempts.Pending(); n > 0; n-- {
			m, err := attempts.NextMsg(time.Second)
			must(t, err)
			if match := townOwner.FindSubmatch(m.Data); match != nil {
				owners = append(owners, string(match[1]))
			}
		}
		if len(owners) == 0 {
			t.Error("not even the new owner's writes were seen")
		}
		return owners
	}
}

func TestWithoutNATSPlayGoesOnAndSavesWait(t *testing.T) {
	r := newRig(t, 1)
	nodes := r.nodes("a", "b")
	a := nodes[0]
	a.do("add", "market", "town")
	ada, late := a.join("ada", "market", "town"), a.connect("late")
	saved := ada.save()

	r.nats[0].kill()
	must(t, ada.request("count", true, nil))
	until(t, "the lease to run out", func() bool { return !get[world.Stats](a, "stats").Leased })
	joined := make(chan error, 1)
	go func() { joined <- late.join("market", client.JoinOptions{ID: "town"}) }()
	failures := a.count("checkpoint_failures")
	until(t, "another attempt", func() bool { return a.count("checkpoint_failures") > failures })
	if now := ada.report(); now.Players != 1 || ada.durable.Load() != int64(saved) || a.try(nil, "readyz") == nil {
		t.Errorf("without a lease, the room has %+v and %d is reported durable", now, ada.durable.Load())
	}

	r.nats[0].start()
	until(t, "the save", func() bool { return ada.durable.Load() == int64(saved+1) })
	must(t, <-joined)
	if now := ada.report(); now.Node != "a" || now.State.Leaves != 0 {
		t.Errorf("%+v", now)
	}
}

func TestLosingOneOfThreeNATSServersEndsNoGame(t *testing.T) {
	if !*full {
		t.Skip("an election takes seconds; make test-cluster runs this")
	}
	r := newRig(t, 3)
	nodes := r.nodes("a", "b", "c")
	players := crowd(t, 30, func(i int) (*process, string, string) {
		return nodes[i%3], []string{"market", "match"}[i%6%2], "room-" + string(rune('0'+i%6))
	})
	saver := nodes[0].join("saver", "market", "room-0")
	stop := keepCounting(t, players)
	for _, stream := range []string{"vicinity_world", "vicinity_nodes"} {
		leader := r.leaderOf(t, stream)
		leader.kill()
		killed := time.Now()
		saver.save()
		t.Logf("a save was durable %v after the leader of %s was killed", time.Since(killed), stream)
		nodes[1].join("after-"+stream, "market", "new-"+stream).save()
		// Only after a whole lease is it certain that none has run out.
		time.Sleep(time.Until(killed.Add(r.lease + time.Second)))
		leader.start()
	}
	longest, commands := stop()
	t.Logf("%d commands; the longest wait for an answer was %v", commands, longest)
	for _, n := range nodes {
		if lost, lapses := n.count("rooms_lost"), n.count("lease_lapses"); lost+lapses > 0 {
			t.Errorf("node %s lost %d rooms, and its lease %d times", n.name, lost, lapses)
		}
	}
}

// leaderOf waits until every replica of a stream is up to date.
func (r *rig) leaderOf(t *testing.T, name string) *process {
	conn, err := nats.Connect(r.nats[0].url)
	must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(t, err)
	var leader string
	until(t, "three current replicas", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		stream, err := js.Stream(ctx, name)
		if err != nil {
			return false
		}
		c := stream.CachedInfo().Cluster
		leader = c.Leader
		return leader != "" && len(c.Replicas) == 2 && c.Replicas[0].Current && c.Replicas[1].Current
	})
	return r.nats[slices.IndexFunc(r.nats, func(p *process) bool { return p.name == leader })]
}
