// Package cluster makes one world of any number of nodes: leases, calls between nodes, the choice of a node for
// a room, and moves. A lone server is a cluster of one. Nothing here decides who owns a room: package persist does.
//
// [Router.Reserve] is a join, and Router.handOver is a live move.
package cluster

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/bans"
	"github.com/vicinity-runtime/vicinity/internal/bounds"
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/messaging"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Directory is this node's rooms. Package world implements it.
type Directory interface {
	// Find returns a room in any state but Gone, or nil.
	Find(id string) *persist.Room
	// All returns the rooms that are not Closing, in order of type and age.
	All() []*persist.Room
	// Add lists a room as Opening. The caller must claim it, or make it fail.
	Add(roomType, id string) (*persist.Room, error)
	// Visit shows the open rooms of a type, or of all types if that is empty, oldest first, until visit returns false.
	Visit(roomType string, visit func(*room.Info) bool) error
	// Match returns how many players are in the room that a join with no id would get here.
	Match(j *Join) (players int, found bool)
	// Choose finds a room for a join, other than those tried, and adds the join to its Pending. If it
	// has had to list a new room, the intent says how the caller must claim it.
	Choose(j *Join, tried []*persist.Room) (*persist.Room, *persist.Intent, error)
	// Close keeps any more rooms from opening.
	Close()
}

// Options is what a Router is made from.
type Options struct {
	Runtime   *live.Runtime
	Member    *Member
	Directory Directory
	// KV is the store. If it is nil or a document.BansOnly, no room type may be persistent.
	KV document.KV
	// Types has the settings of every room type.
	Types map[string]room.Config
	// GuestExpiry is how long the record of a guest who does not play is kept; 0 means for ever.
	GuestExpiry time.Duration
	// MaxRooms bounds the rooms to which posts may be waiting.
	MaxRooms int
	// NewGuestsPerAddress is per hour; 0 means no limit.
	NewGuestsPerAddress int
	// Records takes the deliveries to players.
	Records live.RecordHandlers

	Messaging messaging.Options
}

// Router brings each request to the node that it concerns, and serves those of other nodes. It is safe for concurrent use.
type Router struct {
	Bans     *bans.List
	Store    *persist.Store
	Exchange *messaging.Exchange

	rt      *live.Runtime
	member  *Member
	rooms   Directory
	types   map[string]room.Config
	expiry  persist.Expiry
	running sched.WaitGroup

	lobby    atomic.Pointer[Lobby]
	operator atomic.Pointer[Operator]
	draining atomic.Bool
	// thaw is set from Start to SetLobby, if the last server has frozen its rooms.
	thaw atomic.Pointer[thaw]
	// backlog is nil while no sender has too many stuck parcels.
	backlog atomic.Pointer[backlog]
	// confirmedTerm is the term of the lease in which the node last made sure that its rooms are its own.
	confirmedTerm atomic.Uint64
	movers        sched.Semaphore
	posts         postOffice
	courier       courier
	newGuests     bounds.Quota
	listings      map[string]*listing // by room type

	mu sync.Mutex
	// tickets has the seats that are reserved for other nodes' players.
	tickets    map[string]*Seat
	supervised map[string]*supervision // by the id of a start room
}

