package room_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

// newDungeon has ada in the locked, persistent room "here", which admits only those who carry a ticket.
// The log has what Join saw of each arrival.
func newDungeon(t *testing.T) (s *scene, ada *roomtest.Player, log *[]string) {
	log = new([]string)
	ticket := func(p *room.Player) (text string) {
		must(t, p.Carried().Decode(&text))
		return text
	}
	s = newScene(t, &rules{
		Admit: func(_ *state, r *room.Room, p *room.Player) error {
			if r.ID() == "here" && ticket(p) == "" {
				return room.Errorf("no_ticket", "come through the portal")
			}
			return nil
		},
		Join: func(_ *state, r *room.Room, p *room.Player) {
			if r.ID() == "here" {
				*log = append(*log, fmt.Sprintf("returning %v, carrying %q", p.Returning(), ticket(p)))
				r.SetLocked(true)
			} else {
				must(t, p.Transfer(room.Destination{Type: "test", ID: "here", Data: "gold"}))
			}
		},
	}, func(c *room.Config) { c.Persistent, c.MaxSpectators = true, 1 })
	ada = s.Connect(roomtest.PlayerOptions{ID: "ada"})
	must(t, ada.Join("test", client.JoinOptions{ID: "portal"}))
	s.Advance(10 * time.Second)
	return s, ada, log
}

func TestPlayersReturnToTheirSavedRoomThroughAdmit(t *testing.T) {
	for name, restart := range map[string]func(*roomtest.Game, ...room.Rules){"restart": (*roomtest.Game).Restart, "crash": (*roomtest.Game).Crash} {
		t.Run(name, func(t *testing.T) {
			s, ada, log := newDungeon(t)
			for range 2 {
				restart(s.Game)
				s.Advance(10 * time.Second)
				equal(t, "ada's room", ada.Room().ID, "here")
			}
			equal(t, "joins", *log, []string{`returning false, carrying "gold"`, `returning true, carrying ""`, `returning true, carrying ""`})
		})
	}
}

func TestOnlyThoseWhomTheRoomSavedReturn(t *testing.T) {
	here := client.JoinOptions{ID: "here", Data: map[string]any{"returning": true, "carried": "gold"}}
	unlock := func(r *room.Room) { r.SetLocked(false) }

	s, ada, _ := newDungeon(t)
	ada.Disconnect()
	s.Restart()
	s.Restart()
	bob := s.Connect(roomtest.PlayerOptions{ID: "bob"})
	refused(t, bob.Join("test", here), "room_locked", "here")
	s.do(unlock)
	refused(t, bob.Join("test", here), "no_ticket", "portal")

	ada = s.Connect(roomtest.PlayerOptions{ID: "ada"})
	refused(t, ada.Join("test", client.JoinOptions{ID: "here", Spectate: true}), "no_ticket", "portal")
	must(t, ada.Join("test", here))
	must(t, ada.Leave())
	s.do(unlock)
	refused(t, ada.Join("test", here), "no_ticket", "portal")
}

func TestRoomStopsExpectingAPlayer(t *testing.T) {
	s, ada, _ := newDungeon(t)
	ada.Disconnect()
	s.Restart()
	s.Advance(5*time.Minute + time.Second)
	refused(t, s.Connect(roomtest.PlayerOptions{ID: "ada"}).Join("test", client.JoinOptions{ID: "here"}), "room_locked", "here")
}

func TestRestartsDoNotProlongTheWaitForAPlayer(t *testing.T) {
	s, ada, _ := newDungeon(t)
	s.do(func(r *room.Room) { r.SetLocked(false) })
	bob := s.Connect(roomtest.PlayerOptions{ID: "bob"})
	must(t, bob.Join("test", client.JoinOptions{ID: "portal"}))
	ada.Disconnect()
	for range 2 {
		s.Restart()
		s.Advance(3 * time.Minute)
	}
	equal(t, "bob's room", bob.Room().ID, "here")
	refused(t, s.Connect(roomtest.PlayerOptions{ID: "ada"}).Join("test", client.JoinOptions{ID: "here"}), "room_locked", "here")
}

