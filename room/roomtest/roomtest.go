// Package roomtest steps a game's rooms by hand, with fake players. There is no socket,
// goroutine or clock, and randomness is seeded, so a test is quick and always runs the same.
// Underneath are the real world and the real Go client, so a fake player has exactly what it was sent.
package roomtest

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// Options describes the game under test.
type Options struct {
	Types []room.Rules
	// ConfigFile, if set, is read as the server would read it.
	ConfigFile string
	// Rooms holds settings by room type, in place of the file's. Start from room.DefaultConfig.
	Rooms map[string]room.Config
	// Maps is as in server.Game. Without it, maps are read from ConfigFile's folder, or else the working directory.
	Maps fs.FS
	Seed uint64
	// CheckMessage is as in server.Game.
	CheckMessage func(context.Context, room.ClientMessage) (replacement any, err error)
	// OnFault is told of each panic or other mistake of game code. By default they fail the test.
	OnFault func(error)
}

// Game is a world that moves only when it is stepped. Jobs run at the start of the step after they are started.
// So do checkpoints of persistent rooms, which go to a store in memory.
type Game struct {
	t       testing.TB
	sim     *sim.Sim
	players []*Player
	options Options
	store   document.Memory
}

// New starts a game, which is closed when the test ends.
func New(t testing.TB, o Options) *Game {
	t.Helper()
	if o.OnFault == nil {
		o.OnFault = func(err error) { t.Errorf("fault in game code: %v", err) }
	}
	g := &Game{t: t, options: o}
	var err error
	g.sim, err = sim.New(g.worldOptions(), o.Seed, o.OnFault)
	g.must(err)
	t.Cleanup(func() { g.sim.Close() })
	return g
}

func (g *Game) worldOptions() world.Options {
	g.t.Helper()
	o, options := g.options, world.DefaultOptions()
	var err error
	if o.ConfigFile != "" {
		options, err = config.World(o.ConfigFile)
		g.must(err)
	}
	if options.Rooms == nil {
		options.Rooms = map[string]room.Config{}
	}
	maps.Copy(options.Rooms, o.Rooms)
	options.Types, options.Config.Groups = o.Types, 1
	if o.Maps != nil {
		options.Maps = o.Maps
	}
	options.CheckMessage = o.CheckMessage
	options.Store = document.BansOnly{KV: &g.store}
	if options.NeedsStore() {
		options.Store = &g.store
	}
	return options
}

func (g *Game) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// Step runs so many ticks. On a perfect link, one tick applies what a player has done and shows everyone the result.
func (g *Game) Step(ticks int) {
	for range ticks {
		g.sim.Step()
	}
}

// Advance runs ticks until that much room time has passed.
func (g *Game) Advance(d time.Duration) {
	for end := g.sim.Now() + d; g.sim.Now() < end; {
		g.sim.Step()
	}
}

// maxWait bounds Until, and every call that waits for the server, in room time.
const maxWait = time.Minute

// Until runs ticks until a condition holds, and fails the test if it does not within a minute of room time.
func (g *Game) Until(what string, holds func() bool) {
	g.t.Helper()
	for end := g.sim.Now() + maxWait; !holds(); g.sim.Step() {
		if g.sim.Now() > end {
			g.t.Fatalf("waited %v of room time for %s", maxWait, what)
		}
	}
}

// World returns the world, as a game's HTTP handlers get it. Use it from the test's goroutine, and do not Close it.
func (g *Game) World() *world.VirtualWorld { return g.sim.World }

// Do runs f in a room as if it were a hook, to set a scene or look at the state. It fails the test if there is no such room.
func (g *Game) Do(roomID string, f func(r *room.Room)) {
	g.t.Helper()
	g.must(g.World().Do(context.Background(), roomID, func(r *room.Room) error {
		f(r)
		return nil
	}))
}

// SaveAndRestore replaces a room by one restored from its saved form, with no tick in between, and has its
// players resume there. A game whose state is all in its state struct goes on as if nothing had happened.
// It fails the test if the state cannot be saved. Let laggy links fall quiet first, or what is on them is lost.
func (g *Game) SaveAndRestore(roomID string) {
	g.t.Helper()
	_, err := g.sim.Reload(roomID)
	g.must(err)
	for _, p := range g.players {
		if p.Room().ID == roomID && !p.client.Link.Dead() {
			p.client.Dial()
		}
	}
	g.sim.Flush()
}

// Restart shuts the world down in good order, and starts it again on what it has saved. Any types
// given replace the game's code, as a deploy would. Connected players join their rooms again over the next steps.
func (g *Game) Restart(types ...room.Rules) {
	g.t.Helper()
	g.sim.Close()
	g.sim.Flush()
	g.Crash(types...)
}

// Crash is Restart with no shutdown, so that all since each room's last checkpoint is lost.
func (g *Game) Crash(types ...room.Rules) {
	g.t.Helper()
	if len(types) > 0 {
		g.options.Types = types
	}
	connected := slices.DeleteFunc(slices.Clone(g.players), func(p *Player) bool { return p.client.Link.Dead() })
	g.options.Seed++
	g.must(g.sim.Start(g.worldOptions(), g.options.Seed, g.options.OnFault))
	for _, p := range connected {
		// The first attempt is a resume, if the player had a seat, and is refused.
		p.Reconnect()
		if p.client.Link.Dead() {
			p.Reconnect()
		}
	}
}
