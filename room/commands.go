package room

import (
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

func (r *Room) applyCommand(p *Player, data []byte) {
	c, err := wire.DecodeCommand(data)
	if c.Number != 0 && (c.Epoch != p.epoch || c.Number <= p.commands) {
		return
	}
	inTurn := c.Number == p.commands+1
	p.owed = true
	if inTurn {
		p.commands, p.seen = c.Number, c.Seen
	}
	var reply wire.Payload
	switch limited := r.limitCommand(p, len(data)); {
	case limited != nil:
		err = limited
	case err != nil:
		err = r.refuse(wire.BadCommand, "the command cannot be read: %v", err)
	case !inTurn:
		err = r.refuse(wire.BadCommand, "command %d came when %d was due", c.Number, p.commands+1)
	default:
		reply, err = r.dispatch(p, &c)
	}
	if deferred := r.requests.running.ID; deferred != 0 {
		r.requests.running.ID = 0
		if err != nil {
			r.answer(deferred, reply, err)
		}
	} else if err != nil || c.WantsReply() {
		p.reply(c.Number, reply, err)
	}
}

func (r *Room) limitCommand(p *Player, size int) error {
	commands, bytes := float64(r.limits.CommandRate), float64(r.limits.CommandBytes)
	p.commandQuota.refill(r.tick, commands*r.Dt(), commands*commandBurst)
	p.byteQuota.refill(r.tick, bytes*r.Dt(), bytes*commandBurst)
	if !p.commandQuota.take(1) {
		return r.refuse(wire.RateLimited, "limits.command_rate is %d commands a second", r.limits.CommandRate)
	}
	if !p.byteQuota.take(float64(size)) {
		return r.refuse(wire.RateLimited, "limits.command_bytes is %d bytes a second", r.limits.CommandBytes)
	}
	return nil
}

func (r *Room) dispatch(p *Player, c *wire.Command) (reply wire.Payload, err error) {
	if err := r.checkPayload(c.Payload); err != nil {
		return reply, err
	}
	switch c.Kind {
	case wire.CommandProps:
		return reply, r.setClientProps(p, c.Payload)
	case wire.CommandTeleport:
		return reply, r.clientTeleport(p, c.Payload)
	case wire.CommandAction:
		return r.runAction(p, c)
	case wire.CommandSend, wire.CommandConfirmedSend, wire.CommandRequest:
	default:
		return reply, r.refuse(wire.BadCommand, "there is no command of kind %d", c.Kind)
	}
	if !wire.ValidName(c.Name, wire.MaxKey) {
		return reply, r.refuse(wire.BadCommand, "a name must be 1 to %d printable characters", wire.MaxKey)
	}
	if err := r.askCommandHook(p, c); err != nil {
		return reply, err
	}
	if handle := r.rules.commands[c.Name]; handle != nil {
		return r.runHandler(p, c, handle)
	}
	if c.Kind == wire.CommandRequest || r.config.Relay == nil && !r.rules.relays {
		return reply, r.refuse(wire.UnknownCommand, "room type %s has no command %q", r.typeName, c.Name)
	}
	return reply, r.relay(p, c)
}

func (r *Room) askCommandHook(p *Player, c *wire.Command) (refusal error) {
	if r.rules.checkCommand == nil {
		return nil
	}
	r.hookFor(p, func() { refusal = r.rules.checkCommand(p, c.Name, Data{c.Payload}) })
	if r.closing != nil {
		return r.closing
	}
	if refusal != nil {
		r.env.Refused(wire.NotAllowed)
	}
	return refusal
}

// runAction runs a command of a built-in module.
func (r *Room) runAction(p *Player, c *wire.Command) (reply wire.Payload, err error) {
	handle := r.rules.actions[c.Name]
	if handle == nil {
		return reply, r.refuse(wire.NotAllowed, "nothing in the config of room type %s allows %.80q", r.typeName, c.Name)
	}
	// A module's handler has only the public API, which cannot count a refusal.
	counted := r.refusals
	reply, err = r.runHandler(p, c, handle)
	if err != nil && r.refusals == counted && r.closing == nil {
		r.env.Refused(AsError(err).Code)
	}
	return reply, err
}

// runHandler runs the handler of a command, which may defer its reply.
func (r *Room) runHandler(p *Player, c *wire.Command, handle func(*Player, wire.Payload) (any, error)) (reply wire.Payload, err error) {
	if err := r.checkWaitingRequests(p); err != nil {
		return reply, err
	}
	if err := r.checkOutbox(p, c.Name); err != nil {
		return reply, err
	}
	returned, sent := false, r.deliveriesSent
	r.requests.running = waitingRequest{Player: p.ID(), Number: c.Number, Silent: !c.WantsReply()}
	p.commanding = true
	r.hookFor(p, func() {
		var value any
		if value, err = handle(p, c.Payload); err == nil && c.WantsReply() {
			reply, err = r.encode("the reply to "+c.Name, value)
		}
		returned = true
	})
	p.commanding = false
	r.requests.running.Player = ""
	if r.deliveriesSent != sent {
		r.noteDelivering(c.Name)
	}
	if !returned {
		return reply, r.closing
	}
	return reply, err
}

func (r *Room) setClientProps(p *Player, payload wire.Payload) error {
	if payload.Raw || p.Spectator() {
		return r.refuse(wire.BadCommand, "props are a JSON object, for a player with an entity")
	}
	props, err := r.clientProps(payload.Data, false)
	if err != nil {
		return err
	}
	if err := r.checkClientProps(r.config.ClientProps, p.body.props.values, props); err != nil {
		return err
	}
	if err := p.body.props.apply(props); err != nil {
		r.env.Refused(AsError(err).Code)
		return err
	}
	return nil
}

func (r *Room) checkPayload(p wire.Payload) error {
	if p.Raw || len(p.Data) == 0 {
		return nil
	}
	return r.checkJSON(p.Data)
}

// checkJSON makes sure that what one client sends can be parsed by any other.
func (r *Room) checkJSON(data []byte) error {
	if depth := wire.Depth(data); depth > r.limits.JSONDepth {
		return r.refuse(wire.TooDeep, "the JSON nests %d deep, and limits.json_depth is %d", depth, r.limits.JSONDepth)
	}
	if !utf8.Valid(data) || !json.Valid(data) {
		return r.refuse(wire.BadCommand, "the payload is not valid JSON in UTF-8")
	}
	return nil
}

// clientProps parses the props that a client wants on its entity. Keys that the config does not list are refused or, if lenient, left out.
func (r *Room) clientProps(data []byte, lenient bool) (props map[string]json.RawMessage, err error) {
	if len(data) == 0 {
		return props, nil
	}
	if err := r.checkJSON(data); err != nil {
		return nil, err
	}
	if json.Unmarshal(data, &props) != nil {
		return nil, r.refuse(wire.BadCommand, "props must be a JSON object")
	}
	for _, key := range slices.Sorted(maps.Keys(props)) {
		if slices.Contains(r.config.ClientProps, key) {
			continue
		}
		if !lenient {
			return nil, r.refuse(wire.NotAllowed, "prop %.80q is not in the client_props of room type %s", key, r.typeName)
		}
		delete(props, key)
	}
	return props, nil
}

// checkClientProps keeps a client's props to a small share of its entity's. The rest stays free
// for game code, and what one client can make every watcher receive stays near a snapshot per tick.
func (r *Room) checkClientProps(keys []string, have, patch map[string]json.RawMessage) error {
	before, after := 0, 0
	for _, key := range keys {
		value, changed := patch[key]
		if !changed {
			value = have[key]
		}
		before, after = before+propSize(key, have[key]), after+propSize(key, value)
	}
	if limit := r.limits.ClientPropsSize; after > limit && after > before {
		return r.refuse(wire.TooLarge, "the client's props would be %d bytes, and limits.client_props_size is %d", after, limit)
	}
	return nil
}
