package dev

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// slowTime is how long a server's check or start may take before an edit replaces that server.
	slowTime = 3 * time.Second
	// answerTime is how long a server has for its check, and again for its start.
	answerTime = time.Minute
	// stopTime is longer than a server waits for a shutdown that makes no progress.
	stopTime = 20 * time.Second
)

// process is one server, as the supervisor sees it.
type process struct {
	cmd    *exec.Cmd
	orders io.WriteCloser
	// outcomes gets the outcome of the check, and then that of the start.
	outcomes chan report
	// exited is closed once the process has ended and all that it wrote has been read. The fields below may be read then.
	exited chan struct{}
	exit   error
	// stderr is the end of what it wrote there or, if it panicked, the start of that.
	stderr string
}

func (s *supervisor) launch(program string) (*process, error) {
	cmd := exec.Command(program, s.Arguments(s.port)...)
	cmd.Env = s.Environ
	// Ctrl-C reaches only the supervisor, which then stops the server.
	startInOwnGroup(cmd)
	endWithSupervisor(cmd)
	// A program that the game has started may hold the pipes open.
	cmd.WaitDelay = time.Second
	stdout, stdoutEnd := io.Pipe()
	stderr, stderrEnd := io.Pipe()
	cmd.Stdout, cmd.Stderr = stdoutEnd, stderrEnd
	orders, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; a game is a package main, and --main names its folder", err)
	}

	p := &process{cmd: cmd, orders: orders, outcomes: make(chan report, 2), exited: make(chan struct{})}
	var reading sync.WaitGroup
	reading.Go(func() { p.readReports(stdout, s.terminal, s.board) })
	reading.Go(func() { p.readErrors(stderr, s.terminal) })
	go func() {
		p.exit = cmd.Wait()
		_ = killGroup(cmd.Process) // Usually nothing is left of it.
		stdoutEnd.Close()
		stderrEnd.Close()
		reading.Wait()
		close(p.exited)
	}()
	return p, nil
}

func eachLine(r io.Reader, use func(line string)) {
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			use(line)
		}
		if err != nil {
			return
		}
	}
}

func (p *process) readReports(stdout io.Reader, t *terminal, b *statusBoard) {
	eachLine(stdout, func(line string) {
		printed, data, marked := strings.Cut(line, reportMark)
		t.output(printed)
		var r report
		switch {
		case !marked || json.Unmarshal([]byte(data), &r) != nil:
		case r.Log == nil:
			p.outcomes <- r
		default:
			if fault := t.log(r.Log); fault != "" {
				b.noteFault(fault)
			}
		}
	})
}

func (p *process) readErrors(stderr io.Reader, t *terminal) {
	panicked := false
	eachLine(stderr, func(line string) {
		if !panicked && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")) {
			panicked, p.stderr = true, ""
		}
		t.errorOutput(line)
		p.stderr += line
		if excess := len(p.stderr) - maxProblem; excess > 0 && panicked {
			p.stderr = p.stderr[:maxProblem]
		} else if excess > 0 {
			p.stderr = p.stderr[excess:]
		}
	})
}

// send ignores an error: it means that the server has ended, which the supervisor learns from ended.
func (p *process) send(o order) { _ = json.NewEncoder(p.orders).Encode(o) }

func (p *process) show(s status) { p.send(order{Status: &s}) }

// lastOutcome returns the outcome that a process gave before it ended, or else says why it ended.
func (p *process) lastOutcome() report {
	if len(p.outcomes) > 0 {
		return <-p.outcomes
	}
	if p.exit == nil {
		return report{Problem: "the program has ended; its main must call server.Main"}
	}
	return report{Problem: p.exitReason()}
}

// ended never signals for a nil process.
func (p *process) ended() <-chan struct{} {
	if p == nil {
		return nil
	}
	return p.exited
}

// exitReason says why a process has ended.
func (p *process) exitReason() string {
	return cmp.Or(strings.TrimSpace(p.stderr), p.cmd.ProcessState.String())
}

// kill returns once the process has ended.
func (p *process) kill() {
	select {
	case <-p.exited:
	default:
		_ = killGroup(p.cmd.Process) // It may just have ended.
		<-p.exited
	}
}

// stop returns once the process has ended.
func (p *process) stop() error {
	p.orders.Close()
	select {
	case <-p.exited:
	case <-time.After(stopTime):
		p.kill()
	}
	if errors.Is(p.exit, exec.ErrWaitDelay) {
		return nil
	}
	return p.exit
}
