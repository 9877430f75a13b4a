package admin

import "time"

// status is one node's figures. Those that are totals since its start give rates when two are compared.
type status struct {
	// Node is the node's id, which changes when the totals start again.
	Node     string         `json:"node"`
	Time     time.Time      `json:"time"`
	Unready  string         `json:"unready,omitempty"`
	TickRate int            `json:"tickRate"`
	Rooms    int            `json:"rooms"`
	Players  map[string]int `json:"players"`
	Groups   []groupStatus  `json:"groups"`

	BytesIn          uint64  `json:"bytesIn"`
	BytesOut         uint64  `json:"bytesOut"`
	Snapshots        uint64  `json:"snapshots"`
	SnapshotsLost    uint64  `json:"snapshotsLost"`
	RoundTrips       uint64  `json:"roundTrips"`
	RoundTripSeconds float64 `json:"roundTripSeconds"`
}

type groupStatus struct {
	Load        float64 `json:"load"`
	Ticks       uint64  `json:"ticks"`
	TickSeconds float64 `json:"tickSeconds"`
	Overruns    uint64  `json:"overruns"`
	Skipped     uint64  `json:"skipped"`
}

func (a *Admin) status() status {
	w, t := a.World.Stats(), a.Transport.Stats()
	snapshots, lost, trips := a.Gateway.Quality()
	s := status{
		Node: a.World.Nodes()[0].ID, Time: time.Now(), TickRate: a.TickRate, Rooms: w.Rooms, Players: a.playersByTransport(),
		BytesIn: t.WebSocketBytesIn + t.UDPBytesIn, BytesOut: t.WebSocketBytesOut + t.UDPBytesOut,
		Snapshots: snapshots, SnapshotsLost: lost, RoundTrips: trips.Count, RoundTripSeconds: trips.Sum.Seconds(),
	}
	if err := a.World.Ready(); err != nil {
		s.Unready = err.Error()
	}
	for _, g := range w.Groups {
		s.Groups = append(s.Groups, groupStatus{g.Load, g.Times.Count, g.Times.Sum.Seconds(), g.Overruns, g.Skipped})
	}
	return s
}

func (a *Admin) playersByTransport() map[string]int {
	counts := map[string]int{"webrtc": 0, "websocket": 0}
	for _, l := range a.Gateway.Links(func(string) bool { return true }) {
		counts[l.Transport]++
	}
	return counts
}
