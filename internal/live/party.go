package live

import "github.com/vicinity-runtime/vicinity/room"

// PartyOccupant is a room.Occupant that can be transferred together with others of its kind.
type PartyOccupant interface {
	// TransferParty is Transfer for all the occupants, of which this is one, and reports whether they can go together.
	// Seat.Leave of each must follow, or else one Seat.TransferFailed of any. It must not block.
	TransferParty(occupants []room.Occupant, applicants []room.Applicant) bool
}

func (l seatOccupant) TransferParty(occupants []room.Occupant, applicants []room.Applicant) bool {
	holders := make([]room.Occupant, len(occupants))
	for i, occupant := range occupants {
		holders[i] = occupant.(seatOccupant).seat.occupant
	}
	first, ok := l.seat.occupant.(PartyOccupant)
	return ok && first.TransferParty(holders, applicants)
}
