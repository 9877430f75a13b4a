package room

import (
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Attachment joins a connection to a seat. It is only for the runtime.
type Attachment struct {
	Link Link
	// Epoch, Seat and Ref go into the joined message.
	Epoch, Seat, Ref uint64
	// Resumed says that the client has had this seat before, and Received of its messages.
	Resumed  bool
	Received uint64
}

// Attach connects a seat, in place of any earlier connection. Joining and resuming
// are this one path: the next frames state everything, and carry the messages that the client lacks.
func (d *Driver) Attach(p *Player, a Attachment) error {
	r := d.r
	if p.status != seated {
		return problem(wire.ResumeFailed, "the seat is gone")
	}
	p.endUnload(a)
	if !p.replay.rewind(a.Received) {
		return r.refuse(wire.ResumeFailed, "the client claims %d messages, which does not fit what it was sent", a.Received)
	}
	p.unlink()
	p.due = 0
	link, full := a.Link.(fullLink)
	if !full {
		link = plainLink{a.Link, r}
	}
	p.link, p.epoch, p.watcher, p.fresh = link, a.Epoch, r.table.NewWatcher(), true
	p.blocked = link.Blocklist()
	if !a.Resumed {
		p.shifts = nil // A new client starts from where the player is.
	}
	p.window = r.newWindow(link.LeastWindow())
	joined := r.joined(p, a)
	r.attachCrowd(p, &joined)
	p.link.SendText(wire.Control(wire.TypeJoined, a.Ref, joined))
	if p.expires != 0 {
		p.expires = 0
		if r.rules.reconnect != nil {
			r.hookFor(p, func() { r.rules.reconnect(p) })
		}
	}
	r.settle()
	return nil
}

func (r *Room) joined(p *Player, a Attachment) wire.Joined {
	cfg := &r.config
	j := wire.Joined{
		Epoch: a.Epoch, Seat: a.Seat, Resumed: a.Resumed, Commands: p.commands, Room: r.id, RoomType: r.typeName,
		TickRate: r.tickRate, SendRate: cfg.sendRate(r.tickRate), Precision: cfg.Precision, Plane: cfg.Plane,
		Rotation: cfg.Rotation, Movement: wire.MovementServer, ViewRadius: cfg.View.Radius, MaxSpeed: cfg.MaxSpeed,
		Zones: map[string]wire.Box{}, ClientProps: cfg.ClientProps, Spectator: p.Spectator(), Reload: cfg.Reload > 0,
	}
	j.Decks = p.decks()
	if p.reportsPose() {
		j.Movement = wire.MovementClient
	}
	if p.takesWalls() {
		j.Map = &wire.JoinedMap{Body: cfg.Map.Body}
	}
	j.Voice = r.joinedVoice(p)
	if cfg.Bounds != nil {
		j.Bounds = new(cfg.Bounds.toWire())
	}
	for name, b := range cfg.Zones {
		j.Zones[name] = b.toWire()
	}
	return j
}

// Detach holds a seat whose connection has dropped, for the config's reconnect time.
func (d *Driver) Detach(p *Player) {
	r := d.r
	if p.status != seated || p.expires != 0 {
		return
	}
	r.receive(p)
	p.unlink()
	r.hold(p)
	r.settle()
}

// hold keeps the seat of a player who has no connection, if the config holds seats at all.
func (r *Room) hold(p *Player) {
	p.due = 0
	if r.config.Reconnect == 0 {
		p.evict(problem(wire.Expired, "the connection dropped, and the room holds no seats"))
		return
	}
	r.holdFor(p, r.config.Reconnect)
}

// holdFor keeps a seat for a time from now on. The Disconnect hook runs unless the seat was being held already.
func (r *Room) holdFor(p *Player, d time.Duration) {
	wasConnected := p.expires == 0
	p.expires = r.tick + r.ticks(d) + 1
	if wasConnected && r.rules.disconnect != nil {
		r.hookFor(p, func() { r.rules.disconnect(p) })
	}
}

// unlink forgets all that belongs to the player's connection.
func (p *Player) unlink() {
	p.dropVoice()
	p.link, p.watcher, p.takesCrowd, p.fresh = nil, nil, false, false
	p.ops, p.window, p.deferred = nil, window{}, nil
	p.waiting, p.lastMove, p.wallsSent = nil, lastMove{}, wallsSent{}
	p.step = nil
}

func (r *Room) sayLeft(p *Player, reason *Error) {
	if p.link != nil {
		r.sendFarewell(p)
		p.link.SendText(wire.Control(wire.TypeLeft, 0, wire.Left{Problem: wire.Problem(*reason), Epoch: p.epoch, Commands: p.commands}))
		p.unlink()
	}
}
