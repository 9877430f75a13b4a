// Package server runs a game. Main gives a game's own program the whole vicinity command line:
//
//	func main() {
//		server.Main(server.Game{Rooms: []room.Rules{arena}, Static: page})
//	}
//
// Start runs the same server inside another program or a test.
package server

import (
	"context"
	"io/fs"
	"net/http"
	"net/netip"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// Game is what a program adds to the server. Every field is optional, and a Game with neither Rooms nor Static
// is the stock server with its demo.
type Game struct {
	// Rooms is the code of the game's room types. Their settings come from the config file, by name.
	Rooms []room.Rules

	// Static is served at /, unless the config names a folder in static. If it holds only one folder with an
	// index.html, as `//go:embed public` makes, that folder is served.
	Static fs.FS

	// Maps holds the files that the config's maps name, with their tilesets and templates, as `//go:embed maps` does
	// for `map: maps/town.tmj`. Without it, they are read from the config file's folder.
	Maps fs.FS

	// Routes adds HTTP routes. They come before Static, and after /ws, /sdk/, /healthz and /readyz.
	Routes func(mux *http.ServeMux, w *world.VirtualWorld)

	// Authenticate says who a client is, each time that one connects. It may block until ctx is done, and
	// runs for many clients at once.
	//
	// An error refuses the client: a *room.Error with its own code and message, and any other as
	// "unauthorized", with its text in the log alone.
	// An Identity with no ID leaves the client to the config's auth section.
	Authenticate func(ctx context.Context, login Login) (room.Identity, error)

	// Authorize runs after Authenticate and the config's auth section, with the identity that they have verified, a guest's too.
	// It returns that identity, whose Name, Claims and Rooms it may change. It blocks and refuses as Authenticate does.
	Authorize func(ctx context.Context, login Login, who room.Identity) (room.Identity, error)

	// CheckMessage sees what each client whispers or publishes, once the config has allowed it. An error refuses the
	// message, and goes to the client. A replacement that is not nil is sent in place of its data. It may block until
	// ctx is done, and runs for many clients at once.
	CheckMessage func(ctx context.Context, m room.ClientMessage) (replacement any, err error)
}

// Login is what a client presents to Game.Authenticate and Game.Authorize. The client chose all of it but Address.
type Login struct {
	Name  string
	Token string
	// Request opened the WebSocket, and has its cookies. Its origin has been checked.
	Request *http.Request
	// Address is the client's, as a trusted proxy reports it if there is one.
	Address netip.Addr
}

func (g Game) stock() bool { return len(g.Rooms) == 0 && g.Static == nil }
