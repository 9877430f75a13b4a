package clustersim

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// Players, rooms and routes send numbered lines, to players and to a channel. Under any fault, nobody gets a line twice, or
// one sender's out of order. In fair weather, players walk through doors and lose their connections while
// rooms move and nodes are restarted, and every line arrives. Once the faults are over, lines arrive and presence is true.

func TestMessagesKeepTheirInvariants(t *testing.T) {
	first, count := *firstSeed, max(2, *seeds/20)
	if *oneSeed != 0 {
		first, count = *oneSeed, 1
	}
	owed, excused := 0, 0
	for seed := first; seed < first+count && (*keepGoing || !t.Failed()); seed++ {
		cryptotest.SetGlobalRandom(t, seed)
		c := simulateChat(seed)
		if c.failure != "" {
			t.Errorf("%s\nreplay with: go test ./internal/testkit/clustersim -run Messages -seed %d", c.failure, seed)
		}
		owed, excused = owed+c.owed, excused+c.excused
	}
	t.Logf("%d lines had to arrive, and %d more were excused by a login that a shutdown ended", owed, excused)
	if count >= 10 && excused > owed/10 {
		t.Error("too many lines were excused for the check to mean much")
	}
}

// Each of these seeds has a race that only one run in hundreds meets.
func TestRareRacesLoseAndDoubleNoLine(t *testing.T) {
	for race, seed := range map[string]uint64{
		"a feed reaches a stopping node after its player has gone on":      59,
		"a new feed's node hears a line that the lost feed had brought":    512,
		"a player is back on a node before its last connection there ends": 520,
	} {
		t.Run(race, func(t *testing.T) {
			cryptotest.SetGlobalRandom(t, seed)
			if c := simulateChat(seed); c.failure != "" {
				t.Error(c.failure)
			}
		})
	}
}

// line is one message. Its number is unique, and rises.
type line struct {
	Number int
	// Sender names a client, a node's routes, or a room.
	Sender string
	// Ordered is false for a room in a storm, of which two copies may run.
	Ordered bool
}

// listener is one client of a player, from its login until it gives up.
type listener struct {
	player *player
	driver *client.Driver
	name   string
	// latest has the highest number from each sender, for whispers and for the channel.
	latest     map[[2]string]int
	subscribed bool
	// lostAt is the number of the last line before the server last ended its login.
	lostAt int
}

// promise is a line that must arrive.
type promise struct {
	line
	from, to *listener
}

type chat struct {
	*run
	listeners []*listener // by the player's index
	got       map[string]map[int]bool
	// talking says that lines are being sent, and strict that each must arrive.
	talking, strict bool
	promises        []promise
	owed, excused   int
}

func simulateChat(seed uint64) *chat {
	c := &chat{run: newRun(seed), got: map[string]map[int]bool{}, listeners: make([]*listener, len(playerIDs))}
	c.stormy, c.keepEvents = seed%2 == 0, true
	c.adaptWorld = func(o *world.Options) {
		o.Whispers = room.Anyone()
		o.Channels = map[string]room.ChannelConfig{"world": {Subscribe: room.Anyone(), Publish: room.Anyone(), History: 3}}
		for name, config := range o.Rooms {
			config.Reconnect = 5 * time.Second
			o.Rooms[name] = config
		}
	}
	c.begin()
	defer c.end()
	c.net.Go(c.tick)
	if c.stormy {
		c.talking = true
		c.play()
		c.talking = false
		c.heal()
	} else {
		c.playFairly()
	}
	c.checkAfterwards()
	return c
}

// tick runs beside the steps of the players.
func (c *chat) tick() {
	for i, p := range c.players {
		if l := c.listeners[i]; l != nil {
			c.listen(l)
		}
		if l := c.listeners[i]; l == nil || l.driver != p.driver {
			c.listeners[i] = &listener{player: p, driver: p.driver, name: fmt.Sprint(p.id, c.nextNumber()), latest: map[[2]string]int{}}
		}
		if l := c.listeners[i]; !l.subscribed {
			l.subscribed = true
			l.driver.Subscribe("world", func(err error) { l.subscribed = err == nil })
		}
	}
	if c.talking {
		c.talk()
	}
	c.net.After(stepTime/2, c.tick)
}