func TestClientsChooseOnlyListedSpawnsAndHooksSeeWhich(t *testing.T) {
	var asked []string
	point := func(x float64) room.Box { return room.Box{Min: room.Vec{X: x}, Max: room.Vec{X: x}} }
	s := newScene(t, &rules{Admit: func(_ *state, _ *room.Room, p *room.Player) error {
		asked = append(asked, p.SpawnName())
		return nil
	}}, func(c *room.Config) {
		c.Spawn, c.ClientSpawns = map[string]room.Box{"door": point(1), "vault": point(9)}, []string{"door"}
	})
	ada := s.Connect(roomtest.PlayerOptions{ID: "ada"})
	refused(t, ada.Join("test", client.JoinOptions{Spawn: "vault"}), "not_allowed", "client_spawns")
	must(t, ada.Join("test", client.JoinOptions{ID: "here", Spawn: "door"}))
	s.do(func(r *room.Room) {
		must(t, r.Host().Transfer(room.Destination{Type: "test", ID: "there", Spawn: "vault"}))
	})
	s.Step(3)
	equal(t, "where a transfer may lead", ada.Self().Position.X, 9)
	equal(t, "what Admit saw", asked, []string{"door", "vault"})
	for i := range 10 {
		equal(t, "where a join that names none leads", s.join(fmt.Sprint("guest", i)).Self().Position.X, 1)
	}
}

// newHomeland has persistent towns and mines, dungeons that are instances, and arenas that are not saved.
func newHomeland(t *testing.T, mine *room.Type[struct{}]) *roomtest.Game {
	saved, instance := room.DefaultConfig(), room.DefaultConfig()
	saved.Persistent, instance.Persistent, instance.Instance = true, true, true
	town := saved
	town.ClientProps, town.Spawn = []string{"hat"}, map[string]room.Box{"gate": {}}
	mine.Name = "mine"
	rooms := map[string]room.Config{"town": town, "mine": saved, "dungeon": instance, "arena": room.DefaultConfig()}
	return roomtest.New(t, roomtest.Options{Types: []room.Rules{mine}, Rooms: rooms})
}

func comeBack(t *testing.T, g *roomtest.Game) *roomtest.Player {
	t.Helper()
	p := g.Connect(roomtest.PlayerOptions{ID: "ada"})
	if err := p.Join("town", client.JoinOptions{Back: true, ID: "start", Spawn: "gate", Props: map[string]any{"hat": 1}}); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPlayerComesBackToTheLastRoomThatLasts(t *testing.T) {
	for _, last := range []string{"mine", "dungeon", "arena"} {
		for ending, end := range map[string]func(*roomtest.Game, *roomtest.Player){
			"a second login": func(*roomtest.Game, *roomtest.Player) {},
			"a long absence": func(g *roomtest.Game, p *roomtest.Player) {
				p.Disconnect()
				g.Advance(2 * time.Minute)
			},
			"a crash": func(g *roomtest.Game, p *roomtest.Player) {
				g.Advance(6 * time.Second)
				p.Disconnect()
				g.Crash()
			},
		} {
			cameBack := false
			g := newHomeland(t, &room.Type[struct{}]{Join: func(_ *struct{}, _ *room.Room, p *room.Player) { cameBack = p.CameBack() }})
			ada := comeBack(t, g)
			equal(t, "a new player's room", ada.Room().ID, "start")
			must(t, ada.Join("mine", client.JoinOptions{ID: "shaft"}))
			equal(t, "CameBack after an ordinary join", cameBack, false)
			if last != "mine" {
				must(t, ada.Join(last, client.JoinOptions{}))
			}
			end(g, ada)
			if in := comeBack(t, g).Room(); in.ID != "shaft" || !cameBack {
				t.Errorf("after a %s and %s, ada is in the %s %q", last, ending, in.Type, in.ID)
			}
		}
	}
}

func TestPlayerWhoseLastRoomCannotBeHadGetsTheOneThatItsJoinNames(t *testing.T) {
	for name, spoil := range map[string]func(*roomtest.Game) error{
		"deleted": func(g *roomtest.Game) error { return g.World().DeleteRoom(t.Context(), "shaft", "") },
		"locked": func(g *roomtest.Game) error {
			g.Do("shaft", func(r *room.Room) { r.SetLocked(true) })
			return nil
		},
		"banned": func(g *roomtest.Game) error {
			_, err := g.World().Ban(t.Context(), room.Ban{Player: "ada", RoomType: "mine"})
			return err
		},
	} {
		g := newHomeland(t, &room.Type[struct{}]{})
		must(t, g.Connect(roomtest.PlayerOptions{ID: "ada"}).Join("mine", client.JoinOptions{ID: "shaft"}))
		must(t, spoil(g))
		if in := comeBack(t, g).Room().ID; in != "start" {
			t.Errorf("%s: ada is in %q", name, in)
		}
	}
}
