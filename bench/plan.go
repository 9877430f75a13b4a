//go:build linux

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The servers. "default" is Vicinity with no engine chosen, which on Linux is the lean one.
// Those that end in "-80ms" have that round trip on the data channel.
const (
	pionFar, pion, colyseus = "pion-80ms", "pion", "colyseus"
	webSocket, byDefault    = "websocket", "default"
	defaultFar, floor       = "default-80ms", "floor"

	// serverNames has the costliest first, so that a comparison with too many players ends early.
	serverNames = pionFar + "," + pion + "," + colyseus + "," + webSocket + "," + byDefault + "," + defaultFar + "," + floor
)

const (
	// busyLimit is the load on either core beyond which CPU figures say little, since costs fall as queues form.
	busyLimit = 0.85
	// busyMargin is left in the first round of a comparison, so that later ones stay under the limit too.
	busyMargin = 0.07
	playerStep = 50
)

const scenarioNames = "rooms,field,town,siege,siege-crowd,festival"

// scenario has everyone walk at 6 m/s, at 20 Hz.
type scenario struct {
	Name     string
	Players  int
	RoomSize int
	Side     float64
	// CrowdRadius, if set, is how far a player sees, with its nearest 50 and a crowd. Otherwise it sees all within 100 m.
	CrowdRadius float64
	// Walkers are moved by the server.
	Walkers int
}

func scenarios() []scenario {
	return []scenario{
		{Name: "rooms", Players: 500, RoomSize: 50, Side: 100},
		{Name: "field", Players: 1000, RoomSize: 1000, Side: 2000},
		{Name: "town", Players: 500, RoomSize: 500, Side: 500},
		{Name: "siege", Players: 1000, RoomSize: 1000, Side: 100},
		{Name: "siege-crowd", Players: 1000, RoomSize: 1000, Side: 100, CrowdRadius: 100},
		{Name: "festival", Players: 800, RoomSize: 800, Side: 200, CrowdRadius: 300, Walkers: 9200},
	}
}

// with keeps the density: there are fewer rooms, or the one room's map shrinks.
func (s scenario) with(players int) scenario {
	if s.RoomSize == s.Players {
		s.Side = math.Round(s.Side * math.Sqrt(float64(players)/float64(s.Players)))
		s.RoomSize = players
	}
	s.Players = players
	return s
}

// scaled has a share of the players and walkers, at the same density.
func (s scenario) scaled(share float64) scenario {
	s.Walkers = int(share * float64(s.Walkers))
	return s.with(max(1, int(share*float64(s.Players))))
}

func (s scenario) config(engine string) string {
	webrtc := fmt.Sprintf("webrtc: {engine: %q}", engine)
	if engine == byDefault {
		webrtc = ""
	}
	view := ""
	if s.CrowdRadius > 0 {
		view = fmt.Sprintf("view: {radius: %g, max_visible: 50, crowd_rate: 1}", s.CrowdRadius)
	}
	return fmt.Sprintf(`%s
log: {level: error}
rooms:
  walk:
    max_players: %d
    max_speed: 12
    bounds: {min: [0, 0], max: [%[3]g, %[3]g]}
    spawn: {min: [0, 0], max: [%[3]g, %[3]g]}
    %[4]s
`, webrtc, s.RoomSize, s.Side, view)
}

// servers returns those of the chosen servers that belong in a part of the run.
func (c *runCommand) servers(s scenario, compare bool) []string {
	return slices.DeleteFunc(strings.Split(serverNames, ","), func(name string) bool {
		switch {
		case !slices.Contains(c.Servers, name):
			return true
		case s.CrowdRadius > 0:
			return name != byDefault && name != webSocket
		case name == pionFar || name == defaultFar || name == floor:
			return !compare || s.Name != "town" // These run only in the comparison of town.
		}
		return false
	})
}

func (c *runCommand) measureAll(ctx context.Context, r *results) (err error) {
	r.Machine = describeMachine()
	chosen := slices.DeleteFunc(scenarios(), func(s scenario) bool { return !slices.Contains(c.Scenarios, s.Name) })
	for _, s := range chosen {
		if slices.Contains(c.Parts, "compare") && (s.Name == "rooms" || s.Name == "town") {
			cells, err := c.compare(ctx, s)
			if err != nil {
				return err
			}
			r.Compared = append(r.Compared, cells...)
		}
	}
	if slices.Contains(c.Parts, "tick") {
		if r.AllPairs, err = c.timeTick(ctx, "WholeTick"); err != nil {
			return err
		}
		if r.Festival, err = c.timeTick(ctx, "Festival"); err != nil {
			return err
		}
	}
	if !slices.Contains(c.Parts, "full") {
		return nil
	}
	for _, s := range chosen {
		s = s.scaled(c.Scale)
		for _, name := range c.servers(s, false) {
			settle := c.Settle
			if s.Name == "town" && (name == byDefault || name == colyseus) {
				settle = max(settle, c.Soak)
			} else if done := find(r.Compared, s.Name, name); done.Scenario == s {
				r.Full = append(r.Full, done)
				continue
			}
			windows, err := c.measure(ctx, s, name, settle, c.Repeats)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			// An overloaded server may fall over, and that is a result.
			if err != nil {
				fmt.Fprintln(os.Stderr, err)
			}
			r.Full = append(r.Full, cell{Scenario: s, Server: name, Windows: windows})
		}
	}
	return nil
}

// compare finds a number of players that every server holds with CPU to spare, and measures all at that.
func (c *runCommand) compare(ctx context.Context, s scenario) ([]cell, error) {
	for players := c.Players; ; players -= playerStep {
		cells, fits, err := c.takeTurns(ctx, s.with(players))
		if fits || err != nil {
			return cells, err
		}
	}
}

// takeTurns starts each server afresh for each repeat, so that a slow minute of the machine falls on all alike.
func (c *runCommand) takeTurns(ctx context.Context, s scenario) (cells []cell, fits bool, err error) {
	for _, name := range c.servers(s, true) {
		cells = append(cells, cell{Scenario: s, Server: name})
	}
	for round := range c.Repeats {
		for i := range cells {
			windows, err := c.measure(ctx, s, cells[i].Server, c.Settle, 1)
			if err != nil {
				return nil, false, err
			}
			cells[i].Windows = append(cells[i].Windows, windows...)
			// Fewer players would not help if it is some other program that keeps a core busy.
			crowded := !cells[i].complete() || max(windows[0].ServerCPU, windows[0].LoadCPU) > busyLimit-busyMargin
			if round == 0 && s.Players > playerStep && crowded {
				return nil, false, nil
			}
		}
	}
	return cells, true, nil
}

// timeTick returns the times of a tick of 10,000 walkers in a benchmark of package room, as shares of the all-pairs baseline.
func (c *runCommand) timeTick(ctx context.Context, benchmark string) (ratios []float64, err error) {
	fmt.Fprintln(os.Stderr, "10,000 walkers without sockets:", benchmark)
	out, err := exec.CommandContext(ctx, "go", "test", "./room", "-run=^$", "-bench="+benchmark, "-benchtime=200x",
		"-count="+strconv.Itoa(c.Repeats), "-exec=taskset -c "+strconv.Itoa(c.ServerCore)).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("run Benchmark%s: %w\n%s", benchmark, err, out)
	}
	for _, match := range regexp.MustCompile(`(\S+) x-allpairs`).FindAllStringSubmatch(string(out), -1) {
		ratio, err := strconv.ParseFloat(match[1], 64)
		if err != nil {
			return nil, err
		}
		ratios = append(ratios, ratio)
	}
	return ratios, nil
}
