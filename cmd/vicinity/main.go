// Vicinity hosts multiplayer rooms for browser games. Run it with --help for its commands.
package main

import "github.com/vicinity-runtime/vicinity/server"

func main() { server.Main(server.Game{}) }
