package cluster

import (
	"context"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// NewRoom returns a room that is Opening, and whose hooks reach the rest of the world through this router.
func (c *Router) NewRoom(group *live.Group, spec room.Spec) *persist.Room {
	env := &environment{router: c, rt: c.rt}
	spec.Env = env
	env.room = c.Store.NewRoom(live.NewRoom(c.rt, group, spec))
	return env.room
}

// environment is the world as one room sees it. It is a room.Environment, with
// the further methods that package room asks for by type assertion. None of them waits.
type environment struct {
	router *Router
	rt     *live.Runtime
	room   *persist.Room
}

func (env *environment) Post(roomID, name string, payload wire.Payload) error {
	return env.router.postFrom(env.room.Room, roomID, name, payload)
}

func (env *environment) Call(id string, call wire.Call, timeout time.Duration) {
	env.router.callFrom(env.room.ID(), id, call, timeout)
}

func (env *environment) Deliver(route wire.Route, d wire.Delivery) { env.room.AddToOutbox(route, d) }
func (env *environment) OutboxFill() float64                       { return env.room.OutboxFill() }

func (env *environment) CheckBacklog(player string) error {
	return env.router.CheckBacklog(env.room.ID(), player)
}

func (env *environment) Instruct(in wire.Instruction, m *room.Message) error {
	return env.router.Exchange.FromRoom(env.room.Room, in, m)
}

func (env *environment) Start(work func(context.Context) func()) {
	env.rt.Background(env.rt.Jobs.Track(func() { env.room.Post(work(env.rt.JobContext)) }))
}

func (env *environment) Publish(info room.Info) { env.room.Publish(info) }
func (env *environment) Closed()                { env.room.DriverClosed() }
func (env *environment) Now() time.Time         { return env.rt.Now() }
func (env *environment) Discard()               { env.room.Discard.Store(true) }
func (env *environment) Refused(code string)    { env.rt.Refusals.Add(code) }

func (env *environment) Ban(b room.Ban) error     { return env.router.Bans.Add(b) }
func (env *environment) LiftBan(b room.Ban) error { return env.router.Bans.Lift(b) }

func (env *environment) CheckMute(player, roomType string) error {
	return env.router.Bans.CheckMute(player, roomType)
}

func (env *environment) Fault(err error) {
	env.rt.Refusals.Add("fault")
	env.rt.OnFault(err)
	env.rt.Faults.Error().Str("room", env.room.ID()).Str("type", env.room.Spec.Rules.TypeName()).Err(err).Msg("fault in game code")
}