func (c *chat) listen(l *listener) {
	for _, e := range l.driver.TakeEvents() {
		if e.Err != nil && (e.Err.Code == wire.Shutdown || e.Err.Code == wire.ResumeFailed) && !c.holdsSeat(e) {
			c.note("the login of %s may have ended: %v", l.name, e.Err)
			l.lostAt = c.numbers
		}
		var got line
		if e.Kind != client.EventMessage || e.Message.Name != "line" || e.Message.Decode(&got) != nil {
			continue
		}
		// A new client is sent the channel's history, which an earlier one may have had.
		reader := l.player.id
		if e.Message.Channel != "" {
			reader = l.name
		}
		if c.got[reader] == nil {
			c.got[reader] = map[int]bool{}
		}
		c.check(!c.got[reader][got.Number], "%s got line %d twice", reader, got.Number)
		c.got[reader][got.Number] = true
		stream := [2]string{e.Message.Channel, got.Sender}
		c.check(!got.Ordered || got.Number > l.latest[stream], "%s got line %d of %s after %d", l.name, got.Number, stream, l.latest[stream])
		l.latest[stream] = got.Number
	}
}

// holdsSeat reports whether an event is of the one kind of failed resume after which the login goes on.
func (c *chat) holdsSeat(e client.Event) bool {
	return e.Err.Message == "the player was moved while away, and may have missed messages"
}

func (c *chat) talk() {
	from, to, n := pick(c.run, c.listeners), pick(c.run, c.listeners), pick(c.run, c.nodes)
	outcome := func(said line) func(error) {
		return func(err error) { c.note("line %d of %s: %v", said.Number, said.Sender, err) }
	}
	switch roll := c.rand.IntN(10); {
	case roll < 5:
		said := line{c.nextNumber(), from.name, true}
		c.expect(said, from, to)
		from.driver.SendTo(to.player.id, "line", said, outcome(said))
	case roll < 7:
		// A node that has been cut off may publish after the sender has gone on at another.
		said := line{c.nextNumber(), from.name, !c.stormy}
		c.expect(said, from, c.listeners...)
		from.driver.Publish("world", "line", said, outcome(said))
	case !n.serving() || n.stopping:
	case roll < 8:
		n.process.Go(func() {
			said := line{c.nextNumber(), n.id, true}
			c.expect(said, nil, to)
			outcome(said)(n.world.Messenger().SendTo(context.Background(), to.player.id, "line", said))
		})
	default:
		n.process.Go(func() {
			// The town may be on another node.
			_ = n.world.Do(context.Background(), pick(c.run, towns), func(in *room.Room) error {
				for range 2 {
					said := line{c.nextNumber(), in.ID(), !c.stormy}
					c.expect(said, nil, to)
					in.SendTo(to.player.id, room.Message{Name: "line", Data: said})
				}
				return nil
			})
		})
	}
}

func (c *chat) expect(said line, from *listener, to ...*listener) {
	for _, l := range to {
		c.note("line %d goes from %s to %s", said.Number, said.Sender, l.name)
		if c.strict {
			c.promises = append(c.promises, promise{said, from, l})
		}
	}
}

// keepPromises waits until every line has arrived, but for those that were sent before a login at either end was lost.
func (c *chat) keepPromises() {
	isExcused := func(p promise) bool {
		// The client takes a moment to log in again.
		const margin = 100
		lost := func(l *listener) bool { return l != nil && l.lostAt > 0 && p.Number < l.lostAt+margin }
		return lost(p.from) || lost(p.to)
	}
	isOpen := func(p promise) bool {
		return !c.got[p.to.player.id][p.Number] && !c.got[p.to.name][p.Number] && (c.stormy || !isExcused(p))
	}
	for deadline := c.now() + 20*time.Second; c.failure == "" && slices.ContainsFunc(c.promises, isOpen); c.step() {
		open := c.promises[slices.IndexFunc(c.promises, isOpen)]
		c.check(c.now() < deadline, "line %d of %s never reached %s", open.Number, open.Sender, open.to.name)
	}
	for _, p := range c.promises {
		if !c.stormy && isExcused(p) {
			c.excused++
		} else {
			c.owed++
		}
	}
	c.promises = nil
}

