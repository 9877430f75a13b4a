package world

import (
	"hash/fnv"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// entry is a room in the directory. It is listed before the room opens, and
// whatever is posted for the room runs after the opening, since both go through one mailbox.
type entry struct {
	world   *VirtualWorld
	kind    *roomType
	group   *group
	spec    room.Spec
	creator string

	// Under the world's mu.
	info room.Info
	// pending counts the seats asked for that the room has yet to decide on.
	pending int
	// moving keeps joins away while the room is handed from one node to another.
	moving bool

	// On the group's goroutine. Once open has run, one of driver and failure is set.
	driver  *room.Driver
	failure error
	seats   map[string]*Seat
	// frozen stops the room during a move, and deferred is what was posted meanwhile.
	frozen   bool
	deferred []func()
	// gone is set once the room goes on elsewhere, or nowhere: its message is the URL to send players to.
	gone *room.Error

	// kept is nil for a room that is not in the store.
	kept *kept
	// posting counts the room's posts that are on their way.
	posting atomic.Int64
}

// groupOf is the same in every process.
func groupOf(id string, groups int) int {
	h := fnv.New64a()
	_, _ = h.Write([]byte(id))
	// FNV's lowest bit is only the parity of the input, so fold the upper half in.
	sum := h.Sum64()
	return int((sum ^ sum>>32) % uint64(groups))
}

const (
	// madeUpIDSize gives about 60 bits, so that a private room's id cannot be guessed.
	madeUpIDSize = 12
	idAlphabet   = "abcdefghijkmnpqrstuvwxyz23456789"
)

// makeUpID draws ids until one is free and lands on the least loaded group. It needs mu.
func (w *VirtualWorld) makeUpID() string {
	best := w.groups[0]
	for _, g := range w.groups {
		if busy, bestBusy := w.overloaded(g), w.overloaded(best); bestBusy && !busy || busy == bestBusy && g.weight < best.weight {
			best = g
		}
	}
	for {
		var letters [madeUpIDSize]byte
		for i := range letters {
			letters[i] = idAlphabet[w.rand.IntN(len(idAlphabet))]
		}
		if id := string(letters[:]); w.rooms[id] == nil && w.groups[groupOf(id, len(w.groups))] == best {
			return id
		}
	}
}

// overloaded needs mu.
func (w *VirtualWorld) overloaded(g *group) bool {
	return g.stuck != nil || g.Load() > w.limits.GroupLoad
}

// findType needs mu.
func (w *VirtualWorld) findType(name string) (*roomType, error) {
	if w.closed {
		return nil, shuttingDown()
	}
	if t := w.types[name]; t != nil {
		return t, nil
	}
	return nil, w.refuse(wire.UnknownRoomType, "there is no room type %.80q, only: %s", name, strings.Join(w.typeNames(), ", "))
}

// create lists a room, which the caller must open through its group or else unlist. It needs mu.
func (w *VirtualWorld) create(t *roomType, spec room.Spec, creator string) (*entry, error) {
	if err := w.mayCreate(&spec, creator); err != nil {
		return nil, err
	}
	return w.enter(t, spec, creator), nil
}

// mayCreate makes up an id if there is none. It needs mu.
func (w *VirtualWorld) mayCreate(spec *room.Spec, creator string) error {
	switch {
	case w.closed:
		return shuttingDown()
	case spec.ID != "" && !wire.ValidName(spec.ID, w.limits.RoomIDSize):
		return w.refuse(wire.BadRoomID, "a room id must be printable, and limits.room_id_size is %d characters", w.limits.RoomIDSize)
	case w.rooms[spec.ID] != nil:
		return w.refuse(wire.RoomExists, "room %q exists already", spec.ID)
	case len(w.rooms) >= w.config.MaxRooms:
		return w.refuse(wire.TooManyRooms, "the world has its world.max_rooms, %d", w.config.MaxRooms)
	case creator != "" && w.created[creator] >= w.limits.RoomsPerPlayer:
		return w.refuse(wire.TooManyRooms, "the player's joins have opened limits.rooms_per_player, %d", w.limits.RoomsPerPlayer)
	case spec.ID == "":
		spec.ID = w.makeUpID()
	}
	return nil
}

// enter needs mu.
func (w *VirtualWorld) enter(t *roomType, spec room.Spec, creator string) *entry {
	e := &entry{
		world: w, kind: t, group: w.groups[groupOf(spec.ID, len(w.groups))], creator: creator,
		info: room.Info{
			ID: spec.ID, Type: t.rules.TypeName(), MaxPlayers: t.config.MaxPlayers,
			Private: spec.Private, Metadata: spec.Metadata,
		},
	}
	spec.Rules, spec.Config, spec.Limits, spec.TickRate = t.rules, t.config, w.limits.Limits, w.config.TickRate
	spec.Env, spec.Log, spec.Seed = environment{e}, w.log, w.rand.Uint64()
	e.spec = spec
	w.rooms[spec.ID] = e
	t.rooms = append(t.rooms, e)
	e.group.weight++
	if creator != "" {
		w.created[creator]++
	}
	return e
}

// unlist needs mu.
func (e *entry) unlist() {
	w := e.world
	if w.rooms[e.spec.ID] != e {
		return
	}
	e.setInfo(room.Info{})
	e.group.weight--
	delete(w.rooms, e.spec.ID)
	e.kind.rooms = slices.DeleteFunc(e.kind.rooms, func(other *entry) bool { return other == e })
	if w.created[e.creator]--; w.created[e.creator] <= 0 {
		delete(w.created, e.creator)
	}
}

// setInfo needs mu.
func (e *entry) setInfo(info room.Info) {
	e.group.weight += info.Players + info.Spectators - e.info.Players - e.info.Spectators
	e.info = info
}

// open creates the room unless that has been tried, and returns why there is none. It runs on the group's goroutine.
func (e *entry) open() error {
	if e.driver != nil || e.failure != nil {
		return e.failure
	}
	if e.driver, e.failure = e.newDriver(); e.failure != nil {
		environment{e}.Closed()
		return e.failure
	}
	e.seats = map[string]*Seat{}
	e.group.Add(e.spec.ID, e)
	e.world.log.Debug().Str("room", e.spec.ID).Str("type", e.spec.Rules.TypeName()).Msg("room opened")
	// A reopened room lets its stale players go now. If that closes it, whoever asks next is told so.
	_ = e.driver.Do(func(*room.Room) error { return nil })
	return nil
}

// Step and Closed make an entry a roomgroup.Room, whose driver can be replaced.
func (e *entry) Step() {
	if !e.frozen {
		e.driver.Step()
		e.saveIfDue()
	}
}

func (e *entry) Closed() bool { return e.driver.Closed() }

// post has f run on the group's goroutine, but not while the room is frozen.
func (e *entry) post(f func()) bool { return e.group.Post(e.spec.ID, e.unlessFrozen(f)) }

func (e *entry) unlessFrozen(f func()) func() {
	return func() {
		if e.frozen {
			e.deferred = append(e.deferred, f)
		} else {
			f()
		}
	}
}
