package world

import (
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// directory is this node's rooms. It is a cluster.Directory.
type directory struct {
	world     *VirtualWorld
	types     map[string]*roomType
	typeNames []string // sorted

	// mu guards the fields below, and each type's rooms. A tick takes it only to close a room.
	mu sync.Mutex
	// rooms has a room's id from before it is claimed until it is Gone, so that a node never has two rooms of one id.
	rooms map[string]*entry
	// count and created are of the rooms that are not Closing. created counts each under its creator's player, and under its address.
	count   int
	created map[creator]int
	rand    *rand.Rand
	closed  bool
}

// creator is whose join made a room. It is the zero value for any other room.
type creator struct{ player, address string }

// countRoom adds or removes a room. The caller must hold d.mu.
func (d *directory) countRoom(by creator, change int) {
	d.count += change
	for _, key := range []creator{{player: by.player}, {address: by.address}} {
		d.created[key] += change
		if d.created[key] == 0 {
			delete(d.created, key)
		}
	}
}

// entry is a room in the directory.
type entry struct {
	*persist.Room
	world   *VirtualWorld
	kind    *roomType
	group   *live.Group
	creator creator
	// matchable says that matchmaking may pick the room while it is Opening, since it is not a saved one that might be private.
	matchable bool
}

// groupOf is the same in every process.
func groupOf(id string, groups int) int {
	h := fnv.New64a()
	_, _ = h.Write([]byte(id))
	// FNV's lowest bit is only the parity of the input, so fold the upper half in.
	sum := h.Sum64()
	return int((sum ^ sum>>32) % uint64(groups))
}

func (w *VirtualWorld) groupOf(id string) *live.Group { return w.groups[groupOf(id, len(w.groups))] }

func (w *VirtualWorld) overloaded(g *live.Group) bool {
	return live.Stuck(g) != nil || g.Load() > w.limits.GroupLoad
}

const (
	// madeUpIDSize gives about 60 bits, so that a private room's id cannot be guessed.
	madeUpIDSize = 12
	idAlphabet   = "abcdefghijkmnpqrstuvwxyz23456789"
)

// makeUpID draws ids until one is free and lands on the least loaded group. The caller must hold d.mu.
func (d *directory) makeUpID() string {
	w := d.world
	best := w.groups[0]
	for _, g := range w.groups {
		busy, bestBusy := w.overloaded(g), w.overloaded(best)
		if bestBusy && !busy || busy == bestBusy && g.Weight.Load() < best.Weight.Load() {
			best = g
		}
	}
	for {
		var letters [madeUpIDSize]byte
		for i := range letters {
			letters[i] = idAlphabet[d.rand.IntN(len(idAlphabet))]
		}
		if id := string(letters[:]); d.rooms[id] == nil && w.groupOf(id) == best {
			return id
		}
	}
}

// The caller must hold d.mu.
func (d *directory) findType(name string) (*roomType, error) {
	if d.closed {
		return nil, live.ShuttingDown()
	}
	if t := d.types[name]; t != nil {
		return t, nil
	}
	return nil, d.world.rt.Refuse(wire.UnknownRoomType, "there is no room type %.80q, only: %s", name, strings.Join(d.typeNames, ", "))
}

// insert lists a room as Opening. The caller must hold d.mu, and then claim the room or make it fail.
func (d *directory) insert(t *roomType, spec room.Spec, by creator) (*entry, error) {
	w, other := d.world, d.rooms[spec.ID]
	switch {
	case !wire.ValidName(spec.ID, w.limits.RoomIDSize):
		return nil, w.rt.Refuse(wire.BadRoomID, "a room id must be printable, and limits.room_id_size is %d characters", w.limits.RoomIDSize)
	case other != nil && other.IsOpen():
		return nil, w.rt.Refuse(wire.RoomExists, "room %q exists already", spec.ID)
	case other != nil:
		return nil, live.Temporary("room %q is opening or closing", spec.ID)
	case w.router.Draining() && w.router.Shared():
		return nil, live.Temporary("the node is draining")
	case d.count >= w.config.MaxRooms && w.router.Store.StartTypes()[spec.ID] == "":
		return nil, w.rt.Refuse(wire.TooManyRooms, "the world has its world.max_rooms, %d", w.config.MaxRooms)
	case by.player != "" && d.created[creator{player: by.player}] >= w.limits.RoomsPerPlayer:
		return nil, w.rt.Refuse(wire.TooManyRooms, "the player's joins have opened limits.rooms_per_player, %d", w.limits.RoomsPerPlayer)
	case by.address != "" && w.limits.RoomsPerAddress > 0 && d.created[creator{address: by.address}] >= w.limits.RoomsPerAddress:
		return nil, w.rt.Refuse(wire.TooManyRooms, "joins from your address have opened limits.rooms_per_address, %d", w.limits.RoomsPerAddress)
	}
	e := &entry{world: w, kind: t, group: w.groupOf(spec.ID), creator: by, matchable: !t.config.Persistent}
	spec.Rules, spec.Config, spec.Limits, spec.TickRate = t.rules, t.config, w.limits.Limits, w.config.TickRate
	spec.Modules, spec.Log, spec.Seed = t.modules, w.rt.Log, d.rand.Uint64()
	e.Room = w.router.NewRoom(e.group, spec)
	e.Hooks = live.Hooks{Ticked: e.SaveIfDue, Closing: e.closing}

	d.rooms[spec.ID] = e
	t.rooms = append(t.rooms, e)
	d.countRoom(by, 1)
	return e, nil
}

// closing takes the room off the lists, has it saved and given up, and only then frees its id.
func (e *entry) closing(why live.Ending) {
	w, d := e.world, &e.world.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	e.kind.rooms = slices.DeleteFunc(e.kind.rooms, func(other *entry) bool { return other == e })
	d.countRoom(e.creator, -1)

	hadPlayers := e.Info().Players > 0
	w.rt.Go(w.finishing.Track(func() {
		err := e.Finish(why, hadPlayers)
		d.mu.Lock()
		delete(d.rooms, e.ID())
		if err != nil && d.closed {
			w.noteUnsaved(e.ID(), err)
		}
		d.mu.Unlock()
		e.Forget()
		w.rt.Counts.Add("rooms_closed")
		w.router.Supervise(e.ID(), why)
	}))
}

// closingIDs returns the rooms whose last state has yet to be stored.
func (d *directory) closingIDs() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.rooms)), func(id string) bool { return d.rooms[id].State() != live.Closing })
}

