package room

import (
	"encoding/json"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// savedFormat is the newest that this code reads. It rises when code that reads the last one would misread the next.
const savedFormat = 2

// format is the oldest that can hold the room, so that the first release can take any room that uses nothing new.
func (s *saved) format() int {
	if len(s.Modules) > 0 || len(s.Calls) > 0 || len(s.Requests) > 0 || len(s.Following) > 0 || s.Walls != nil {
		return 2
	}
	for i := range s.Entities {
		if e := &s.Entities[i]; e.Walk != nil || e.Appearance != nil || e.Relations != nil {
			return 2
		}
	}
	format := 1
	for _, record := range s.Departed {
		format = max(format, record.Format())
	}
	for _, p := range s.Players {
		if p.Record != nil {
			format = max(format, p.Record.Format())
		}
	}
	return format
}

// saved is a room as data. Views are not in it: a restored room works them out again.
type saved struct {
	Format     int                        `json:"format"`
	Version    int                        `json:"version"`
	Type       string                     `json:"type"`
	Tick       uint64                     `json:"tick"`
	Now        time.Duration              `json:"now"`
	Rand       []byte                     `json:"rand"`
	State      json.RawMessage            `json:"state"`
	Modules    map[string]savedModule     `json:"modules,omitempty"`
	Walls      *savedWalls                `json:"walls,omitempty"`
	Props      map[string]json.RawMessage `json:"props,omitempty"`
	Metadata   map[string]json.RawMessage `json:"metadata,omitempty"`
	Permanent  bool                       `json:"permanent,omitempty"`
	Private    bool                       `json:"private,omitempty"`
	Locked     bool                       `json:"locked,omitempty"`
	EmptySince uint64                     `json:"emptySince"`
	LastEntity EntityID                   `json:"lastEntity"`
	LastTimer  TimerID                    `json:"lastTimer"`
	Entities   []savedEntity              `json:"entities,omitempty"`
	Players    []savedPlayer              `json:"players,omitempty"`
	Timers     []*timer                   `json:"timers,omitempty"`
	Events     []event                    `json:"events,omitempty"`
	Sensed     []savedSensed              `json:"sensed,omitempty"`
	Awaiting   []event                    `json:"awaiting,omitempty"`
	Departed   []wire.PlayerRecord        `json:"departed,omitempty"`
	Returning  map[string]formerSeat      `json:"returning,omitempty"`

	Following   map[string]string `json:"following,omitempty"`
	Calls       []pendingCall     `json:"calls,omitempty"`
	Requests    []waitingRequest  `json:"requests,omitempty"`
	LastRequest RequestID         `json:"lastRequest,omitempty"`
}

type savedEntity struct {
	ID            EntityID                   `json:"id"`
	Kind          string                     `json:"kind"`
	Position      Vec                        `json:"position"`
	Rotation      Rotation                   `json:"rotation,omitzero"`
	Velocity      Vec                        `json:"velocity,omitzero"`
	Teleports     uint8                      `json:"teleports,omitempty"`
	MaxSpeed      float64                    `json:"maxSpeed,omitempty"`
	Priority      float64                    `json:"priority"`
	Props         map[string]json.RawMessage `json:"props,omitempty"`
	Private       map[string]json.RawMessage `json:"private,omitempty"`
	Visibility    Visibility                 `json:"visibility,omitempty"`
	VisibilityFor map[string]Visibility      `json:"visibilityFor,omitempty"`
	Sensors       []savedSensor              `json:"sensors,omitempty"`
	Transient     bool                       `json:"transient,omitempty"`
	Walk          *savedWalk                 `json:"walk,omitempty"`
	Appearance    *uint8                     `json:"appearance,omitempty"`
	Relations     *savedRelations            `json:"relations,omitempty"`
	// History is the entity's past as past.encode writes it, and Past is the same as the first release wrote it.
	// That release ignores History, so after a move to one of its nodes, rewinding goes back no further than the move.
	History []byte   `json:"history,omitempty"`
	Past    []sample `json:"past,omitempty"`
}

type savedSensor struct {
	Name    string      `json:"name"`
	Radius  float64     `json:"radius"`
	Members []reference `json:"members,omitempty"`
}

type savedSensed struct {
	Owner   EntityID  `json:"owner"`
	Sensor  string    `json:"sensor"`
	Entity  reference `json:"entity"`
	Entered bool      `json:"entered"`
}

// reference names an entity. One that is removed comes with what a sensor event can still tell of it.
type reference struct {
	ID       EntityID       `json:"id"`
	Kind     string         `json:"kind,omitempty"`
	Position Vec            `json:"position,omitzero"`
	Player   *savedIdentity `json:"player,omitempty"`
}

type savedPlayer struct {
	Arrival  Applicant          `json:"arrival"`
	Record   *wire.PlayerRecord `json:"record,omitempty"`
	Returned bool               `json:"returned,omitempty"`
	Unloaded bool               `json:"unloaded,omitempty"`
	// Entity is 0 for a spectator, who has a Camera.
	Entity       EntityID `json:"entity,omitempty"`
	Camera       Vec      `json:"camera,omitzero"`
	Input        uint64   `json:"input,omitzero"`
	Corrections  uint64   `json:"corrections,omitzero"`
	Acked        uint64   `json:"acked,omitzero"`
	Seen         uint64   `json:"seen,omitzero"`
	Commands     uint64   `json:"commands,omitzero"`
	Allowance    quota    `json:"allowance,omitzero"`
	CommandQuota quota    `json:"commandQuota,omitzero"`
	ByteQuota    quota    `json:"byteQuota,omitzero"`
	Expires      uint64   `json:"expires,omitempty"`
	// Shifts, EarnedAt, ClimbAllowance and KeptUntil let a player walk on through a live move without a correction.
	Shifts         []shift   `json:"shifts,omitempty"`
	EarnedAt       time.Time `json:"earnedAt,omitzero"`
	ClimbAllowance float64   `json:"climbAllowance,omitzero"`
	KeptUntil      uint64    `json:"keptUntil,omitzero"`
	// ConfigSpeed says that the player's speed limit is the config's, and so follows a change to that.
	ConfigSpeed bool `json:"configSpeed,omitempty"`
	// Messages are the unacknowledged ones, after Received others.
	Received uint64   `json:"received,omitzero"`
	Messages [][]byte `json:"messages,omitempty"`
}
