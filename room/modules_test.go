package room_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/world"
)

// logging returns rules that note each hook but Tick. They have the same type of state as the game has.
func logging(name string, log *[]string) *rules {
	note := func(hook string) { *log = append(*log, name+" "+hook) }
	return &rules{
		Name:       name,
		Create:     func(*state, *room.Room, room.Data) error { note("create"); return nil },
		Admit:      func(*state, *room.Room, *room.Player) error { note("admit"); return nil },
		Join:       func(*state, *room.Room, *room.Player) { note("join") },
		Disconnect: func(*state, *room.Room, *room.Player) { note("disconnect") },
		Reconnect:  func(*state, *room.Room, *room.Player) { note("reconnect") },
		Leave:      func(*state, *room.Room, *room.Player, string) { note("leave") },
		Restore:    func(*state, *room.Room, bool) { note("restore") },
		Close:      func(*state, *room.Room) { note("close") },
	}
}

func TestModulesHooksRunFirstAndEndLast(t *testing.T) {
	var log []string
	game, chat, party := logging("test", &log), logging("chat", &log), logging("party", &log)
	party.Modules = []room.Rules{chat}
	game.Modules = []room.Rules{party, chat}
	s := newScene(t, game, nil)
	ada := s.join("ada")
	ada.Disconnect()
	s.Step(2)
	ada.Reconnect()
	s.Step(2)
	s.do(func(r *room.Room) { r.Close("done") })

	var want []string
	for _, hook := range []string{"create", "admit", "join", "disconnect", "reconnect"} {
		want = append(want, "chat "+hook, "party "+hook, "test "+hook)
	}
	for _, hook := range []string{"leave", "close"} {
		want = append(want, "test "+hook, "party "+hook, "chat "+hook)
	}
	equal(t, "hooks", log, want)
}

func TestModuleRefusesBeforeTheGameIsAsked(t *testing.T) {
	var log []string
	game, guard := logging("test", &log), &rules{Name: "guard"}
	guard.Admit = func(*state, *room.Room, *room.Player) error { return room.Errorf("no_entry", "the guard says no") }
	game.Modules = []room.Rules{guard}
	s := newScene(t, game, nil)
	ada := s.Connect(roomtest.PlayerOptions{ID: "ada"})
	refused(t, ada.Join("test", client.JoinOptions{ID: "here"}), "no_entry", "guard")
	equal(t, "hooks", log, []string{"test create"})
}

func TestPanicInOneModuleKeepsTheOthersHooksInPairs(t *testing.T) {
	var log []string
	game, broken := logging("test", &log), &rules{Name: "broken"}
	broken.Join = func(*state, *room.Room, *room.Player) { panic("in join") }
	game.Modules = []room.Rules{broken}
	s := newScene(t, game, nil)
	ada := s.Connect(roomtest.PlayerOptions{ID: "ada"})
	refused(t, ada.Join("test", client.JoinOptions{ID: "here"}), "room_failed", "")
	s.fault("in join")
	equal(t, "hooks", log, []string{"test create", "test admit", "test join", "test leave", "test close"})
}

func TestEachMoveHookGetsWhatTheLastAllowed(t *testing.T) {
	fence := &rules{Name: "fence", Move: func(_ *state, _ *room.Room, _ *room.Player, to room.Vec) room.Vec {
		return room.Vec{X: min(to.X, 4)}
	}}
	game := &rules{Modules: []room.Rules{fence}, Move: func(_ *state, _ *room.Room, _ *room.Player, to room.Vec) room.Vec {
		return room.Vec{X: to.X, Z: to.X}
	}}
	s := newScene(t, game, nil)
	s.move(s.join("ada"), room.Vec{X: 9})
	s.do(func(r *room.Room) { equal(t, "position", r.Player("ada").Entity().Position(), room.Vec{X: 4, Z: 4}) })
}

type total struct{ Count int }