// playFairly has only what may lose no line: doors, dropped connections, live moves and restarts in good order.
func (c *chat) playFairly() {
	seatAll := func() bool {
		for _, p := range c.players {
			if state, _ := p.driver.State(); state == client.Connected && p.driver.Room().ID == "" && c.chance(0.1) {
				p.driver.Join("town", client.JoinOptions{ID: pick(c.run, towns)}, func(client.Room, error) {})
			}
			p.passive = true
		}
		return !slices.ContainsFunc(c.players, func(p *player) bool { return p.driver.Room().ID == "" })
	}
	c.until("everyone to be in a room", seatAll)
	c.wait(3 * time.Second)
	c.talking, c.strict = true, true
	for end := c.now() + playTime; c.now() < end && c.failure == ""; c.step() {
		seatAll()
		switch n, p := pick(c.run, c.nodes), pick(c.run, c.players); {
		case !n.serving() || n.stopping:
		case c.chance(0.1):
			c.moveRoom(n)
		case c.chance(0.005) && !c.alone:
			c.drain(n)
		case p.driver.Room().ID == "":
		case c.chance(0.5):
			_ = p.driver.Send("portal", c.somewhere(), client.ToRoom()) // It fails only for want of a seat.
		case c.chance(0.1):
			p.connection.cut()
		}
	}
	c.talking, c.strict = false, false
	c.keepPromises()
	c.until("everyone to be in a room again", seatAll)
	c.until("every node to be ready", c.allReady)
}

func (c *chat) wait(d time.Duration) {
	end := c.now() + d
	c.until("time to pass", func() bool { return c.now() >= end })
}

func (c *chat) checkAfterwards() {
	for _, p := range c.players {
		p.passive = true
	}
	// A feed that was lost is replaced within this time.
	c.wait(20 * time.Second)
	for _, l := range c.listeners {
		l.lostAt = 0
	}
	c.talking, c.strict = true, true
	c.wait(2 * time.Second)
	c.talking = false
	c.keepPromises()

	friend, n := c.players[0], pick(c.run, c.nodes)
	n.process.Go(func() {
		err := n.world.Messenger().ShowPresence(context.Background(), friend.id, playerIDs...)
		c.check(err == nil, "presence cannot be shown: %v", err)
	})
	for range 10 {
		_ = pick(c.run, c.players).driver.Send("portal", c.somewhere(), client.ToRoom()) // It fails only for want of a seat.
		c.step()
	}
	c.wait(5 * time.Second)
	for _, p := range c.players {
		shown := friend.driver.Online()[p.id]
		c.check(shown.Online && shown.Room == p.driver.Room().ID, "%s is in %q, and is shown as %+v", p.id, p.driver.Room().ID, shown)
	}
}

// connect logs a player in at the node, and lets two seconds pass.
func (n *node) connect(id string) *client.Driver {
	p := &player{run: n.run, id: id}
	p.logIn()
	p.home = urlOf(n.name)
	for range 20 {
		if p.connection == nil {
			p.dial()
		}
		n.run.tasks.Advance(stepTime)
	}
	return p.driver
}

func TestThePlayersOfACrashedNodeAreShownAsOffline(t *testing.T) {
	r, a, b, c := scene(t, 1)
	ada := a.connect("ada")
	must(t, c.world.Messenger().ShowPresence(context.Background(), "ada", "bob"))
	b.connect("bob")
	r.check(ada.Online()["bob"].Online, "a player who has logged in is not shown")
	b.kill()
	r.tasks.Advance(5 * time.Second)
	r.check(len(ada.Online()) == 0, "after the crash, %v is shown", ada.Online())
}

func TestALoginAsksOnlyTheNodeThatHasThePlayerUnlessOneIsOfTheFirstRelease(t *testing.T) {
	r, a, b, c := scene(t, 1)
	first := a.connect("ada")
	r.check(r.calls["evict"] == 0, "a first login made %d calls", r.calls["evict"])
	second := b.connect("ada")
	_, reason := first.State()
	r.check(r.calls["evict"] == 1 && reason != nil && reason.Code == wire.Replaced, "a second made %d, and ended the first with %v", r.calls["evict"], reason)

	// A lease that lists no features is that of the first release. Its node answers on no subject.
	var renew func()
	renew = func() {
		c.hear([]byte(`{"id":"old","name":"old"}`))
		r.net.After(stepTime, renew)
	}
	renew()
	c.connect("ada")
	_, reason = second.State()
	r.check(r.calls["evict"] == 1+3 && reason != nil, "beside an old node, logins have made %d calls in all", r.calls["evict"])
}
