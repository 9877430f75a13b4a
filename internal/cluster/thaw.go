package cluster

import (
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// thaw is a lone server's taking up of the rooms that the last one froze. They are restored first, claimed once
// the start rooms have opened, and resumed when there is a lobby. So a server that fails to start leaves them to the next.
type thaw struct {
	list *persist.Restart
	// expired says that the seats are no longer kept.
	expired bool
	rooms   []*thawingRoom
}

// thawingRoom is Opening, so that what is sent to it waits.
type thawingRoom struct {
	*persist.Room
	offer *persist.Offer
}

// restoreFrozen builds the frozen rooms. One that it cannot is left as a crash would have left it.
func (c *Router) restoreFrozen() {
	var list *persist.Restart
	err := c.rt.Retry(c.rt.Life, func() (err error) {
		list, err = c.Store.ReadRestart(c.rt.Life)
		return err
	})
	if err != nil {
		c.rt.Log.Error().Str("error", room.AsError(err).Message).Msg("any rooms that the last server froze count as crashed")
	}
	if list == nil {
		return
	}
	t := &thaw{list: list, expired: list.Expired(c.rt.Now())}
	// All rooms and logins are listed before any Restore hook runs, so that those can reach them.
	t.rooms = c.listFrozen(list)
	if err := c.Exchange.Thaw(list.Messaging, t.keptSeats()); err != nil {
		c.rt.Log.Error().Err(err).Msg("the whispers and channel messages that the last server left cannot be read")
	}
	c.thawEach(t, func(r *thawingRoom) error { return r.Build(r.offer.Restore) })
	c.thaw.Store(t)
}

func (c *Router) listFrozen(list *persist.Restart) (rooms []*thawingRoom) {
	offers := make([]*persist.Offer, len(list.Rooms))
	sched.Each(c.rt, list.Rooms, maxRoomsAtOnce, func(i int, id string) {
		var err error
		if offers[i], err = c.Store.ReadFrozen(c.rt.Life, list, id); err != nil {
			c.reportCrashed(id, err)
		}
	})
	for i, id := range list.Rooms {
		offer := offers[i]
		if offer == nil {
			continue
		}
		if startType := c.Store.StartTypes()[id]; startType != "" && startType != offer.Type() {
			c.reportCrashed(id, room.Errorf(wire.WrongRoomType, "it is of room type %s, and %s lists it under start", offer.Type(), startType))
			continue
		}
		r, err := c.rooms.Add(offer.Type(), id)
		if err != nil {
			c.reportCrashed(id, err)
			continue
		}
		rooms = append(rooms, &thawingRoom{r, offer})
	}
	return rooms
}

func (t *thaw) keptSeats() (passes []wire.Pass) {
	if t.expired {
		return nil
	}
	for _, r := range t.rooms {
		passes = append(passes, r.offer.Passes...)
	}
	return passes
}

func (c *Router) reportCrashed(id string, cause error) {
	c.rt.Log.Error().Str("room", id).Str("error", room.AsError(cause).Message).Msg("a frozen room cannot be taken up, and counts as crashed")
}

// thawEach takes a step for every room. One for which it fails must have closed, and is dropped.
func (c *Router) thawEach(t *thaw, step func(*thawingRoom) error) {
	sched.Each(c.rt, t.rooms, maxRoomsAtOnce, func(i int, r *thawingRoom) {
		err := step(r)
		if err == nil {
			return
		}
		c.reportCrashed(r.ID(), err)
		for _, pass := range r.offer.Passes {
			c.Exchange.End(pass)
		}
		_ = c.rt.Wait(c.rt.Life, r.Gone()) // Only then can its id be opened again.
		t.rooms[i] = nil
	})
	t.rooms = withoutNil(t.rooms)
}

// claimFrozen makes the rooms this node's before any of them ticks, so that none can thaw twice.
func (c *Router) claimFrozen() {
	t := c.thaw.Load()
	if t == nil {
		return
	}
	c.thawEach(t, func(r *thawingRoom) error {
		ctx, cancel := c.rt.WithTimeout(c.rt.Life, c.rt.RetryTime)
		defer cancel()
		err := r.ClaimOffer(ctx, r.offer)
		if err != nil {
			c.Supervise(r.ID(), live.NeverOpened)
		}
		return err
	})
	err := c.rt.Retry(c.rt.Life, func() error { return c.Store.EndRestart(c.rt.Life, t.list) })
	if err != nil {
		c.rt.Log.Error().Str("error", room.AsError(err).Message).Msg("the list of frozen rooms cannot be erased")
	}
}

// isThawing reports whether a room waits for resumeFrozen.
func (c *Router) isThawing(id string) bool {
	r := c.rooms.Find(id)
	return r != nil && r.State() == live.Opening && c.thaw.Load() != nil
}

// resumeFrozen starts the rooms, with their seats in the lobby or, if it is too late for that, with their leave hooks.
func (c *Router) resumeFrozen(lobby Lobby) {
	t := c.thaw.Swap(nil)
	if t == nil {
		return
	}
	sched.Each(c.rt, t.rooms, maxRoomsAtOnce, func(_ int, r *thawingRoom) {
		if t.expired {
			r.ResumeEmpty(r.offer.Passes)
		} else {
			c.resume(r.Room, r.offer, lobby)
		}
	})
	c.rt.Counts.AddN("rooms_thawed", len(t.rooms))
	if t.expired {
		c.rt.Log.Warn().Int("rooms", len(t.rooms)).Msg("took up the frozen rooms after world.keep_seats had passed, so their players have left")
		return
	}
	c.rt.Log.Info().Int("rooms", len(t.rooms)).Int("seats", len(t.keptSeats())).Msg("took up the frozen rooms")
}

// abandonThawing drops the rooms that were never resumed, when the world closes.
func (c *Router) abandonThawing() {
	if t := c.thaw.Swap(nil); t != nil {
		for _, r := range t.rooms {
			r.Disown(c.rt.Life)
		}
	}
}
