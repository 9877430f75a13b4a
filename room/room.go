package room

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/sync"
)

// Room is one running room, as game code sees it. Every hook and handler is given one. Use it only there, and not on
// another goroutine.
type Room struct {
	id, typeName string
	config       Config
	limits       Limits
	tickRate     int
	ground       ground
	quantiser    wire.Quantiser
	rules        *rules
	log          zerolog.Logger
	env          Environment
	// world is env again, or nil if the room is in no world.
	world worldEnvironment

	modules []module
	// absentModules is the saved state of modules that the type no longer has.
	absentModules map[string]savedModule

	state any
	tick  uint64
	rest
	// timeShift keeps Now steady when a room is restored at another tick rate.
	timeShift time.Duration
	seed      *rand.PCG
	rand      *rand.Rand
	props     Props
	metadata  Props

	permanent, private, locked bool
	// stale says that Info has changed since it was published.
	stale      bool
	emptySince uint64
	closing    *Error
	closed     bool
	// failed says that game code has panicked, and fatalPost is the post that it was handling, if any.
	failed    bool
	fatalPost *event
	// fromSaved says that Restore ran in place of Create.
	fromSaved bool

	// awaiting are the events of Save, until a checkpoint with them is durable.
	awaiting   []event
	saveWanted bool
	departed   []wire.PlayerRecord
	// calls and requests wait for another room's reply, and for game code's answer.
	calls    []pendingCall
	requests requests
	// deliveriesSent counts since the room was made or restored, and delivering has the commands that have sent any.
	deliveriesSent uint64
	delivering     map[string]bool
	// returning has the players whom the room expects back, by id.
	returning map[string]formerSeat
	// following has the event that hears of each player whose presence the room follows, by id.
	following map[string]string

	space      *aoi.Space
	table      *sync.Table
	entities   []*Entity // by id
	byIndex    []*Entity // by aoi handle, until the update after their removal
	lastEntity EntityID
	spawned    int
	changed    []*Entity
	spare      []*Entity // last tick's changed, for reuse
	untidy     []*Entity // those of changed that are removed or have a patch
	ruled      []*Entity // those seen everywhere, or with a rule for some player
	related    relatedEntities

	sensors []sensorUse // by aoi handle
	sensed  []sensorEvent
	// restored says that no update has run since the room was restored.
	restored bool

	players    []*Player          // seated, longest-present first
	byID       map[string]*Player // seated or reserved
	spectators int                // of byID
	leaving    []*Player
	host       *Player
	// departing is the player whose leave hook is running.
	departing *Player
	// inMoveHook keeps a push by that hook from calling it again.
	inMoveHook bool
	zones      []zone
	// tileMap is the map, or nil. anyWalking is false only if no entity has a walkOrder.
	tileMap    *Map
	anyWalking bool

	// cause is the player whose command, move, coming or going the running hook handles.
	cause     *Player
	outbox    []message
	timers    timers
	events    []event
	jobs      int
	rewindLen int

	// parallel is Spec.Parallel. sender is for the room's own goroutine, and senders for the parts of a large room.
	parallel func(parts int, work func(part int))
	sender   sender
	senders  []*sender
	// encodedAhead says that the last tick was sent in parts, and so left nothing to be encoded on demand.
	encodedAhead bool

	// Scratch space of the running tick.
	report, move wire.Report
	viewEvents   []aoi.Event
	// earlier chains each of viewEvents to the one before it in the same view, counting from 1.
	earlier []int
	// patched says that some entity's props have changed.
	patched bool
	voices  voices
	// refusals changes with each error that has been counted in the metrics, so that none is counted twice.
	refusals uint64
}

// ID returns the room's id.
func (r *Room) ID() string { return r.id }

// Type returns the name of the room's type.
func (r *Room) Type() string { return r.typeName }

// Config returns the settings of the room's type. Its maps and slices are shared: do not change them.
func (r *Room) Config() Config { return r.config }

// Tick returns the number of the running tick or, between ticks, of the last one.
func (r *Room) Tick() uint64 { return r.tick }

// Dt returns the length of a tick in seconds.
func (r *Room) Dt() float64 { return 1 / float64(r.tickRate) }

// Now returns room time: the length of the ticks so far.
func (r *Room) Now() time.Duration {
	rate := uint64(r.tickRate)
	return r.timeShift + time.Duration(r.tick/rate)*time.Second + time.Duration(r.tick%rate)*time.Second/time.Duration(rate)
}

// Time returns the server's clock. A page reads the same clock as room.time, in milliseconds since 1970. Unlike
// [Room.Now], it runs on while the room is closed or being moved, so it can say when a video started.
func (r *Room) Time() time.Time {
	if env, ok := r.env.(clock); ok {
		return env.Now()
	}
	return time.Now()
}

// ticks returns how many ticks a duration takes, rounded up.
func (r *Room) ticks(d time.Duration) uint64 {
	return uint64((d*time.Duration(r.tickRate) + time.Second - 1) / time.Second)
}

