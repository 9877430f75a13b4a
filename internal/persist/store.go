// Package persist keeps rooms and records in the store: who owns a room, its checkpoints, and the custody of records.
//
// A room's owner and its checkpoint share one key, which is written only by compare-and-swap. So whoever takes a room over
// also makes every later write of the former owner fail. A player's record is in one place at a time: in its own document, or
// in the checkpoint of the room that the document names as its holder. None of that depends on a clock.
package persist

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Cluster is what persistence needs to know of this node and the others.
type Cluster interface {
	// NodeID names this node in the store.
	NodeID() string
	// Shared reports whether other nodes may use the store.
	Shared() bool
	// CheckLease returns a temporary error while the node must not write.
	CheckLease() error
	// NodeURL looks up another node, which is alive as long as it has a lease.
	NodeURL(ctx context.Context, node string) (url string, alive bool, err error)
	// Recall has Store.ReleaseUnsaved or Room.Release run wherever the record's holder is.
	Recall(ctx context.Context, c Custody, evict bool) error
	// Dispatch has a parcel brought to an address, by Room.Receive, Store.DeliverToRecord or Store.Bounce. It does not wait.
	Dispatch(to wire.Address, parcel ParcelLeg)
}

// Store is one node's use of the store. It is safe for concurrent use.
type Store struct {
	rt      *live.Runtime
	kv      document.KV
	cluster Cluster
	// startTypes has the room type of each id that the config lists under start.
	startTypes map[string]string
	closers    sched.Semaphore
	// holdJoinsUntil is a reading of Elapsed, before which joins to persistent rooms wait, since a checkpoint has failed.
	holdJoinsUntil atomic.Int64
	// unreadyUntil is a reading of Elapsed, before which the node is unready. Unlike holdJoinsUntil, no success ends it early.
	unreadyUntil atomic.Int64
}

// maxClosers is how many closed rooms are saved at once, so that at a shutdown the time of a write is not spent in a queue.
const maxClosers = 256

// NewStore returns a Store for a node with the room types of a config.
func NewStore(rt *live.Runtime, kv document.KV, cluster Cluster, types map[string]room.Config) *Store {
	s := &Store{rt: rt, kv: kv, cluster: cluster, startTypes: map[string]string{}, closers: sched.NewSemaphore(rt, maxClosers)}
	for name, config := range types {
		for _, id := range config.Start {
			s.startTypes[id] = name
		}
	}
	return s
}

// StartTypes returns the room type of each id that the config lists under start. The caller must not change it.
func (s *Store) StartTypes() map[string]string { return s.startTypes }

// classify turns an error of the store into "unreadable" if the document cannot be used, and otherwise into a temporary error.
func classify(err error) error {
	if err == nil || live.IsTemporary(err) {
		return err
	}
	if refusal, ok := errors.AsType[*document.Refusal](err); ok {
		return room.Errorf(wire.Unreadable, "%v", refusal)
	}
	return live.Temporary("%v", err)
}

// troubleTime is how long a failed checkpoint keeps players from setting out for a persistent room, unless another succeeds.
const troubleTime = 5 * time.Second

// Head returns what the store says of a room. It is the zero value if there is no such room.
func (s *Store) Head(ctx context.Context, id string) (document.RoomHead, error) {
	doc, err := s.readRoom(ctx, id)
	if err != nil {
		return document.RoomHead{}, err
	}
	return doc.Head, nil
}

// readRoom finishes a deletion that it comes across, so that no caller sees one that is half done.
func (s *Store) readRoom(ctx context.Context, id string) (*document.Room, error) {
	doc, err := document.ReadRoom(ctx, s.kv, id)
	if err != nil {
		return nil, classify(err)
	}
	if isTombstone(doc.Head) {
		return doc, s.purge(ctx, doc)
	}
	return doc, nil
}

// ownedElsewhere reports whether a head names a living node other than this one.
func (s *Store) ownedElsewhere(ctx context.Context, head document.RoomHead) (bool, error) {
	if head.Node == "" || head.Node == s.cluster.NodeID() {
		return false, nil
	}
	_, alive, err := s.cluster.NodeURL(ctx, head.Node)
	return alive, err
}
