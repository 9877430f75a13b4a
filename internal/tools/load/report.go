package load

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Sample is a swarm's counts at one moment.
type Sample struct {
	at     time.Duration
	census Census
	ages   histogram

	snapshots, updates, reports uint64
	payload, sockets            [2]uint64 // down, up
	seen, timely, near, current uint64
	crowdRefreshed, crowdTimely uint64
}

// Census says where the players are.
type Census struct {
	Players int `json:"players"`
	Joined  int `json:"joined"`
	Failed  int `json:"failed"`
	Dropped int `json:"dropped"`
	// WebRTC and WebSocket are the players in a room, by the path that their poses take.
	WebRTC    int `json:"webrtc"`
	WebSocket int `json:"websocket"`
	Rooms     int `json:"rooms"`
	TickRate  int `json:"tickRate"`
	SendRate  int `json:"sendRate"`
	// InView is the mean number of entities in a view.
	InView float64 `json:"inView"`
	// InSight is the mean number of others that crowd packets have told of, in view or not. It is 0 without a crowd.
	InSight float64   `json:"inSight"`
	Errors  []Problem `json:"errors"`
}

// Report covers the time between two samples. Its census is from the start of the swarm to the second sample.
type Report struct {
	Census
	Seconds float64 `json:"seconds"`
	// SnapshotRate and ReportRate are per player and second. If the second is under TickRate, the swarm itself is short of CPU.
	SnapshotRate float64 `json:"snapshotRate"`
	ReportRate   float64 `json:"reportRate"`
	// Updates is the poses of entities applied each second, by all players together.
	Updates float64 `json:"updatesPerSecond"`
	// A pose's age is the time since its player sent it, taken at moments when another player holds it as the newest.
	PoseAgeP50 int `json:"poseAgeP50Ms"`
	PoseAgeP99 int `json:"poseAgeP99Ms"`
	// NearestCurrent is the share of each player's 20 nearest that a snapshot brought up to date, and
	// ViewTimely the share of all in view that waited at most a second for an update.
	NearestCurrent float64 `json:"nearestCurrent"`
	ViewTimely     float64 `json:"viewTimely"`
	// CrowdTimely is the share of the crowd's refreshes that came within one period of the last.
	CrowdTimely float64 `json:"crowdTimely"`
	// These are bytes per player and second. Socket bytes add WebSocket, SCTP and DTLS, but not IP, TCP or UDP headers.
	PayloadDown float64 `json:"payloadBytesDown"`
	PayloadUp   float64 `json:"payloadBytesUp"`
	SocketDown  float64 `json:"socketBytesDown"`
	SocketUp    float64 `json:"socketBytesUp"`
}

// Sample may be called at any time before Close.
func (s *Swarm) Sample() *Sample {
	counts, stats := &s.counters, s.dialer.Stats()
	sample := &Sample{
		at: s.now(), snapshots: counts.snapshots.Load(), updates: counts.updates.Load(), reports: counts.reports.Load(),
		payload: [2]uint64{counts.payloadDown.Load(), counts.payloadUp.Load()},
		sockets: [2]uint64{stats.WebSocketBytesIn + stats.UDPBytesIn, stats.WebSocketBytesOut + stats.UDPBytesOut},
		timely:  counts.timely.Load(), seen: counts.seen.Load(), current: counts.current.Load(), near: counts.near.Load(),
		crowdTimely: counts.crowdTimely.Load(), crowdRefreshed: counts.crowdRefreshed.Load(),
		census: s.census(),
	}
	counts.mu.Lock()
	defer counts.mu.Unlock()
	sample.ages, sample.census.Errors = counts.ages, append([]Problem{}, counts.problems...)
	return sample
}

func (s *Swarm) census() Census {
	counts := &s.counters
	c := Census{Players: len(s.bots), Joined: int(counts.joined.Load()), Failed: int(counts.failed.Load()), Dropped: int(counts.dropped.Load())}
	rooms, inView, inSight := map[string]bool{}, 0, 0
	for i := range s.bots {
		b := &s.bots[i]
		b.mu.Lock()
		if b.live {
			if b.conn.Transport() == WebRTC {
				c.WebRTC++
			} else {
				c.WebSocket++
			}
			rooms[b.room.Room], inView = true, inView+b.view.count
			inSight += max(0, b.view.crowd.count-1)
			c.TickRate, c.SendRate = b.room.TickRate, b.room.SendRate
		}
		b.mu.Unlock()
	}
	c.Rooms, c.InView = len(rooms), ratio(uint64(inView), float64(c.Playing()))
	c.InSight = ratio(uint64(inSight), float64(c.Playing()))
	return c
}

// Playing is how many players are in a room.
func (c *Census) Playing() int { return c.WebRTC + c.WebSocket }

