package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// What a node can be told to do. Nodes of two versions meet in every deploy, so each keeps its meaning for good.
const (
	verbStatus   = "status"
	verbInspect  = "inspect"
	verbKick     = "kick"
	verbAnnounce = "announce"
	verbDrain    = "drain"
	verbFind     = "find"
	verbWalls    = "walls"
)

// announcement names the message that players get.
const announcement = "announcement"

// order is a request to the API, in the form that travels to the node that it concerns.
type order struct {
	Verb   string `json:"verb"`
	Node   string `json:"node,omitempty"`
	Type   string `json:"type,omitempty"`
	Room   string `json:"room,omitempty"`
	Player string `json:"player,omitempty"`
	Text   string `json:"text,omitempty"`
	Reason string `json:"reason,omitempty"`
	After  string `json:"after,omitempty"`
	Parcel string `json:"parcel,omitempty"`
	Search string `json:"search,omitempty"`
	// Address and For belong to bans, which the node that gets the request carries out itself.
	Address, For string `json:"-"`
}

func orderOf(get func(key string) string) order {
	return order{
		Node: get("node"), Type: get("type"), Room: get("room"), Player: get("player"),
		Text: get("text"), Reason: get("reason"), After: get("after"), Parcel: get("parcel"),
		Address: get("address"), For: get("for"), Search: get("search"),
	}
}

// done is the result of an order that has nothing to say.
type done struct{}

// send has an order carried out by the node with an id or, without one, by that of the order's room.
func (a *Admin) send(ctx context.Context, verb, node string, o order) (json.RawMessage, error) {
	o.Verb = verb
	data, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	return a.ask(ctx, node, o.Room, data)
}

func (a *Admin) serveOrder(ctx context.Context, data []byte) ([]byte, error) {
	var o order
	if err := json.Unmarshal(data, &o); err != nil {
		return nil, err
	}
	result, err := a.carryOut(ctx, o)
	if err != nil {
		return nil, err
	}
	return wire.Marshal(result)
}

func (a *Admin) carryOut(ctx context.Context, o order) (any, error) {
	switch o.Verb {
	case verbStatus:
		return a.status(), nil
	case verbInspect:
		return a.inspect(ctx, o.Room, o.Player)
	case verbWalls:
		return a.drawWalls(ctx, o.Room)
	case verbFind:
		return a.findHere(ctx, o.Search)
	case verbKick:
		return done{}, a.kick(ctx, o)
	case verbAnnounce:
		return done{}, a.broadcast(ctx, o)
	case verbDrain:
		a.drain()
		return done{}, nil
	}
	return nil, badRequest("the node cannot carry out %.40q", o.Verb)
}

func (a *Admin) kick(ctx context.Context, o order) error {
	if o.Player == "" {
		return required("player")
	}
	return a.World.Do(ctx, o.Room, func(r *room.Room) error {
		p := r.Player(o.Player)
		if p == nil {
			return room.Errorf(wire.PlayerNotFound, "player %.80q is not in room %q", o.Player, o.Room)
		}
		p.Kick(cmp.Or(o.Reason, "an operator removed the player"))
		return nil
	})
}

// broadcast tells the order's room or, without one, all of this node's.
func (a *Admin) broadcast(ctx context.Context, o order) error {
	tell := func(r *room.Room) error { return r.Broadcast(announcement, map[string]string{"text": o.Text}) }
	if o.Room != "" {
		return a.World.Do(ctx, o.Room, tell)
	}
	rooms, err := a.Gateway.Router().OwnRooms("", nil)
	if err != nil {
		return err
	}
	return a.doInEach(ctx, rooms, tell)
}

// doInEach calls f in rooms of this node side by side, so that a stuck group holds up no other. A room that has closed is no failure.
func (a *Admin) doInEach(ctx context.Context, rooms []room.Info, f func(*room.Room) error) error {
	results := make(chan error, len(rooms))
	for _, r := range rooms {
		go func() { results <- a.World.Do(ctx, r.ID, f) }()
	}
	var missed int
	var cause error
	for range rooms {
		if err := <-results; err != nil && room.AsError(err).Code != wire.RoomNotFound {
			missed, cause = missed+1, err
		}
	}
	if missed > 0 {
		return room.Errorf(wire.RoomUnavailable, "%d of its rooms did not answer: %s", missed, room.AsError(cause).Message)
	}
	return nil
}

// drain returns at once, since rooms may take longer to move than a request may wait.
func (a *Admin) drain() {
	if !a.draining.TryLock() {
		return
	}
	go func() {
		defer a.draining.Unlock()
		ctx, cancel := context.WithTimeout(a.life, a.DrainTime)
		defer cancel()
		if err := a.World.Drain(ctx); err != nil && !errors.Is(err, context.Canceled) {
			a.Log.Warn().Err(err).Msg("the drain has left rooms on this node")
		}
	}()
}
