package server

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/mapfiles"
	"github.com/vicinity-runtime/vicinity/internal/tools/mapview"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

type mapCommand struct {
	File  string   `arg:"" help:"A map saved by Tiled, as XML or JSON."`
	Walls []string `placeholder:"LAYER" sep:"none" help:"A layer or group that is walls, by name or pattern. Repeatable. Default: those with collision or collide in their names."`
	Cell  float64  `placeholder:"PIXELS" help:"The size of a cell, which must divide a tile. Default: a tile."`
	Path  []string `placeholder:"X,Y:X,Y" sep:"none" help:"Find a path between two points, in the map's pixels. Repeatable. If X is negative, write --path=X,Y:X,Y."`
	JSON  bool     `name:"json" help:"Print JSON instead of text."`
	PNG   string   `name:"png" placeholder:"OUT" help:"Also draw the map into this file."`
}

func (c *mapCommand) Run(in *invocation) error {
	var report mapview.Report
	for _, text := range c.Path {
		trip, ok := parseTrip(text)
		if !ok {
			return &config.Error{Problem: fmt.Sprintf("--path is %q, and must be two points, like 16,16:200,48", text)}
		}
		report.Trips = append(report.Trips, trip)
	}
	if c.PNG != "" && !strings.EqualFold(filepath.Ext(c.PNG), ".png") {
		// This also keeps a slip of the hand from overwriting a map.
		return &config.Error{Problem: fmt.Sprintf("--png is %q, and must end in .png", c.PNG)}
	}
	var err error
	report.Map, err = tilemap.Load(mapfiles.Disk(""), filepath.ToSlash(c.File), tilemap.Options{Walls: c.Walls, Cell: c.Cell})
	if err != nil {
		return &config.Error{Problem: err.Error()}
	}
	for _, warning := range report.Map.Warnings {
		fmt.Fprintln(in.stderr, "warning:", warning)
	}
	for i, trip := range report.Trips {
		report.Trips[i].Path = report.Map.Grid.Path(trip.From, trip.To, 0)
	}

	if c.PNG != "" {
		var picture bytes.Buffer
		if err := report.WritePNG(&picture); err != nil {
			return err
		}
		if err := os.WriteFile(c.PNG, picture.Bytes(), 0o666); err != nil {
			return err
		}
	}
	if c.JSON {
		return report.WriteJSON(in.stdout)
	}
	return report.WriteText(in.stdout)
}

func parseTrip(text string) (trip mapview.Trip, ok bool) {
	first, second, _ := strings.Cut(text, ":")
	from, fromOK := parsePoint(first)
	to, toOK := parsePoint(second)
	return mapview.Trip{From: from, To: to}, fromOK && toOK
}

func parsePoint(text string) (p tilemap.Point, ok bool) {
	first, second, _ := strings.Cut(text, ",")
	x, errX := strconv.ParseFloat(strings.TrimSpace(first), 64)
	y, errY := strconv.ParseFloat(strings.TrimSpace(second), 64)
	return tilemap.Point{X: x, Y: y}, errX == nil && errY == nil && finite(math.Hypot(x, y))
}
