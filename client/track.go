package client

import (
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

const (
	// maxSamples is how many poses may wait to be drawn. Past it, the oldest is skipped.
	maxSamples = 256
	// A gap between poses of over longGap seconds is a rest, unless such gaps come
	// at a steady rate. One of over maxGap seconds is always a rest.
	longGap, maxGap = 1, 10
	// Gaps are steady if they differ by no more than this factor.
	steady = 1.5
	// catchUp is how many times as fast an entity may be drawn while it makes up a delay that it no longer needs.
	catchUp = 4
)

// track is the recent past of one entity, to draw it between the poses that arrived.
type track struct {
	// samples are oldest first. There is always one.
	samples []sample
	// gaps are the latest between poses that differ, in ticks.
	gaps [3]float64
	// cadence is the usual gap. An entity that is seldom updated is
	// drawn that much later, so that it has a pose to head for.
	cadence float64
	// repeated is the last tick at which the server sent a pose that had not changed.
	repeated uint64
}

type sample struct {
	tick uint64
	// due is the drawn tick at which the entity gets to the pose.
	due  float64
	pose wire.Pose
}

// timing is what a track needs to know of its seat when a pose arrives. All of it is in ticks.
type timing struct {
	// second is the tick rate, and stride the time between snapshots.
	second, stride float64
	// drawn is the moment that is being drawn.
	drawn float64
	// complete is view.complete.
	complete uint64
}

func newTrack(tick uint64, pose wire.Pose) track {
	return track{samples: []sample{{tick: tick, due: float64(tick), pose: pose}}}
}

func (t *track) last() *sample { return &t.samples[len(t.samples)-1] }

// add takes a pose that is newer than the last.
func (t *track) add(tick uint64, pose wire.Pose, now timing) {
	last := *t.last()
	if pose == last.pose {
		// The server repeats a pose until it is acknowledged.
		t.repeated = tick
		return
	}
	gap := float64(tick - last.tick)
	t.learnCadence(gap, now)
	due := max(float64(tick)+t.cadence-now.stride, last.due+gap/catchUp)

	// An entity that is already drawn at its last pose starts to move now. After a rest, the move takes the usual
	// gap, and is not stretched over the whole rest.
	start := min(now.drawn, due-now.stride)
	knownStill := gap > longGap*now.second || max(now.complete, t.repeated) > last.tick
	if knownStill && gap > steady*t.cadence {
		start = max(start, due-t.cadence)
	}
	if start > last.due {
		last.due = start
		t.samples = append(t.samples, last)
	}
	t.samples = append(t.samples, sample{tick: tick, due: due, pose: pose})
	t.samples = slices.Delete(t.samples, 0, max(t.reached(now.drawn), len(t.samples)-maxSamples))
}

// learnCadence takes the least of the latest gaps, since the others may be losses or rests.
func (t *track) learnCadence(gap float64, now timing) {
	t.gaps = [3]float64{t.gaps[1], t.gaps[2], gap}
	sorted := t.gaps
	slices.Sort(sorted[:])
	least, greatest := sorted[0], sorted[2]
	if t.cadence > longGap*now.second {
		// Once a slow rate is known, one odd gap does not end it.
		greatest = sorted[1]
	}
	isRate := least <= longGap*now.second || least <= maxGap*now.second && greatest <= least*steady
	t.cadence = now.stride
	if isRate {
		t.cadence = max(now.stride, least)
	}
}

// reached returns the index of the newest sample that is due by a drawn tick, or 0.
func (t *track) reached(drawn float64) int {
	i := len(t.samples) - 1
	for i > 0 && t.samples[i].due > drawn {
		i--
	}
	return i
}

// around returns the poses between which the entity is at a drawn tick, and the share of the way that it has gone.
func (t *track) around(drawn float64) (from, to *wire.Pose, share float64) {
	i := t.reached(drawn)
	before := &t.samples[i]
	if i == len(t.samples)-1 || drawn <= before.due || t.samples[i+1].pose.Teleports != before.pose.Teleports {
		return &before.pose, &before.pose, 0
	}
	after := &t.samples[i+1]
	return &before.pose, &after.pose, (drawn - before.due) / (after.due - before.due)
}
