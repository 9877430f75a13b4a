package gateway

import (
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Text handles a control message.
func (c *Connection) Text(p []byte) {
	g := c.gateway
	if c.ended.Load() {
		return
	}
	var head wire.Head
	if !utf8.Valid(p) || json.Unmarshal(p, &head) != nil {
		c.fail(wire.BadMessage, "a control message is a JSON object with a type, in UTF-8")
		return
	}
	if c.isForFeed(head.Type) {
		c.dispatchToFeed(head, p)
		return
	}
	if !c.allow(c.control) {
		c.fail(wire.RateLimited, "over limits.control_rate, %d control messages a second", g.options.Limits.ControlRate)
		return
	}
	if (head.Type == wire.TypeHello) != (c.session == nil) {
		c.fail(wire.BadMessage, "hello comes first, and once")
		return
	}
	err := c.dispatch(head, p)
	switch {
	case err == nil:
	case head.Type == wire.TypeHello:
		c.close(err)
	default:
		c.sendError(head.Ref, err)
	}
}

func (c *Connection) checkDepth(message []byte) error {
	// The message itself is one level.
	if depth, limit := wire.Depth(message)-1, c.gateway.options.Room.JSONDepth; depth > limit {
		return c.gateway.refuse(wire.TooDeep, "the JSON nests %d deep, and limits.json_depth is %d", depth, limit)
	}
	return nil
}

func (c *Connection) dispatch(head wire.Head, p []byte) error {
	g := c.gateway
	if err := c.checkDepth(p); err != nil {
		return err
	}
	switch head.Type {
	case wire.TypeHello:
		return handle(c, head, p, c.hello)
	case wire.TypeOffer:
		return handle(c, head, p, c.offer)
	case wire.TypeVoice:
		return handle(c, head, p, c.offerVoice)
	case wire.TypeHangUp:
		c.hangUp()
		return nil
	case wire.TypeJoin:
		return handle(c, head, p, c.join)
	case wire.TypeList:
		return handle(c, head, p, c.list)
	case wire.TypeLeave:
		return handle(c, head, p, c.leave)
	case wire.TypeBlock:
		return handle(c, head, p, c.block)
	case wire.TypePing:
		pong := wire.Pong{Nodes: c.freshNodes()}
		if c.features.Has(wire.FeatureTime) {
			pong.Time = g.scheduler.Now().UnixMilli()
		}
		c.send(wire.TypePong, head.Ref, pong)
		return nil
	}
	return g.refuse(wire.BadMessage, "there is no control message of type %.40q", head.Type)
}

func handle[T any](c *Connection, head wire.Head, p []byte, f func(ref uint64, body T) error) error {
	var body T
	if err := json.Unmarshal(p, &body); err != nil {
		return c.gateway.refuse(wire.BadMessage, "%s: %.200s", head.Type, err)
	}
	return f(head.Ref, body)
}

func (c *Connection) hello(_ uint64, h wire.Hello) error {
	g := c.gateway
	if h.Version != wire.Version {
		return g.refuse(wire.BadVersion, "the client speaks protocol version %d, and the server %d", h.Version, wire.Version)
	}
	identity, err := c.hooks.Authenticate(h)
	if err != nil {
		g.refusals.Add(wire.Unauthorized)
		if refusal, ok := errors.AsType[*room.Error](err); ok {
			return refusal
		}
		return room.Errorf(wire.Unauthorized, "%v", err)
	}
	if identity.Name == "" {
		identity.Name = h.Name
	}
	if size := g.options.Limits.NameSize; identity.Name != "" && !wire.ValidName(identity.Name, size) {
		return g.refuse(wire.BadName, "a name must be printable, and limits.name_size is %d characters", size)
	}
	if isBlank(identity.Name) {
		// The first release let such a name in, so it is not refused.
		identity.Name = ""
	}
	if !wire.ValidName(identity.ID, wire.MaxPlayerID) {
		return g.refuse(wire.Unauthorized, "a player id must be 1 to %d printable characters", wire.MaxPlayerID)
	}
	c.features = h.Features
	if !g.options.Dev {
		c.features &^= wire.FeatureDev
	}
	if err := g.logInUnlessBanned(c, identity, h); err != nil {
		return err
	}
	if c.hooks.Greeted != nil {
		c.hooks.Greeted()
	}
	return nil
}

func (c *Connection) offer(ref uint64, offer wire.Signal) error {
	g := c.gateway
	if !c.allow(c.offers) {
		return g.refuse(wire.RateLimited, "limits.offer_rate is %d offers a minute", g.options.Limits.OfferRate)
	}
	answer, err := c.conn.Answer(offer.SDP)
	if err != nil {
		return g.refuse(wire.BadOffer, "%.200s", err)
	}
	c.send(wire.TypeAnswer, ref, wire.Signal{SDP: answer})
	return nil
}

func (c *Connection) join(ref uint64, j wire.Join) error {
	err := errors.Join(
		c.checkSize("filter", j.Filter), c.checkSize("options", j.Options),
		c.checkSize("props", j.Props), c.checkSize("data", j.Data),
	)
	if err != nil {
		return err
	}
	seq := c.session.joinSeq.Add(1)
	return c.session.request(func() { c.session.join(c, ref, j, seq) })
}

func (c *Connection) leave(ref uint64, l wire.Leave) error {
	return c.session.request(func() { c.session.leave(c, ref, l.Seat) })
}

func (c *Connection) checkSize(what string, v any) error {
	data, err := wire.Marshal(v)
	key, limit := "props_size", c.gateway.options.Room.PropsSize
	if what == "filter" {
		// It can become a room's metadata, which goes into every listing.
		key, limit = "client_props_size", c.gateway.options.Room.ClientPropsSize
	}
	if len(data) > limit {
		return c.gateway.refuse(wire.TooLarge, "%s is %d bytes, and limits.%s is %d", what, len(data), key, limit)
	}
	return err
}

func (c *Connection) list(ref uint64, l wire.List) error {
	if err := c.checkSize("filter", l.Filter); err != nil {
		return err
	}
	if l.RoomType == "" {
		return c.gateway.refuse(wire.UnknownRoomType, "list needs a roomType")
	}
	rooms, err := c.gateway.router.PublicRooms(l.RoomType, l.Filter, c.identity)
	if err != nil {
		return err
	}
	answer := wire.Rooms{Rooms: []wire.Listed{}}
	for _, r := range rooms {
		answer.Rooms = append(answer.Rooms, wire.Listed{
			ID: r.ID, Type: r.Type, Players: r.Players, MaxPlayers: r.MaxPlayers, Locked: r.Locked, Metadata: r.ExactMetadata(),
		})
	}
	c.send(wire.TypeRooms, ref, answer)
	return nil
}
