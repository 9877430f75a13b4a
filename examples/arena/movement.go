package main

import (
	"math"

	"github.com/vicinity-runtime/vicinity/room"
)

const (
	playerSpeed  = 6
	portalRadius = 0.8
)

// input is one tick of a player's controls. Aim is the point under the cursor.
type input struct {
	Move room.Vec `json:"move"`
	Aim  room.Vec `json:"aim"`
	Fire bool     `json:"fire"`
}

// step returns where an input takes a player, however far it asks to go.
func (l level) step(from room.Vec, in input, dt float64) room.Vec {
	move := room.Vec{X: in.Move.X, Y: in.Move.Y}.Limit(1)
	return l.slide(from, move.Scale(playerSpeed*dt))
}

// walk applies an input, and returns the direction that the player then faces.
func (l level) walk(r *room.Room, e *room.Entity, in input) (facing room.Vec) {
	e.MoveTo(l.step(e.Position(), in, r.Dt()))
	facing.Y, facing.X = math.Sincos(math.Atan2(in.Aim.Y-e.Position().Y, in.Aim.X-e.Position().X))
	e.Face(facing)
	return facing
}

// open gives a new room its portal, and tells pages all that they predict from.
func (l level) open(r *room.Room) error {
	r.Spawn("portal", l.spots("O")[0]).SetSensor("portal", portalRadius)
	return r.Props().Set("level", map[string]any{
		"rows": l, "speed": playerSpeed, "radius": bodyRadius, "reload": reloadInputs, "alert": alertRadius,
	})
}

// arrival returns the player who has just come into a sensor, or nil.
func arrival(event room.Sensed) *room.Player {
	if !event.Entered || event.Entity.Removed() {
		return nil
	}
	return event.Entity.Player()
}

func portalFailed[S any](_ *S, _ *room.Room, p *room.Player, err error) {
	p.Send("notice", "The portal is shut: "+err.Error())
}