func ratio(count uint64, of float64) float64 {
	if of == 0 {
		return 0
	}
	return float64(count) / of
}

// Since reports on the time from an earlier sample.
func (s *Sample) Since(from *Sample) Report {
	seconds := (s.at - from.at).Seconds()
	playerSeconds := seconds * float64(s.census.Playing()+from.census.Playing()) / 2
	return Report{
		Census:         s.census,
		Seconds:        seconds,
		SnapshotRate:   ratio(s.snapshots-from.snapshots, playerSeconds),
		ReportRate:     ratio(s.reports-from.reports, playerSeconds),
		Updates:        ratio(s.updates-from.updates, seconds),
		PoseAgeP50:     s.ages.percentile(&from.ages, 50),
		PoseAgeP99:     s.ages.percentile(&from.ages, 99),
		NearestCurrent: min(1, ratio(s.current-from.current, float64(s.near-from.near))),
		ViewTimely:     min(1, ratio(s.timely-from.timely, float64(s.seen-from.seen))),
		CrowdTimely:    min(1, ratio(s.crowdTimely-from.crowdTimely, float64(s.crowdRefreshed-from.crowdRefreshed))),
		PayloadDown:    ratio(s.payload[0]-from.payload[0], playerSeconds),
		PayloadUp:      ratio(s.payload[1]-from.payload[1], playerSeconds),
		SocketDown:     ratio(s.sockets[0]-from.sockets[0], playerSeconds),
		SocketUp:       ratio(s.sockets[1]-from.sockets[1], playerSeconds),
	}
}

// Err says whether any player failed to join or was dropped.
func (r *Report) Err() error {
	if r.Failed+r.Dropped == 0 {
		return nil
	}
	err := fmt.Errorf("of %d players, %d failed to join and %d were dropped", r.Players, r.Failed, r.Dropped)
	if i := slices.IndexFunc(r.Errors, func(p Problem) bool { return p.Stage == "join" || p.Stage == "drop" }); i >= 0 {
		err = fmt.Errorf("%w; the first: %s", err, r.Errors[i].cause())
	}
	return err
}

// cause quotes what the server chose, so that it cannot steer a terminal.
func (p Problem) cause() string { return fmt.Sprintf("%.300q", p.Code+": "+p.Message) }

func (r *Report) progress() string {
	return fmt.Sprintf("%d/%d players (%d webrtc)  %.1f snapshots/s  %.0f updates/s  pose age %d/%d ms  %d failed  %d dropped",
		r.Playing(), r.Players, r.WebRTC, r.SnapshotRate, r.Updates, r.PoseAgeP50, r.PoseAgeP99, r.Failed, r.Dropped)
}

// Text is the report for people.
func (r *Report) Text() string {
	var out strings.Builder
	line := func(name, format string, args ...any) {
		fmt.Fprintf(&out, "%-11s%s\n", name, fmt.Sprintf(format, args...))
	}
	line("players", "%d of %d joined, %d failed, %d dropped", r.Joined, r.Players, r.Failed, r.Dropped)
	line("connected", "%d by webrtc, %d by websocket", r.WebRTC, r.WebSocket)
	line("rooms", "%d, with %.1f entities in a view", r.Rooms, r.InView)
	line("measured", "%.1f s", r.Seconds)
	line("snapshots", "%.1f a second for each player, of %d", r.SnapshotRate, r.SendRate)
	line("updates", "%.0f a second in all", r.Updates)
	if r.PoseAgeP99 > 0 {
		line("pose age", "%d ms at p50, %d ms at p99", r.PoseAgeP50, r.PoseAgeP99)
	}
	if r.ViewTimely > 0 {
		line("freshness", "%.1f%% of the nearest %d in every snapshot, %.1f%% of the view within a second",
			100*r.NearestCurrent, nearest, 100*r.ViewTimely)
	}
	if r.CrowdTimely > 0 {
		line("crowd", "%.1f others in sight, %.1f%% of them refreshed on time", r.InSight, 100*r.CrowdTimely)
	} else if r.InSight > 0 {
		line("crowd", "%.1f others in sight, none of them refreshed on time, or the run was too short to tell", r.InSight)
	}
	line("down", "%.0f bytes a second for each player, %.0f with framing and encryption", r.PayloadDown, r.SocketDown)
	line("up", "%.0f bytes a second for each player, %.0f with framing and encryption", r.PayloadUp, r.SocketUp)
	if len(r.Errors) == 0 {
		line("errors", "none")
	}
	for _, p := range r.Errors {
		line("errors", "%d × %s %s", p.Count, p.Stage, p.cause())
	}
	if r.Seconds >= 1 && r.ReportRate < 0.9*float64(r.TickRate) {
		line("warning", "players moved only %.1f times a second: this machine is too busy, so the figures are not the server's", r.ReportRate)
	}
	return out.String()
}
