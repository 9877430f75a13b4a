package tilemap

import "testing"

func TestAClassMatchesInAnyCaseAndWithSpacesAround(t *testing.T) {
	object := Object{Class: " Wolf Den\t"}
	for class, want := range map[string]bool{"wolf den": true, "WOLF DEN ": true, "wolfden": false, "wolf": false, "": false} {
		if got := object.HasClass(class); got != want {
			t.Errorf("HasClass(%q) is %v, and should be %v", class, got, want)
		}
	}
}
