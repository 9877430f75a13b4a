// Package roomgroup runs rooms on one goroutine, in fixed steps. It is only
// for the runtime: a game need not touch it.
package roomgroup

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/metrics"
)

// Room is what a group steps. A *room.Driver is one.
type Room interface {
	Step()
	Closed() bool
}

// mailboxSize is where TryPost starts to refuse.
const mailboxSize = 16384

// RoomGroup owns some rooms and a mailbox. Add, Drain and Tick belong to the
// group's goroutine: that of Run or, to step by hand, the caller's. The rest is safe from any.
type RoomGroup struct {
	interval time.Duration
	rooms    []member
	spare    []task

	mu      sync.Mutex
	mailbox []task
	stopped bool
	wake    chan struct{}

	// running names the room whose code has the goroutine, and turn counts how often that has changed.
	running   atomic.Pointer[string]
	turn      atomic.Uint64
	goroutine atomic.Pointer[string]

	ticks, skipped, refused atomic.Uint64
	load                    atomic.Uint64 // the bits of a float64
	overruns                atomic.Uint64
	times                   *metrics.Histogram
}

type member struct {
	id   *string
	room Room
}

type task struct {
	room string
	run  func()
}

// New returns a group that ticks once per interval when it is Run.
func New(interval time.Duration) *RoomGroup {
	times := metrics.NewHistogram(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 16, 25, 33, 50, 100, 250, 1000)
	return &RoomGroup{interval: interval, wake: make(chan struct{}, 1), times: times}
}

// Add has a room stepped on every tick until it is closed.
func (g *RoomGroup) Add(id string, r Room) { g.rooms = append(g.rooms, member{&id, r}) }

// TryPost has f run on the group's goroutine, in order, on behalf of a room. It
// reports false, and counts that, if the mailbox is full or the group has stopped.
func (g *RoomGroup) TryPost(room string, f func()) bool { return g.post(task{room, f}, true) }

// Post is TryPost for what must not be lost and is bounded already: one step of
// each player's seat, and the outcomes of running jobs. It fails only if the group has stopped.
func (g *RoomGroup) Post(room string, f func()) bool { return g.post(task{room, f}, false) }

func (g *RoomGroup) post(t task, bounded bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped || bounded && len(g.mailbox) >= mailboxSize {
		g.refused.Add(1)
		return false
	}
	g.mailbox = append(g.mailbox, t)
	select {
	case g.wake <- struct{}{}:
	default:
	}
	return true
}

// Drain runs what is in the mailbox now, and reports whether there was anything.
func (g *RoomGroup) Drain() bool {
	g.mu.Lock()
	tasks := g.mailbox
	g.mailbox = g.spare
	g.mu.Unlock()
	for _, t := range tasks {
		g.enter(new(t.room))
		t.run()
	}
	g.enter(nil)
	clear(tasks)
	g.spare = tasks[:0]
	return len(tasks) > 0
}

// Tick steps every room once, oldest first.
func (g *RoomGroup) Tick() {
	for _, m := range g.rooms {
		g.enter(m.id)
		m.room.Step()
	}
	g.enter(nil)
	g.rooms = slices.DeleteFunc(g.rooms, func(m member) bool { return m.room.Closed() })
	g.ticks.Add(1)
}

func (g *RoomGroup) enter(room *string) {
	g.turn.Add(1)
	g.running.Store(room)
}
