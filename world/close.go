package world

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
)

const (
	// jobGrace is how long a closing world lets jobs run before it ends their context.
	jobGrace = 5 * time.Second
	// postGrace is how long it waits for the posts of leave and close hooks.
	postGrace = 2 * time.Second
)

// Close makes every player leave with the reason "shutdown", closes every room, and waits for running jobs
// and last checkpoints. If ctx ends first, as when game code is stuck or the store is away, it returns that error.
// With Config.KeepSeats, it first freezes into the store every room that it can, and those run no hook.
func (w *VirtualWorld) Close(ctx context.Context) error {
	w.closing.Do(func() {
		if w.config.KeepSeats == 0 {
			w.directory.Close()
		}
		w.router.StopTakingRooms()
		w.rt.Go(w.shutDown)
	})
	if err := w.rt.Wait(ctx, w.done); err != nil {
		err = errors.Join(err, live.Stuck(w.groups...), w.unsaved())
		w.rt.CancelJobs()
		w.rt.End()
		return err
	}
	return w.unsaved()
}

func (w *VirtualWorld) shutDown() {
	w.router.FreezeRooms(w.config.KeepSeats)

	// Start rooms close last, since they are where the other rooms' hooks post to.
	var closing sched.WaitGroup
	for _, last := range []bool{false, true} {
		due := func(id string) bool { return last || w.router.Store.StartTypes()[id] == "" }
		w.router.RefusePosts(due)
		for _, r := range w.directory.All() {
			if due(r.ID()) {
				r.ShutDown(closing.Track(func() {}))
			}
		}
		grace, cancel := w.rt.WithTimeout(w.rt.Life, postGrace)
		closing.Wait(grace, w.rt)
		w.router.FlushOutgoing(grace)
		cancel()
	}
	forever := context.Background()
	closing.Wait(forever, w.rt)

	grace, cancel := w.rt.WithTimeout(w.rt.Life, jobGrace)
	defer cancel()
	w.rt.Jobs.Wait(grace, w.rt)
	w.rt.CancelJobs()
	w.rt.Jobs.Wait(forever, w.rt)
	w.finishing.Wait(forever, w.rt)

	w.router.Bans.Flush()
	w.rt.End()
	w.router.Wait()
	close(w.stop)
	w.running.Wait(forever, w.rt)
	close(w.done)
}

// noteUnsaved keeps the first room whose last state is lost at a shutdown.
func (w *VirtualWorld) noteUnsaved(id string, cause error) {
	w.lost.CompareAndSwap(nil, new(fmt.Errorf("the last state of room %q was not saved: %w", id, cause)))
}

func (w *VirtualWorld) unsaved() error {
	if ids := w.directory.closingIDs(); len(ids) > 0 {
		return fmt.Errorf("the store has not taken the last state of %d rooms, such as %q", len(ids), ids[0])
	}
	if lost := w.lost.Load(); lost != nil {
		return *lost
	}
	return nil
}
