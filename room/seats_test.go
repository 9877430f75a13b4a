package room_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/world"
)

// logged is a room type that notes each hook as "room hook player".
func logged(log *[]string) *rules {
	note := func(r *room.Room, words ...string) { *log = append(*log, r.ID()+" "+strings.Join(words, " ")) }
	return &rules{
		Join:           func(_ *state, r *room.Room, p *room.Player) { note(r, "join", p.ID()) },
		Leave:          func(_ *state, r *room.Room, p *room.Player, why string) { note(r, "leave", p.ID(), why) },
		Disconnect:     func(_ *state, r *room.Room, p *room.Player) { note(r, "disconnect", p.ID()) },
		Reconnect:      func(_ *state, r *room.Room, p *room.Player) { note(r, "reconnect", p.ID()) },
		TransferFailed: func(_ *state, r *room.Room, _ *room.Player, err error) { note(r, "stays", room.AsError(err).Code) },
		Close:          func(_ *state, r *room.Room) { note(r, "close") },
	}
}

func TestRefusedPlayerIsToldWhyAndRunsNoHook(t *testing.T) {
	var log []string
	typ := logged(&log)
	typ.Admit = func(_ *state, _ *room.Room, p *room.Player) error {
		var password string
		if must(t, p.JoinData().Decode(&password)); password != "open" && p.Claims()["admin"] != true {
			return room.Errorf("password", "wrong password")
		}
		return nil
	}
	s := newScene(t, typ, func(c *room.Config) { c.MaxPlayers = 1 })
	ada, bob := s.Connect(roomtest.PlayerOptions{ID: "ada"}), s.Connect(roomtest.PlayerOptions{ID: "bob", Claims: map[string]any{"admin": true}})
	refused(t, ada.Join("test", client.JoinOptions{ID: "here"}), "password", "wrong")
	refused(t, bob.Join("test", client.JoinOptions{ID: "here", Spectate: true}), "not_allowed", "max_spectators")
	refused(t, bob.Join("test", client.JoinOptions{ID: "here", Spawn: "roof"}), "not_allowed", "roof")
	must(t, ada.Join("test", client.JoinOptions{ID: "here", Data: "open"}))
	refused(t, bob.Join("test", client.JoinOptions{ID: "here"}), "room_full", "max_players")
	s.do(func(r *room.Room) { r.SetLocked(true) })
	refused(t, bob.Join("test", client.JoinOptions{ID: "here"}), "room_locked", "here")
	equal(t, "hooks", log, []string{"here join ada"})
}

func TestSpectatorSeesFromItsCameraAndIsNotSeen(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) { c.MaxSpectators, c.MaxPlayers, c.MaxSpeed = 1, 1, 1 })
	ada, viewer := s.joinAt("ada", room.Vec{X: 500}), s.Connect(roomtest.PlayerOptions{ID: "viewer"})
	must(t, viewer.Join("test", client.JoinOptions{Spectate: true}))
	equal(t, "from the spawn", sees(viewer, ada), false)
	s.move(viewer, room.Vec{X: 499})
	equal(t, "from beside her", []any{sees(viewer, ada), len(ada.Entities()), viewer.Self().ID}, []any{true, 0, room.EntityID(0)})
}

func TestHeldSeatResumesWithEveryMessageOnceAndInOrder(t *testing.T) {
	var log []string
	s := newScene(t, logged(&log), nil)
	ada, bob, gone := s.join("ada"), s.join("bob"), s.join("gone")
	ada.SetNetwork(200*time.Millisecond, 0)
	var want []string
	for i := range 30 {
		want = append(want, string(rune('A'+i)))
		must(t, ada.Send("chat", want[i], client.ToPlayer("bob")))
		must(t, bob.Send("chat", want[i], client.ToPlayer("ada")))
		s.move(bob, room.Vec{X: float64(i)})
		switch i {
		case 10:
			ada.Disconnect()
			must(t, gone.Leave())
		case 20:
			equal(t, "the held avatar is seen", sees(bob, ada), true)
			ada.Reconnect()
		}
	}
	s.Advance(time.Second)
	equal(t, "up", texts(t, bob, "chat"), want)
	equal(t, "down", texts(t, ada, "chat"), want)
	equal(t, "view", ada.Entities(), []client.Entity{bob.Self()})
	equal(t, "enters and leaves", []int{len(events(ada, client.EventEnter)), len(events(ada, client.EventLeave))}, []int{2, 1})
	equal(t, "hooks", log[3:], []string{"here disconnect ada", "here leave gone left", "here reconnect ada"})
}

