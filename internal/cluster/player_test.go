//go:build unix

package cluster_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
)

type player struct {
	*client.Client
	t    *testing.T
	name string
	// durable is the highest count that the game has reported durable.
	durable      atomic.Int64
	joins, lefts atomic.Int64
}

func connect(t *testing.T, at *process, name string) (*player, error) {
	p := &player{t: t, name: name}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var err error
	p.Client, err = client.Connect(ctx, at.socket(), client.Options{Name: name, Transport: "websocket", OnEvent: func(e client.Event) {
		var count int64
		switch {
		case e.Kind == client.EventJoined:
			p.joins.Add(1)
		case e.Kind == client.EventLeft:
			p.lefts.Add(1)
		case e.Kind == client.EventMessage && e.Message.Decode(&count) == nil:
			p.durable.Store(max(count, p.durable.Load()))
		}
	}})
	if err == nil {
		t.Cleanup(p.Close)
	}
	return p, err
}

func (p *process) connect(name string) *player {
	p.rig.t.Helper()
	connected, err := connect(p.rig.t, p, name)
	must(p.rig.t, err)
	return connected
}

func (p *process) join(name, roomType, id string) *player {
	p.rig.t.Helper()
	joined := p.connect(name)
	must(p.rig.t, joined.join(roomType, client.JoinOptions{ID: id}))
	return joined
}

func (p *player) join(roomType string, o client.JoinOptions) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := p.Join(ctx, roomType, o)
	return err
}

func (p *player) request(name string, data, reply any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return p.Request(ctx, name, data, reply)
}

func (p *player) report() (r report) {
	p.t.Helper()
	must(p.t, p.request("report", nil, &r))
	return r
}

// reportOnce waits until the player can play, on a node that suits.
func (p *player) reportOnce(what string, suits func(report) bool) (r report) {
	p.t.Helper()
	until(p.t, what, func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		r = report{}
		return p.Request(ctx, "report", nil, &r) == nil && suits(r)
	})
	return r
}

// save counts once, and waits until that is durable.
func (p *player) save() (count int) {
	p.t.Helper()
	must(p.t, p.request("count", true, &count))
	until(p.t, "a durable save", func() bool { return p.durable.Load() >= int64(count) })
	return count
}

func each(n int, f func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { f(i) })
	}
	all.Wait()
}

// crowd seats n players at once, the i-th through the node and in the room that where names.
func crowd(t *testing.T, n int, where func(i int) (at *process, roomType, id string)) []*player {
	t.Helper()
	players := make([]*player, n)
	each(n, func(i int) {
		at, roomType, id := where(i)
		p, err := connect(t, at, fmt.Sprint("player-", i))
		if err == nil {
			err = p.join(roomType, client.JoinOptions{ID: id})
		}
		if players[i] = p; err != nil {
			t.Errorf("%s: %v", p.name, err)
		}
	})
	if t.Failed() {
		t.FailNow()
	}
	return players
}

// keepCounting has every player count without a break, and fails the test if a command is refused, lost or
// doubled, or a seat ends. The function that it returns stops them, and gives the longest wait for an answer.
func keepCounting(t *testing.T, players []*player) (stop func() (longest time.Duration, commands int)) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	waits, counts := make([]time.Duration, len(players)), make([]int, len(players))
	for i, p := range players {
		running.Go(func() {
			for last := time.Now(); !stopped.Load(); last = time.Now() {
				var count int
				counts[i]++
				if err := p.request("count", false, &count); err != nil || count != counts[i] {
					t.Errorf("%s counted to %d with its command %d: %v", p.name, count, counts[i], err)
					return
				}
				waits[i] = max(waits[i], time.Since(last))
			}
		})
	}
	stop = func() (longest time.Duration, commands int) {
		stopped.Store(true)
		running.Wait()
		for i, p := range players {
			longest, commands = max(longest, waits[i]), commands+counts[i]
			if joins, lefts := p.joins.Load(), p.lefts.Load(); joins != 1 || lefts != 0 {
				t.Errorf("%s joined %d times and left %d", p.name, joins, lefts)
			}
		}
		return longest, commands
	}
	t.Cleanup(func() {
		stopped.Store(true)
		for _, p := range players {
			p.Close()
		}
		running.Wait()
	})
	return stop
}
