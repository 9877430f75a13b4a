package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// maxMovers is how many rooms a node has frozen at once.
const maxMovers = 4

type (
	moveRequest struct {
		Room string `json:"room"`
		// Node is a name or an id, or empty for the least loaded.
		Node string `json:"node,omitempty"`
	}
	adoptRequest struct {
		Room     string `json:"room"`
		Revision uint64 `json:"revision"`
	}
)

// unmovable is the error of a room whose state no other node could take either.
type unmovable struct{ error }

// handOver is a live move: it freezes the room, stores it, and has the other node claim exactly that
// revision, in serveAdopt. The room is then either there, with its players sent after it, or running here again.
func (c *Router) handOver(ctx context.Context, r *persist.Room, to Node) error {
	// The move waits for its turn, and holds up the room's checkpoints until it ends.
	if err := c.movers.Acquire(ctx); err != nil {
		return err
	}
	defer c.movers.Release()
	move, err := r.BeginMove(ctx)
	if err != nil {
		return err
	}
	defer move.End()
	if err := c.CheckLease(); err != nil {
		return err
	}

	// The room stops ticking. Each pass is a player's seat, with the secret by which its client will resume.
	state, passes, err := r.Freeze(ctx)
	if live.HasCode(err, wire.Overloaded) {
		return err // The room is busy, and handOverWhenQuiet tries again.
	}
	if err != nil {
		return unmovable{err}
	}
	// A frozen room must not be left so because the caller has stopped waiting.
	ctx = c.rt.Life
	defer r.Thaw() // This does nothing once the room has gone.

	// The state is stored, with the other node named as its successor, and that node is asked to run it.
	revision, err := move.Offer(ctx, to.ID, state, passes)
	if err != nil {
		return err
	}
	_, refusal := methodAdopt.call(ctx, c, to.ID, adoptRequest{r.ID(), revision})
	if refusal == nil {
		// The room is dropped here with no hook, and the gateway redirects each client in seat.Left.
		move.Complete(to.URL)
		return nil
	}

	// The other node may have the room all the same, if only its reply was lost. Withdraw then sends the players after it.
	claimed, err := move.Withdraw(ctx)
	if claimed {
		return nil
	}
	if err != nil {
		c.rt.Go(func() { c.confirmLater(r) })
	}
	if live.HasCode(refusal, wire.Unreadable) {
		return refusal
	}
	return live.Temporary("node %s did not take room %q: %s", to.Name, r.ID(), room.AsError(refusal).Message)
}

// serveAdopt restores a room before it claims it, so that state which this node cannot run stays where it is.
func (c *Router) serveAdopt(ctx context.Context, q adoptRequest) (none, error) {
	lobby, err := c.readyLobby()
	if err != nil || c.CheckLease() != nil {
		return none{}, live.Temporary("the node is not ready")
	}
	offer, err := c.Store.ReadOffer(ctx, q.Room, q.Revision)
	if err != nil {
		return none{}, err
	}
	if _, known := c.types[offer.Type()]; !known {
		return none{}, room.Errorf(wire.Unreadable, "room type %s is missing there", offer.Type())
	}
	r, err := c.rooms.Add(offer.Type(), q.Room)
	if err != nil {
		return none{}, err
	}
	if err := r.Build(offer.Restore); err != nil {
		return none{}, err
	}
	if err := r.ClaimOffer(ctx, offer); err != nil {
		return none{}, err
	}
	c.resume(r, offer, lobby)
	c.rt.Counts.Add("moves_in")
	return none{}, nil
}

// resume starts a room whose offer has been claimed, and has the lobby hold its seats.
func (c *Router) resume(r *persist.Room, offer *persist.Offer, lobby Lobby) {
	r.Resume(offer.Passes, func(pass wire.Pass, seat *live.Seat) room.Occupant {
		return lobby.Adopt(pass, &Seat{Seat: seat, router: c, room: r})
	})
}

// confirmLater finds out, once the store is back, whether a move went through while the room went on here.
func (c *Router) confirmLater(r *persist.Room) {
	for c.rt.Sleep(c.rt.Life, persist.RetryPause) {
		if c.CheckLease() == nil && !live.IsTemporary(r.Confirm(c.rt.Life)) {
			return
		}
	}
}

// Move hands a running room, wherever it is, to the node with a name or id or, if that is empty, to the least loaded other.
func (c *Router) Move(ctx context.Context, id, node string) error {
	return callOwner(ctx, c, id, methodMove, moveRequest{id, node})
}

