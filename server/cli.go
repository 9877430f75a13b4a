package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/vicinity-runtime/vicinity/internal/bounds/duration"
	"github.com/vicinity-runtime/vicinity/internal/config"
)

// commands is the command line. Each has a file of its own, and a method Run(*invocation) error.
type commands struct {
	Serve serveCommand `cmd:"" help:"Run the server."`
	Dev   devCommand   `cmd:"" help:"Run the game in this folder, and apply each edit while it is played."`
	Check checkCommand `cmd:"" help:"Check the config, and print every setting as YAML."`
	Load  loadCommand  `cmd:"" help:"Fill your server with walking players, and report what they receive."`
	Token tokenCommand `cmd:"" help:"Print a token for a player, signed with auth.secret."`
	New   newCommand   `cmd:"" help:"Write a small game to start from."`
	Map   mapCommand   `cmd:"" help:"Show the walls and objects of a Tiled map, as the server understands them."`
	AOI   aoiCommand   `cmd:"" name:"aoi" help:"Run the area-of-interest engine alone, for game servers in other languages."`

	Backup  backupCommand  `cmd:"" help:"Write the saved world to a file, even while it is being served."`
	Restore restoreCommand `cmd:"" help:"Fill an empty store from a backup."`
	Verify  verifyCommand  `cmd:"" help:"Check the store or a backup, and name what is damaged."`
	Doctor  doctorCommand  `cmd:"" help:"Connect to your server as a player would, and say what fails and what mends it."`
	Version versionCommand `cmd:"" help:"Print the version."`

	DevServer devServerCommand `cmd:"" hidden:""`
}

// invocation is all that a command may use of its process.
type invocation struct {
	// ctx is done at the first Ctrl-C or SIGTERM.
	ctx            context.Context
	game           Game
	environ        []string
	stdin          io.Reader
	stdout, stderr io.Writer
}

// Main runs the command in os.Args and exits: with 2 for a mistake in the command or the config, and with 1 for
// any other failure. The first Ctrl-C or SIGTERM shuts down in order, and a second exits at once.
func Main(g Game) {
	ctx, interrupt := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		interrupt()
		<-signals
		os.Exit(exitFailure)
	}()
	os.Exit(run(&invocation{ctx: ctx, game: g, environ: os.Environ(), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}, os.Args[1:]))
}

const (
	exitFailure = 1
	exitMistake = 2
)

func run(in *invocation, args []string) int {
	helped := false
	parser := kong.Must(&commands{},
		kong.Description("Hosts multiplayer rooms for browser games."),
		kong.Writers(in.stdout, in.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration)),
		kong.Exit(func(int) { helped = true }),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	switch {
	case helped:
		return 0
	case err != nil:
		fmt.Fprintf(in.stderr, "%v (see --help)\n", err)
		return exitMistake
	}
	if err = command.Run(in); err == nil {
		return 0
	}
	fmt.Fprintln(in.stderr, err)
	if _, ok := errors.AsType[*config.Error](err); ok {
		return exitMistake
	}
	return exitFailure
}

// decodeDuration reads a flag that is a length of time. Unlike kong's own error, this one says what to write instead.
func decodeDuration(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
		return err
	}
	length, err := time.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("is %.40q, and must be %s", text, duration.Expected(text))
	}
	target.SetInt(int64(length))
	return nil
}

type fileFlag struct {
	Config string `placeholder:"FILE" help:"The config file. Default: config.yaml, if there is one."`
}

func (f fileFlag) sources(in *invocation) config.Sources {
	return config.Sources{File: f.Config, Fallback: config.DefaultFile, Environ: in.environ}
}

// configFlags are text, so that the config checks them as it does any other source.
type configFlags struct {
	fileFlag
	Listen   string `placeholder:"HOST:PORT" help:"The address for HTTP and, by default, WebRTC. Port 0 picks a free one."`
	TickRate string `placeholder:"N" help:"Ticks per second."`
	Groups   string `placeholder:"N" help:"Tick goroutines; 0 means one per CPU."`
}

func (f configFlags) plan(in *invocation) (*plan, error) {
	return newPlan(in.game, f.sourcesWithFlags(in))
}

func (f configFlags) sourcesWithFlags(in *invocation) config.Sources {
	sources := f.sources(in)
	for _, o := range []config.Override{
		{Place: "--listen", Key: "listen", Value: f.Listen},
		{Place: "--tick-rate", Key: "world.tick_rate", Value: f.TickRate},
		{Place: "--groups", Key: "world.groups", Value: f.Groups},
	} {
		if o.Value != "" {
			sources.Flags = append(sources.Flags, o)
		}
	}
	return sources
}
