// Arena is a top-down shooter with a lobby. The server moves the players, and their pages predict it.
package main

import (
	"embed"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/server"
)

//go:embed public
var public embed.FS

func main() {
	server.Main(server.Game{Rooms: []room.Rules{lobbyRules(), arenaRules()}, Static: public})
}
