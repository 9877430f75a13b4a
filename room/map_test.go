package room_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// drawn makes a map from rows of text, in cells of 10 x 10.
func drawn(t testing.TB, rows ...string) *tilemap.Map {
	t.Helper()
	layout := tilemap.Layout{Columns: len(rows[0]), Rows: len(rows), CellWidth: 10, CellHeight: 10}
	grid, err := tilemap.NewGrid(layout, func(c tilemap.Cell) bool { return rows[c.Row][c.Column] == '#' })
	must(t, err)
	return &tilemap.Map{Grid: grid}
}

// yard has a wall from the top down to 60, and a closed cell at the bottom right.
var yard = []string{
	"....#.....",
	"....#.....",
	"....#.....",
	"....#.....",
	"....#.....",
	"....#.....",
	"..........",
	"..........",
	"........##",
	"........#.",
}

const body = 3

// onMap puts a room type on a map, on the plane xz.
func onMap(t testing.TB, m *tilemap.Map, maxSpeed float64) func(*room.Config) {
	return func(c *room.Config) {
		c.Map, c.MaxSpeed, c.View.Radius = &room.MapConfig{Body: body}, maxSpeed, 1000
		var err error
		*c, err = c.WithMap(m)
		must(t, err)
	}
}

func xz(x, z float64) room.Vec { return room.Vec{X: x, Z: z} }

func (s *scene) position(id string) (at room.Vec) {
	s.do(func(r *room.Room) { at = r.Player(id).Entity().Position() })
	return at
}

func TestAWallStopsAMoveInSmallStepsOrInOne(t *testing.T) {
	for _, maxSpeed := range []float64{0, 100} {
		for _, stride := range []float64{0.5, 4, 30} {
			s := newScene(t, nil, onMap(t, drawn(t, yard...), maxSpeed))
			p := s.joinAt("ann", xz(30, 15))
			for range 40 {
				s.move(p, p.Self().Position.Add(xz(stride, 0)))
			}
			closeTo(t, "the player", s.position("ann"), xz(40-body, 15), 0.01)
			equal(t, "the reason", events(p, client.EventCorrect)[1].Reason, "blocked") // The first is the teleport.
		}
	}
}

func TestAPlayerWhoLeansOnAWallSlidesAlongIt(t *testing.T) {
	s := newScene(t, nil, onMap(t, drawn(t, yard...), 100))
	p := s.joinAt("ann", xz(37, 10))
	p.SetNetwork(150*time.Millisecond, 0)
	for range 20 {
		s.move(p, p.Self().Position.Add(room.Vec{X: 2, Y: 1, Z: 2}))
	}
	s.Step(20)
	closeTo(t, "the player", s.position("ann"), room.Vec{X: 37, Y: 20, Z: 50}, 0.01)
}

func TestACornerThatWasRoundedDuringALossIsAcceptedAndPaidFor(t *testing.T) {
	s := newScene(t, nil, onMap(t, drawn(t, yard...), 100))
	p := s.joinAt("ann", xz(35, 50))
	for i := range 20 {
		s.move(p, xz(35, 50+float64(i%2)/100)) // A player who is heard from on time has only half a second in hand.
	}
	before := len(events(p, client.EventCorrect))
	// The line is 20 long, and the way around about 38. The player has about 55 in hand.
	s.move(p, xz(55, 50))
	equal(t, "the player", s.position("ann"), xz(55, 50))
	equal(t, "corrections", len(events(p, client.EventCorrect)), before)

	// What is left would pay for the line back, but not for the way.
	s.move(p, xz(35, 50))
	closeTo(t, "the player", s.position("ann"), xz(50+body, 50), 0.01)
}

func TestHopelessSearchesForAWayAroundAreRationed(t *testing.T) {
	s := newScene(t, nil, onMap(t, drawn(t, yard...), 0))
	p := s.joinAt("ann", xz(37, 5))
	for range 10 {
		s.move(p, xz(55, 5))
	}
	s.move(p, xz(37, 58))
	s.move(p, xz(53, 58))
	closeTo(t, "the player with no search left", s.position("ann"), xz(37, 58), 0.01)
	s.Step(20)
	s.move(p, xz(53, 58))
	equal(t, "the player a second later", s.position("ann"), xz(53, 58))
}

