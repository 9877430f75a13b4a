package aoi

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func configFor(index string) Config {
	return Config{Index: index, Radius: 10, Min: Vec{-100, 0, -100}, Max: Vec{100, 0, 100}}
}

func eachIndex(t *testing.T, test func(t *testing.T, s *Space)) {
	for _, index := range Indexes() {
		t.Run(index, func(t *testing.T) { test(t, mustNew(t, configFor(index))) })
	}
}

func wantEvents(t *testing.T, s *Space, want ...Event) {
	t.Helper()
	if got := s.Update(); !slices.Equal(got, want) {
		t.Fatalf("the events are %v, want %v", got, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func TestAnImpossibleConfigIsRefusedWithItsCause(t *testing.T) {
	for cause, c := range map[string]Config{
		"crosslist":    {Index: "quadtree"},
		"plane":        {Plane: 2},
		"cell size -1": {CellSize: -1},
		"size NaN":     {CellSize: math.NaN()},
		"radius -1":    {Radius: -1},
		"bounds":       {Index: "ninegrid", CellSize: 1},
		"or a radius":  {Index: "ninegrid", Max: Vec{1, 1, 1}},
		"larger cell":  {Index: "ninegrid", CellSize: 1, Max: Vec{1e6, 0, 1e6}},
		"buckets":      {Index: "buckets"},
		"Custom":       {Custom: func(Config) Index { return nil }},
	} {
		if _, err := New(c); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error that names %q", err, cause)
		}
	}
}

func TestBadInputIsAnErrorThatChangesNothing(t *testing.T) {
	eachIndex(t, func(t *testing.T, s *Space) {
		owner, id := mustWatch(t, s, Vec{}, Range{Enter: 10})
		e, gone := mustAdd(t, s, Vec{X: 5}), mustAdd(t, s, Vec{})
		must(t, s.Remove(gone))
		wantEvents(t, s, Event{id, e, true})

		var errs []error
		for _, at := range []Vec{{X: math.NaN()}, {Y: math.Inf(1)}, {Z: -2 * MaxCoordinate}} {
			errs = append(errs, errOf(s.Add(at)), errOf(s.AddUnseen(at)), s.Move(e, at), errOf(s.Query(at, 1, nil)))
		}
		for _, r := range []Range{{Enter: -1}, {Enter: math.NaN()}, {Leave: -1}, {Leave: math.NaN()}, {Enter: 2, Leave: 1}, {Limit: -1}} {
			errs = append(errs, errOf(s.AddSensor(e, r)), s.SetRange(id, r), s.Override(id, e, r))
		}
		errs = append(errs, errOf(s.Query(Vec{}, -1, nil)), errOf(s.Query(Vec{}, math.NaN(), nil)), s.SetRange(id, Never()))
		if i := slices.Index(errs, nil); i >= 0 {
			t.Errorf("bad call %d was accepted", i)
		}
		for i, err := range []error{
			s.Move(gone, Vec{}), s.Remove(gone), s.Remove(math.MaxUint32), errOf(s.AddSensor(gone, Range{})),
			s.SetRange(9, Range{}), s.RemoveSensor(9), s.Override(9, e, Never()), s.Override(id, gone, Never()),
			s.ClearOverride(9, e), s.ClearOverride(id, gone),
		} {
			if !errors.Is(err, ErrNotFound) {
				t.Errorf("call %d with an unknown handle returned %v", i, err)
			}
		}
		if s.Sees(9, e) || s.View(9, nil) != nil || s.Watchers(99, nil) != nil {
			t.Error("an unknown handle has a view")
		}
		wantEvents(t, s)
		found, _ := s.Query(Vec{}, math.Inf(1), nil)
		wantSet(t, "everything", found, owner, e)
	})
}

func TestSpawningAndCrossingACellEdgeInOneTickGivesOneEnter(t *testing.T) {
	eachIndex(t, func(t *testing.T, s *Space) {
		_, id := mustWatch(t, s, Vec{}, Range{Enter: 10})
		wantEvents(t, s)
		e := mustAdd(t, s, Vec{X: -1})
		must(t, s.Move(e, Vec{X: 6}))
		wantEvents(t, s, Event{id, e, true})
	})
}

func TestARemovedEntityIsSeenAndKeepsItsHandleUntilTheUpdate(t *testing.T) {
	eachIndex(t, func(t *testing.T, s *Space) {
		_, id := mustWatch(t, s, Vec{}, Range{Enter: 10})
		e := mustAdd(t, s, Vec{})
		wantEvents(t, s, Event{id, e, true})
		must(t, s.Remove(e))
		brief := mustAdd(t, s, Vec{})
		must(t, s.Remove(brief))
		if brief == e || !s.Sees(id, e) {
			t.Fatal("the removal took effect early")
		}
		wantSet(t, "watchers", s.Watchers(e, nil), id)
		wantEvents(t, s, Event{id, e, false})
		wantSet(t, "the next handles", []Entity{mustAdd(t, s, Vec{}), mustAdd(t, s, Vec{})}, e, brief)
	})
}

func TestTwoNearlyAsNearDoNotFlickerAtTheCap(t *testing.T) {
	eachIndex(t, func(t *testing.T, s *Space) {
		_, id := mustWatch(t, s, Vec{}, Range{Enter: 10, Limit: 1})
		first, second := mustAdd(t, s, Vec{X: 5}), mustAdd(t, s, Vec{X: 5.1})
		wantEvents(t, s, Event{id, first, true})
		for _, x := range []float64{4.9, 5.1, 4.6} {
			must(t, s.Move(second, Vec{X: x}))
			wantEvents(t, s)
		}
		must(t, s.Move(second, Vec{X: 4.4}))
		wantEvents(t, s, Event{id, first, false}, Event{id, second, true})

		boss := mustAdd(t, s, Vec{X: 1e6})
		must(t, s.Override(id, boss, Always()))
		wantEvents(t, s, Event{id, boss, true})
	})
}

func TestMemoryFollowsTheEntitiesNotTheMap(t *testing.T) {
	for _, index := range Indexes() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s := mustNew(t, Config{Index: index, Radius: 100, Min: Vec{-2e6, 0, -2e6}, Max: Vec{2e6, 0, 2e6}})
		for i := range 100 {
			mustWatch(t, s, Vec{X: float64(i-50) * 1e10, Z: float64(i%7) * 1e11}, Range{Enter: 100})
		}
		s.Update()
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 2<<20 {
			t.Errorf("%s took %d bytes for 100 entities", index, bytes)
		}
	}
}

func TestTheMemoryOfABurstOfEventsIsLetGo(t *testing.T) {
	s := mustNew(t, Config{})
	for range 600 {
		mustWatch(t, s, Vec{}, Range{Enter: 1})
	}
	burst := len(s.Update())
	s.Update()
	if kept := cap(s.Update()); burst != 600*599 || kept > burst/4 {
		t.Errorf("after a burst of %d events, there is room for %d", burst, kept)
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	for _, w := range []workload{
		{players: 10, halfWidth: 100},
		{players: 200, halfWidth: 60},
		{players: 500, halfWidth: 300, leave: 110},
		{players: 500, halfWidth: 300, teleports: 2},
		{players: 100, halfWidth: 50, limit: 10},
	} {
		run := newBench(t, "grid", w)
		var seen []Entity
		var watchers []Sensor
		ticks := func() {
			for range 100 {
				run.tick()
				seen, _ = run.space.Query(Vec{}, math.Inf(1), run.space.View(0, seen[:0])[:0])
				watchers = run.space.Watchers(0, watchers[:0])
			}
		}
		watchers = make([]Sensor, 0, w.players)
		ticks()
		ticks()
		if n := testing.AllocsPerRun(3, ticks); n > 0 {
			t.Errorf("%+v: %v allocations in 100 ticks", w, n)
		}
	}
}
