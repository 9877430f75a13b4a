package world

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/unexported"
)

// Stepper is only for package roomtest. It runs a lone world by hand, on
// a stepped clock, so that a seed replays it. Use it and its World from one goroutine.
type Stepper struct {
	World *VirtualWorld
	tasks *sched.Stepped
	// epoch is the same for all steppers.
	epoch time.Time
	// background is the jobs and checkpoints that the next step starts with.
	background []func()
}

// NewStepper makes the world. onFault, if set, is told of each panic or other mistake of game code.
func NewStepper(o Options, seed uint64, onFault func(error)) (*Stepper, error) {
	return newStepper(o, seed, onFault, 0)
}

func init() {
	unexported.NextStepper = func(last *Stepper, o Options, seed uint64, onFault func(error)) (*Stepper, error) {
		return newStepper(o, seed, onFault, last.World.rt.Now().Sub(last.epoch))
	}
}

// newStepper starts the world's clock so long after the epoch.
func newStepper(o Options, seed uint64, onFault func(error), elapsed time.Duration) (*Stepper, error) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	o.Config.Groups = max(1, o.Config.Groups)
	o.Config.KeepSeats = 0 // A game's tests see its hooks run at the close, whatever its config says.
	if o.Store == nil && o.NeedsStore() {
		o.Store = &document.Memory{}
	}
	s := &Stepper{tasks: sched.NewStepped(seed)}
	// A call that waits for the world, such as Do, moves it on as far as it must, short of a tick.
	s.tasks.Idle = func() bool { return s.drainMailboxes() || s.runBackground() }
	process := s.tasks.NewProcess()
	// A world that is started again with another seed does not see the same times again.
	s.epoch = process.Epoch
	process.Epoch = s.epoch.Add(elapsed + time.Duration(seed%1000)*time.Microsecond)
	w, err := newWorld(o, cluster.Alone(process), key)
	if err != nil {
		return nil, err
	}
	s.World = w
	w.rt.Parallel = nil // Everything runs on the caller's goroutine.
	w.rt.Background = func(work func()) { s.background = append(s.background, work) }
	if onFault != nil {
		w.rt.OnFault = onFault
	}
	return s, w.router.Start()
}

func (s *Stepper) drainMailboxes() (busy bool) {
	for _, g := range s.World.groups {
		busy = g.Drain() || busy
	}
	return busy
}

func (s *Stepper) runBackground() bool {
	work := s.background
	s.background = nil
	for _, f := range work {
		f()
	}
	return len(work) > 0
}

// Drain serves the groups' mailboxes until all are empty.
func (s *Stepper) Drain() {
	for s.tasks.Settle() || s.drainMailboxes() {
	}
}

// Step runs the jobs and checkpoints that have been started, and then for each group its mailbox, once, and a tick.
func (s *Stepper) Step() {
	s.runBackground()
	s.tasks.Advance(s.World.interval())
	if s.World.hasStore {
		// The store takes no time, however many turns of a mailbox its work needs.
		s.Drain()
	}
	for _, g := range s.World.groups {
		g.Drain()
		s.tasks.Settle()
		g.Tick()
		s.tasks.Settle()
	}
}

// Close is VirtualWorld.Close for a stepped world.
func (s *Stepper) Close() {
	ctx, cancel := s.World.rt.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_ = s.World.Close(ctx) // What cannot be saved has been logged.
	s.Drain()
}

// Reload replaces a room by one restored from its saved form, and returns that
// form. Its players' clients must then resume, as they would at another machine.
func (s *Stepper) Reload(id string) ([]byte, error) {
	s.runBackground()
	s.Drain()
	e := s.World.directory.Find(id)
	if e == nil || !e.IsOpen() {
		return nil, s.World.rt.NotFound(id)
	}
	return e.Reload(context.Background())
}
