package room

import (
	"encoding/json"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Identity is who a player is, as authentication found.
type Identity struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Claims are those of the player's token, or whatever the game's own hook put here.
	Claims map[string]any `json:"claims,omitempty"`
	// Rooms, unless empty, lists all that the client may join: "TYPE" for any room of a type, "TYPE/ID" for one.
	Rooms []string `json:"rooms,omitempty"`

	// exactClaims is the JSON that Claims was decoded from, if it was.
	exactClaims json.RawMessage `json:"-"`
}

// MayJoin reports whether Rooms allows a room.
func (i Identity) MayJoin(roomType, id string) bool {
	return len(i.Rooms) == 0 || slices.Contains(i.Rooms, roomType) || slices.Contains(i.Rooms, roomType+"/"+id)
}

// WithClaims returns a copy of the identity whose Claims are decoded from a JSON object, such as the payload of a
// token. It also keeps the JSON, so that [Player.DecodeClaims] rounds no integer. Do not change the Claims of the
// result.
func (i Identity) WithClaims(object []byte) (Identity, error) {
	i.Claims, i.exactClaims = nil, slices.Clone(object)
	err := json.Unmarshal(object, &i.Claims)
	return i, err
}

func (i Identity) claimsJSON() (json.RawMessage, error) {
	if i.exactClaims != nil || i.Claims == nil {
		return i.exactClaims, nil
	}
	return wire.Marshal(i.Claims)
}

// Claims returns the claims of the player's token, or nil for a guest. They are shared: do not change them.
// A token's numbers are float64s, which round an integer beyond 2^53; DecodeClaims does not.
func (p *Player) Claims() map[string]any { return p.arrival.Identity.Claims }

// DecodeClaims fills in a value from the claims as json.Unmarshal does. For a guest it leaves the value unchanged.
func (p *Player) DecodeClaims(into any) error {
	data, err := p.arrival.Identity.claimsJSON()
	if err != nil {
		return err
	}
	return wire.Payload{Data: data}.Decode(into)
}

// savedIdentity is an Identity as it is stored and sent between nodes. Its claims keep their digits and their Go types.
type savedIdentity Identity

type identityJSON struct {
	Identity
	Claims     json.RawMessage `json:"claims,omitempty"`
	ClaimTypes *goType         `json:"claimTypes,omitempty"`
}

func (s savedIdentity) MarshalJSON() ([]byte, error) {
	claims, err := Identity(s).claimsJSON()
	if err != nil {
		return nil, err
	}
	return wire.Marshal(identityJSON{Identity(s), claims, goTypeOf(s.Claims)})
}

func (s *savedIdentity) UnmarshalJSON(data []byte) error {
	var stored identityJSON
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*s = savedIdentity(stored.Identity)
	if stored.Claims == nil {
		return nil
	}
	claims, err := stored.ClaimTypes.decode(stored.Claims)
	s.Claims, _ = claims.(map[string]any)
	s.exactClaims = stored.Claims
	return err
}

// applicantFields is an Applicant without its methods.
type applicantFields Applicant

type applicantJSON struct {
	Identity *savedIdentity `json:"identity"`
	*applicantFields
	SectionVersions map[string]int `json:"sectionVersions,omitempty"`
}

// MarshalJSON keeps the digits and the Go types of the identity's claims.
func (a Applicant) MarshalJSON() ([]byte, error) {
	return wire.Marshal(applicantJSON{(*savedIdentity)(&a.Identity), (*applicantFields)(&a), a.sectionVersions})
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (a *Applicant) UnmarshalJSON(data []byte) error {
	decoded := applicantJSON{Identity: (*savedIdentity)(&a.Identity), applicantFields: (*applicantFields)(a)}
	err := json.Unmarshal(data, &decoded)
	a.sectionVersions = decoded.SectionVersions
	return err
}
