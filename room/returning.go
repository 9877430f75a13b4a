package room

import (
	"maps"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// returnTime is how long a reopened room expects those who were in it when its server stopped.
const returnTime = 5 * time.Minute

// formerSeat is what a persistent room knew of a player whom it expects
// back. It is part of the room's checkpoint, and nothing in it is a client's word.
type formerSeat struct {
	Spectator bool         `json:"spectator,omitempty"`
	Carried   wire.Payload `json:"carried,omitzero"`
	// Until is the room's time after which the player is forgotten.
	Until time.Duration `json:"until"`
}

// Returning reports whether the player was in this persistent room when its server stopped, and has now joined it
// again. Such a player gets in even if the room is locked. The Admit hook still runs, and [Player.Carried] there
// returns what the player first arrived with.
func (p *Player) Returning() bool { return p.returned }

// expectBack remembers a player who is leaving because the server has stopped.
func (r *Room) expectBack(p *Player, reason *Error) {
	if !r.config.Persistent || reason.Code != wire.Shutdown && reason.Code != wire.Crashed {
		return
	}
	if r.returning == nil {
		r.returning = map[string]formerSeat{}
	}
	r.returning[p.ID()] = formerSeat{Spectator: p.Spectator(), Carried: p.arrival.Carried, Until: r.Now() + returnTime}
}

// expectedBack returns the players whom the room still expects back, by id.
func (r *Room) expectedBack() map[string]formerSeat {
	maps.DeleteFunc(r.returning, func(_ string, former formerSeat) bool { return r.Now() > former.Until })
	return r.returning
}

// markIfReturning marks an applicant whom the room expects back in the same role.
func (r *Room) markIfReturning(p *Player) {
	former, found := r.returning[p.ID()]
	if found && r.Now() <= former.Until && !p.arrival.Transferred && former.Spectator == p.Spectator() {
		p.returned, p.arrival.Carried = true, former.Carried
	}
}