func (d *directory) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
}

func (d *directory) Find(id string) *persist.Room {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.rooms[id]; e != nil {
		return e.Room
	}
	return nil
}

func (d *directory) All() (rooms []*persist.Room) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range d.typeNames {
		for _, e := range d.types[name].rooms {
			rooms = append(rooms, e.Room)
		}
	}
	return rooms
}

func (d *directory) Add(roomType, id string) (*persist.Room, error) {
	r, err := d.add(roomType, room.Spec{ID: id})
	if live.HasCode(err, wire.RoomExists) {
		err = live.Temporary("room %q has just opened", id)
	}
	return r, err
}

// add makes up an id if there is none.
func (d *directory) add(roomType string, spec room.Spec) (*persist.Room, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	t, err := d.findType(roomType)
	if err != nil {
		return nil, err
	}
	if spec.ID == "" {
		spec.ID = d.makeUpID()
	}
	e, err := d.insert(t, spec, creator{})
	if err != nil {
		return nil, err
	}
	return e.Room, nil
}

func (d *directory) Visit(roomType string, visit func(*room.Info) bool) error {
	names := d.typeNames
	if roomType != "" {
		names = []string{roomType}
	}
	for _, name := range names {
		rooms, err := d.roomsOf(name)
		if err != nil {
			return err
		}
		for _, e := range rooms {
			if e.IsOpen() && !visit(e.Info()) {
				return nil
			}
		}
	}
	return nil
}

func (d *directory) roomsOf(roomType string) ([]*entry, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	t, err := d.findType(roomType)
	if err != nil {
		return nil, err
	}
	return slices.Clone(t.rooms), nil
}
