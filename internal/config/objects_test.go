package config

import (
	"strings"
	"testing"
)

func TestImpossibleObjectIsRefusedByItsKey(t *testing.T) {
	const deck = "deck: {min: [0, 0], max: [1, 1]}"
	for object, names := range map[string]string{
		"ball: {at: 3}":                                          "a list of points",
		"ball: {at: [[1, 2], 3]}":                                "must be a point",
		"ball: {at: [[1]]}":                                      "length of 1",
		"ball: {at: [1e11, 0]}":                                  "objects.ball.at",
		"ball: {take: everyone}":                                 "objects.ball.take",
		"ball: {speed: 3}":                                       "an owner's limit is max_speed",
		"ball: {ride: anyone}":                                   "needs a deck or seats",
		"player: {take: anyone}":                                 `not "player"`,
		"lift: {path: [[0, 0], [0, 5]]}":                         "needs a speed",
		"lift: {path: [0, 5], speed: 1}":                         "from 2 to",
		"raft: {" + deck + ", seats: [0, 0]}":                    "either sit or walk",
		"raft: {deck: {min: [0, 0], max: [0, 1]}}":               "covers no ground",
		"lift: {path: [[0, 0], [0, 5]], speed: 1, take: anyone}": "the path moves it",
	} {
		_, err := Load(Sources{File: write(t, "rooms: {yard: {objects: {"+object+"}}}")})
		if err == nil || !strings.Contains(err.Error(), names) {
			t.Errorf("%s: got %v, want an error naming %q", object, err, names)
		}
	}
}
