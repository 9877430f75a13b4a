package world

import (
	"context"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// environment is the world as one room sees it.
type environment struct{ *entry }

func (e environment) Post(roomID, name string, payload wire.Payload) error {
	if e.world.cluster != nil {
		return e.world.queuePost(e.entry, roomID, post{name, payload})
	}
	target, err := e.world.find(roomID)
	if err != nil {
		return err
	}
	return target.tryPost(func() {
		if err := target.deliver(name, payload); err != nil {
			e.Fault(err)
		}
	})
}

func (e environment) Start(work func(context.Context) func()) {
	e.world.startJob(func() { e.post(work(e.world.jobContext)) })
}

func (e environment) Publish(info room.Info) {
	e.world.mu.Lock()
	defer e.world.mu.Unlock()
	e.setInfo(info)
}

func (e environment) Closed() {
	e.world.log.Debug().Str("room", e.spec.ID).Msg("room closed")
	e.world.mu.Lock()
	defer e.world.mu.Unlock()
	if e.kept != nil && e.world.rooms[e.spec.ID] == e.entry {
		e.startFinishing()
	}
	e.unlist()
}

func (e environment) Refused(code string) { e.world.refusals.Add(code) }

func (e environment) Fault(err error) {
	e.world.refusals.Add("fault")
	if e.world.onFault != nil {
		e.world.onFault(err)
	}
	e.world.faults.Error().Str("room", e.spec.ID).Str("type", e.spec.Rules.TypeName()).Err(err).Msg("fault in game code")
}
