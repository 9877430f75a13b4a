package world

import (
	"context"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// environment is the world as one room sees it. It is a room.Environment.
type environment struct{ entry *entry }

func (env environment) Post(roomID, name string, payload wire.Payload) error {
	return env.entry.world.router.PostFrom(env.entry.Room.Room, roomID, name, payload)
}

func (env environment) Call(id string, call wire.Call, timeout time.Duration) {
	env.entry.world.router.CallFrom(env.entry.ID(), id, call, timeout)
}

func (env environment) Deliver(route wire.Route, d wire.Delivery) { env.entry.AddToOutbox(route, d) }
func (env environment) OutboxFill() float64                       { return env.entry.OutboxFill() }

func (env environment) CheckBacklog(player string) error {
	return env.entry.world.router.CheckBacklog(env.entry.ID(), player)
}

func (env environment) Instruct(in wire.Instruction, m *room.Message) error {
	return env.entry.world.router.Exchange.FromRoom(env.entry.Room.Room, in, m)
}

func (env environment) Start(work func(context.Context) func()) {
	w := env.entry.world
	w.rt.Background(w.jobs.Track(func() { env.entry.Post(work(w.jobContext)) }))
}

func (env environment) Publish(info room.Info) { env.entry.Publish(info) }
func (env environment) Closed()                { env.entry.DriverClosed() }
func (env environment) Now() time.Time         { return env.entry.world.rt.Now() }
func (env environment) Discard()               { env.entry.Discard.Store(true) }
func (env environment) Refused(code string)    { env.entry.world.rt.Refusals.Add(code) }

func (env environment) Ban(b room.Ban) error     { return env.entry.world.router.Bans.Add(b) }
func (env environment) LiftBan(b room.Ban) error { return env.entry.world.router.Bans.Lift(b) }
func (env environment) CheckMute(player, roomType string) error {
	return env.entry.world.router.Bans.CheckMute(player, roomType)
}

func (env environment) Fault(err error) {
	e, w := env.entry, env.entry.world
	w.rt.Refusals.Add("fault")
	w.onFault(err)
	w.rt.Faults.Error().Str("room", e.ID()).Str("type", e.kind.rules.TypeName()).Err(err).Msg("fault in game code")
}
