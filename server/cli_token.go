package server

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/guard/auth"
	"github.com/vicinity-runtime/vicinity/room"
)

type tokenCommand struct {
	fileFlag
	Player  string        `required:"" placeholder:"ID" help:"The player's id."`
	Name    string        `help:"The player's name. Default: whatever the client says."`
	Room    []string      `placeholder:"TYPE[/ID]" sep:"none" help:"Admit only to this room type, or to one room of it. May be repeated."`
	Claim   []string      `placeholder:"KEY=VALUE" sep:"none" help:"Add a claim, such as role=vip. May be repeated; a key that is repeated becomes a list."`
	Expires time.Duration `default:"1h" help:"How long the token can be used to connect."`
}

// Validate is called by kong.
func (c *tokenCommand) Validate() error {
	if c.Expires < time.Second {
		return errors.New("--expires must be at least 1s")
	}
	for _, claim := range c.Claim {
		if key, value, _ := strings.Cut(claim, "="); key == "" || value == "" {
			return fmt.Errorf("--claim is %q, and must be KEY=VALUE, like role=vip", claim)
		}
	}
	return nil
}

// claims gives each key of --claim its one value as a string, or its several as a list.
func (c *tokenCommand) claims() map[string]any {
	values := map[string][]string{}
	for _, claim := range c.Claim {
		key, value, _ := strings.Cut(claim, "=")
		values[key] = append(values[key], value)
	}
	claims := map[string]any{}
	for key, list := range values {
		claims[key] = list
		if len(list) == 1 {
			claims[key] = list[0]
		}
	}
	return claims
}

// authority is for signing and checking tokens.
func (f fileFlag) authority(in *invocation) (*auth.Authority, error) {
	settings, err := config.Load(f.sources(in))
	if err != nil {
		return nil, err
	}
	authority, err := auth.New(settings.Auth, time.Now, zerolog.Nop())
	if err != nil {
		return nil, settings.Locate(err, "auth")
	}
	return authority, nil
}

func (c *tokenCommand) Run(in *invocation) error {
	authority, err := c.authority(in)
	if err != nil {
		return err
	}
	token, err := authority.Mint(room.Identity{ID: c.Player, Name: c.Name, Rooms: c.Room, Claims: c.claims()}, c.Expires)
	if err != nil {
		return &config.Error{Problem: err.Error()}
	}
	_, err = fmt.Fprintln(in.stdout, token)
	return err
}