func (c *Router) serveMove(ctx context.Context, q moveRequest) (none, error) {
	r, err := c.ownRoom(ctx, q.Room)
	if err != nil {
		return none{}, err
	}
	return none{}, c.move(ctx, r, q.Node)
}

// move tries one node after another, the least loaded first.
func (c *Router) move(ctx context.Context, r *persist.Room, name string) error {
	err := room.Errorf(wire.NotAllowed, "there is no other node that takes rooms")
	if name != "" {
		err = room.Errorf(wire.NotAllowed, "there is no other node that takes rooms and is named %.80q", name)
	}
	takes := func(p *peer) bool { return !p.Draining && (name == "" || name == p.Name || name == p.ID) }
	candidates := c.member.peersWhere(func(p *peer) bool { return takes(p) && c.member.isHeard(p) })
	if len(c.member.peersWhere(takes)) > 0 {
		err = live.Temporary("no node that could take the room is being heard from")
	}
	for {
		to, found := c.member.leastLoaded(candidates, 1+r.Seats())
		if !found {
			return err
		}
		if err = c.handOverWhenQuiet(ctx, r, to); err == nil {
			c.rt.Counts.Add("moves_out")
			c.rt.Log.Debug().Str("room", r.ID()).Str("node", to.Name).Msg("room moved")
			return nil
		}
		c.rt.Counts.Add("move_failures")
		if cause, ok := errors.AsType[unmovable](err); ok {
			return cause.error
		}
		if ctx.Err() != nil || r.State() >= live.Closing {
			return err
		}
		candidates = slices.DeleteFunc(candidates, func(n Node) bool { return n.ID == to.ID })
	}
}

// handOverWhenQuiet waits for a moment at which the room has no job running and nobody on the way in or out.
func (c *Router) handOverWhenQuiet(ctx context.Context, r *persist.Room, to Node) error {
	defer r.Leaving.Store(false)
	began := c.rt.Elapsed()
	for {
		// Joins are let in every other second, or two rooms whose players are crossing would wait for each other.
		r.Leaving.Store((c.rt.Elapsed()-began)/time.Second%2 == 0)
		err := c.handOver(ctx, r, to)
		if !live.HasCode(err, wire.Overloaded) || !c.rt.Sleep(ctx, live.ShortPause) {
			return err
		}
	}
}

// StopTakingRooms makes the node unready for good.
func (c *Router) StopTakingRooms() {
	c.draining.Store(true)
	c.member.announce()
}

// Drain moves the node's rooms to others. It waits for those that cannot be moved to
// finish, and returns ctx's error if some are left. With no other node it returns at once.
func (c *Router) Drain(ctx context.Context) error {
	c.StopTakingRooms()
	ctx, cancel := context.WithCancel(ctx)
	var evacuations sched.WaitGroup
	defer evacuations.Wait(context.Background(), c.rt)
	defer cancel()
	begun := map[*persist.Room]bool{}
	for {
		rooms := c.rooms.All()
		if len(rooms) == 0 || !c.member.hasSuccessor() {
			return nil
		}
		for _, r := range rooms {
			if !begun[r] {
				begun[r] = true
				c.rt.Go(evacuations.Track(func() { c.evacuate(ctx, r) }))
			}
		}
		if !c.rt.Sleep(ctx, live.ShortPause) {
			return fmt.Errorf("%d rooms were neither moved nor finished: %w", len(rooms), errors.Join(ctx.Err(), c.rt.Life.Err()))
		}
	}
}

// evacuate keeps trying to move a room. One that cannot be moved is left to finish, which it has once it is empty.
func (c *Router) evacuate(ctx context.Context, r *persist.Room) {
	for tries := 0; ; tries++ {
		err := c.move(ctx, r, "")
		if err == nil || ctx.Err() != nil || r.State() >= live.Closing {
			return
		}
		if tries == 0 {
			c.rt.Log.Warn().Str("room", r.ID()).Str("error", room.AsError(err).Message).Msg("a room cannot be moved yet, and goes on here")
		}
		// Each attempt may freeze the room, so they get rarer.
		for range 4 << min(tries, 4) {
			r.Tell(func(d *room.Driver) {
				if r.Seats() == 0 && !live.IsTemporary(err) {
					d.Close(live.ShuttingDown())
				}
			})
			if !c.rt.Sleep(ctx, live.LongPause) || r.State() >= live.Closing {
				return
			}
		}
	}
}
