package wire

// The control messages of FeatureVoice.
const (
	// TypeVoice is a Signal that offers a voice connection. TypeAnswer answers it.
	TypeVoice = "voice"
	// TypeHangUp ends a voice connection. The server's is a Problem.
	TypeHangUp  = "hangup"
	TypeSlots   = "slots"
	TypeAudible = "audible"
)

// JoinedVoice is the voice of a room.
type JoinedVoice struct {
	Radius   float64 `json:"radius"`
	Speakers int     `json:"speakers"`
	// Flat says that height is no part of a distance.
	Flat bool `json:"flat,omitempty"`
}

// Slots says who is in each of a listener's audio tracks.
type Slots struct {
	Slots []Slot `json:"slots"`
	// Speaking and Muted are about the listener itself.
	Speaking bool `json:"speaking,omitempty"`
	Muted    bool `json:"muted,omitempty"`
}

// Slot is one audio track. It has no Player while it is empty.
type Slot struct {
	Player   string `json:"player,omitempty"`
	Speaking bool   `json:"speaking,omitempty"`
	Placed   bool   `json:"placed,omitempty"`
}

// Audible lists the players whom a listener would hear if they spoke.
type Audible struct {
	Players []string `json:"players"`
}
