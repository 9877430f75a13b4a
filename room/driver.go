package room

import (
	"encoding/json"
	"math/rand/v2"
	"runtime/debug"
	"slices"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/sync"
)

// Spec is what a room is made from. It is only for the runtime.
type Spec struct {
	ID       string
	Rules    Rules
	Modules  []Rules // the built-in modules that the config turns on
	Config   Config  // valid for TickRate
	Limits   Limits
	TickRate int
	Env      Environment
	Log      zerolog.Logger
	Seed     uint64
	// Permanent keeps the room open while it is empty.
	Permanent bool
	Private   bool
	Metadata  map[string]any
	Options   wire.Payload
	// Parallel, if set, is as in aoi.Config. A large room then calls the links of different players at once.
	Parallel func(parts int, work func(part int))
}

// Driver runs a room: it steps it, seats players and saves it. It is only for the runtime.
//
// Use it from one goroutine, and never from a hook. After the room has closed, its methods do nothing or fail.
type Driver struct{ r *Room }

// NewDriver creates a room and runs its Create hook. It is only for the runtime.
func NewDriver(spec Spec) (*Driver, error) {
	r, err := newRoom(spec)
	if err != nil {
		return nil, err
	}
	if err := r.checkPersistent(); err != nil {
		return nil, err
	}
	var metadata map[string]json.RawMessage
	if err := wire.Recode(spec.Metadata, &metadata); err != nil {
		return nil, err
	}
	if err := r.metadata.apply(metadata); err != nil {
		return nil, err
	}
	if r.rules.create != nil {
		r.hook(func() { err = r.rules.create(r, Data{spec.Options}) })
	}
	if err != nil {
		return nil, AsError(err)
	}
	if r.closing != nil {
		return nil, r.closing
	}
	r.settle()
	return &Driver{r}, nil
}

func newRoom(spec Spec) (*Room, error) {
	cfg := spec.Config
	combined, modules, err := combine(spec.Rules, spec.Modules)
	if err != nil {
		return nil, err
	}
	r := &Room{
		id: spec.ID, typeName: spec.Rules.TypeName(), config: cfg, limits: spec.Limits, tickRate: spec.TickRate,
		ground:    groundOf(cfg.Plane),
		quantiser: wire.Quantiser{Precision: cfg.Precision, Quaternion: cfg.Rotation == "quaternion"},
		rules:     combined, env: spec.Env,
		log:       spec.Log.With().Str("room", spec.ID).Logger(),
		seed:      rand.NewPCG(spec.Seed, spec.Seed),
		permanent: spec.Permanent, private: spec.Private, stale: true,
		byID: map[string]*Player{},
	}
	r.world, _ = spec.Env.(worldEnvironment)
	// Inputs are acknowledged by snapshots, and a client may have only a second of them outstanding.
	if r.rules.input != nil && r.stride() > 1 && cfg.SendRate < 5 {
		return nil, r.fault("room type %s has OnInput, so its send_rate must be at least 5", r.typeName)
	}
	r.state, r.rand = r.rules.newState(), rand.New(r.seed)
	for _, m := range modules {
		r.modules = append(r.modules, module{m, m.newState()})
	}
	r.props.room, r.metadata.room = r, r
	r.zones, r.tileMap = r.ground.zones(cfg.Zones), newMap(r)
	// Only a command or an input says what its sender saw.
	if cfg.Rewind > 0 && (r.rules.input != nil || len(r.rules.commands) > 0) {
		r.rewindLen = int(r.ticks(cfg.Rewind)) + r.stride() + 1
	}
	replication := sync.Options{
		TickRate: r.tickRate, SendRate: cfg.sendRate(r.tickRate), Budget: wire.MaxDatagram,
		FarRadius: cfg.View.FarRadius / cfg.Precision, FarRate: cfg.View.FarRate, Crowd: cfg.crowdOptions(r.tickRate),
	}
	if cfg.Bandwidth > 0 {
		replication.Budget = cfg.Bandwidth / replication.SendRate
	}
	r.table = sync.NewTable(replication)
	space := cfg.space()
	space.Custom, space.Parallel, r.parallel = r.rules.index, spec.Parallel, spec.Parallel
	r.space, err = aoi.New(space)
	return r, err
}

