// Package room is what a game's rules are written against.
//
// A game describes each kind of room with a [Type]: a name, a struct for the room's state, and hooks. What clients
// send goes to handlers, which [OnCommand] and its relatives add. Package server runs the types:
//
//	type garden struct{ Planted int }
//
//	func main() {
//		t := &room.Type[garden]{
//			Name: "garden",
//			Join: func(g *garden, r *room.Room, p *room.Player) {
//				p.Send("welcome", g.Planted)
//			},
//		}
//		room.OnCommand(t, "plant", func(g *garden, r *room.Room, p *room.Player, colour string) error {
//			g.Planted++
//			flower := r.Spawn("flower", p.Entity().Position())
//			return flower.Props().Set("colour", colour)
//		})
//		server.Main(server.Game{Rooms: []room.Rules{t}})
//	}
//
// Package roomtest runs the same types in a test, with fake players and no network.
//
// # What every game uses
//
//   - [Type] has the hooks, such as Join, Tick and Leave.
//   - [OnCommand] handles what a client sends, and [OnRequest] also replies. [OnInput] moves players on the server.
//   - [Room] is one running room. It spawns entities, lists players, broadcasts messages and sets timers.
//   - [Player] is someone in a room. It has an id, an entity, and [Player.Send] and [Player.Transfer].
//   - [Entity] is anything with a position: a player's avatar, a monster, an item. Clients are sent those near them.
//   - [Props] are the named values of an entity or a room, which clients are kept up to date with.
//   - [Config] is the settings of a room type, which usually come from the config file.
//   - [OnEvent] handles timers, which [Room.After] and [Room.Every] set. [OnJob] is for slow work, such as a query.
//   - [Errorf] makes a refusal with a code that the client can test.
//
// Three rules hold for all of it. Every hook and handler of a room runs on one goroutine, so game code needs no locks,
// must not wait, and must not use a Room, Player or Entity on another. The state must survive encoding/json, so that the
// room can be saved and moved. And a mistake of game code is logged as well as returned, so a game may drop the errors
// that it does not expect.
//
// # What a larger game adds
//
//   - Saved players: a [Record] is a player's own data, such as an inventory, and goes with it from room to room.
//   - Maps: [MapConfig] names a map made in Tiled, and [Room.Map] returns it. [Entity.WalkTo] and [Entity.Follow] find
//     a way around its walls.
//   - Objects: [ObjectConfig] lets players take, spawn and ride entities. In code, those are [Entity.SetOwner],
//     [Entity.Attach] and [Player.Board].
//   - Channels and whispers: [Room.Publish] and [Room.SendTo] reach players in any room.
//   - Other rooms: [Room.Call] asks one a question. [Room.Deliver] hands it gold or an item exactly once, whatever crashes.
//   - Modules: a Type may list others under Modules, to share rules between room types.
//   - Roles and moderation: a [Who] says which players may do something, and [Room.Ban] keeps one out.
//
// # Only for the runtime
//
// A game has no need for [Driver], [NewDriver], [Restore], [Reopen], [Spec], [Environment], [Checkpoint], [Applicant],
// [Occupant], [Attachment] or [Link]. The server runs rooms with them.
package room
