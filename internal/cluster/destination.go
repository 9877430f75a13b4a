package cluster

import (
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// This file is the two joins whose room the server looks up: that of another player, and the one that the player last left.

// inRoom returns the join as one for a room that exists, without what would have chosen or created another.
func (j Join) inRoom(roomType, id string) Join {
	j.RoomType, j.ID, j.Create = roomType, id, wire.CreateNever
	j.Filter, j.Options, j.Private = nil, nil, false
	return j
}

// revealingCodes has the codes that a join may get before its room has agreed to it. Each would show where the other player is.
var revealingCodes = []string{
	wire.PlayerNotFound, wire.RoomNotFound, wire.WrongRoomType, wire.RoomClosed, wire.RoomFailed, wire.RoomUnavailable,
	wire.TooManyRooms, wire.Overloaded, wire.Shutdown, wire.Unreadable,
}

// reserveWith gives one answer whether the other player is offline, is elsewhere, or may not be joined.
func (c *Router) reserveWith(j Join) (*Seat, error) {
	config, known := c.types[j.RoomType]
	switch {
	case j.ID != "" || j.Back || j.Create == wire.CreateAlways || !wire.ValidName(j.With, wire.MaxPlayerID):
		return nil, c.rt.Refuse(wire.BadMessage, "with must be a player's id, and cannot go with id, back or create: always")
	case !known:
		return nil, c.rt.Refuse(wire.UnknownRoomType, "there is no room type %.80q", j.RoomType)
	case len(config.JoinWith) == 0:
		return nil, c.rt.Refuse(wire.NotAllowed, "room type %s does not set join_with", j.RoomType)
	}
	if err := c.checkBans(&j); err != nil {
		return nil, err
	}
	found, err := c.Exchange.Locate(c.rt.Life, []string{j.With})
	if err == nil && found[0].RoomType == j.RoomType && j.Identity.MayJoin(j.RoomType, found[0].Room) {
		seat, err := c.reserveOnNode(j.inRoom(j.RoomType, found[0].Room))
		if err == nil || !slices.Contains(revealingCodes, room.AsError(err).Code) {
			return seat, err
		}
	}
	return nil, c.rt.Refuse(wire.PlayerNotFound, "player %.80q is in no room of type %s that you may join", j.With, j.RoomType)
}

// reserveBack tries the room that the player last left. If there is none, or it refuses, the rest of the join applies.
func (c *Router) reserveBack(j Join) (*Seat, error) {
	var roomType, id string
	err := c.rt.Retry(c.rt.Life, func() (err error) {
		roomType, id, err = c.lastRoom(j.Identity.ID)
		return err
	})
	err = c.hideCause(err)
	if id != "" {
		back := j.inRoom(roomType, id)
		back.Spawn = ""
		var seat *Seat
		if seat, err = c.reserveOnNode(back); err == nil {
			return seat, nil
		}
	}
	// Trouble that will pass must not cost the player its place.
	if live.HasCode(err, wire.RoomUnavailable) || live.HasCode(err, wire.Overloaded) || live.HasCode(err, wire.Shutdown) {
		return nil, err
	}
	j.Back = false
	return c.reserveOnNode(j)
}

// lastRoom returns the last persistent room that the player was in, not counting instances, or "" if that no longer exists.
func (c *Router) lastRoom(player string) (roomType, id string, err error) {
	ctx := c.rt.Life
	preview, err := c.Store.PreviewRecord(ctx, player)
	if err != nil {
		return "", "", err
	}
	// A room that still holds the record, as after a crash, is later than any that the stored record lists.
	candidates := []string{preview.Custody().Room}
	if places := preview.Record.Places; len(places) > 0 {
		candidates = append(candidates, places[len(places)-1].Room)
	}
	for _, id := range candidates {
		if id == "" {
			continue
		}
		head, err := c.Store.Head(ctx, id)
		if err != nil {
			return "", "", err
		}
		if config := c.types[head.Type]; config.Persistent && !config.Instance {
			return head.Type, id, nil
		}
	}
	return "", "", nil
}
