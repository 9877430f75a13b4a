//go:build unix

package cluster_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
)

func TestRollingRestartOntoANewVersionLosesNoPlayerAndNoCommand(t *testing.T) {
	r := newRig(t, 1)
	nodes := r.nodes("a", "b", "c")
	perRoom := size(3, 50)
	where := func(i int) (*process, string, string) {
		room := i / perRoom
		return nodes[room/2], []string{"market", "match"}[room%2], fmt.Sprint("room-", room)
	}
	for room := range 6 {
		at, roomType, id := where(room * perRoom)
		at.do("add", roomType, id)
	}
	players := crowd(t, 6*perRoom, where)
	var before []report
	for room := range 6 {
		before = append(before, players[room*perRoom].reportOnce("a timer", func(r report) bool { return r.State.Beats1 > 0 }))
	}
	stop := keepCounting(t, players)
	for _, n := range nodes {
		n.stop()
		n.restart(2)
		r.meet(nodes)
	}
	longest, commands := stop()
	t.Logf("%d players, %d commands; the longest wait for an answer was %v (target: under 1s)", len(players), commands, longest)
	for room, was := range before {
		now := players[room*perRoom].report()
		s := now.State
		if now.Version != 2 || now.Players != perRoom || s.Birth != was.State.Birth || s.Moves == 0 ||
			s.Joins != perRoom || s.Leaves+s.Drops != 0 || s.Beats1 != 0 || s.Beats2 <= was.State.Beats1 {
			t.Errorf("room %d was %+v, and is %+v", room, was, now)
		}
	}
}

func TestMoveWaitsForJobsAndAFailedOneLeavesTheRoomRunning(t *testing.T) {
	r := newRig(t, 1)
	old, next := r.node("old", 1), r.node("next", 2)
	r.meet([]*process{old, next})
	ada := old.connect("ada")
	old.do("add", "match", "game")
	must(t, ada.join("match", client.JoinOptions{ID: "game"}))
	stop := keepCounting(t, []*player{ada})

	must(t, ada.request("work", 500*time.Millisecond, nil))
	next.do("move", "game", "next")
	if r := ada.reportOnce("the job's outcome", func(r report) bool { return len(r.State.Letters) > 0 }); r.Node != "next" || !slices.Equal(r.State.Letters, []int{-1}) {
		t.Errorf("%+v", r)
	}
	// The old code cannot run the new state.
	if err := old.try(nil, "move", "game", "old"); !strings.Contains(fmt.Sprint(err), "saved by version 2") {
		t.Errorf("moving it back: %v", err)
	}
	if r := ada.report(); r.Node != "next" || r.State.Moves != 1 || old.nodeOf("game") != "next" {
		t.Errorf("%+v", r)
	}
	stop()
}

func TestPortalToCodeThatCannotReadTheRecordLeavesThePlayerWhereItWas(t *testing.T) {
	r := newRig(t, 1)
	old, next := r.node("old", 1), r.node("next", 2)
	r.meet([]*process{old, next})
	old.do("add", "market", "behind")
	next.do("add", "market", "ahead")
	ada := next.join("ada", "market", "ahead")
	must(t, ada.Send("portal", "behind", client.ToRoom()))
	if now := ada.report(); now.Node != "next" || now.State.Leaves != 0 {
		t.Errorf("%+v", now)
	}
	until(t, "the refusal", func() bool { return strings.Contains(next.log.String(), "transfer failed") })
}

func TestPlayersWhoComeAndGoDuringMovesLeaveNoSeatBehind(t *testing.T) {
	nodes := newRig(t, 1).nodes("a", "b")
	nodes[0].do("add", "market", "busy")
	players := crowd(t, 8, func(i int) (*process, string, string) { return nodes[i%2], "market", "busy" })
	moving, done := context.WithCancel(t.Context())
	go func() {
		defer done()
		for i := range size(8, 60) {
			if err := nodes[0].try(nil, "move", "busy", nodes[(i+1)%2].name); err != nil {
				t.Errorf("move %d: %v", i, err)
			}
			players[0].report()
		}
	}()
	each(len(players)-1, func(i int) {
		// A request that a redirect cuts short is made again.
		insist := func(f func() error) {
			for err := f(); err != nil && code(err) != "already_joined"; err = f() {
				if time.Sleep(50 * time.Millisecond); code(err) != "disconnected" {
					t.Errorf("%s: %v", players[i+1].name, err)
					return
				}
			}
		}
		for p := players[i+1]; ; {
			if insist(func() error { return p.Leave(t.Context()) }); moving.Err() != nil {
				return
			}
			time.Sleep(100 * time.Millisecond) // limits.control_rate
			insist(func() error { return p.join("market", client.JoinOptions{ID: "busy"}) })
		}
	})
	if r := players[0].report(); r.Players != 1 || r.State.Joins-r.State.Leaves != 1 {
		t.Errorf("%+v", r)
	}
}

func TestRoomThatCannotBeSavedIsLeftToFinish(t *testing.T) {
	r := newRig(t, 1)
	r.env = append(r.env, "VICINITY_CLUSTER_DRAIN_TIME=1h")
	nodes := r.nodes("a", "b", "c")
	var players []*player
	for _, n := range nodes[:2] {
		n.do("add", "unsavable", n.name)
		players = append(players, n.join("player-"+n.name, "unsavable", n.name))
		n.signal(syscall.SIGTERM)
		until(t, "the node to turn unready", func() bool { return n.try(nil, "readyz") != nil })
		until(t, "a failed move", func() bool { return n.count("move_failures") > 0 })
	}
	if r := nodes[0].join("newcomer", "match", "fresh").report(); r.Node != "c" {
		t.Errorf("a new room went to %s", r.Node)
	}
	if players[0].Room().ID != "a" || players[0].lefts.Load() != 0 {
		t.Error("the game was ended")
	}
	must(t, players[0].Leave(t.Context()))
	if nodes[0].wait(); !nodes[0].cmd.ProcessState.Success() {
		t.Errorf("after its room had finished, the node ended with %v", nodes[0].cmd.ProcessState)
	}
	nodes[1].signal(syscall.SIGTERM)
	if nodes[1].wait(); nodes[1].cmd.ProcessState.Success() {
		t.Error("a second signal must force the exit")
	}

	r.env = append(r.env, "VICINITY_CLUSTER_DRAIN_TIME=300ms")
	hasty := r.node("hasty", 1)
	hasty.do("add", "unsavable", "endless")
	hasty.join("stayer", "unsavable", "endless")
	if hasty.stop(); !strings.Contains(hasty.log.String(), "1 rooms were neither moved nor finished") {
		t.Error("the deadline was not reported")
	}
}
