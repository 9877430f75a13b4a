//go:build linux

package main

import (
	"fmt"
	"math"
)

// unit says how a figure is written, and on which side of its bound it should be.
type unit struct {
	suffix  string
	atLeast bool
}

var (
	inTimes       = unit{suffix: "×"}
	inBytes       = unit{suffix: " B"}
	inKBPerSecond = unit{suffix: " KB/s"}
	inHertz       = unit{suffix: " Hz", atLeast: true}
	inPercent     = unit{suffix: "%", atLeast: true}
)

// target is a figure and the bound that it should keep to.
type target struct {
	name         string
	value, bound float64
	unit         unit
	// sound is false if a core was saturated, or players were missing.
	sound bool
}

func (r *results) targets() []target {
	ratio := func(what string, f figure, scenario, ours, theirs string, bound float64) target {
		a, b := find(r.Compared, scenario, ours), find(r.Compared, scenario, theirs)
		name := fmt.Sprintf("%s on `%s`: %s ÷ %s", what, scenario, ours, theirs)
		return target{name, a.median(f) / b.median(f), bound, inTimes, a.comparable() && b.comparable()}
	}
	cpu := func(scenario, ours, theirs string, bound float64) target {
		return ratio("CPU", window.micros, scenario, ours, theirs, bound)
	}
	full := func(what string, f figure, scenario string, bound float64, unit unit) target {
		c := find(r.Full, scenario, byDefault)
		return target{fmt.Sprintf("`%s`, %d players on the default: %s", scenario, c.Scenario.Players, what), c.median(f), bound, unit, c.complete()}
	}
	soaked, rival := find(r.Full, "town", byDefault), find(r.Full, "town", colyseus)
	crowded, plain := find(r.Full, "siege-crowd", byDefault), find(r.Full, "siege", byDefault)
	return []target{
		cpu("town", byDefault, pion, 0.45),
		cpu("rooms", byDefault, pion, 0.45),
		cpu("town", byDefault, floor, 1.35),
		cpu("town", byDefault, colyseus, 0.3),
		cpu("rooms", byDefault, colyseus, 0.65),
		cpu("town", webSocket, colyseus, 0.5),
		cpu("rooms", webSocket, colyseus, 0.8),
		cpu("town", defaultFar, byDefault, 1.2),
		cpu("town", pionFar, pion, 1.2),
		ratio("Payload per entity update", window.perUpdate, "town", byDefault, colyseus, 0.65),
		{
			"RSS per player on `town`: default ÷ colyseus", soaked.median(window.kibEach) / rival.median(window.kibEach), 0.25, inTimes,
			soaked.complete() && rival.complete(),
		},
		full("rate received", window.rate, "field", 19, inHertz),
		full("wire bytes per player and tick", window.wire, "field", 300, inBytes),
		full("rate received", window.rate, "siege", 19, inHertz),
		full("the nearest 20, every tick", func(w window) float64 { return 100 * w.NearestCurrent }, "siege", 99, inPercent),
		full("all in view, once a second", func(w window) float64 { return 100 * w.ViewTimely }, "siege", 99, inPercent),
		{"CPU on `siege`: with a crowd ÷ without", crowded.median(window.micros) / plain.median(window.micros), 0.6, inTimes, crowded.complete() && plain.complete()},
		full("rate received", window.rate, "festival", 19, inHertz),
		full("the nearest 20, every tick", func(w window) float64 { return 100 * w.NearestCurrent }, "festival", 99, inPercent),
		full("the crowd, once a second", window.crowdTimely, "festival", 99, inPercent),
		full("payload", func(w window) float64 { return w.PayloadDown / 1000 }, "festival", 50, inKBPerSecond),
		{"10,000 walkers, no sockets: whole tick ÷ all pairs", median(r.AllPairs), 0.04, inTimes, true},
		{"10,000 in sight of each other, no sockets: whole tick ÷ all pairs", median(r.Festival), 0.1, inTimes, true},
	}
}

// row is nil if the run left the figure out.
func (t target) row() []string {
	if math.IsNaN(t.value) {
		return nil
	}
	sign, met := "≤", t.value <= t.bound
	if t.unit.atLeast {
		sign, met = "≥", t.value >= t.bound
	}
	value := fmt.Sprintf("%.1f", t.value)
	if t.unit == inTimes {
		value = fmt.Sprintf("%#.2g", t.value)
		if t.value >= 1 {
			value = fmt.Sprintf("%.2f", t.value)
		}
	}
	verdict := "missed"
	if !t.sound {
		verdict = "does not count"
	} else if met {
		verdict = "met"
	}
	return []string{t.name, value + t.unit.suffix, fmt.Sprintf("%s %g%s", sign, t.bound, t.unit.suffix), verdict}
}
