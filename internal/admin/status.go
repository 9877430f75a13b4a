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
	// SilentPlayers have a link that seems dead, and are not among Players.
	SilentPlayers int          `json:"silentPlayers"`
	Voice         *voiceStatus `json:"voice,omitempty"`

	BytesIn          uint64  `json:"bytesIn"`
	BytesOut         uint64  `json:"bytesOut"`
	Snapshots        uint64  `json:"snapshots"`
	SnapshotsLost    uint64  `json:"snapshotsLost"`
	RoundTrips       uint64  `json:"roundTrips"`
	RoundTripSeconds float64 `json:"roundTripSeconds"`
}

type voiceStatus struct {
	Connections int    `json:"connections"`
	BytesOut    uint64 `json:"bytesOut"`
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
		Node: a.World.Nodes()[0].ID, Time: time.Now(), TickRate: a.TickRate, Rooms: w.Rooms,
		BytesIn: t.WebSocketBytesIn + t.UDPBytesIn, BytesOut: t.WebSocketBytesOut + t.UDPBytesOut,
		Snapshots: snapshots, SnapshotsLost: lost, RoundTrips: trips.Count, RoundTripSeconds: trips.Sum.Seconds(),
	}
	s.Players, s.SilentPlayers = a.countPlayers()
	if a.Voice != nil {
		v := a.Voice.Stats()
		s.Voice = &voiceStatus{v.Connections, v.BytesOut}
	}
	if err := a.World.Ready(); err != nil {
		s.Unready = inPlainWords(err.Error())
	}
	for _, g := range w.Groups {
		s.Groups = append(s.Groups, groupStatus{g.Load, g.Times.Count, g.Times.Sum.Seconds(), g.Overruns, g.Skipped})
	}
	return s
}

// countPlayers counts the players who are connected to a room. One whose link is silent counts under no transport.
func (a *Admin) countPlayers() (byTransport map[string]int, silent int) {
	byTransport = map[string]int{"webrtc": 0, "websocket": 0}
	for _, l := range a.Gateway.Links(func(string) bool { return true }) {
		if l.Silence > 0 {
			silent++
		} else {
			byTransport[l.Transport]++
		}
	}
	return byTransport, silent
}
