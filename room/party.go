package room

import (
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// maxParty is how many players one TransferParty may send.
const maxParty = 100

// partyOccupant is an Occupant that can ask for seats together with others.
type partyOccupant interface {
	// TransferParty is Transfer for all the occupants, of which this is one, and reports whether they can go together.
	// Driver.Leave of each must follow, or else one Driver.TransferFailed of any.
	TransferParty(occupants []Occupant, applicants []Applicant) bool
}

// TransferParty is [Player.Transfer] for up to 100 players of this room, who go to one room together or not at all.
//
// Nobody leaves until each has a seat there. If one is refused, or leaves or is kicked before then, the others stay,
// and the TransferFailed hook runs for each. If one is nil, has left or is being transferred already, TransferParty
// does nothing and returns an error with the code "player_not_found".
func (r *Room) TransferParty(party []*Player, to Destination) error {
	if len(party) == 0 {
		return nil
	}
	if len(party) > maxParty {
		return r.fault("TransferParty: %w", r.refuse(wire.TooLarge, "the party has %d players, and the limit is %d", len(party), maxParty))
	}
	occupants := make([]Occupant, len(party))
	applicants := make([]Applicant, len(party))
	for i, p := range party {
		switch {
		case p == nil:
			return r.refuse(wire.PlayerNotFound, "a member of the party is not in the room")
		case p.room != r || slices.Contains(party[:i], p):
			return r.fault("TransferParty: player %q is of another room, or is listed twice", p.ID())
		case p.status == reserved || p == r.departing:
			return r.fault("TransferParty: player %q cannot be transferred from Admit or Leave", p.ID())
		case !p.canBeTransferred():
			return r.refuse(wire.PlayerNotFound, "player %q has left, or is on the way to another room", p.ID())
		}
		applicant, err := p.applicantFor(to)
		if err != nil {
			return r.fault("TransferParty: %w", err)
		}
		occupants[i], applicants[i] = p.occupant, applicant
	}
	first, ok := occupants[0].(partyOccupant)
	if !ok || !first.TransferParty(occupants, applicants) {
		return r.fault("TransferParty: the players are not connected through a server")
	}
	party = slices.Clone(party)
	for _, p := range party {
		p.transferring, p.party = true, party
	}
	return nil
}
