package roomtest

import (
	"fmt"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/room"
)

// Player is a fake player. The embedded client.Player shows what it sees, and
// has the actions that need no answer: they take effect on the game's next step.
type Player struct {
	*client.Player
	game   *Game
	client *sim.Client
	events []client.Event
}

// PlayerOptions describes a fake player. Only the ID is needed.
type PlayerOptions struct {
	// ID is the name too, unless Name is set.
	ID, Name string
	// Claims are as if from the player's token.
	Claims map[string]any
	// Address is the IPv4 address that the player connects from, for bans and the limits per address.
	Address string
	// Predict is as in client.Options.
	Predict func(m *client.Motion, input any, dt float64)
}

// Connect adds a player who is in no room yet. It fails the test if the login is refused.
func (g *Game) Connect(o PlayerOptions) *Player {
	g.t.Helper()
	p, err := g.TryConnect(o)
	if err != nil {
		g.t.Fatalf("player %q cannot connect: %v", o.ID, err)
	}
	return p
}

// TryConnect is Connect for a login that may be refused, as that of a banned player is.
func (g *Game) TryConnect(o PlayerOptions) (*Player, error) {
	if o.Name == "" {
		o.Name = o.ID
	}
	c := g.sim.NewClient(room.Identity{ID: o.ID, Name: o.Name, Claims: o.Claims}, client.Options{Predict: o.Predict})
	p := &Player{Player: c.Player, game: g, client: c}
	g.players = append(g.players, p)
	c.Address = o.Address
	c.Dial()
	g.sim.Flush()
	if state, reason := c.State(); state != client.Connected {
		return nil, fmt.Errorf("the login was refused: %w", reason)
	}
	return p, nil
}

// Join adds a player with an id, and steps until it is in any room of a type. It fails the test if the player is refused.
func (g *Game) Join(playerID, roomType string) *Player {
	g.t.Helper()
	p := g.Connect(PlayerOptions{ID: playerID})
	g.must(p.Join(roomType, client.JoinOptions{}))
	return p
}

func await[T any](p *Player, what string, start func(done func(T, error))) (value T, err error) {
	p.game.t.Helper()
	answered := false
	start(func(v T, e error) { value, err, answered = v, e, true })
	p.game.Until(what, func() bool { return answered })
	return value, err
}

// awaitError is await for an answer that is only an error, or nil.
func (p *Player) awaitError(what string, start func(done func(error))) error {
	_, err := await(p, what, func(done func(bool, error)) { start(func(err error) { done(true, err) }) })
	return err
}

// Join steps until the player is in a room or refused.
func (p *Player) Join(roomType string, o client.JoinOptions) error {
	_, err := await(p, "a join", func(done func(client.Room, error)) { p.client.Join(roomType, o, done) })
	return err
}

// Leave steps until the player has left its room.
func (p *Player) Leave() error {
	return p.awaitError("a leave", p.client.Leave)
}

// List steps until the player has been told the public rooms of a type.
func (p *Player) List(roomType string, filter map[string]any) ([]client.Listing, error) {
	return await(p, "a listing", func(done func([]client.Listing, error)) { p.client.List(roomType, filter, done) })
}

// Request steps until the game has answered, and decodes the answer into reply, which may be nil.
func (p *Player) Request(name string, data, reply any) error {
	m, err := await(p, "a reply to "+name, func(done func(client.Message, error)) { p.client.Request(name, data, done) })
	if err != nil {
		return err
	}
	return m.Decode(reply)
}

// Sees returns another player's entity, if it is in view.
func (p *Player) Sees(other *Player) (client.Entity, bool) {
	for _, e := range p.Entities() {
		if e.Player == other.ID() {
			return e, true
		}
	}
	return client.Entity{}, false
}

// Events returns all that the player has been told so far.
func (p *Player) Events() []client.Event {
	p.events = append(p.events, p.client.TakeEvents()...)
	return p.events
}

// Messages returns the messages of a name that the player has got so far.
func (p *Player) Messages(name string) (messages []client.Message) {
	for _, e := range p.Events() {
		if e.Kind == client.EventMessage && e.Message.Name == name {
			messages = append(messages, e.Message)
		}
	}
	return messages
}

// Errors returns the refusals of the player's commands so far.
func (p *Player) Errors() (errs []*room.Error) {
	for _, e := range p.Events() {
		if e.Kind == client.EventError {
			errs = append(errs, e.Err)
		}
	}
	return errs
}

// SetNetwork gives the player's link a round trip, and a share from 0 to 1 of datagrams lost each way.
func (p *Player) SetNetwork(roundTrip time.Duration, loss float64) {
	p.client.Conditions = sim.Conditions{Delay: roundTrip / 2, Loss: loss}
}

// Disconnect drops the player's connection, so that its seat is held.
func (p *Player) Disconnect() {
	p.client.Link.Cut()
	p.game.sim.Flush()
}

// Reconnect connects again. The player resumes its seat or, if that has expired, joins again, over the next steps.
func (p *Player) Reconnect() {
	p.client.Dial()
	p.game.sim.Flush()
}
