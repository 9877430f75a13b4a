package server

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/tools/load"
	"github.com/vicinity-runtime/vicinity/room"
)

// maxLoadPlayers is about what one address has ports for.
const maxLoadPlayers = 50000

type loadCommand struct {
	URL       string        `default:"ws://127.0.0.1:8080/ws" help:"Your server's WebSocket."`
	Room      string        `default:"plaza" placeholder:"TYPE[/ID]" help:"The room type, or one room of it. Default: plaza."`
	Players   int           `default:"100" help:"How many players."`
	Duration  time.Duration `default:"30s" help:"How long to measure, once all have joined."`
	Transport string        `default:"webrtc" enum:"webrtc,websocket" help:"webrtc (which falls back) or websocket."`
	Ramp      int           `default:"100" help:"Players that join each second."`
	Speed     float64       `placeholder:"N" help:"Walking speed. Default: half the room's max_speed, or 6."`
	Spread    bool          `xor:"place" help:"Walk each player to a place of its own within the room's bounds."`
	Gather    []float64     `xor:"place" placeholder:"X,Y" help:"Keep the players near a point on the ground."`
	Input     string        `placeholder:"JSON" help:"For rooms that take inputs, with %x, %y, %z or %angle for the direction. Default: {\"x\":%x,\"y\":%y,\"z\":%z}."`
	Props     string        `placeholder:"JSON" help:"The props that each player joins with. %n stands for a number from 0 to 255, which differs from one player to the next."`
	JSON      bool          `name:"json" help:"Print the report as JSON."`
	Tokens    string        `xor:"tokens" placeholder:"FILE" help:"A token for each player, one on a line. Default: play as guests."`
	Mint      bool          `xor:"tokens" help:"Sign a token for each player with auth.secret, from the config or VICINITY_AUTH_SECRET."`
	fileFlag

	input load.Template
}

// Validate is called by kong.
func (c *loadCommand) Validate() error {
	address, err := url.Parse(c.URL)
	switch {
	case err != nil || address.Scheme != "ws" && address.Scheme != "wss" || address.Host == "":
		return fmt.Errorf("--url is %q, and must be like ws://127.0.0.1:8080/ws", c.URL)
	case c.Players < 1 || c.Players > maxLoadPlayers:
		return fmt.Errorf("--players must be from 1 to %d", maxLoadPlayers)
	case c.Duration <= 0:
		return errors.New("--duration must be more than 0s")
	case c.Ramp < 1:
		return errors.New("--ramp must be at least 1")
	case c.Speed < 0 || !finite(c.Speed):
		return errors.New("--speed must be a positive number")
	case c.Gather != nil && (len(c.Gather) != 2 || !finite(c.Gather[0]) || !finite(c.Gather[1])):
		return errors.New("--gather must be two numbers along the ground, like 250,250")
	case c.Config != "" && !c.Mint:
		return errors.New("--config is read only to sign tokens, so it needs --mint")
	}
	if address.Path == "" || strings.HasSuffix(address.Path, "/") {
		c.URL = address.JoinPath("ws").String()
	}
	if c.input, err = load.ParseTemplate(cmp.Or(c.Input, load.DefaultInput)); err != nil {
		return fmt.Errorf("--input %w", err)
	}
	if err := load.Props(c.Props).Check(); err != nil {
		return fmt.Errorf("--props %w", err)
	}
	return nil
}

func finite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }

func (c *loadCommand) Run(in *invocation) (err error) {
	o := load.Options{
		URL: c.URL, Players: c.Players, Transport: c.Transport, Ramp: c.Ramp,
		Speed: c.Speed, Spread: c.Spread, Input: c.input, Props: load.Props(c.Props),
	}
	if c.Gather != nil {
		o.Gather = (*[2]float64)(c.Gather)
	}
	o.RoomType, o.RoomID, _ = strings.Cut(c.Room, "/")
	switch {
	case c.Mint:
		o.Token, err = c.mintTokens(in)
	case c.Tokens != "":
		o.Token, err = c.readTokens()
	}
	if err != nil {
		return err
	}
	report, err := load.Run(in.ctx, o, c.Duration, in.stderr)
	switch {
	case err != nil:
		return err
	case c.JSON:
		out := json.NewEncoder(in.stdout)
		out.SetIndent("", "  ")
		err = out.Encode(report)
	default:
		_, err = fmt.Fprint(in.stdout, report.Text())
	}
	return errors.Join(report.Err(), err)
}

func (c *loadCommand) mintTokens(in *invocation) (func(int) (string, error), error) {
	authority, err := c.authority(in)
	if err != nil {
		return nil, err
	}
	// Ids of this run's own keep two swarms from replacing each other's players.
	run := strings.ToLower(rand.Text()[:6])
	mint := func(player int) (string, error) {
		return authority.Mint(room.Identity{ID: fmt.Sprintf("bot-%s-%d", run, player+1)}, 10*time.Minute)
	}
	if _, err := mint(0); err != nil {
		return nil, &config.Error{Problem: err.Error()}
	}
	return mint, nil
}

func (c *loadCommand) readTokens() (func(int) (string, error), error) {
	text, err := os.ReadFile(c.Tokens)
	if err != nil {
		return nil, &config.Error{Problem: "--tokens: " + err.Error()}
	}
	tokens := strings.Fields(string(text))
	if len(tokens) < c.Players {
		return nil, &config.Error{Problem: fmt.Sprintf("--tokens: %s has %d, and each of %d players needs its own", c.Tokens, len(tokens), c.Players)}
	}
	return func(player int) (string, error) { return tokens[player], nil }, nil
}
