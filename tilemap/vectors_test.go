package tilemap

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// The SDK's tests read the same file. Pages in use slide by these numbers, so they must not change.
const vectorsFile = "testdata/vectors.json"

var record = flag.Bool("record", false, "write "+vectorsFile+" again")

// vector is a grid, or a question about the last grid before it, with the answers.
type vector struct {
	Grid  string `json:"grid,omitempty"`
	Walls string `json:"walls,omitempty"`

	From   Point   `json:"from,omitzero"`
	By     Point   `json:"by,omitzero"`
	Radius float64 `json:"radius,omitempty"`

	End   Point `json:"end,omitzero"`
	Clear bool  `json:"clear,omitempty"`
	// Fits and Nearest are about From + By, and Shortest is the length from From to Nearest before smoothing.
	Fits     bool    `json:"fits,omitempty"`
	Nearest  *Point  `json:"nearest,omitempty"`
	Shortest float64 `json:"shortest,omitempty"`
}

func answer(g *Grid, from, by Point, radius float64) vector {
	to := from.add(by)
	v := vector{From: from, By: by, Radius: radius, End: g.Slide(from, by, radius), Clear: g.Clear(from, to, radius), Fits: g.Fits(to, radius)}
	nearest, ok := g.Nearest(to, radius, math.Inf(1))
	if !ok {
		return v
	}
	v.Nearest = &nearest
	if t := (trip{from: from, to: nearest, radius: radius}); g.findEnds(&t) {
		ends := from.distance(g.position(t.lattice, t.start)) + t.to.distance(g.position(t.lattice, t.goal))
		v.Shortest = math.Ceil(mul(dijkstra(g, t.lattice.block, t.start)[t.goal]+ends+g.skin, 1000)) / 1000
	}
	return v
}

func recordVectors(t *testing.T) {
	var lines []string
	add := func(v vector) {
		line, _ := json.Marshal(v)
		lines = append(lines, string(line))
	}
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 1))
		g := randomGrid(r)
		add(vector{Grid: hex.EncodeToString(g.Encode()), Walls: text(g)})
		for kept := 0; kept < 30; {
			radius, from := randomRadius(r, g), randomPoint(r, g)
			if spot, ok := g.Nearest(from, radius, math.Inf(1)); ok && kept%5 != 0 {
				from = spot
			}
			// Most moves meet no wall, and would show little.
			if v := answer(g, from, randomMove(r, g), radius); !v.Clear && !g.inWall(from) || r.IntN(10) == 0 {
				add(v)
				kept++
			}
		}
	}
	if err := os.WriteFile(vectorsFile, []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestMovesMatchTheSharedVectorsExactly(t *testing.T) {
	if *record {
		recordVectors(t)
	}
	var vectors []vector
	if err := json.Unmarshal([]byte(sample(t, "vectors.json")), &vectors); err != nil || len(vectors) == 0 {
		t.Fatal("cannot read the vectors:", err)
	}
	var g *Grid
	for _, want := range vectors {
		if want.Grid == "" {
			if got := answer(g, want.From, want.By, want.Radius); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
			continue
		}
		data, _ := hex.DecodeString(want.Grid)
		var err error
		if g, err = DecodeGrid(data); err != nil || text(g) != want.Walls || !bytes.Equal(g.Encode(), data) {
			t.Fatalf("the grid %s does not decode and encode as recorded: %v", want.Grid, err)
		}
	}
}

// The vectors cannot show this on a processor that does not fuse, so it asks the compiler. It leaves out the reader's
// files, whose imports would take long to build.
func TestNoProductIsFusedOnARM64(t *testing.T) {
	files := strings.Fields("point.go layout.go bitmap.go grid.go move.go sweep.go detour.go lattice.go regions.go " +
		"nearest.go search.go frontier.go path.go walker.go planner.go")
	build := exec.CommandContext(t.Context(), "go", append([]string{"build", "-gcflags=-S"}, files...)...)
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64")
	assembly, err := build.CombinedOutput()
	if err != nil || !bytes.Contains(assembly, []byte("FMULD")) {
		t.Fatalf("%v: %.1000s", err, assembly)
	}
	for _, line := range regexp.MustCompile(`.*\tFN?M(ADD|SUB)D\t.*`).FindAll(assembly, -1) {
		t.Errorf("use mul here: %s", line)
	}
}