func TestExpiredSeatIsJoinedAgainWithItsProps(t *testing.T) {
	var log []string
	s := newScene(t, logged(&log), func(c *room.Config) { c.Reconnect, c.ClientProps = 2*time.Second, []string{"color"} })
	ada := s.join("ada")
	must(t, ada.SetProps(map[string]any{"color": "red"}))
	s.Step(1)
	ada.Disconnect()
	must(t, ada.Send("chat", "lost", client.ToRoom()))
	s.Advance(2*time.Second + 50*time.Millisecond)
	ada.Reconnect()
	s.Step(1)
	ada.Reconnect()
	s.Step(3)
	equal(t, "hooks", log, []string{"here join ada", "here disconnect ada", "here leave ada expired", "here join ada"})
	equal(t, "errors", []string{ada.Errors()[0].Code, ada.Errors()[1].Code}, []string{"resume_failed", "not_delivered"})
	equal(t, "props", prop(ada.Self().Props, "color"), `"red"`)
}

func TestEveryLeaveAndItsJobComeBeforeTheClose(t *testing.T) {
	var log []string
	typ := logged(&log)
	leave, saves := typ.Leave, 0
	typ.Leave = func(s *state, r *room.Room, p *room.Player, why string) {
		leave(s, r, p, why)
		r.Start("save", nil)
	}
	room.OnJob(typ, "save", func(context.Context, any) (any, error) { saves++; return nil, nil },
		func(*state, *room.Room, any, any, error) { t.Error("a job's result reached a closed room") })
	s := newScene(t, typ, nil)
	ada, held := s.join("ada"), s.join("held")
	held.Disconnect()
	must(t, s.World().RemoveRoom(t.Context(), "here", "curfew"))
	s.Step(2)
	equal(t, "hooks", log[3:], []string{"here leave held room_closed", "here leave ada room_closed", "here close"})
	equal(t, "saves", saves, 2)
	refused(t, lastEvent(t, ada, client.EventLeft).Err, "room_closed", "curfew")
}

func TestTransferLeavesThenJoinsAndCarriesData(t *testing.T) {
	var log []string
	typ := logged(&log)
	typ.Admit = func(_ *state, r *room.Room, p *room.Player) error {
		var ticket string
		if must(t, p.Carried().Decode(&ticket)); r.ID() == "there" && ticket != "valid" {
			return errors.New("no ticket")
		}
		return nil
	}
	room.OnCommand(typ, "go", func(_ *state, _ *room.Room, p *room.Player, ticket string) error {
		return p.Transfer(room.Destination{Type: "test", ID: "there", Data: ticket})
	})
	room.OnCommand(typ, "spend", func(_ *state, r *room.Room, _ *room.Player, _ any) error {
		log = append(log, r.ID()+" spend")
		return nil
	})
	s := newScene(t, typ, func(c *room.Config) { c.ClientProps = []string{"color"} })
	ada := s.join("ada")
	must(t, ada.SetProps(map[string]any{"color": "red"}))
	refused(t, ada.Join("test", client.JoinOptions{ID: "there", Data: "valid"}), "refused", "no ticket")
	for _, ticket := range []string{"forged", "valid"} {
		must(t, ada.Send("go", ticket, client.Target{}))
		// This must not run between the capture of the carried data and the leave.
		must(t, ada.Send("spend", nil, client.Target{}))
		s.Step(5)
	}
	equal(t, "each refusal closes the room that it opened", log[1:3], []string{"there close", "there close"})
	log = slices.Delete(log, 1, 3)
	equal(t, "hooks", log, []string{"here join ada", "here stays refused", "here spend", "here leave ada moved", "there join ada"})
	equal(t, "client", []string{ada.Room().ID, prop(ada.Self().Props, "color")}, []string{"there", `"red"`})
	refused(t, lastError(t, ada), "not_delivered", "moved")
	must(t, ada.Join("test", client.JoinOptions{ID: "here"}))
	equal(t, "a second join", log[5:], []string{"there leave ada moved", "here join ada"})
}

