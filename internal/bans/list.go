// Package bans is the world's list of bans and mutes. The store has it as one document, and every node
// has all of it in memory, so that a login or a message is checked without waiting for anything.
package bans

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

const (
	// maxBans is for the whole world, and again for each room type, so that one type's moderators cannot fill the others' share.
	maxBans = 10_000
	// maxUnstored is how many of a node's changes may wait for the store.
	maxUnstored = 1024
)

// Logins is whoever holds this node's connections.
type Logins interface {
	// EnforceBans ends the logins and seats that are banned now. It does not wait for that.
	EnforceBans()
	// AddressOf returns where a player of this node last connected from, or "". It must not block.
	AddressOf(player string) string
}

// Peers is the other nodes. Its methods wait for them, briefly.
type Peers interface {
	// Shared reports whether there may be any.
	Shared() bool
	// AnnounceBans has each of them Refresh.
	AnnounceBans(ctx context.Context)
	// AddressElsewhere returns the first answer of theirs to List.AddressOf that is not empty.
	AddressElsewhere(ctx context.Context, player string) string
}

// List is one node's copy. It is safe for concurrent use, and only the methods that take a context wait.
type List struct {
	rt    *live.Runtime
	kv    document.KV
	peers Peers
	types map[string]room.Config
	// share is maxBans, unless a test has lowered it.
	share  int
	logins atomic.Pointer[Logins]
	// enforcing says that a call of EnforceBans has yet to begin.
	enforcing atomic.Bool
	writers   sched.WaitGroup

	// syncing is held while the store is read or written, and guards revision: the latest that this node has seen.
	syncing  sched.Semaphore
	revision uint64

	mu sync.RWMutex
	// known is the stored list with the unstored changes made to it.
	known *index
	// unstored is oldest first. A task writes them as long as there are any, and failure is why it last could not.
	unstored []*change
	failure  error
}

// change is a new ban or, if that is nil, the end of one.
type change struct {
	key key
	ban *room.Ban
	// done is closed once it is durable, and the other nodes have been told.
	done chan struct{}
}

// New returns a list that is empty until Start.
func New(rt *live.Runtime, kv document.KV, peers Peers, types map[string]room.Config) *List {
	for _, name := range []string{"bans_added", "bans_lifted", "ban_write_failures"} {
		rt.Counts.AddN(name, 0)
	}
	return &List{rt: rt, kv: kv, peers: peers, types: types, share: maxBans, syncing: sched.NewSemaphore(rt, 1), known: newIndex(nil)}
}

// SetLogins has the list enforced.
func (l *List) SetLogins(logins Logins) { l.logins.Store(&logins) }

// AddressOf returns where a player of this node last connected from, or "".
func (l *List) AddressOf(player string) string {
	if logins := l.logins.Load(); logins != nil {
		return (*logins).AddressOf(player)
	}
	return ""
}

func (l *List) enforce() {
	logins := l.logins.Load()
	if logins == nil || l.enforcing.Swap(true) {
		return
	}
	l.rt.Go(func() {
		l.enforcing.Store(false)
		(*logins).EnforceBans()
	})
}

func (l *List) find(player, address string, wanted func(*room.Ban) bool) *room.Ban {
	l.mu.RLock()
	found := l.known.find(player, address, wanted)
	l.mu.RUnlock()
	if found == nil || hasEnded(found, l.rt.Now()) {
		return nil
	}
	return found
}

// CheckBan returns the refusal of a player who is banned from the world or, unless that is empty, from a room type.
// The address is as the limits per address count it.
func (l *List) CheckBan(player, address, roomType string) error {
	return refusal(l.find(player, address, func(b *room.Ban) bool { return !b.Mute && (b.RoomType == "" || b.RoomType == roomType) }))
}

// CheckSeat is CheckBan for a player who is in a room of the type already.
func (l *List) CheckSeat(player, address, roomType string) error {
	return refusal(l.find(player, address, func(b *room.Ban) bool {
		spared := b.SparePresent && b.Player != player
		return !b.Mute && (b.RoomType == "" || b.RoomType == roomType && !spared)
	}))
}

// CheckMute is CheckBan for mutes.
func (l *List) CheckMute(player, roomType string) error {
	return refusal(l.find(player, "", func(b *room.Ban) bool { return b.Mute && (b.RoomType == "" || b.RoomType == roomType) }))
}

// IsBannedAnywhere reports whether CheckBan would refuse the player for any room type.
func (l *List) IsBannedAnywhere(player, address string) bool {
	return l.find(player, address, func(b *room.Ban) bool { return !b.Mute }) != nil
}

