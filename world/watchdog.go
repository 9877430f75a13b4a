package world

import (
	"errors"
	"fmt"
	"time"
)

// watch reports a room whose code does not return. Go cannot stop that code, so
// the group's other rooms stand still too, and the world says that it is not ready.
func (w *VirtualWorld) watch() {
	type sighting struct {
		turn  uint64
		since time.Time
	}
	last := make([]sighting, len(w.groups))
	ticker := time.NewTicker(w.limits.HookTime / 5)
	defer ticker.Stop()
	for {
		select {
		case <-w.stop:
			return
		case <-ticker.C:
		}
		now := time.Now()
		for i, g := range w.groups {
			id, turn, running := g.Running()
			switch {
			case !running || turn != last[i].turn:
				last[i] = sighting{turn, now}
				if w.setStuck(g, nil) {
					w.log.Info().Int("group", i).Msg("the stuck room has returned")
				}
			case now.Sub(last[i].since) >= w.limits.HookTime:
				if w.setStuck(g, fmt.Errorf("room %q has been in game code for over limits.hook_time, %v", id, w.limits.HookTime)) {
					w.refusals.Add("room_stuck")
					w.log.Error().Str("room", id).Int("group", i).Str("stack", g.Stack()).Msg("a room is stuck in game code")
				}
			}
		}
	}
}

// setStuck reports whether the group has gone from running to stuck, or back.
func (w *VirtualWorld) setStuck(g *group, stuck error) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	changed := (g.stuck == nil) != (stuck == nil)
	g.stuck = stuck
	return changed
}

func (w *VirtualWorld) stuck() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, g := range w.groups {
		err = errors.Join(err, g.stuck)
	}
	return err
}
