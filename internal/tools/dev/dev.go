// Package dev is `vicinity dev`. A supervisor watches a game's folder, builds the game, and runs its server as a second
// process, which it replaces by a restart that keeps every seat. Pages connect to that server itself, as under `serve`.
package dev

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Folder is where the supervisor keeps the built game and its store, inside the game's folder.
const Folder = ".vicinity"

// Options is what Run needs. The game's folder is the working directory.
type Options struct {
	// Main is the game's Go package. If it is empty, that is the folder's own, and a folder with no Go code is run by this program.
	Main string
	// Fresh deletes the saved world before the first start.
	Fresh bool
	// Arguments returns the command line of a server process. port is the one that was last listened on, or 0 at first.
	// A server whose settings ask for any free port is to take that one again.
	Arguments func(port uint16) []string
	// Address says where such a server would listen.
	Address func(port uint16) Address

	Environ []string
	// Keys is what the developer types. It may be nil.
	Keys           io.Reader
	Stdout, Stderr io.Writer
}

// supervisor belongs to the goroutine of Run.
type supervisor struct {
	Options
	terminal *terminal
	board    *statusBoard
	watcher  *watcher
	sources  sources

	// At most one of these is set.
	server       *process
	closeStandIn func()
	// port is the last one listened on, and url the last that was printed.
	port uint16
	url  string
	// outdated says that an edit has cut a restart short, and so needs one of its own.
	outdated bool
}

// Run supervises the game until ctx ends. It returns an error only for what no edit can mend.
func Run(ctx context.Context, o Options) error {
	if err := makeFolder(); err != nil {
		return err
	}
	s := &supervisor{Options: o, terminal: newTerminal(o.Stdout, o.Stderr), board: newStatusBoard()}
	var err error
	if s.watcher, err = newWatcher(s.terminal); err != nil {
		return err
	}
	defer s.watcher.close()
	s.watcher.addTree(".")
	s.terminal.say("Watching this folder. The saved world is in %s; type r and Enter to start it afresh.", Folder)

	afresh := listenForKey(ctx, o.Keys)
	err = s.restart(ctx)
	for err == nil && ctx.Err() == nil {
		if s.outdated {
			err = s.restart(ctx)
			continue
		}
		select {
		case <-ctx.Done():
		case <-afresh:
			s.Fresh = true
			err = s.restart(ctx)
		case changed := <-s.watcher.changes:
			err = s.apply(ctx, changed)
		case <-s.server.ended():
			problem := s.server.exitReason()
			s.server = nil
			s.board.noteCrash()
			err = s.fail("The server has stopped, and starts again when you save the config or Go code", problem)
		}
	}
	return errors.Join(err, s.stopServing())
}

func makeFolder() error {
	if err := os.MkdirAll(Folder, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(Folder, ".gitignore"), []byte("*\n"), 0o666)
}

// listenForKey signals each line that is an r.
func listenForKey(ctx context.Context, keys io.Reader) <-chan struct{} {
	pressed := make(chan struct{})
	if keys == nil {
		return pressed
	}
	ignoreBackgroundReads()
	go func() {
		for lines := bufio.NewScanner(keys); lines.Scan(); {
			if !strings.EqualFold(strings.TrimSpace(lines.Text()), "r") {
				continue
			}
			select {
			case pressed <- struct{}{}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return pressed
}

// apply restarts the server if it is made from any of the changed files. Either way, pages reload if theirs are among them.
func (s *supervisor) apply(ctx context.Context, changed []string) (err error) {
	if slices.ContainsFunc(changed, s.sources.needRestart) {
		err = s.restart(ctx)
	}
	s.refreshPages()
	return err
}

func (s *supervisor) refreshPages() {
	if s.server != nil {
		s.server.send(order{Rescan: true})
	}
}

// restart builds the game, and has the next server check its config, while the last plays on. Only then does one replace the other.
func (s *supervisor) restart(ctx context.Context) error {
	began := time.Now()
	s.outdated = false
	// Asking Go what the game is made of takes a moment, which players need not wait for.
	defer s.watchPackages(ctx)
	program, err := s.build(ctx)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return s.fail("The build failed", err.Error())
	}
	buildTime := time.Since(began)

	next, err := s.launch(program)
	if err != nil {
		return s.fail("The game cannot be run", err.Error())
	}
	checked := s.await(ctx, next)
	s.watchSettings(checked)
	if ctx.Err() != nil || checked.Problem != "" {
		// It has nothing to save, and follows no order if its main is stuck.
		next.kill()
		return s.discard(ctx, next, "The check failed", checked.Problem)
	}

	playing := s.server != nil
	s.board.clear(s.Fresh)
	if err := s.stopServing(); err != nil {
		s.terminal.problem("The last server did not stop in order", err.Error())
	}
	s.board.showOn(next.show)
	next.send(order{Start: true, Fresh: s.Fresh})
	started := s.await(ctx, next)
	if ctx.Err() != nil || started.Problem != "" {
		return s.discard(ctx, next, "The server did not start", started.Problem)
	}

	verb := "Restarted"
	if s.Fresh {
		verb = "Started afresh"
	} else if !playing {
		verb = "Started"
	}
	s.server, s.port, s.Fresh = next, started.Port, false
	s.terminal.say("%s in %d ms, of which the build took %d ms.", verb, time.Since(began).Milliseconds(), buildTime.Milliseconds())
	s.announce(started.URL)
	return nil
}

// await returns the outcome of a server's check or start. If the server gives none, the report says why.
// A slow server may be stuck in game code, so an edit ends the wait.
func (s *supervisor) await(ctx context.Context, p *process) report {
	var changes <-chan []string
	slow, late := time.After(slowTime), time.After(answerTime)
	for {
		select {
		case outcome := <-p.outcomes:
			return outcome
		case <-p.exited:
			return p.lastOutcome()
		case <-ctx.Done():
			return report{}
		case <-slow:
			changes = s.watcher.changes
			s.terminal.say("The server is slow to start. An edit to the config or to Go code replaces it.")
		case changed := <-changes:
			s.refreshPages()
			if slices.ContainsFunc(changed, s.sources.needRestart) {
				s.outdated = true
				return report{Problem: "it was still starting when the game was edited"}
			}
		case <-late:
			return report{Problem: fmt.Sprintf("the program has not answered for %v; its main must call server.Main, and its hooks must return", answerTime)}
		}
	}
}

// discard ends a server that will not serve.
func (s *supervisor) discard(ctx context.Context, p *process, what, problem string) error {
	_ = p.stop() // It has said what is wrong.
	if ctx.Err() != nil || s.outdated {
		return nil
	}
	return s.fail(what, problem)
}

// fail shows a problem in the terminal and over the pages. With no server to show it, a stand-in takes the port.
func (s *supervisor) fail(what, problem string) error {
	if s.server != nil {
		what += ", so the last server plays on"
	}
	s.terminal.problem(what, problem)
	s.board.fail(what + ":\n\n" + problem)
	if s.server != nil || s.closeStandIn != nil {
		return nil
	}
	if err := s.startStandIn(); err != nil && s.url == "" {
		return fmt.Errorf("%w; choose another address with --listen HOST:PORT", err)
	}
	return nil
}

func (s *supervisor) announce(url string) {
	if url != s.url {
		s.url = url
		s.terminal.output("Open " + url + "/\n")
	}
}

// stopServing frees the port.
func (s *supervisor) stopServing() (err error) {
	if s.closeStandIn != nil {
		s.closeStandIn()
	}
	if s.server != nil {
		err = s.server.stop()
	}
	s.server, s.closeStandIn = nil, nil
	return err
}
