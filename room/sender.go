package room

import (
	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/sync"
)

// This file spreads the sending of a tick over several cores. By then the hooks have run, and the room is
// only read: Room.send may change nothing but its player and its sender.

const (
	// minParallelPlayers is the fewest players whose sending takes much longer than waking another core does.
	minParallelPlayers = 512
	// A part has at least playersPerPart, and there are at most maxParts. Several for each core even out their work.
	playersPerPart = 128
	maxParts       = 64
)

// sender is the space in which frames and datagrams are built, for one player after another.
type sender struct {
	frame    []byte
	entering []aoi.Entity
	// scratch is nil in the room's own sender, whose watchers may use any.
	scratch *sync.Scratch
	// later are the players who need more than a sender may do: a first frame, or to be dropped.
	later []*Player
	// Two cores must not write to one cache line.
	_ [64]byte
}

// sendAll gives every player its frame, snapshot and crowd. Each gets the same bytes however the work is spread.
func (r *Room) sendAll(changed []*Entity) {
	if r.parallel == nil || len(r.players) < minParallelPlayers {
		r.encodedAhead = false
		r.sendTo(r.players, &r.sender)
		r.sendLater(&r.sender)
		return
	}
	r.encodeAhead(changed)
	parts := min(len(r.players)/playersPerPart, maxParts)
	for len(r.senders) < parts {
		r.senders = append(r.senders, &sender{scratch: sync.NewScratch()})
	}
	r.parallel(parts, func(part int) {
		r.sendTo(r.players[part*len(r.players)/parts:(part+1)*len(r.players)/parts], r.senders[part])
	})
	for _, s := range r.senders[:parts] {
		r.sendLater(s)
	}
}

// encodeAhead does the encoding that is otherwise left to whoever first needs it, since senders cannot share that.
func (r *Room) encodeAhead(changed []*Entity) {
	everything := !r.encodedAhead
	if everything {
		changed = r.entities
	}
	r.encodedAhead = true
	for _, e := range changed {
		r.table.EncodeAhead(uint32(e.index))
		if everything || e.propsTouched {
			e.props.whole()
		}
	}
}

func (r *Room) sendTo(players []*Player, s *sender) {
	for _, p := range players {
		r.send(p, s)
	}
}

// sendLater deals with the players whom a sender has put aside. It runs on the room's own goroutine.
func (r *Room) sendLater(s *sender) {
	for _, p := range s.later {
		if !p.fresh {
			r.dropUnresponsive(p)
			continue
		}
		r.sendFirstFrame(p)
		if !p.fresh {
			r.sendDatagrams(p)
		}
	}
	clear(s.later)
	s.later = s.later[:0]
}
