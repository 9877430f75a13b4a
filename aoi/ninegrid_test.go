package aoi

import (
	"math"
	"testing"
)

func TestNinegridNumbersItsCellsByRowFromTheMinimum(t *testing.T) {
	s := mustNew(t, Config{Index: "ninegrid", Plane: XY, CellSize: 10, Min: Vec{X: -20, Y: 100}, Max: Vec{X: 25, Y: 130}})
	cells, ok := s.Cells()
	if columns, rows := cells.Size(); !ok || columns != 5 || rows != 3 {
		t.Fatalf("%d columns and %d rows", columns, rows)
	}
	for at, want := range map[Vec]int{{-20, 100, 0}: 0, {-10, 109, 7}: 1, {0, 110, 0}: 7, {25, 130, 0}: 14, {-999, 999, 0}: 10} {
		if got, err := cells.At(at); got != want || err != nil {
			t.Errorf("the cell of %v is %d (%v), want %d", at, got, err, want)
		}
	}
	if _, err := cells.At(Vec{X: math.NaN()}); err == nil {
		t.Error("NaN has a cell")
	}
	wantSet(t, "around the middle", cells.Neighbours(7, nil), 1, 2, 3, 6, 8, 11, 12, 13)
	wantSet(t, "around a corner", cells.Neighbours(4, nil), 3, 8, 9)
	wantSet(t, "around no cell", cells.Neighbours(15, cells.Neighbours(-1, nil)))

	a, b := mustAdd(t, s, Vec{X: 1, Y: 111}), mustAdd(t, s, Vec{X: 9, Y: 119})
	s.Update()
	wantSet(t, "cell 7", cells.Entities(7, nil), a, b)
	wantSet(t, "cell 8", cells.Entities(8, nil))

	if _, ok := mustNew(t, Config{}).Cells(); ok {
		t.Error("grid has cells")
	}
}