func TestPanicInAnyHookClosesOnlyItsRoom(t *testing.T) {
	for _, hook := range []string{
		"create", "admit", "join", "command", "move", "tick", "timer", "job", "sense", "updated", "disconnect", "reconnect", "transfer", "leave", "close",
	} {
		t.Run(hook, func(t *testing.T) {
			ticks, joins, panicked := 0, 0, false
			at := func(name string, r *room.Room) {
				if name == hook && r.ID() == "doomed" && !panicked && (joins > 1 || hook == "create") {
					panicked = true
					panic("boom in " + hook)
				}
			}
			typ := &rules{
				Create:         func(_ *state, r *room.Room, _ room.Data) error { at("create", r); return nil },
				Admit:          func(_ *state, r *room.Room, _ *room.Player) error { at("admit", r); return nil },
				Join:           func(_ *state, r *room.Room, _ *room.Player) { joins++; at("join", r) },
				Leave:          func(_ *state, r *room.Room, _ *room.Player, _ string) { defer func() { joins-- }(); at("leave", r) },
				Disconnect:     func(_ *state, r *room.Room, _ *room.Player) { at("disconnect", r) },
				Reconnect:      func(_ *state, r *room.Room, _ *room.Player) { at("reconnect", r) },
				Move:           func(_ *state, r *room.Room, _ *room.Player, to room.Vec) room.Vec { at("move", r); return to },
				Sense:          func(_ *state, r *room.Room, _ room.Sensed) { at("sense", r) },
				TransferFailed: func(_ *state, r *room.Room, _ *room.Player, _ error) { at("transfer", r) },
				Close:          func(_ *state, r *room.Room) { joins += 9; defer func() { joins -= 9 }(); at("close", r) },
				Tick: func(_ *state, r *room.Room) {
					if at("tick", r); r.ID() == "here" {
						ticks++
					}
				},
			}
			room.OnEvent(typ, "timer", func(_ *state, r *room.Room, _ any) { at("timer", r) })
			room.OnJob(typ, "job", func(context.Context, any) (any, error) { return nil, nil }, func(_ *state, r *room.Room, _, _ any, _ error) { at("job", r) })
			room.OnUpdated(typ, func(_ *state, r *room.Room, _ []*room.Entity) { at("updated", r) })
			room.OnCommand(typ, "all", func(_ *state, r *room.Room, p *room.Player, _ any) error {
				at("command", r)
				r.After(0, "timer", nil)
				r.Start("job", nil)
				p.Entity().SetSensor("s", 50)
				return p.Transfer(room.Destination{Type: "missing"})
			})
			s := newScene(t, typ, nil)
			bystander, ada, bob := s.join("bystander"), s.Connect(roomtest.PlayerOptions{ID: "ada"}), s.Connect(roomtest.PlayerOptions{ID: "bob"})
			doomed := client.JoinOptions{ID: "doomed"}
			told := ada.Join("test", doomed)
			doomed.Create = "never"
			for _, act := range []func(){
				func() { told = bob.Join("test", doomed) },
				func() { _ = bob.Move(room.Vec{X: 1}, room.Rotation{}) },
				func() { _ = bob.Send("all", nil, client.Target{}) },
				bob.Disconnect, bob.Reconnect,
				func() { _ = bob.Leave() },
				func() { _ = s.World().RemoveRoom(t.Context(), "doomed", "done") },
			} {
				if !panicked {
					act()
					s.Step(4)
				}
			}
			s.fault("boom in " + hook)
			if left := events(ada, client.EventLeft); len(left) > 0 {
				told = left[0].Err
			}
			if hook != "close" {
				refused(t, told, "room_failed", "log")
			}
			before := ticks
			s.Step(3)
			equal(t, "the other room", []any{ticks - before, bystander.Room().ID, s.World().RoomCount(), joins}, []any{3, "here", 1, 1})
		})
	}
}

func TestTimersPostsAndJobsRunOnTheTick(t *testing.T) {
	typ := &rules{}
	room.OnEvent(typ, "note", func(s *state, r *room.Room, text string) { s.Log = append(s.Log, text+" "+r.Now().String()) })
	room.OnJob(typ, "halve", func(_ context.Context, n int) (int, error) {
		if n%2 == 1 {
			return 0, room.Errorf("odd", "%d", n)
		}
		return 8 / n, nil
	}, func(s *state, _ *room.Room, _, out int, err error) {
		if s.Count += out; err != nil {
			s.Log = append(s.Log, room.AsError(err).Code)
		}
	})
	s := newScene(t, typ, nil)
	_, err := s.World().AddRoom(t.Context(), world.NewRoom{Type: "test", ID: "there"})
	must(t, err)
	var every room.TimerID
	s.do(func(r *room.Room) {
		every = r.Every(120*time.Millisecond, "note", "every")
		r.After(100*time.Millisecond, "note", "after")
		r.CancelTimer(r.After(0, "note", "cancelled"))
		for _, n := range []int{2, 3, 0} {
			r.Start("halve", n)
		}
		refused(t, r.Post("nowhere", "note", nil), "room_not_found", "nowhere")
	})
	s.fault("nowhere")
	s.Do("there", func(r *room.Room) { r.Post("here", "note", "post") })
	s.Step(8)
	s.fault("divide by zero")
	s.do(func(r *room.Room) { equal(t, "cancelled", r.CancelTimer(every), true) })
	s.Step(8)
	s.do(func(r *room.Room) {
		equal(t, "state", *typ.State(r), state{Count: 4, Log: []string{
			"post 50ms", "odd", "room_failed", "after 100ms", "every 150ms", "every 250ms", "every 400ms",
		}})
	})
}

func TestGameCodeCanChangeTheRoomWhileItIterates(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) { c.MaxEntities = 3 })
	s.join("ada")
	s.join("bob")
	s.do(func(r *room.Room) {
		for e := range r.Entities() {
			r.Spawn("pet", e.Position())
		}
		r.Spawn("rock", room.Vec{X: 9})
		equal(t, "over the limit", r.Spawn("rock", room.Vec{}).Removed(), true)
		for p := range r.Players() {
			p.Kick("out")
		}
	})
	s.fault("max_entities")
	s.do(func(r *room.Room) {
		equal(t, "left", []int{r.PlayerCount(), len(slices.Collect(r.Entities())), len(r.Within(room.Vec{}, 5))}, []int{0, 3, 2})
	})
}
