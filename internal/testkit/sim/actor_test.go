package sim_test

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// actor is one player: what it does, and the checks on what it is sent and what it holds.
type actor struct {
	*sim.Client
	w  *run
	id string

	// Of the seat that the client knows of.
	truth    *truth
	received int
	inputs   uint64
	// moves numbers the client's poses. In a lane, walkedTo is the x that its own steps add up to, and heading is 1 or -1.
	moves             uint64
	walkedTo, heading float64
	progress          map[room.EntityID]int // how far along its trail each entity has been seen

	// commands were sent by this client, and refused are those that it was told did not arrive.
	lastCommand       int
	commands, refused []int

	// As the server sends them.
	slots map[uint32]room.EntityID
	props map[room.EntityID]uint64 // each entity's "tick"
}

// login starts a new client. Any earlier one has crashed, and the server does not know yet.
func (a *actor) login() {
	if a.Client != nil {
		a.Link.CutClient()
		a.w.halfOpen = append(a.w.halfOpen, a.Link)
		a.w.sim.Forget(a.Client)
	}
	*a = actor{w: a.w, id: a.id, lastCommand: a.lastCommand}
	a.Client = a.w.sim.NewClient(room.Identity{ID: a.id}, client.Options{})
	// The window is small enough for these small rooms to fill it.
	a.FlowControl, a.LeastWindow, a.NoFeatures = true, []int{100, 300, 0}[a.w.rand.IntN(3)], a.w.chance(0.15)
	a.Dial()
	mine := a.Client
	a.Sent = func(kind sim.Kind, p []byte) {
		if a.Client == mine {
			a.inspect(kind, p)
		}
	}
	var move wire.Report
	a.Said = func(kind sim.Kind, p []byte) {
		if kind == sim.Binary {
			a.notePoseBefore(&move, p)
		}
	}
}

// notePoseBefore reads a move into latest, or notes which pose a command follows.
func (a *actor) notePoseBefore(latest *wire.Report, data []byte) {
	if wire.IsMove(data) {
		a.w.must(wire.DecodeMove(data, latest))
		return
	}
	command, err := wire.DecodeCommand(data)
	a.w.must(err)
	if command.Name == "count" {
		var c count
		a.w.must(command.Payload.Decode(&c))
		a.w.poseBefore[sentCommand{a.id, c.N}] = latest.Number
	}
}

func (a *actor) redial() {
	if state, _ := a.State(); state == client.Closed {
		a.login()
		return
	}
	a.w.halfOpen = append(a.w.halfOpen, a.Link)
	a.Dial()
}

func (a *actor) misbehave() {
	switch w := a.w; {
	case a.Link.Dead():
		if w.chance(0.08) {
			a.redial()
		}
	case w.chance(0.008):
		a.Link.Cut()
	case w.chance(0.008):
		a.Link.CutClient()
	case w.chance(0.002):
		a.login()
	case w.chance(0.05):
		ms := func(most int) time.Duration { return time.Duration(w.rand.IntN(most)) * time.Millisecond }
		a.Conditions = sim.Conditions{
			Delay: ms(100), Jitter: ms(150), Doubling: 0.1, Stalled: w.chance(0.2),
			Bandwidth: []int{0, 0, 400, 2000}[w.rand.IntN(4)],
			Loss:      []float64{0, 0.25, 0.25, 0.25, 1}[w.rand.IntN(5)],
		}
	}
}

func (a *actor) act() {
	w, in := a.w, a.Room()
	if in.Type == "lane" {
		a.walk()
	}
	switch {
	case in.ID == "" && w.chance(0.2) || w.chance(0.008):
		roomType, id := w.someRoom()
		a.Join(roomType, client.JoinOptions{ID: id}, func(client.Room, error) {})
	case in.ID == "":
	case w.chance(0.003):
		a.Leave(func(error) {})
	case w.chance(0.03):
		w.must(a.SetProps(map[string]any{"mood": w.rand.IntN(9)}))
	case w.chance(0.25):
		a.lastCommand++
		command := count{N: a.lastCommand, Moves: max(a.moves, a.inputs), At: a.Self().Position, SentAt: w.sim.Now()}
		if a.NoFeatures {
			command.Moves = 0 // Such a client is promised no order.
		}
		w.must(a.Send("count", command, client.Target{}))
		a.commands = append(a.commands, a.lastCommand)
	case w.chance(0.3) || in.Type == "lane":
	case !in.Inputs:
		a.moveTo(inside(a.Self().Position.Add(w.step())))
	case a.Input(input{a.inputs + 1, w.step()}) == nil:
		a.inputs++
	}
}

