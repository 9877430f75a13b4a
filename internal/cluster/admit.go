package cluster

import (
	"context"
	"strings"
	"sync"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// admit is a join on the node that Reserve has picked. It finds a seat, and makes as
// sure as it can that the player's record will load, while the player can still stay where it is.
func (c *Router) admit(ctx context.Context, j Join) (*Seat, error) {
	if err := c.CheckLease(); err != nil {
		return nil, err
	}
	if err := c.checkAdmit(&j); err != nil {
		return nil, err
	}
	if !c.types[j.RoomType].Persistent {
		return c.findSeat(ctx, &j)
	}
	previews := make([]persist.Preview, j.Size())
	err := c.eachMember(&j, func(i int, member *Join) (err error) {
		previews[i], err = c.previewRecord(ctx, member)
		member.RecordVersion = max(member.RecordVersion, previews[i].Record.Version)
		return err
	})
	if err != nil {
		return nil, err
	}
	seat, err := c.findSeat(ctx, &j)
	if err != nil {
		return nil, err
	}
	seats := seat.Members()
	err = c.eachMember(&j, func(i int, member *Join) error { return c.checkRecord(ctx, member, seats[i], previews[i]) })
	if err != nil {
		seat.LeaveAll(room.AsError(err))
		return nil, err
	}
	return seat, nil
}

// maxAttempts bounds the rooms that one join tries, when they fill, lock or close just ahead of it.
const maxAttempts = 8

// findSeat has the directory choose a room, opens it if it is new, and asks it.
func (c *Router) findSeat(ctx context.Context, j *Join) (*Seat, error) {
	var tried []*persist.Room
	for {
		r, intent, err := c.rooms.Choose(j, tried)
		if err != nil {
			return nil, err
		}
		if intent != nil {
			build, permanent, err := r.Claim(ctx, *intent)
			if err != nil {
				return nil, err
			}
			r.Open(build)
			return c.askRoom(ctx, r, j, !permanent)
		}
		seat, err := c.askRoom(ctx, r, j, false)
		tried = append(tried, r)
		if err == nil || !anotherRoomMayDo(r, j, err) || len(tried) == maxAttempts {
			return seat, err
		}
	}
}

// askRoom runs the admit hook and keeps a seat. A disposable room was opened for this join, and closes if it refuses it and has nobody else.
func (c *Router) askRoom(ctx context.Context, r *persist.Room, j *Join, disposable bool) (seat *Seat, err error) {
	decided := sync.OnceFunc(func() { r.Pending.Add(-j.Size()) })
	defer decided()
	err = r.Call(ctx, func(d *room.Driver) error {
		players, err := reserveAll(d, j)
		decided()
		if err == nil {
			seat = &Seat{Seat: r.NewSeat(players[0]), router: c, room: r}
			for _, player := range players[1:] {
				seat.companions = append(seat.companions, &Seat{Seat: r.NewSeat(player), router: c, room: r})
			}
		} else if disposable && r.Pending.Load() == 0 && r.Seats() == 0 {
			r.DiscardIfUnused()
			d.Close(&room.Error{Code: wire.RoomClosed, Message: "the join that opened the room was refused"})
		}
		return err
	})
	return seat, err
}

// anotherRoomMayDo reports whether the room that refused has just gone or, when any room will do, has no seat after all.
func anotherRoomMayDo(r *persist.Room, j *Join, refusal error) bool {
	code := room.AsError(refusal).Code
	gone := r.State() >= live.Closing && code != wire.RoomFailed
	noSeat := j.ID == "" && (code == wire.RoomFull || code == wire.RoomLocked || code == wire.AlreadyJoined)
	return gone || noSeat
}

// previewRecord reads the player's record without taking it. If the player would give up a seat for this join, and a closed room
// holds the record, it has that room release the record now: the room may fail to open, and the player can then still stay.
func (c *Router) previewRecord(ctx context.Context, j *Join) (persist.Preview, error) {
	preview, err := c.Store.PreviewRecord(ctx, j.Identity.ID)
	if err != nil || !j.hasSeatToLose() {
		return preview, err
	}
	held := preview.Custody()
	if held.Room == "" {
		return preview, nil
	}
	if at, err := c.locate(ctx, held.Room); at.open || err != nil {
		return preview, err
	}
	if err := c.Recall(ctx, held, false); err != nil {
		return preview, err
	}
	return c.Store.PreviewRecord(ctx, j.Identity.ID)
}

// checkRecord holds new guests to their quota. For a player who has a seat to lose, it rehearses loading the record.
func (c *Router) checkRecord(ctx context.Context, j *Join, reserved *Seat, preview persist.Preview) error {
	newGuest := preview.IsNew() && strings.HasPrefix(j.Identity.ID, wire.GuestMark)
	if newGuest && !c.newGuests.Take(j.Address, c.rt.Elapsed()) {
		return c.rt.Refuse(wire.RateLimited, "your address has had limits.new_guests_per_address, %d in an hour", c.newGuests.Limit)
	}
	if !j.hasSeatToLose() {
		return nil
	}
	if err := reserved.Do(func(d *room.Driver, p *room.Player) error { return d.Load(p, preview.Record) }); err != nil {
		return err
	}
	return preview.CheckWritable(ctx)
}

// checkAdmit holds a join to its room type's admit. An Admit hook would come too late, since
// by then the join has created its room, and a persistent one would stay in the store.
func (c *Router) checkAdmit(j *Join) error {
	who := c.types[j.RoomType].Admit
	for _, member := range j.members() {
		if !who.IsZero() && !who.AllowsIdentity(member.Identity) {
			return c.rt.Refuse(wire.NotAllowed, "admit of room type %s is %v, which does not allow this player", j.RoomType, who)
		}
	}
	return nil
}
