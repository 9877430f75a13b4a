package objects

import (
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/vicinity-runtime/vicinity/room"
)

// platforms is the state of the module for paths. Where a platform is follows from the room's time, so one that carries
// nothing is left out of checkpoints, and an empty room has nothing new to save.
type platforms struct {
	// Entities is by kind.
	Entities map[string]room.EntityID `json:"entities"`
}

// route is one lap of a kind's path. Times are in seconds.
type route struct {
	kind string
	// points ends with the first again. arrivals has the time at which the platform gets to each.
	points   []room.Vec
	arrivals []float64
	pause    float64
}

// platformModules returns the module, or none if no kind has a path.
func platformModules(kinds map[string]room.ObjectConfig) []room.Rules {
	var routes []route
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if len(kinds[kind].Path) > 0 {
			routes = append(routes, newRoute(kind, kinds[kind]))
		}
	}
	if len(routes) == 0 {
		return nil
	}
	return []room.Rules{&room.Type[platforms]{
		Name: "@platforms",
		Create: func(s *platforms, r *room.Room, _ room.Data) error {
			s.spawnMissing(r, routes)
			return nil
		},
		Restore: func(s *platforms, r *room.Room, _ bool) { s.spawnMissing(r, routes) },
		Tick:    func(s *platforms, r *room.Room) { s.move(r, routes) },
	}}
}

func newRoute(kind string, o room.ObjectConfig) route {
	points := slices.Clone(o.Path)
	if o.Loop {
		points = append(points, o.Path[0])
	} else {
		for _, point := range slices.Backward(o.Path[:len(o.Path)-1]) {
			points = append(points, point)
		}
	}
	way := route{kind: kind, points: points, arrivals: make([]float64, len(points)), pause: o.Pause.Seconds()}
	for i := 1; i < len(points); i++ {
		way.arrivals[i] = way.arrivals[i-1] + way.pause + points[i].Sub(points[i-1]).Len()/o.Speed
	}
	return way
}

// at returns where the platform is at a room time.
func (way *route) at(seconds float64) room.Vec {
	lap := way.arrivals[len(way.arrivals)-1]
	if lap == 0 {
		return way.points[0]
	}
	now := math.Mod(seconds, lap)
	next := sort.Search(len(way.arrivals), func(i int) bool { return way.arrivals[i] > now })
	from, departure := way.points[next-1], way.arrivals[next-1]+way.pause
	if now <= departure {
		return from
	}
	return from.Add(way.points[next].Sub(from).Scale((now - departure) / (way.arrivals[next] - departure)))
}

func (s *platforms) spawnMissing(r *room.Room, routes []route) {
	if s.Entities == nil {
		s.Entities = map[string]room.EntityID{}
	}
	for i := range routes {
		way := &routes[i]
		if r.Entity(s.Entities[way.kind]) == nil {
			e := r.Spawn(way.kind, way.at(r.Now().Seconds()))
			e.SetTransient(true)
			s.Entities[way.kind] = e.ID()
		}
	}
}

func (s *platforms) move(r *room.Room, routes []route) {
	for i := range routes {
		if e := r.Entity(s.Entities[routes[i].kind]); e != nil {
			_ = e.MoveTo(routes[i].at(r.Now().Seconds()))
			e.SetTransient(len(e.Children()) == 0)
		}
	}
}
