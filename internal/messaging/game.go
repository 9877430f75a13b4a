package messaging

import (
	"bytes"
	"context"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// This file is what game code asks for, from a route or from a room. What is particular to rooms is in rooms.go.

// maxData is the largest data of a message from game code, in bytes.
const maxData = 64 << 10

func (x *Exchange) encode(data any) (wire.Content, error) {
	payload, err := wire.PayloadOf(data)
	if size := len(payload.Data); size > maxData {
		err = x.rt.Refuse(wire.TooLarge, "the data is %d bytes, and a message from outside a player's room may have %d", size, maxData)
	}
	if !payload.Raw {
		// A json.RawMessage may hold any bytes, and a browser closes a connection whose text is not UTF-8.
		payload.Data = bytes.ToValidUTF8(payload.Data, []byte("?"))
	}
	return wire.ContentOf(payload), err
}

// checkInstruction checks an instruction, and puts a message into it if one is given.
func (x *Exchange) checkInstruction(in *wire.Instruction, m *room.Message) (err error) {
	if m != nil {
		if err := x.checkName("message", m.Name, wire.MaxKey); err != nil {
			return err
		}
		in.Message.Name = m.Name
		if m.From != nil {
			in.Message.From = wire.Player{ID: m.From.ID(), Name: m.From.Name()}
		}
		if in.Message.Content, err = x.encode(m.Data); err != nil {
			return err
		}
	}
	in.Others = slices.Clone(in.Others)
	if err := x.checkPlayerIDs(in.Others); err != nil {
		return err
	}
	switch in.Kind {
	case wire.InstructPublish, wire.InstructSubscribe, wire.InstructUnsubscribe:
		return x.checkName("channel", in.Channel, wire.MaxChannel)
	}
	return nil
}

// FromRoute carries out an instruction that concerns no room, and waits for its outcome. The message may be nil.
func (x *Exchange) FromRoute(ctx context.Context, in wire.Instruction, m *room.Message) error {
	if err := x.checkInstruction(&in, m); err != nil {
		return err
	}
	return x.perform(ctx, in)
}

// perform waits for an instruction's outcome. If ctx ends first, the instruction may still take effect.
func (x *Exchange) perform(ctx context.Context, in wire.Instruction) error {
	var outcome error
	done := make(chan struct{})
	x.lockAfterRooms()
	err := x.start(in, func(err error) {
		outcome = err
		close(done)
	})
	x.mu.Unlock()
	if err != nil {
		return err
	}
	select {
	case <-done:
	default:
		if err := x.rt.Wait(ctx, done); err != nil {
			return err
		}
	}
	return outcome
}

// start is send for an instruction that may be to publish. The caller must hold x.mu.
func (x *Exchange) start(in wire.Instruction, done func(error)) error {
	if in.Kind != wire.InstructPublish {
		return x.send(in, done)
	}
	x.publish(in.Channel, in.Message)
	done(nil)
	return nil
}