// NewRouter returns a Router that has yet to Start.
func NewRouter(o Options) *Router {
	c := &Router{
		rt: o.Runtime, member: o.Member, rooms: o.Directory, types: o.Types,
		expiry:    persist.Expiry{Rooms: map[string]time.Duration{}, Guests: o.GuestExpiry},
		movers:    sched.NewSemaphore(o.Runtime, maxMovers),
		posts:     postOffice{queues: map[string]*postQueue{}, maxQueues: o.MaxRooms},
		newGuests: bounds.Quota{Limit: o.NewGuestsPerAddress, Period: time.Hour},
		listings:  map[string]*listing{}, tickets: map[string]*Seat{}, supervised: map[string]*supervision{},
	}
	c.courier = courier{records: o.Records, queues: map[wire.Address]*parcelQueue{}}
	for name, config := range o.Types {
		if config.Expiry > 0 {
			c.expiry.Rooms[name] = config.Expiry
		}
		c.listings[name] = &listing{fetching: sched.NewSemaphore(o.Runtime, 1)}
	}
	roomKV := o.KV
	if !document.KeepsRooms(o.KV) {
		roomKV = &document.Memory{} // No room will be written to it.
	}
	c.Bans = bans.New(o.Runtime, cmp.Or(o.KV, roomKV), c, o.Types)
	c.Exchange = c.newExchange(o.Messaging)
	c.Store = persist.NewStore(o.Runtime, roomKV, c, o.Types)
	for _, name := range []string{
		"checkpoints", "checkpoint_bytes", "checkpoint_failures", "records_loaded", "records_released", "records_deleted",
		"rooms_reopened", "rooms_closed", "rooms_deleted", "rooms_lost", "moves_out", "moves_in", "move_failures", "redirects", "lease_lapses",
		"rooms_frozen", "rooms_thawed",
		"calls", "deliveries_sent", "deliveries_taken", "deliveries_returned", "deliveries_kept", "delivery_retries", "parcels_postponed",
	} {
		o.Runtime.Counts.AddN(name, 0)
	}
	return c
}

// Scheduler returns that of the node.
func (c *Router) Scheduler() sched.Scheduler { return c.rt }

// Wait returns when the router's own tasks have ended, which they do with the runtime's Life.
func (c *Router) Wait() { c.running.Wait(context.Background(), c.rt) }

// NodeID implements persist.Cluster.
func (c *Router) NodeID() string { return c.member.id }

// Shared implements persist.Cluster.
func (c *Router) Shared() bool { return c.member.link != nil }

// CheckLease implements persist.Cluster.
func (c *Router) CheckLease() error {
	if term, held := c.member.leaseTerm(); !held || term != c.confirmedTerm.Load() {
		return live.Temporary("the node cannot renew its lease")
	}
	return nil
}

// NodeURL implements persist.Cluster.
func (c *Router) NodeURL(ctx context.Context, id string) (url string, alive bool, err error) {
	n, alive, err := c.member.lookUp(ctx, id)
	return n.URL, alive, err
}

// self returns this node with its present load.
func (c *Router) self() Node {
	n, rooms := c.member.announced(), c.rooms.All()
	n.Rooms, n.Players, n.Draining = len(rooms), 0, c.draining.Load()
	for _, r := range rooms {
		n.Players += r.Seats()
	}
	return n
}

// Nodes returns this node, and then any others with their load of up to a second ago.
func (c *Router) Nodes() []Node { return append([]Node{c.self()}, c.member.others()...) }

// Draining reports whether the node is handing its rooms over, or closing.
func (c *Router) Draining() bool { return c.draining.Load() }

// open returns a room of this node that is not Closing, or nil.
func (c *Router) open(id string) *persist.Room {
	if r := c.rooms.Find(id); r != nil && r.State() < live.Closing {
		return r
	}
	return nil
}

// location is where a room is.
type location struct {
	// open says that the room is on node, or is about to open or close there.
	open bool
	node Node
	// head is the zero value if the store has no such room, or did not have to be asked.
	head document.RoomHead
}

// locate takes this node's word only for a room that it runs. One that is Opening here may be about to
// lose its claim, and requests that were sent to it would open it here again and again.
func (c *Router) locate(ctx context.Context, id string) (at location, err error) {
	here, local := location{open: true, node: Node{ID: c.NodeID()}}, c.rooms.Find(id)
	if local != nil && (local.IsOpen() || !c.Shared()) {
		return here, nil
	}
	if at.head, err = c.Store.Head(ctx, id); err != nil {
		return at, err
	}
	at.node, at.open, err = c.member.lookUp(ctx, at.head.Node)
	if local != nil && !at.open && err == nil {
		return here, nil
	}
	return at, err
}
