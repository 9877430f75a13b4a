package wire

import (
	"math"
	"testing"
)

func TestAnglesTurnThroughTheVerticalTheShortWay(t *testing.T) {
	var q Quantiser
	const degree = math.Pi / 180
	// A pitch of 100° arrives as one of 80°, with yaw and roll turned by half a circle.
	before := Rotation{X: 80 * degree, Y: 30 * degree}
	after := Rotation{X: 80 * degree, Y: -150 * degree, Z: -180 * degree}
	for share := 0.0; share <= 1; share += 0.125 {
		drawn := q.Turn(before, after, share)
		want := Rotation{X: (80 + 20*share) * degree, Y: 30 * degree}
		off := 2 * math.Acos(min(1, math.Abs(q.quaternion(drawn).dot(q.quaternion(want)))))
		if off > degree {
			t.Errorf("at %v of the way it is drawn %.0f° off", share, off/degree)
		}
	}
}

func TestYawAndPitchTurnWithNoRoll(t *testing.T) {
	drawn := Quantiser{}.Turn(Rotation{}, Rotation{X: 1, Y: 3}, 0.5)
	if drawn != (Rotation{X: 0.5, Y: 1.5}) {
		t.Errorf("half way it is drawn at %+v", drawn)
	}
}