// newCounter returns a module that counts requests, in its room and in each player's record.
func newCounter(name string) (*room.Type[total], *room.Record[total]) {
	record := &room.Record[total]{Section: name}
	counter := &room.Type[total]{Name: name, Record: record}
	room.OnRequest(counter, name+".add", func(s *total, _ *room.Room, p *room.Player, amount int) (string, error) {
		s.Count += amount
		record.Of(p).Count += amount
		return fmt.Sprintf("room %d, player %d", s.Count, record.Of(p).Count), nil
	})
	return counter, record
}

func add(t *testing.T, p *roomtest.Player, module string, amount int) (reply string) {
	t.Helper()
	must(t, p.Request(module+".add", amount, &reply))
	return reply
}

func TestModuleHasItsOwnStateAndSectionThroughDeploys(t *testing.T) {
	gold, goldRecord := newCounter("gold")
	wood, _ := newCounter("wood")
	own := &room.Record[total]{}
	game := func(modules ...room.Rules) *rules { return &rules{Name: "test", Record: own, Modules: modules} }
	s := newScene(t, game(gold, wood), persistent)
	ada := s.join("ada")
	deploy := func(modules ...room.Rules) {
		s.Restart(game(modules...))
		s.Advance(10 * time.Second)
	}
	add(t, ada, "gold", 5)
	add(t, ada, "wood", 2)
	s.SaveAndRestore("here")
	equal(t, "after a move", add(t, ada, "gold", 1), "room 6, player 6")

	deploy(wood)
	equal(t, "without the other module", add(t, ada, "wood", 1), "room 3, player 3")

	double := func(_ int, old json.RawMessage) (json.RawMessage, error) {
		var before total
		must(t, json.Unmarshal(old, &before))
		return json.Marshal(total{2 * before.Count})
	}
	gold.Version, gold.Migrate = 1, double
	goldRecord.Version, goldRecord.Migrate = 1, double
	deploy(gold, wood)
	equal(t, "back, and migrated", add(t, ada, "gold", 1), "room 13, player 13")
	s.do(func(r *room.Room) { equal(t, "the game's own record", *own.Of(r.Player("ada")), total{}) })

	must(t, ada.Leave())
	must(t, world.EditRecord(t.Context(), s.World(), goldRecord, "ada", func(purse *total) error {
		purse.Count += 100
		return nil
	}))
	must(t, ada.Join("test", client.JoinOptions{ID: "here"}))
	equal(t, "after an edit", add(t, ada, "gold", 0), "room 13, player 113")
	equal(t, "the other section", add(t, ada, "wood", 0), "room 3, player 3")
}

func TestModuleThatIsNewToASavedRoomIsCreated(t *testing.T) {
	var log []string
	s := newScene(t, &rules{}, persistent)
	s.join("ada")
	s.Advance(time.Minute)
	game := &rules{Name: "test", Modules: []room.Rules{logging("chat", &log)}}
	s.Crash(game)
	s.Advance(10 * time.Second)
	equal(t, "hooks", log, []string{"chat create", "chat join", "chat leave", "chat admit", "chat join"})

	s.Restart(game)
	s.Advance(10 * time.Second)
	equal(t, "hooks after another restart", log[5:8], []string{"chat leave", "chat close", "chat restore"})
}

func TestModulesCommandsLeaveTheDefaultRelayOn(t *testing.T) {
	gold, _ := newCounter("gold")
	s := newScene(t, &rules{Modules: []room.Rules{gold}}, persistent)
	ada, bob := s.join("ada"), s.join("bob")
	must(t, ada.Send("wave", "hello", client.Target{}))
	must(t, ada.Send("gold.add", 1, client.Target{}))
	s.Step(2)
	equal(t, "waves", texts(t, bob, "wave"), []string{"hello"})
	equal(t, "relayed commands of the module", len(bob.Messages("gold.add")), 0)
}

