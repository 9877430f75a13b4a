// Package messaging reaches players wherever they are: messages to one player, channels, and presence.
//
// Each login has a feed, which holds what its client has yet to acknowledge, its subscriptions, and the check for
// repeated messages. A feed is on the node that has the login, and is handed over when that changes (handover.go).
// Nodes find a feed by asking on the player's subject (bus.go), so no node keeps a list of who is where.
package messaging

import (
	"container/list"
	"context"
	"sync"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Node is this node's place in its cluster.
type Node struct {
	ID, URL string
	// Bus is nil for a lone server.
	Bus Bus
	// Peers returns the ids of the other nodes that are being heard from.
	Peers func() []string
}

// Exchange is one node's part in messaging. It is safe for concurrent use, and only the methods that take a context wait.
type Exchange struct {
	rt      *live.Runtime
	node    Node
	options Options
	// unfinished counts the messages and feeds that are on their way to other nodes.
	unfinished sched.WaitGroup
	lookups    sched.Semaphore
	queued     roomQueue

	// mu guards everything below, and all that is reached from there.
	mu      sync.Mutex
	players map[string]*player
	// arrivals counts the players that have been added.
	arrivals uint64
	// numbered is the number of the latest instruction or channel message that began on this node.
	numbered uint64

	outboxes    map[string]*outbox // by recipient
	outboxBytes int

	channels     map[string]*channel
	idleChannels list.List // of *channel, the longest idle first
	historyBytes int

	followed      map[string]*followed // by player
	roomFollowers map[*live.Room]*roomFollower
	rechecking    bool
}

// The counters, which docs/cluster.md lists.
const (
	countSent      = "messages_sent"
	countPublished = "messages_published"
	countRepeats   = "messages_repeated"
	countFeedsOut  = "feeds_out"
	countFeedsLost = "feeds_lost"
)

// New returns an exchange with no players. The options must be valid.
func New(rt *live.Runtime, node Node, o Options) *Exchange {
	for _, name := range []string{countSent, countPublished, countRepeats, countFeedsOut, countFeedsLost} {
		rt.Counts.AddN(name, 0)
	}
	return &Exchange{
		rt: rt, node: node, options: o, lookups: sched.NewSemaphore(rt, maxLookups),
		players: map[string]*player{}, outboxes: map[string]*outbox{}, channels: map[string]*channel{},
		followed: map[string]*followed{}, roomFollowers: map[*live.Room]*roomFollower{},
	}
}

// Track makes Flush wait for work that is about to send a player to another node. It returns a function that does the work.
func (x *Exchange) Track(work func()) func() { return x.unfinished.Track(work) }

// Flush waits until no message or feed is on its way to another node, or ctx has ended.
func (x *Exchange) Flush(ctx context.Context) { x.unfinished.Wait(ctx, x.rt) }

// The caller must hold x.mu.
func (x *Exchange) nextNumber() uint64 {
	x.numbered++
	return x.numbered
}

func (x *Exchange) checkPlayerID(id string) error {
	if wire.ValidName(id, wire.MaxPlayerID) {
		return nil
	}
	return x.rt.Refuse(wire.PlayerNotFound, "the player id %.80q must be 1 to %d printable characters", id, wire.MaxPlayerID)
}

func (x *Exchange) checkName(what, name string, limit int) error {
	if wire.ValidName(name, limit) {
		return nil
	}
	return x.rt.Refuse(wire.BadName, "the %s name %.80q must be 1 to %d printable characters", what, name, limit)
}