func (a *actor) moveTo(to room.Vec) {
	a.moves++
	a.w.must(a.Move(to, room.Rotation{Y: float64(a.moves)}))
}

// walk takes an honest step along a lane, leaning on the nearer side.
func (a *actor) walk() {
	at, step := a.Self().Position, laneSpeed*a.w.sim.Interval.Seconds()
	if next := at.X + a.heading*step; next < 0 || next > side {
		a.heading = -a.heading
	}
	a.walkedTo += a.heading * step
	a.moveTo(at.Add(room.Vec{X: a.heading * step, Z: math.Copysign(step/3, at.Z-laneWall/2)}))
}

// inspect holds each message, as it leaves the server, to promises 5 and 6.
func (a *actor) inspect(kind sim.Kind, data []byte) {
	w, s := a.w, a.w.seated[a.id]
	mayKnow := func(what string, id room.EntityID) {
		w.check(mayBeSeen(s.room.Player(a.id), s.room.Entity(id), leaveRadius), "%s is sent the %s of entity %d, out of view", a.id, what, id)
	}
	switch kind {
	case sim.Text:
		var m wire.Head
		if w.must(json.Unmarshal(data, &m)); m.Type == wire.TypeJoined {
			a.slots, a.props = map[uint32]room.EntityID{}, map[room.EntityID]uint64{}
		}
	case sim.Binary:
		frame := wire.DecodeFrame(data)
		for op := (wire.Op{}); frame.Next(&op); {
			switch op.Code {
			case wire.OpEnter:
				a.slots[op.Slot] = room.EntityID(op.Entity)
				mayKnow("enter", a.slots[op.Slot])
				a.noteProps(&op)
			case wire.OpProps:
				mayKnow("props", a.slots[op.Slot])
				a.noteProps(&op)
			case wire.OpMessage:
				a.checkFollowsItsSpeaker(s, &op)
			case wire.OpLeave:
				delete(a.props, a.slots[op.Slot])
				delete(a.slots, op.Slot)
			}
		}
	case sim.Datagram:
		if wire.IsCrowd(data) {
			a.inspectCrowd(s, data)
			return
		}
		updates, err := wire.DecodeSnapshot(data, &wire.Snapshot{}, nil)
		w.must(err)
		w.check(len(data) <= wire.MaxDatagram, "a snapshot has %d bytes", len(data))
		for _, u := range updates {
			mayKnow("pose", a.slots[u.Slot])
		}
	}
}

func (a *actor) noteProps(op *wire.Op) {
	id := a.slots[op.Slot]
	props := struct{ Tick uint64 }{a.props[id]}
	if len(op.Props) > 0 {
		a.w.must(json.Unmarshal(op.Props, &props))
	}
	a.props[id] = props.Tick
}

// checkFollowsItsSpeaker holds a message to coming after its entity's enter and props, unless that has left the view since.
func (a *actor) checkFollowsItsSpeaker(s *truth, op *wire.Op) {
	if op.Text != "near" || s == nil {
		return
	}
	var said near
	a.w.must(op.Payload.Decode(&said))
	since, wasInView := s.inViewSince[a.id][said.ID]
	stayed := said.Tick == s.room.Tick() || wasInView && since <= said.Tick
	if stayed && slices.Contains(s.room.Player(a.id).Nearby(), s.room.Entity(said.ID)) {
		prop, entered := a.props[said.ID]
		a.w.check(entered && prop >= said.Prop, "%s hears %+v with the entity entered: %v, and its prop at %d", a.id, said, entered, prop)
	}
}