// Step runs one tick.
func (d *Driver) Step() {
	r := d.r
	if r.closed {
		return
	}
	r.contain(r.step)
	r.settle()
}

func (r *Room) step() {
	r.tick++
	for _, p := range r.players {
		r.receive(p)
		r.expireSeat(p)
	}
	r.expireRoom()
	r.settle()

	r.runEvents()
	r.runSensors()
	r.runWalks()
	if r.rules.tick != nil && (len(r.players) > 0 || r.rules.ticksWhenEmpty) {
		r.hook(func() { r.rules.tick(r) })
	}
	r.enforceZones()
	r.settle()
	if r.closed {
		return
	}

	r.updateWalls()
	r.updateRelations()
	changed := r.commit()
	if len(changed) > 0 {
		r.wake()
	}
	r.updateViews()
	r.encodeCrowd()
	r.deliverOutbox()
	r.sendAll(changed)
	r.tidy()
	r.tidyRelations()

	for _, handle := range r.rules.updated {
		changed = slices.DeleteFunc(changed, func(e *Entity) bool { return e.id == 0 })
		r.hook(func() { handle(r, changed) })
	}
	clear(changed)
	r.spare = changed[:0]

	if r.config.Voice != nil && len(r.players) > 0 {
		r.hook(r.updateVoices)
	}
}

// Do runs f as if it were a hook, and returns its error or why the room is closed.
func (d *Driver) Do(f func(*Room) error) error {
	r := d.r
	err, ran := error(nil), false
	r.hook(func() { err, ran = f(r), true })
	r.settle()
	if !ran {
		return r.closing
	}
	return err
}

// Close makes every player leave with the reason, and runs the close hook.
func (d *Driver) Close(reason *Error) {
	d.r.closeWith(reason)
	d.r.settle()
}

// Closed reports whether the room has closed.
func (d *Driver) Closed() bool { return d.r.closed }

// hook runs game code, unless the room is closing.
func (r *Room) hook(f func()) {
	if r.closing == nil {
		r.guard(f)
	}
}

// hookFor is hook for what a player has brought about.
func (r *Room) hookFor(p *Player, f func()) {
	if r.closing == nil {
		r.guardFor(p, f)
	}
}

// guardFor makes a player count as the cause of the messages that f sends.
func (r *Room) guardFor(p *Player, f func()) {
	outer := r.cause
	r.cause = p
	r.guard(f)
	r.cause = outer
}

// guard runs code that may do anything to the room.
func (r *Room) guard(f func()) {
	r.wake()
	r.contain(f)
}

// contain turns a panic into the closing of the room, whose state can no longer be trusted.
func (r *Room) contain(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.failed = true
			_ = r.fault("panic: %v%s\n%s", cause, r.adviceOn(cause), debug.Stack())
			r.env.Refused(wire.RoomFailed)
			r.closeWith(problem(wire.RoomFailed, "the room's code failed; the server's log has the cause"))
		}
	}()
	f()
}

// settle carries out what hooks asked for but could not do while they ran: leaves, and closing.
func (r *Room) settle() {
	if r.closed {
		return
	}
	for i := 0; i < len(r.leaving); i++ {
		r.leave(r.leaving[i], r.leaving[i].leaving)
	}
	clear(r.leaving)
	r.leaving = r.leaving[:0]
	if r.closing != nil {
		r.close()
	} else if r.stale {
		r.stale = false
		r.env.Publish(r.info())
	}
}

func (r *Room) close() {
	// Newest first, so that the host does not change for each.
	for len(r.players) > 0 {
		r.leave(r.players[len(r.players)-1], r.closing)
	}
	if r.rules.close != nil {
		r.guard(func() { r.rules.close(r) })
	}
	r.closed = true
	r.reportUnhandled()
	r.env.Closed()
}

func (r *Room) expireSeat(p *Player) {
	if p.due != 0 && r.tick >= p.due {
		r.hold(p)
	}
	if p.expires != 0 && r.tick >= p.expires {
		p.evict(problem(wire.Expired, "the seat was held for %v, and its player did not come back", r.config.Reconnect))
	}
}

func (r *Room) expireRoom() {
	if len(r.byID) > 0 || r.permanent {
		r.emptySince = r.tick
	} else if r.tick-r.emptySince > r.ticks(r.config.EmptyTimeout) {
		r.Close("the room was empty")
	}
}
