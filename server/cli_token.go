package server

import (
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/auth"
	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/room"
)

type tokenCommand struct {
	fileFlag
	Player  string        `required:"" placeholder:"ID" help:"The player's id."`
	Name    string        `help:"The player's name. Default: whatever the client says."`
	Room    []string      `placeholder:"TYPE[/ID]" sep:"none" help:"Admit only to this room type, or to one room of it. May be repeated."`
	Expires time.Duration `default:"1h" help:"How long the token can be used to connect."`
}

// Validate is called by kong.
func (c *tokenCommand) Validate() error {
	if c.Expires < time.Second {
		return errors.New("--expires must be at least 1s")
	}
	return nil
}

func (c *tokenCommand) Run(in *invocation) error {
	settings, err := config.Load(c.sources(in))
	if err != nil {
		return err
	}
	authority, err := auth.New(settings.Auth, time.Now, zerolog.Nop())
	if err != nil {
		return settings.Locate(err, "auth")
	}
	token, err := authority.Mint(room.Identity{ID: c.Player, Name: c.Name, Rooms: c.Room}, c.Expires)
	if err != nil {
		return &config.Error{Problem: err.Error()}
	}
	_, err = fmt.Fprintln(in.stdout, token)
	return err
}