// observe holds the client, after each step, to promises 4 and 6.
func (a *actor) observe() {
	w := a.w
	for _, e := range a.TakeEvents() {
		switch {
		case e.Kind == client.EventJoined:
			a.received, a.inputs, a.moves, a.progress = 0, 0, 0, map[room.EntityID]int{}
			a.walkedTo, a.heading = a.Self().Position.X, 1
		case e.Kind == client.EventState:
			w.check(e.State != client.Closed || e.Err.Code == "disconnected", "%s's client has closed: %v", a.id, e.Err)
		case e.Kind == client.EventCorrect:
			w.check(e.Reason != "max_speed" || a.NoFeatures, "%s walks honestly, and is corrected for its speed", a.id)
		case e.Message.Name != "count":
		case e.Kind == client.EventError:
			var command count
			w.must(e.Message.Decode(&command))
			a.refused = append(a.refused, command.N)
		default:
			var n int
			w.must(e.Message.Decode(&n))
			a.received++
			w.check(n == a.received, "%s got message %d when %d was due", a.id, n, a.received)
		}
	}
	if x := a.Self().Position.X; a.Room().Type == "lane" && !a.NoFeatures {
		w.check(math.Abs(x-a.walkedTo) < 1e-6, "%s has walked to x = %v, and is at %v", a.id, a.walkedTo, x)
	}
	var instance int
	a.RoomProps().Get("instance", &instance)
	if a.truth = w.instances[instance]; a.truth == nil {
		return
	}
	for _, e := range a.Entities() {
		ahead := slices.Index(a.truth.trails[e.ID][a.progress[e.ID]:], e.Position)
		if ahead < 0 {
			w.check(false, "%s has entity %d at %v, which is not among its positions from the last one seen on: %v",
				a.id, e.ID, e.Position, a.truth.trails[e.ID][a.progress[e.ID]:])
		}
		a.progress[e.ID] += ahead
	}
}

// converged holds the client to promise 3, and to having lost nothing without being told.
func (a *actor) converged() {
	w, s := a.w, a.w.seated[a.id]
	state, reason := a.State()
	w.check(state == client.Connected, "%s is %s: %v", a.id, state, reason)
	for _, n := range a.commands {
		w.check(slices.Contains(w.applied[a.id], n) || slices.Contains(a.refused, n), "%s's command %d was neither applied nor refused", a.id, n)
	}
	if w.check(a.truth == s, "%s believes itself in room %q, and is not", a.id, a.Room().ID); s == nil {
		return
	}
	p := s.room.Player(a.id)
	w.check(a.received == s.sent[a.id], "%s has %d of %d messages", a.id, a.received, s.sent[a.id])
	var roomProp, wantRoomProp int
	a.RoomProps().Get("tick", &roomProp)
	s.room.Props().Get("tick", &wantRoomProp)
	w.check(roomProp == wantRoomProp, "%s has the room's prop as %d, not %d", a.id, roomProp, wantRoomProp)
	a.checkPresence(p, s)
	// The two ends add up shifts in different orders, which rounds differently.
	w.check(a.Self().Position.Sub(p.Entity().Position()).Len() < 1e-9, "%s is at %v, and believes %v", a.id, p.Entity().Position(), a.Self().Position)
	held := map[room.EntityID]client.Entity{}
	for _, e := range a.Entities() {
		held[e.ID] = e
	}
	for e := range s.room.Entities() {
		got, has := held[e.ID()]
		w.check(has == slices.Contains(p.Nearby(), e) && (has || w.capped || !mayBeSeen(p, e, enterRadius)) && (!has || mayBeSeen(p, e, leaveRadius)),
			"%s has entity %d: %v, wrongly", a.id, e.ID(), has)
		w.check(!has || got.Position == rounded(e.Position()), "%s has entity %d at %v, not %v", a.id, e.ID(), got.Position, e.Position())
		for _, key := range []string{"tick", "mood"} {
			var want, have int
			e.Props().Get(key, &want)
			got.Props.Get(key, &have)
			w.check(!has || have == want, "%s has entity %d's %s as %d, not %d", a.id, e.ID(), key, have, want)
		}
		delete(held, e.ID())
	}
	w.check(len(held) == 0, "%s has ghosts: %v", a.id, slices.Collect(maps.Keys(held)))
	w.seatsChecked++
}

func (a *actor) checkPresence(p *room.Player, s *truth) {
	var roster, members []client.Member
	for other := range s.room.Players() {
		roster = append(roster, client.Member{ID: other.ID(), Zone: other.Zone()})
		if other.Zone() != "" && other.Zone() == p.Zone() {
			members = append(members, client.Member{ID: other.ID()})
		}
	}
	byID := func(a, b client.Member) int { return strings.Compare(a.ID, b.ID) }
	slices.SortFunc(roster, byID)
	slices.SortFunc(members, byID)
	a.w.check(slices.Equal(a.Roster(), roster) && a.Host() == s.room.Host().ID(), "%s has roster %v and host %s", a.id, a.Roster(), a.Host())
	a.w.check(slices.Equal(a.ZoneMembers(), members) && a.Zone() == p.Zone(), "%s has zone %q with %v, not %v", a.id, a.Zone(), a.ZoneMembers(), members)
}
