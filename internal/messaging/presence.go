package messaging

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// A node that has a player announces only that its presence has changed. Each node that follows the player then asks.
// So announcements from two nodes need no order, and the answer after the last of them is the truth.

const (
	// maxShown is how many players one login may be shown, and one call may name.
	maxShown = 500
	// maxLookups is how many players a node looks up at once for their followers, and how many one call of Locate does.
	maxLookups = 64
	// An announcement may be lost. So each recheck looks up so many players, out of those that have not been for staleAfter.
	recheckInterval = time.Second
	recheckSize     = 100
	staleAfter      = time.Minute
)

// follower is a feed or a room.
type follower interface {
	// tell is called with x.mu held, perhaps with nothing new.
	tell(wire.Presence)
}

// followed is a player whose presence something on this node wants.
type followed struct {
	id            string
	stopListening func()
	followers     []follower

	// presence is the zero value until it is known. node is where the player then was, if anywhere.
	presence wire.Presence
	node     string
	// staleAt is when the player should be looked up again, if nothing is announced.
	staleAt time.Duration
	// looking says that a lookup is under way, and changed that another must follow it.
	looking, changed bool
}

// Locate returns where each player is, in the order given.
func (x *Exchange) Locate(ctx context.Context, playerIDs []string) ([]room.Presence, error) {
	if err := x.checkPlayerIDs(playerIDs); err != nil {
		return nil, err
	}
	found, failures := make([]room.Presence, len(playerIDs)), make([]error, len(playerIDs))
	sched.Each(x.rt, playerIDs, maxLookups, func(i int, id string) {
		var answer reply
		answer, failures[i] = x.locate(ctx, id)
		found[i] = room.Presence(answer.Presence)
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	return found, nil
}

func (x *Exchange) checkPlayerIDs(ids []string) error {
	if len(ids) > maxShown {
		return x.rt.Refuse(wire.TooLarge, "%d players are named, and one call takes %d", len(ids), maxShown)
	}
	for _, id := range ids {
		if err := x.checkPlayerID(id); err != nil {
			return err
		}
	}
	return nil
}

func (x *Exchange) locate(ctx context.Context, id string) (reply, error) {
	answer, err := x.askPlayer(ctx, id, request{Locate: true})
	if errors.Is(err, ErrNobody) {
		return reply{Presence: wire.Presence{Player: id}}, nil
	}
	return answer, err
}

// announce has a player looked up by every node that follows it. The caller must hold x.mu.
func (x *Exchange) announce(id string) {
	x.tellOthers(subject(presenceSubjects, id), request{})
	if target := x.followed[id]; target != nil {
		x.refresh(target)
	}
}

// The caller must hold x.mu.
func (x *Exchange) follow(id string, f follower) {
	target := x.followed[id]
	if target == nil {
		target = &followed{id: id}
		target.stopListening = x.listen(subject(presenceSubjects, id), func(request) *reply {
			x.refresh(target)
			return nil
		})
		x.followed[id] = target
		x.refresh(target)
	}
	target.followers = append(target.followers, f)
	if target.presence.Player != "" {
		f.tell(target.presence)
	}
	if !x.rechecking && x.node.Bus != nil {
		x.rechecking = true
		x.rt.After(recheckInterval, x.recheck)
	}
}

// The caller must hold x.mu.
func (x *Exchange) unfollow(id string, f follower) {
	target := x.followed[id]
	target.followers = slices.DeleteFunc(target.followers, func(other follower) bool { return other == f })
	if len(target.followers) == 0 {
		target.stopListening()
		delete(x.followed, id)
	}
}

// refresh has a player looked up, after any lookup that is under way. The caller must hold x.mu.
func (x *Exchange) refresh(target *followed) {
	if target.looking {
		target.changed = true
		return
	}
	target.looking = true
	x.rt.Go(func() { x.lookUp(target) })
}

func (x *Exchange) lookUp(target *followed) {
	if x.lookups.Acquire(x.rt.Life) != nil {
		return
	}
	answer, err := x.locate(x.rt.Life, target.id)
	x.lookups.Release()

	x.mu.Lock()
	defer x.mu.Unlock()
	target.staleAt = x.rt.Elapsed()
	if err == nil {
		target.presence, target.node, target.staleAt = answer.Presence, answer.Node, x.rt.Elapsed()+staleAfter
		for _, f := range target.followers {
			f.tell(target.presence)
		}
	}
	again := target.changed && len(target.followers) > 0
	target.looking, target.changed = false, false
	if again {
		x.refresh(target)
	}
}

// recheck looks up the players of any node that has fallen silent, since that announces nothing, and some that are stale.
func (x *Exchange) recheck() {
	alive := map[string]bool{"": true, x.node.ID: true}
	for _, id := range x.node.Peers() {
		alive[id] = true
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	var orphaned, stale []*followed
	for _, target := range x.followed {
		switch {
		case target.looking:
		case !alive[target.node]:
			orphaned = append(orphaned, target)
		case target.staleAt <= x.rt.Elapsed():
			stale = append(stale, target)
		}
	}
	oldestFirst := func(a, b *followed) int { return cmp.Or(cmp.Compare(a.staleAt, b.staleAt), cmp.Compare(a.id, b.id)) }
	slices.SortFunc(orphaned, oldestFirst)
	slices.SortFunc(stale, oldestFirst)
	for _, target := range append(orphaned, stale[:min(len(stale), recheckSize)]...) {
		x.refresh(target)
	}
	x.rechecking = len(x.followed) > 0 && x.rt.Life.Err() == nil
	if x.rechecking {
		x.rt.After(recheckInterval, x.recheck)
	}
}

// tell adds a player's presence to the feed, if it is news. What does not fit is looked up again when there is room.
func (f *feed) tell(presence wire.Presence) {
	if f.Shown[presence.Player] == presence {
		return
	}
	it := item{Text: wire.Control(wire.TypePresence, 0, presence)}
	if !f.fits(it) {
		f.behind = true
		return
	}
	f.Shown[presence.Player] = presence
	f.add(it)
}

// The caller must hold x.mu.
func (x *Exchange) catchUpOnPresence(f *feed) {
	f.behind = false
	for _, id := range slices.Sorted(maps.Keys(f.Shown)) {
		if known := x.followed[id].presence; known.Player != "" {
			f.tell(known)
		}
	}
}

// The caller must hold x.mu.
func (x *Exchange) show(f *feed, ids []string) error {
	for _, id := range ids {
		if _, shown := f.Shown[id]; shown {
			continue
		}
		if len(f.Shown) >= maxShown {
			return x.rt.Refuse(wire.TooLarge, "the player is shown the limit of %d others", maxShown)
		}
		f.Shown[id] = wire.Presence{}
		x.follow(id, f)
	}
	return nil
}

// hide leaves the client believing that the players are offline, so that it keeps no room of theirs. The caller must hold x.mu.
func (x *Exchange) hide(f *feed, ids []string) {
	for _, id := range ids {
		last, shown := f.Shown[id]
		if !shown {
			continue
		}
		if last.Online {
			// There is at most one of these for each that has fitted.
			f.add(item{Text: wire.Control(wire.TypePresence, 0, wire.Presence{Player: id})})
		}
		delete(f.Shown, id)
		x.unfollow(id, f)
	}
}
