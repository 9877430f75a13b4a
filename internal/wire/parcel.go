package wire

// This file is what rooms send each other. No client sees it.

// Address is a room or, if Player is set, a player's record. The fields are those of room.Address.
type Address struct {
	Room   string `json:"room,omitempty"`
	Type   string `json:"type,omitempty"`
	Player string `json:"player,omitempty"`
}

// Route says who sends a delivery, and to whom.
type Route struct {
	From Address `json:"from"`
	To   Address `json:"to"`
	// Incarnation tells the sender from a later room or record with the same id.
	Incarnation string `json:"incarnation,omitempty"`
}

// Refusal is a room.Error as it is stored with a delivery.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// NewRefusal shortens what it is given, so that the refusals of a batch of parcels fit in a document's head.
func NewRefusal(code, message string) Refusal {
	const longestMessage = 200
	return Refusal{Clip(code, MaxKey), Clip(message, longestMessage)}
}

// Clip returns at most so many bytes of a text, and cuts no character in two.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	end := 0
	for start := range text {
		if start > size {
			break
		}
		end = start
	}
	return text[:end]
}

// Delivery is one value on its way to a handler.
type Delivery struct {
	Name    string  `json:"name"`
	Payload Payload `json:"payload,omitzero"`
	// Refusals has the receiver's reason once the delivery is on its way back, and then the sender's if it is kept.
	Refusals []Refusal `json:"refusals,omitempty"`
	// Doomed, if set, is the reason for which the delivery is to be refused where it next arrives, without running a handler.
	Doomed *Refusal `json:"doomed,omitempty"`
}

// Parcel is deliveries that travel together.
type Parcel struct {
	Route
	// Returning says that they are on their way back to Route.From.
	Returning  bool
	Deliveries []Delivery
}

// Outcome is what came of giving a parcel to its handlers.
type Outcome struct {
	// Refused has the deliveries that were not taken, by their index.
	Refused map[int]Refusal
	// Panicked says that the handler of the delivery at the index Culprit has failed its room, so that nothing counts as taken.
	Panicked bool
	Culprit  int
}

// Call is a question to a room.
type Call struct {
	To      Address `json:"to"`
	Name    string  `json:"name"`
	Payload Payload `json:"payload,omitzero"`
}