func TestAnHonestWalkerIsNeverCorrectedUnderLoss(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		rows := make([]string, 24)
		for y := range rows {
			for range 24 {
				rows[y] += string("....#"[random.IntN(5)])
			}
		}
		s := newScene(t, nil, onMap(t, drawn(t, rows...), 100))
		p := s.join("ann")
		p.SetNetwork(150*time.Millisecond, 0.3)
		walls, at, walked := p.Walls(), p.Self().Position, 0.0
		var heading tilemap.Point
		for tick := range 600 {
			if tick%10 == 0 {
				way := xz(random.NormFloat64(), random.NormFloat64())
				heading = tilemap.Point{X: 4.5 * way.X / way.Len(), Y: 4.5 * way.Z / way.Len()}
			}
			end := walls.Slide(tilemap.Point{X: at.X, Y: at.Z}, heading, p.Room().Body)
			walked += xz(end.X, end.Y).Sub(at).Len()
			at = xz(end.X, end.Y)
			s.move(p, at)
		}
		s.Step(20)
		if corrections := events(p, client.EventCorrect); len(corrections) > 0 || s.position("ann") != at || walked < 300 {
			t.Fatalf("seed %d: walked %v to %v, is at %v, after the corrections %+v", seed, walked, at, s.position("ann"), corrections)
		}
	}
}

func TestNoRunOfReportsGetsIntoAClosedPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	m := drawn(t, "..#...", "..#...", "...#..", "...#..")
	s := newScene(t, nil, onMap(t, m, 0))
	p := s.joinAt("ann", xz(10, 10))
	for range 3000 {
		stride := []float64{0.001, 1, 10, 50}[random.IntN(4)]
		s.move(p, p.Self().Position.Add(xz(stride*(random.Float64()-0.3), stride*(random.Float64()-0.5))))
		if at := s.position("ann"); at.X > 30 || !m.Grid.Fits(tilemap.Point{X: at.X, Y: at.Z}, body) {
			t.Fatalf("the player has got to %v", at)
		}
	}
}

func TestWallsStopPushesAndTeleportsButNoCamera(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) {
		onMap(t, drawn(t, yard...), 100)(c)
		c.ClientTeleport, c.MaxSpectators = true, 1
	})
	p := s.joinAt("ann", xz(30, 15))
	s.do(func(r *room.Room) { must(t, r.Player("ann").Entity().Push(xz(30, 5))) })
	closeTo(t, "the pushed player", s.position("ann"), xz(37, 20), 0.01)

	must(t, p.Teleport(xz(45, 15)))
	s.Step(1)
	refused(t, lastError(t, p), "not_allowed", "in a wall")

	camera := s.Connect(roomtest.PlayerOptions{ID: "eye"})
	must(t, camera.Join("test", client.JoinOptions{ID: "here", Spectate: true}))
	s.move(camera, xz(45, 15))
	equal(t, "the camera's corrections", len(events(camera, client.EventCorrect)), 0)
}

func TestAPlayerWhomGameCodePutInAWallComesOutWithItsNextMove(t *testing.T) {
	s := newScene(t, nil, onMap(t, drawn(t, yard...), 100))
	p := s.joinAt("ann", xz(42, 15))
	s.move(p, xz(43, 15))
	closeTo(t, "the player", s.position("ann"), xz(37, 15), 0.01)
}

func sameWalls(s *scene, p *roomtest.Player) (same bool) {
	s.do(func(r *room.Room) {
		same = p.Walls() != nil && string(p.Walls().Encode()) == string(r.Map().Grid().Encode())
	})
	return same
}

func TestChangedCellsReachClientsAndOutlastAMoveAndARestart(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) {
		onMap(t, drawn(t, yard...), 100)(c)
		c.Persistent = true
	})
	p := s.joinAt("ann", xz(12, 15))
	opened, closed := tilemap.Cell{Column: 4, Row: 1}, tilemap.Cell{Column: 1, Row: 1}
	s.do(func(r *room.Room) {
		r.Map().Grid().SetWall(opened, false)
		r.Map().Grid().SetWall(closed, true)
	})
	s.Step(1)
	closeTo(t, "the player on whom a cell has closed", p.Self().Position, xz(10-body, 15), 0.01)

	for _, upset := range []func(){func() {}, func() { s.SaveAndRestore("here") }, func() { s.Restart() }} {
		upset()
		s.Step(10)
		equal(t, "the client's cells", []bool{p.Walls().Wall(opened), p.Walls().Wall(closed)}, []bool{false, true})
		equal(t, "the client has the room's walls", sameWalls(s, p), true)
	}

	other := s.Connect(roomtest.PlayerOptions{ID: "bob"})
	must(t, other.Join("test", client.JoinOptions{ID: "elsewhere"}))
	equal(t, "another room's wall", other.Walls().Wall(opened), true)
}

