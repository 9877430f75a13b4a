package room_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

const steamID int64 = 76561198000000001

func TestClaimsKeepTheirTypesAndDigitsWhenTheRoomMoves(t *testing.T) {
	claims := map[string]any{
		"level": 7, "steam": steamID, "ratio": 0.5, "name": "Ada", "none": nil, "roles": []string{"mod"},
		"since": time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), "scores": map[string][]uint16{"chess": {1200}},
		"mixed": []any{1, 1.5, map[string]any{"deep": int8(-1), "maybe": new(true)}},
	}
	s := newScene(t, nil, nil)
	ada := s.Connect(roomtest.PlayerOptions{ID: "ada", Claims: claims})
	must(t, ada.Join("test", client.JoinOptions{ID: "here"}))
	for range 2 {
		s.SaveAndRestore("here")
		s.do(func(r *room.Room) {
			equal(t, "the claims", r.Host().Claims(), claims)
			var decoded struct{ Steam int64 }
			must(t, r.Host().DecodeClaims(&decoded))
			equal(t, "the decoded id", decoded.Steam, steamID)
		})
	}
}

// The first release wrote no claimTypes, and a number that has none is read as a float64.
func TestStoredApplicantsAreReadAndWrittenAgainUnchanged(t *testing.T) {
	for stored, steam := range map[string]any{
		`{"identity":{"id":"ada","name":"","claims":{"steam":76561198000000001}},"roomType":"test"}`:                                                   float64(steamID),
		`{"identity":{"id":"ada","name":"","claims":{"steam":76561198000000001},"claimTypes":{"items":{"steam":{"name":"int64"}}}},"roomType":"test"}`: steamID,
		`{"identity":{"id":"ada","name":""},"roomType":"test","filter":{"owner":76561198000000001}}`:                                                   nil,
	} {
		var a room.Applicant
		must(t, json.Unmarshal([]byte(stored), &a))
		equal(t, "the claim", a.Identity.Claims["steam"], steam)
		again, err := json.Marshal(a)
		must(t, err)
		equal(t, "the JSON", string(again), stored)
	}
}

func FuzzClaimTypeName(f *testing.F) {
	f.Add("map[string][]*int", `{"a":[1,null]}`)
	f.Add("map[[]interface {}]int", `{}`)
	f.Fuzz(func(_ *testing.T, name, value string) {
		stored := fmt.Sprintf(`{"identity":{"claims":{"c":%s},"claimTypes":{"items":{"c":{"name":%q}}}}}`, value, name)
		// Any result will do but a panic.
		_ = json.Unmarshal([]byte(stored), new(room.Applicant))
	})
}

func TestFiltersAndMetadataTellLargeIntegersApart(t *testing.T) {
	s := newScene(t, nil, nil)
	owner := func(id int64) map[string]any { return map[string]any{"owner": id} }
	ada, bob, cy := s.join("ada"), s.join("bob"), s.join("cy")
	must(t, ada.Join("test", client.JoinOptions{Filter: owner(steamID)}))
	must(t, bob.Join("test", client.JoinOptions{Filter: owner(steamID + 1)}))
	equal(t, "two owners share a room", ada.Room().ID == bob.Room().ID, false)

	s.do(func(r *room.Room) {
		must(t, r.Player("cy").Transfer(room.Destination{Type: "test", Filter: owner(steamID + 1)}))
	})
	s.Step(3)
	equal(t, "where a transfer leads", cy.Room().ID, bob.Room().ID)

	listed, err := cy.List("test", owner(steamID))
	must(t, err)
	equal(t, "listed rooms", len(listed), 1)
	info, _ := s.World().Room(ada.Room().ID)
	equal(t, "the exact owner", info.ExactMetadata()["owner"], any(json.Number("76561198000000001")))
	equal(t, "the owner", info.Metadata["owner"], any(float64(steamID)))
}
