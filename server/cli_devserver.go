package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/guard/origin"
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/mapfiles"
	"github.com/vicinity-runtime/vicinity/internal/store"
	"github.com/vicinity-runtime/vicinity/internal/tools/dev"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

const (
	// devKeepSeats is the least world.keep_seats under dev. It is long enough to stop and start dev itself too.
	devKeepSeats = time.Minute
	// devReload is the least time for which a room holds the seat of a page that is reloading.
	devReload = 10 * time.Second
	// devStartGrace is how long a server that has been told to stop may go on starting.
	devStartGrace = 3 * time.Second
)

// devServerCommand is the process that dev runs: serve, which checks its config at once and starts when it is told to.
type devServerCommand struct {
	Settings string `arg:""`
}

// devSettings is the argument of dev-server, as JSON. The supervisor and the game's program may be of different
// releases, so the names of these fields, and of those in Flags, must not change.
type devSettings struct {
	Flags serveFlags
	// Port stands in for the port 0, so that every server listens where the first did.
	Port uint16
}

func (c *devServerCommand) Run(in *invocation) error {
	var settings devSettings
	if err := json.Unmarshal([]byte(c.Settings), &settings); err != nil {
		return err
	}
	link := dev.NewLink(in.stdin, in.stdout)
	p, read, err := settings.plan(in)
	if err != nil {
		link.Checked(read, "", err)
		return nil
	}
	link.Checked(read, p.config.Static, nil)

	ctx, startOrder := link.Follow(in.ctx, p.dev)
	select {
	case <-ctx.Done():
		return nil
	case fresh := <-startOrder:
		if fresh {
			err = store.Empty(p.config.Store.Dir)
		}
	}
	var s *Server
	if err == nil {
		s, err = startUnlessStuck(ctx, p, link)
	}
	if err != nil {
		link.Started("", 0, adviseAfresh(err))
		return nil
	}
	link.Started(s.URL(), s.address.Port(), nil)
	return s.runUntil(ctx)
}

// adviseAfresh adds dev's own way out to the error of a server that cannot read what the last one saved.
func adviseAfresh(err error) error {
	if !live.HasCode(err, wire.Unreadable) {
		return err
	}
	return fmt.Errorf("%w\n\nThe saved world is as it was. To delete it and start afresh, type r and Enter in the terminal", err)
}

// startUnlessStuck gives up soon after ctx has ended, so that a hook which never returns does not keep the process alive.
func startUnlessStuck(ctx context.Context, p *plan, logTo io.Writer) (*Server, error) {
	type outcome struct {
		server *Server
		err    error
	}
	done := make(chan outcome, 2)
	go func() {
		s, err := start(p, logTo)
		done <- outcome{s, err}
	}()
	stopWaiting := context.AfterFunc(ctx, func() {
		time.Sleep(devStartGrace)
		done <- outcome{err: errors.New("it was still starting when it was told to stop")}
	})
	defer stopWaiting()
	first := <-done
	return first.server, first.err
}

// plan makes the plan of a server under dev. Even with an error, it also returns what the supervisor must watch:
// the files that it has read or tried to, and the static folder if that is missing.
func (d devSettings) plan(in *invocation) (_ *plan, read []string, err error) {
	read = []string{cmp.Or(d.Flags.sources(in).Path(), config.DefaultFile)}
	sources, written, err := d.Flags.devSources(in, d.Port)
	if err != nil {
		return nil, read, err
	}
	for _, file := range []string{written.TLS.Cert, written.TLS.Key, written.Auth.PublicKey} {
		if file != "" {
			read = append(read, file)
		}
	}
	if _, err := os.Stat(written.Static); written.Static != "" && err != nil {
		read = append(read, written.Static)
	}

	game, dir := in.game, filepath.Dir(written.File)
	maps := &openedFiles{FS: game.Maps}
	if game.Maps == nil {
		maps.FS = mapfiles.Disk(dir)
	}
	game.Maps = maps
	p, err := d.Flags.plan(game, sources)
	for _, name := range maps.names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		read = append(read, name)
	}
	if err == nil {
		err = p.checkSavable()
	}
	if err != nil {
		return nil, read, err
	}

	if written.Listen != p.config.Listen && !written.Loopback() && p.config.Loopback() {
		p.warn("dev listens on loopback, and not on the config's " + written.Listen + "; --listen opens it to other machines")
	}
	p.holdSeatsForReloads()
	origins, err := origin.New(p.config.Origins, p.config.Loopback())
	if err != nil {
		return nil, read, err
	}
	p.dev = dev.NewPages(origins, p.page, filepath.Base(written.File))
	return p, read, nil
}

// checkSavable finds a persistent room type that no room could open with, while the last server still plays.
func (p *plan) checkSavable() error {
	for _, rules := range p.game.Rooms {
		if !p.config.Rooms[rules.TypeName()].Persistent {
			continue
		}
		if err := live.Plumbing.CheckSavable(rules); err != nil {
			return err
		}
	}
	return nil
}

// openedFiles notes the name of each file that is asked for.
type openedFiles struct {
	fs.FS
	names []string
}

func (f *openedFiles) Open(name string) (fs.File, error) {
	f.names = append(f.names, name)
	return f.FS.Open(name)
}

func (p *plan) holdSeatsForReloads() {
	rooms := p.roomConfigs()
	for name, c := range rooms {
		c.Reload = max(c.Reload, devReload)
		rooms[name] = c
	}
	p.world.Rooms = rooms
}

// devSources returns the config's sources with the settings that dev overrides. It also returns the config as the
// user wrote it, without those.
func (f serveFlags) devSources(in *invocation, port uint16) (config.Sources, *config.Config, error) {
	sources := f.sourcesWithFlags(in)
	written, err := config.Load(sources)
	if err != nil {
		return sources, nil, err
	}
	set := func(key, value string) {
		sources.Flags = append(sources.Flags, config.Override{Place: "dev", Key: key, Value: value})
	}
	// A store of its own means that starting afresh can never delete a real world.
	set("store.dir", filepath.Join(dev.Folder, "store"))
	set("store.nats_url", "")
	set("world.keep_seats", max(written.World.KeepSeats, devKeepSeats).String())
	set("log.format", "json")

	listen := written.Listen
	if f.listenOverride(in) == "" {
		// The file may well be the one that the game is deployed with.
		listen = onLoopback(listen)
		set("webrtc.public", "")
		set("webrtc.voice_public", "")
		if written.WebRTC.Listen != "" {
			set("webrtc.listen", onLoopback(written.WebRTC.Listen))
		}
		if written.WebRTC.VoiceListen != "" {
			set("webrtc.voice_listen", onLoopback(written.WebRTC.VoiceListen))
		}
		if written.Admin.Listen != config.AdminOff {
			set("admin.listen", onLoopback(written.Admin.Listen))
		}
	}
	if strings.HasSuffix(listen, ":0") {
		listen = withPort(listen, port)
	}
	if listen != written.Listen {
		set("listen", listen)
	}
	return sources, written, nil
}

// listenOverride returns the address that a flag or a variable names, or "".
func (f serveFlags) listenOverride(in *invocation) string {
	return cmp.Or(f.Listen, config.Variables(in.environ)["VICINITY_LISTEN"])
}

func onLoopback(address string) string {
	host, port, _ := net.SplitHostPort(address) // The config has checked it.
	if origin.Loopback(host) {
		return address
	}
	return net.JoinHostPort("127.0.0.1", port)
}

func withPort(address string, port uint16) string {
	host, _, _ := net.SplitHostPort(address) // The config has checked it.
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}
