package aoi

import (
	"cmp"
	"slices"
	"testing"
)

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func mustNew(t testing.TB, c Config) *Space {
	s, err := New(c)
	must(t, err)
	return s
}

func mustAdd(t testing.TB, s *Space, at Vec) Entity {
	e, err := s.Add(at)
	must(t, err)
	return e
}

// mustWatch adds an entity with a sensor.
func mustWatch(t testing.TB, s *Space, at Vec, r Range) (Entity, Sensor) {
	e := mustAdd(t, s, at)
	id, err := s.AddSensor(e, r)
	must(t, err)
	return e, id
}

func wantSet[T cmp.Ordered](t testing.TB, what string, got []T, want ...T) {
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Helper()
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}