// Rand returns the room's own generator, which is seeded in tests and saved with the room.
func (r *Room) Rand() *rand.Rand { return r.rand }

// Log returns a logger that names the room.
func (r *Room) Log() *zerolog.Logger { return &r.log }

// Players yields the players and spectators, longest-present first.
func (r *Room) Players() iter.Seq[*Player] { return slices.Values(r.players) }

// PlayerCount returns how many Players yields.
func (r *Room) PlayerCount() int { return len(r.players) }

// Player returns the player with an id, or nil.
func (r *Room) Player(id string) *Player {
	if p := r.byID[id]; p != nil && p.status == seated {
		return p
	}
	return nil
}

// Host returns the longest-present player who is no spectator, or nil.
func (r *Room) Host() *Player { return r.host }

// Entities yields every entity, oldest first. The loop may spawn and remove them.
func (r *Room) Entities() iter.Seq[*Entity] {
	return func(yield func(*Entity) bool) {
		for _, e := range r.entities {
			if !e.removed && !yield(e) {
				return
			}
		}
	}
}

// Entity returns the entity with an id, or nil if there is none now.
func (r *Room) Entity(id EntityID) *Entity {
	i, found := slices.BinarySearchFunc(r.entities, id, func(e *Entity, id EntityID) int { return cmp.Compare(e.id, id) })
	if !found || r.entities[i].removed {
		return nil
	}
	return r.entities[i]
}

// Within returns the entities within a radius of a point, oldest first, whatever their visibility.
func (r *Room) Within(at Vec, radius float64) []*Entity {
	found, err := r.space.Query(aoi.Vec(at), radius, nil)
	if err != nil {
		_ = r.fault("Within: %w", err)
	}
	return r.sorted(found)
}

func (r *Room) sorted(indexes []aoi.Entity) []*Entity {
	entities := make([]*Entity, 0, len(indexes))
	for _, index := range indexes {
		if e := r.byIndex[index]; !e.removed {
			entities = append(entities, e)
		}
	}
	slices.SortFunc(entities, byAge)
	return entities
}

func byAge(a, b *Entity) int { return cmp.Compare(a.id, b.id) }

// Props returns the props of the room, which every player has.
func (r *Room) Props() *Props { return &r.props }

// Metadata returns what listings show of the room, and what filters match.
func (r *Room) Metadata() *Props { return &r.metadata }

// SetLocked refuses new players, or admits them again.
func (r *Room) SetLocked(locked bool) { r.locked, r.stale = locked, true }

// SetPrivate keeps the room out of listings and matchmaking, so that it can be joined only by its id.
func (r *Room) SetPrivate(private bool) { r.private, r.stale = private, true }

// Close closes the room once the running hook has returned. Players are given the reason.
func (r *Room) Close(reason string) { r.closeWith(&Error{Code: wire.RoomClosed, Message: reason}) }

// Discard is Close for a room that is over for good. Its players keep their records, its
// own saved state is deleted, and the next room with its id is made afresh by Create.
func (r *Room) Discard(reason string) {
	if r.world != nil {
		r.world.Discard()
	}
	r.Close(reason)
}

func (r *Room) closeWith(reason *Error) {
	if r.closing == nil {
		r.closing = reason
	}
}

// Info describes a room from outside.
type Info struct {
	ID, Type string
	// Players and Spectators count held and reserved seats too.
	Players, Spectators int
	MaxPlayers          int
	Locked, Private     bool
	// Metadata is shared: do not change it. Its numbers are float64s, which round an integer beyond 2^53.
	Metadata map[string]any

	// unrounded is for ExactMetadata. It is nil unless Metadata has such an integer.
	unrounded wire.Object
}

// UnroundedMetadata gives access to the part of an Info that JSON leaves out, so that a listing can take it to another node.
func (plumbing) UnroundedMetadata(info *Info) *wire.Object { return &info.unrounded }

// ExactMetadata returns Metadata without rounding: each integer beyond 2^53 is a json.Number. The map is shared: do not
// change it.
func (i Info) ExactMetadata() map[string]any {
	if i.unrounded != nil {
		return i.unrounded
	}
	return i.Metadata
}

func (r *Room) info() Info {
	info := Info{
		ID: r.id, Type: r.typeName, Players: len(r.byID) - r.spectators, Spectators: r.spectators,
		MaxPlayers: r.config.MaxPlayers, Locked: r.locked, Private: r.private, Metadata: map[string]any{},
	}
	if whole := r.metadata.whole(); whole != nil {
		var exact wire.Object
		if err := errors.Join(json.Unmarshal(whole, &info.Metadata), json.Unmarshal(whole, &exact)); err != nil {
			_ = r.fault("metadata: %w", err)
		} else if !wire.Matches(info.Metadata, exact) {
			info.unrounded = exact
		}
	}
	return info
}
