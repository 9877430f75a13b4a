//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// process is a program on one core.
type process struct {
	command *exec.Cmd
	core    int
	input   io.Writer
	output  *os.File
	lines   *bufio.Reader
}

func startPinned(ctx context.Context, core int, line []string) (*process, error) {
	command := exec.CommandContext(ctx, "taskset", append([]string{"-c", strconv.Itoa(core)}, line...)...)
	command.Env, command.Stderr = append(os.Environ(), "NODE_ENV=production"), os.Stderr
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, end, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer end.Close()
	command.Stdout = end
	if err := command.Start(); err != nil {
		output.Close()
		return nil, err
	}
	return &process{command, core, input, output, bufio.NewReader(output)}, nil
}

// expect returns the rest of the next line of output that has a prefix.
func (p *process) expect(prefix string, patience time.Duration) (string, error) {
	p.output.SetReadDeadline(time.Now().Add(patience))
	for {
		line, err := p.lines.ReadString('\n')
		if err != nil {
			return "", fmt.Errorf("%s did not print %q: %w", strings.Join(p.command.Args[3:], " "), prefix, err)
		}
		if rest, found := strings.CutPrefix(strings.TrimSpace(line), prefix); found {
			return rest, nil
		}
	}
}

func (p *process) kill() {
	// Both fail only to say that the process has ended.
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
	p.output.Close()
}

// cpu returns the seconds that all its threads have run, in the kernel too.
func (p *process) cpu() (float64, error) {
	var t unix.Timespec
	// This is the id that clock_getcpuclockid(3) returns.
	err := unix.ClockGettime(int32(^p.command.Process.Pid<<3|2), &t)
	return time.Duration(t.Nano()).Seconds(), err
}

func (p *process) rss() (float64, error) {
	kib, err := procNumber(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid), "VmRSS:", 0)
	return kib * 1024, err
}

// procLine returns the rest of the line of a file that starts with a label.
func procLine(path, label string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if rest, found := strings.CutPrefix(strings.TrimSpace(line), label); found {
			return rest, nil
		}
	}
	return "", fmt.Errorf("%s has no line %q", path, label)
}

func procNumber(path, label string, column int) (float64, error) {
	line, err := procLine(path, label)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.Fields(line)[column], 64)
}

// usage is the system's counters at one moment.
type usage struct {
	at time.Time
	// cpu and idle are the seconds of each process and of its core.
	cpu, idle [2]float64
	loopback  float64 // bytes
}

func readUsage(server, bots *process) (u usage, err error) {
	u.at = time.Now()
	for i, p := range []*process{server, bots} {
		if u.cpu[i], err = p.cpu(); err != nil {
			return u, err
		}
		// The fourth and fifth columns are hundredths of a second idle, and idle with a disk to wait for.
		for _, column := range []int{3, 4} {
			ticks, err := procNumber("/proc/stat", fmt.Sprintf("cpu%d ", p.core), column)
			if err != nil {
				return u, err
			}
			u.idle[i] += ticks / 100
		}
	}
	u.loopback, err = procNumber("/proc/net/dev", "lo:", 0)
	return u, err
}

func describeMachine() string {
	model, _ := procLine("/proc/cpuinfo", "model name")
	node, _ := exec.Command("node", "--version").Output()
	return fmt.Sprintf("%s, %d cores, %s, Node.js %s", strings.Trim(model, "\t: "), runtime.NumCPU(), runtime.Version(), strings.TrimSpace(string(node)))
}
