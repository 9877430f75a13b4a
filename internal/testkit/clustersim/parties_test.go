package clustersim

import (
	"context"
	"slices"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// outing is one TransferParty.
type outing struct {
	number  int
	members []*room.Player
	// stayed counts the calls of TransferFailed, and arrived the joins, all of which must be in one room.
	stayed, arrived int
	room            string
}

// outings sends parties about, on top of all else that a run does.
type outings struct {
	*run
	byNumber map[int]*outing
	// bySeat has the outings that are under way.
	bySeat map[*room.Player]*outing
}

// adapt makes all rooms but the towns small and choosy, and follows each party through their hooks.
func (o *outings) adapt(options *world.Options) {
	for _, rules := range options.Types {
		t, ofTheGame := rules.(*room.Type[hall])
		if !ofTheGame {
			continue
		}
		if config := options.Rooms[t.Name]; t.Name != "town" {
			config.MaxPlayers = 3
			options.Rooms[t.Name] = config
			t.Admit = o.admit
		}
		join := t.Join
		t.Join = func(h *hall, in *room.Room, p *room.Player) {
			join(h, in, p)
			o.arrive(in, p)
		}
		t.TransferFailed = o.stay
	}
}

func (o *outings) admit(*hall, *room.Room, *room.Player) error {
	if !o.healed && o.chance(0.1) {
		return room.Errorf(room.CodeRefused, "on purpose")
	}
	return nil
}

func (o *outings) arrive(in *room.Room, p *room.Player) {
	var number int
	if p.Carried().Decode(&number) != nil || number == 0 {
		return
	}
	party := o.byNumber[number]
	o.check(party.stayed == 0, "%s arrived in %s, though others of party %d stayed", p.ID(), in.ID(), number)
	o.check(party.room == "" || party.room == in.ID(), "party %d is split between %s and %s", number, party.room, in.ID())
	party.arrived++
	party.room = in.ID()
}

func (o *outings) stay(_ *hall, _ *room.Room, p *room.Player, err error) {
	party := o.bySeat[p]
	if party == nil {
		return
	}
	delete(o.bySeat, p)
	party.stayed++
	o.note("%s of party %d stays: %v", p.ID(), party.number, err)
	o.check(party.arrived == 0, "%s stayed, though others of party %d arrived in %s", p.ID(), party.number, party.room)
}

// send has everyone in a room set out.
func (o *outings) send(in *room.Room, to room.Destination) *outing {
	party := &outing{number: o.nextNumber(), members: slices.Collect(in.Players())}
	to.Data = party.number
	if len(party.members) < 2 || in.TransferParty(party.members, to) != nil {
		return nil
	}
	o.note("party %d of %d leaves %s for %s %q", party.number, len(party.members), in.ID(), to.Type, to.ID)
	o.byNumber[party.number] = party
	for _, p := range party.members {
		o.bySeat[p] = party
	}
	return party
}

// keepSending now and then sends the players of one player's room somewhere, and may kick one of them while they wait.
func (o *outings) keepSending() {
	if o.healed {
		return
	}
	o.net.After(o.upTo(600*time.Millisecond), o.keepSending)
	n, from, to := pick(o.run, o.nodes), pick(o.run, o.players).driver.Room().ID, o.somewhere()
	to.New = to.Type == "dungeon" && o.chance(0.5)
	if !n.serving() || !n.has(from) {
		return
	}
	o.operate(n, "send a party from "+from, func(ctx context.Context) error {
		return n.world.Do(ctx, from, func(in *room.Room) error {
			if party := o.send(in, to); party != nil && o.chance(0.1) {
				pick(o.run, party.members).Kick("on purpose")
			}
			return nil
		})
	})
}

func newOutings(t *testing.T, seed uint64) *outings {
	cryptotest.SetGlobalRandom(t, seed)
	o := &outings{run: newRun(seed), byNumber: map[int]*outing{}, bySeat: map[*room.Player]*outing{}}
	o.adaptWorld = o.adapt
	return o
}

// Healing waits until the cluster has one seat for each player, and each player's commands run. So no seat has leaked, and nobody still waits for its party.
func TestPartiesGoTogetherOrNotAtAllUnderEveryFault(t *testing.T) {
	first, count := *firstSeed, max(2, *seeds/4)
	if *oneSeed != 0 {
		first, count = *oneSeed, 1
	}
	whole, refused := 0, 0
	for seed := first; seed < first+count && !t.Failed(); seed++ {
		o := newOutings(t, seed)
		o.begin()
		o.keepSending()
		o.play()
		o.heal()
		o.end()
		if o.failure != "" {
			t.Errorf("%s\nreplay with: go test ./internal/testkit/clustersim -run PartiesGo -seed %d", o.failure, seed)
		}
		for _, party := range o.byNumber {
			if party.arrived == len(party.members) {
				whole++
			} else if party.stayed > 0 {
				refused++
			}
		}
	}
	t.Logf("%d parties arrived whole, and %d stayed", whole, refused)
	if count >= 10 && (whole == 0 || refused == 0) {
		t.Error("the runs did not try both outcomes")
	}
}

// partyScene returns a calm cluster, with three players in the room "inn" on its first node and nobody else.
func partyScene(t *testing.T) (o *outings, a, b *node) {
	o = newOutings(t, 1)
	o.alone, o.stormy, o.healed, o.slowness = false, false, true, 20*time.Millisecond
	o.begin()
	t.Cleanup(func() {
		o.end()
		if o.failure != "" {
			t.Error(o.failure)
		}
	})
	o.tasks.Advance(2 * time.Second)
	a, b = o.nodes[0], o.nodes[1]
	o.players = o.players[:3]
	_, err := a.world.AddRoom(context.Background(), world.NewRoom{Type: "guild", ID: "inn"})
	must(t, err)
	o.idle(time.Second)
	for _, p := range o.players {
		p.driver.Join("guild", client.JoinOptions{ID: "inn"}, func(client.Room, error) {})
	}
	o.idle(3 * time.Second)
	return o, a, b
}

func (r *run) whereabouts() (rooms []string) {
	for _, p := range r.players {
		rooms = append(rooms, p.driver.Room().ID)
	}
	return rooms
}

func (o *outings) setOut(t *testing.T, from *node, to room.Destination) {
	must(t, from.world.Do(context.Background(), "inn", func(in *room.Room) error {
		o.send(in, to)
		return nil
	}))
}

func TestPartyIsMatchedToARoomOnAnotherNode(t *testing.T) {
	o, a, b := partyScene(t)
	_, err := b.world.AddRoom(context.Background(), world.NewRoom{Type: "camp", ID: "far"})
	must(t, err)
	o.setOut(t, a, room.Destination{Type: "camp"})
	o.idle(3 * time.Second)
	if in := o.whereabouts(); !slices.Equal(in, []string{"far", "far", "far"}) {
		t.Fatalf("the players are in %q", in)
	}
}

// A member whose arrival is tried again asks for its seat's room, and with no id would be matched to any.
func TestEverySeatOfAPartyOnAnotherNodeNamesItsRoom(t *testing.T) {
	o, a, b := partyScene(t)
	_, err := b.world.AddRoom(context.Background(), world.NewRoom{Type: "camp", ID: "far"})
	must(t, err)
	o.idle(time.Second)
	joinOf := func(id string) cluster.Join {
		return cluster.Join{Applicant: room.Applicant{Identity: room.Identity{ID: id}, Join: wire.Join{RoomType: "camp"}, Transferred: true}}
	}
	party := joinOf("ada")
	party.Companions = []cluster.Join{joinOf("bob")}
	reserved, err := a.router().Reserve(party)
	must(t, err)
	var rooms []string
	for _, seat := range reserved.Members() {
		rooms = append(rooms, seat.RoomID())
	}
	if !reserved.Remote() || !slices.Equal(rooms, []string{"far", "far"}) {
		t.Fatalf("the seats are in %q, and remote: %v", rooms, reserved.Remote())
	}
}

func TestMemberKickedWhileAnotherNodeReservesKeepsThePartyBack(t *testing.T) {
	o, a, b := partyScene(t)
	_, err := b.world.AddRoom(context.Background(), world.NewRoom{Type: "camp", ID: "far"})
	must(t, err)
	b.process.Paused = true
	o.setOut(t, a, room.Destination{Type: "camp", ID: "far"})
	o.idle(500 * time.Millisecond)
	must(t, a.world.Do(context.Background(), "inn", func(in *room.Room) error {
		in.Player("ada").Kick("on purpose")
		return nil
	}))
	b.process.Paused = false
	o.idle(time.Second)
	if reserved := b.world.Stats().Players; reserved != 3 {
		t.Fatalf("the other node has reserved %d seats", reserved)
	}
	o.idle(12 * time.Second)
	if in, left := o.whereabouts(), b.world.Stats().Players; !slices.Equal(in, []string{"", "inn", "inn"}) || left != 0 {
		t.Fatalf("the players are in %q, and the other node keeps %d seats", in, left)
	}
}

func TestPartyStaysIfItsRoomIsOnANodeOfTheFirstRelease(t *testing.T) {
	o, a, b := partyScene(t)
	b.member.Features = nil
	_, err := b.world.AddRoom(context.Background(), world.NewRoom{Type: "camp", ID: "far"})
	must(t, err)
	o.idle(2 * time.Second)
	asked := o.calls["reserve"]
	o.setOut(t, a, room.Destination{Type: "camp", ID: "far"})
	o.idle(13 * time.Second)
	if in := o.whereabouts(); !slices.Equal(in, []string{"inn", "inn", "inn"}) || len(o.bySeat) > 0 || o.calls["reserve"] != asked {
		t.Fatalf("the players are in %q, %d have not been told, and the node was asked %d times", in, len(o.bySeat), o.calls["reserve"]-asked)
	}
}

func TestComingBackFindsARoomThatHasMovedToAnotherNode(t *testing.T) {
	o, a, b := partyScene(t)
	cy := o.players[2]
	cy.driver.Leave(func(error) {})
	o.idle(time.Second)
	must(t, a.world.MoveRoom(context.Background(), "inn", b.name))
	o.idle(time.Second)
	cy.driver.Join("town", client.JoinOptions{Back: true}, func(client.Room, error) {})
	o.idle(3 * time.Second)
	if in := o.whereabouts(); !slices.Equal(in, []string{"inn", "inn", "inn"}) {
		t.Fatalf("the players are in %q", in)
	}
}

func TestAddressOfAJoinCountsOnTheNodeThatOpensItsRoom(t *testing.T) {
	_, a, _, _ := sceneWith(t, 1, func(o *world.Options) { o.Limits.RoomsPerAddress = 1 })
	fill(t, a, 20)
	opened := 0
	for _, id := range playerIDs {
		applicant := room.Applicant{Identity: room.Identity{ID: id}, Join: wire.Join{RoomType: "match", Create: wire.CreateAlways}}
		if _, err := a.router().Reserve(cluster.Join{Applicant: applicant, Address: "192.0.2.1/32"}); err == nil {
			opened++
		}
	}
	if opened == 0 || opened > 2 {
		t.Fatalf("one address opened %d rooms on the other two nodes", opened)
	}
}