// All returns the bans and mutes that are in force, newest first.
func (l *List) All() []room.Ban {
	l.mu.RLock()
	bans := l.known.inForce(l.rt.Now())
	l.mu.RUnlock()
	slices.SortFunc(bans, newestFirst)
	return bans
}

// Add makes a ban hold on this node, and has it stored in the background.
func (l *List) Add(b room.Ban) error {
	_, err := l.add(b)
	return err
}

// AddAndWait returns the ban as it is kept, once it is durable and the other nodes have been told.
func (l *List) AddAndWait(ctx context.Context, b room.Ban) (room.Ban, error) {
	if b.ByAddress && b.Address == "" && l.AddressOf(b.Player) == "" {
		b.Address = l.peers.AddressElsewhere(ctx, b.Player)
	}
	c, err := l.add(b)
	if err != nil {
		return room.Ban{}, err
	}
	return *c.ban, l.await(ctx, c)
}

func (l *List) add(b room.Ban) (*change, error) {
	if b.ByAddress && b.Address == "" {
		b.Address = cmp.Or(l.AddressOf(b.Player), l.addressInForce(keyOf(&b)))
	}
	if err := checkSubject(&b); err != nil {
		return nil, err
	}
	if err := checkTerms(&b, l.rt.Now()); err != nil {
		return nil, err
	}
	if _, known := l.types[b.RoomType]; !known && b.RoomType != "" {
		return nil, l.rt.Refuse(wire.UnknownRoomType, "there is no room type %.80q", b.RoomType)
	}
	c, err := l.submit(keyOf(&b), &b)
	if err != nil {
		return nil, err
	}
	l.rt.Counts.Add("bans_added")
	l.rt.Log.Info().Interface("ban", b).Msg("a ban or mute was imposed")
	if !b.Mute {
		l.enforce()
	}
	return c, nil
}

// addressInForce returns the address of the ban that a new one replaces or, if that is for the whole world, of any ban on the player.
// A player who has been kicked may be offline by the time of its ban.
func (l *List) addressInForce(k key) string {
	old := l.find(k.player, "", func(b *room.Ban) bool { return b.Address != "" && (k.roomType == "" || b.RoomType == k.roomType) })
	if old == nil {
		return ""
	}
	return old.Address
}

// Lift is Add for the end of a ban.
func (l *List) Lift(b room.Ban) error {
	_, err := l.lift(b)
	return err
}

// LiftAndWait is AddAndWait for the end of a ban. It reports whether this node knew of one that was in force.
func (l *List) LiftAndWait(ctx context.Context, b room.Ban) (found bool, err error) {
	if err := checkSubject(&b); err != nil {
		return false, err
	}
	l.mu.RLock()
	old := l.known.byKey[keyOf(&b)]
	l.mu.RUnlock()
	c, err := l.lift(b)
	if err != nil {
		return false, err
	}
	return old != nil && !hasEnded(old, l.rt.Now()), l.await(ctx, c)
}

func (l *List) lift(b room.Ban) (*change, error) {
	if err := checkSubject(&b); err != nil {
		return nil, err
	}
	c, err := l.submit(keyOf(&b), nil)
	if err != nil {
		return nil, err
	}
	l.rt.Counts.Add("bans_lifted")
	l.rt.Log.Info().Interface("ban", b).Msg("a ban or mute was lifted")
	return c, nil
}

// submit makes a change on this node, and queues it for the store.
func (l *List) submit(k key, b *room.Ban) (*change, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	isFull := func() bool { return b != nil && l.known.byKey[k] == nil && l.known.counts[k.roomType] >= l.share }
	if isFull() {
		l.known.dropEnded(l.rt.Now())
	}
	switch {
	case l.rt.Life.Err() != nil:
		return nil, live.ShuttingDown()
	case len(l.unstored) >= maxUnstored:
		return nil, l.rt.Refuse(wire.Overloaded, "%d changes to the bans are waiting for the store", maxUnstored)
	case isFull():
		return nil, l.rt.Refuse(wire.TooManyBans, "the world, and each room type, may have %d bans and mutes", l.share)
	}
	c := &change{key: k, ban: b, done: make(chan struct{})}
	l.known.set(k, b)
	l.unstored = append(l.unstored, c)
	if len(l.unstored) == 1 {
		l.rt.Go(l.writers.Track(l.writeUnstored))
	}
	return c, nil
}

func (l *List) await(ctx context.Context, c *change) error {
	ctx, cancel := l.rt.WithTimeout(ctx, l.rt.RetryTime)
	defer cancel()
	err := l.rt.Wait(ctx, c.done)
	if err == nil {
		return nil
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.failure != nil {
		err = l.failure
	}
	return l.rt.Refuse(wire.RoomUnavailable, "the change holds on this node, which goes on trying to store it: %v", err)
}
