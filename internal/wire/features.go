package wire

import (
	"encoding/json"
	"slices"
)

// Features is a set of additions to protocol version 1. A client lists those that it knows in its
// hello, and the welcome lists those that both ends know. Neither end uses any other.
// In JSON it is a list of names, and names that are not known are left out.
type Features uint32

// The features, in the order of featureNames.
const (
	// FeatureMoves lets a client put its pose or inputs ahead of a command, on the WebSocket.
	FeatureMoves Features = 1 << iota
	// FeatureShifts lets a correction shift a client's position, so that its later movement is kept.
	FeatureShifts
	// FeaturePieces lets the first view of an attachment arrive in several frames.
	FeaturePieces
	// FeatureWalls has the server send the walls of a room's map. It needs FeaturePieces.
	FeatureWalls
	// FeatureCrowd lets the server send crowd packets, and marks on enters and leaves.
	FeatureCrowd
	// FeatureFeed adds whispers, channels and presence.
	FeatureFeed
	// FeatureClosing lets the server send the whole of a reason ahead of the close frame, which may cut it short.
	FeatureClosing
	// FeatureWith lets a join name a player whose room it wants. An earlier node would ignore that, and pick any room.
	FeatureWith
	// FeatureVoice lets a client open a voice connection.
	FeatureVoice
	// FeatureObjects tells a client of owners and parents, and lets it move what it owns and report its pose relative to what it rides.
	FeatureObjects
	// FeatureTime puts the server's clock in each pong.
	FeatureTime
	// FeatureBlocks lets a client name the players whose messages it does not want.
	FeatureBlocks
	// FeatureDev is in a welcome only under the command dev, and tells a bundled SDK to load that command's script.
	FeatureDev
	// FeatureShort lets a client send short reports.
	FeatureShort
	// FeatureConfirm lets a client send CommandConfirmedSend.
	FeatureConfirm

	// AllFeatures is every feature that this code knows.
	AllFeatures Features = 1<<iota - 1
)

var featureNames = []string{
	"moves", "shifts", "pieces", "walls", "crowd", "feed", "closing", "with",
	"voice", "objects", "time", "blocks", "dev", "short", "confirm",
}

// Has reports whether a feature is in the set.
func (f Features) Has(feature Features) bool { return f&feature != 0 }

// MarshalJSON writes the list of names.
func (f Features) MarshalJSON() ([]byte, error) {
	names := []string{}
	for bit, name := range featureNames {
		if f.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return json.Marshal(names)
}

// UnmarshalJSON reads a list of names.
func (f *Features) UnmarshalJSON(data []byte) error {
	var names []string
	if err := json.Unmarshal(data, &names); err != nil {
		return err
	}
	*f = 0
	for bit, name := range featureNames {
		if slices.Contains(names, name) {
			*f |= 1 << bit
		}
	}
	return nil
}