func TestMistakesInModulesAreNamedAtTheStart(t *testing.T) {
	withCommand := func(name, command string, modules ...room.Rules) *rules {
		typ := &rules{Name: name, Modules: modules}
		room.OnCommand(typ, command, func(*state, *room.Room, *room.Player, int) error { return nil })
		return typ
	}
	withInput := func(name string, modules ...room.Rules) *rules {
		typ := &rules{Name: name, Modules: modules}
		room.OnInput(typ, func(*state, *room.Room, *room.Player, int) {})
		return typ
	}
	game := func(modules ...room.Rules) *rules { return &rules{Name: "test", Modules: modules} }
	var many []room.Rules
	for i := range 65 {
		many = append(many, &rules{Name: fmt.Sprint("m", i)})
	}
	for want, typ := range map[string]*rules{
		`must be named "chat.say"`:         game(withCommand("chat", "say")),
		`both have the command "chat.say"`: withCommand("test", "chat.say", withCommand("chat", "chat.say")),
		"both have an OnInput handler":     withInput("test", withInput("walk")),
		`two modules are named "chat"`:     game(&rules{Name: "chat"}, &rules{Name: "chat"}),
		`the module name "@doors"`:         game(&rules{Name: "@doors"}),
		`the module name ""`:               game(&rules{}),
		"must not hold nil":                game(nil),
		"its Modules must not hold nil":    game((*rules)(nil)),
		"more than 64 modules":             game(many...),
		"two Records have the Section":     game(&rules{Name: "a", Record: &room.Record[int]{}}, &rules{Name: "b", Record: &room.Record[int]{}}),
	} {
		options := world.DefaultOptions()
		options.Types = []room.Rules{typ}
		if _, err := world.New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// The fixture is a room whose module "gold" has counted 7, with ada in it, whose section has counted 5.
func TestSavedRoomOfFormatTwoOpensWithItsModules(t *testing.T) {
	gold, record := newCounter("gold")
	spec := specOn(t, nil)
	spec.Rules, spec.Config.Persistent = &rules{Name: "test", Modules: []room.Rules{gold}}, true
	data, err := os.ReadFile("testdata/modules-format-2.json")
	must(t, err)
	d, err := room.Restore(spec, data)
	must(t, err)
	must(t, d.Do(func(r *room.Room) error {
		equal(t, "the state", *gold.State(r), total{7})
		equal(t, "the section", *record.Of(r.Player("ada")), total{5})
		return nil
	}))
}

// During a deploy, a section may have been migrated in the player's room and not yet stored.
func TestPlayerStaysIfTheOtherRoomHasOlderCodeForASection(t *testing.T) {
	older, _ := newCounter("gold")
	newer, record := newCounter("gold")
	record.Version = 1
	var refusal error
	upgraded := &rules{Name: "new", Modules: []room.Rules{newer}}
	upgraded.TransferFailed = func(_ *state, _ *room.Room, _ *room.Player, err error) { refusal = err }
	cfg := room.DefaultConfig()
	cfg.Persistent = true
	game := roomtest.New(t, roomtest.Options{
		Types: []room.Rules{upgraded, &rules{Name: "old", Modules: []room.Rules{older}}},
		Rooms: map[string]room.Config{"new": cfg, "old": cfg},
	})
	ada := game.Connect(roomtest.PlayerOptions{ID: "ada"})
	must(t, ada.Join("new", client.JoinOptions{ID: "here"}))
	add(t, ada, "gold", 5)
	game.Do("here", func(r *room.Room) { must(t, r.Player("ada").Transfer(room.Destination{Type: "old", ID: "there"})) })
	game.Advance(time.Second)
	refused(t, refusal, "unreadable", `section "gold"`)
	equal(t, "in the same room", add(t, ada, "gold", 1), "room 6, player 6")
}

func TestSectionVersionsGoWithAnApplicantToAnotherNode(t *testing.T) {
	const field = `"sectionVersions":{"gold":1}`
	var a room.Applicant
	must(t, json.Unmarshal([]byte("{"+field+"}"), &a))
	data, err := json.Marshal(a)
	must(t, err)
	if !strings.Contains(string(data), field) {
		t.Errorf("got %s", data)
	}
}
