package server

import (
	"cmp"
	"fmt"
	"net"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/tools/aoiservice"
)

const aoiTokenVariable = "VICINITY_AOI_TOKEN"

type aoiCommand struct {
	Listen         string   `placeholder:"HOST:PORT" default:"127.0.0.1:8090" help:"Default: 127.0.0.1:8090. Port 0 picks a free one."`
	Token          string   `help:"What connections must send as a bearer token. Default: VICINITY_AOI_TOKEN."`
	Open           bool     `help:"Listen beyond loopback without a token."`
	Origin         []string `help:"A web page that may connect, like https://game.example.com."`
	MaxMessage     int      `placeholder:"BYTES" help:"The size of a message. Default: 65536."`
	MaxConnections int      `placeholder:"N" help:"Default: 64."`
	MaxEntities    int      `placeholder:"N" help:"Entities in one space; likewise sensors and overrides. Default: 100000."`
	MaxPairs       int      `placeholder:"N" help:"Pairs of sensor and entity in range, in one space. Default: 4000000."`
}

func (c *aoiCommand) Run(in *invocation) error {
	c.Token = cmp.Or(c.Token, config.Variables(in.environ)[aoiTokenVariable])
	log, queue := newLog(config.Log{Level: "info", Format: "auto"}, in.stderr)
	defer queue.close()
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return cannotListen(err, "--listen HOST:PORT")
	}
	defer listener.Close()
	options := aoiservice.Options{
		Token: c.Token, Open: c.Open, Origins: c.Origin, Log: log,
		MaxMessage: c.MaxMessage, MaxConnections: c.MaxConnections, MaxEntities: c.MaxEntities, MaxPairs: c.MaxPairs,
	}
	if err := options.Check(listener.Addr()); err != nil {
		return &config.Error{Problem: err.Error()}
	}
	fmt.Fprintf(in.stdout, "Connect to ws://%s/\n", listener.Addr())
	return aoiservice.Serve(in.ctx, listener, options)
}