func TestALargeMapThatKeepsChangingArrivesInPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	layout := tilemap.Layout{Columns: 800, Rows: 800, CellWidth: 10, CellHeight: 10}
	grid, err := tilemap.NewGrid(layout, func(tilemap.Cell) bool { return random.IntN(4) == 0 })
	must(t, err)
	s := newScene(t, nil, onMap(t, &tilemap.Map{Grid: grid}, 0))
	p := s.Connect(roomtest.PlayerOptions{ID: "ann"})
	p.SetNetwork(200*time.Millisecond, 0)
	must(t, p.Join("test", client.JoinOptions{ID: "here"}))
	equal(t, "the join has waited for the walls", sameWalls(s, p), true)

	// The larger bursts outgrow the grid, which is then sent again.
	for _, burst := range []int{1, 3000, 40_000, 5, 40_000, 2} {
		s.do(func(r *room.Room) {
			for range burst {
				r.Map().Grid().SetWall(tilemap.Cell{Column: random.IntN(800), Row: random.IntN(800)}, random.IntN(4) == 0)
			}
		})
		s.Step(2)
	}
	s.do(func(r *room.Room) { must(t, r.Player("ann").Send("done", nil)) })
	s.Until("the message", func() bool { return len(p.Messages("done")) > 0 })
	equal(t, "a message follows the walls before it", sameWalls(s, p), true)
}

// firstReleaseLink knows no feature, and fails the test if it is told anything of a map.
type firstReleaseLink struct {
	room.Link
	t      *testing.T
	frames int
}

func (l *firstReleaseLink) SendText(text []byte) {
	equal(l.t, "joined has a map", strings.Contains(string(text), `"map"`), false)
}

func (l *firstReleaseLink) SendBinary(data []byte) {
	l.frames++
	frame := wire.DecodeFrame(data)
	for op := (wire.Op{}); frame.Next(&op); {
		equal(l.t, "an operation has walls", op.Walls != nil, false)
	}
}

func TestAClientOfTheFirstReleaseIsSentNoWalls(t *testing.T) {
	d, err := room.NewDriver(specOn(t, drawn(t, yard...)))
	must(t, err)
	p, err := d.Reserve(room.Applicant{Identity: room.Identity{ID: "ann"}})
	must(t, err)
	must(t, d.Seat(p, nil))
	link := &firstReleaseLink{Link: &walker{}, t: t}
	must(t, d.Attach(p, room.Attachment{Link: link, Epoch: 1}))
	d.Step()
	must(t, d.Do(func(r *room.Room) error {
		r.Map().Grid().SetWall(tilemap.Cell{}, true)
		return nil
	}))
	d.Step()
	equal(t, "frames", link.frames, 1)
}

func TestSpawnsAreClearOfWalls(t *testing.T) {
	m := drawn(t, yard...)
	s := newScene(t, nil, func(c *room.Config) {
		c.Spawn = map[string]room.Box{"wide": {Min: xz(30, 0), Max: xz(60, 60)}, "tight": {Min: xz(39, 15), Max: xz(39, 15)}}
		onMap(t, m, 0)(c)
	})
	s.do(func(r *room.Room) {
		for range 200 {
			if at := r.SpawnPoint("wide"); !m.Grid.Fits(r.Map().Point(at), body) {
				t.Fatalf("a spawn at %v", at)
			}
		}
		closeTo(t, "a spawn beside a wall", r.SpawnPoint("tight"), xz(37, 15), 0.01)
	})

	cfg := room.DefaultConfig()
	cfg.Spawn = map[string]room.Box{"buried": {Min: xz(40, 0), Max: xz(50, 60)}}
	if _, err := cfg.WithMap(m); err == nil || !strings.Contains(err.Error(), `"buried" is inside a wall`) {
		t.Fatalf("got %v", err)
	}
}

func TestATransferToAPositionEndsClearOfWalls(t *testing.T) {
	s := newScene(t, nil, onMap(t, drawn(t, yard...), 100))
	p := s.join("ann")
	for i, c := range [][2]room.Vec{{xz(70, 20), xz(70, 20)}, {xz(42, 20), xz(37, 20)}, {xz(500, 20), xz(97, 20)}} {
		next := string(rune('a' + i))
		s.Do(p.Room().ID, func(r *room.Room) {
			must(t, r.Player("ann").Transfer(room.Destination{Type: "test", ID: next, Position: &c[0]}))
		})
		s.Until("the transfer", func() bool { return p.Room().ID == next })
		closeTo(t, "the arrival", p.Self().Position, c[1], 0.01)
	}
}
