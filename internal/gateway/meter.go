package gateway

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/metrics"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// meterWindow is how often a meter adds to the gateway's totals.
const meterWindow = time.Second

// A link is silent when it has acknowledged nothing new for silenceTime, though it was sent at least silenceSnapshots.
// The count keeps a room that sends rarely, or has stalled, from being taken for a dead link.
const (
	silenceTime      = 2 * time.Second
	silenceSnapshots = 3
)

// meter measures one attachment's link from the snapshots and acks that pass anyway.
type meter struct {
	epoch uint64

	mu sync.Mutex
	// Bit n of unacked is set if a snapshot went out n ticks before last, and no ack has reached that far.
	last, unacked uint64
	// timed is the tick of the one snapshot whose round trip is being timed, or 0. urgent says that a client must answer it on its next tick.
	timed   uint64
	timedAt time.Time
	urgent  bool

	// acked is the newest tick that the client has acknowledged, at ackedAt. sentSinceAck counts the snapshots after that moment.
	acked        uint64
	ackedAt      time.Time
	sentSinceAck int

	since           time.Time
	filling, latest window
	// judged and lost are running sums of those of the windows, and fade by a fifth with each.
	judged, lost float64
}

// window is what a meter has counted in one meterWindow.
type window struct {
	// judged counts the snapshots that are known to have been either applied or lost.
	judged, lost, bytes int
	// roundTrip is the least seen, which has the least of the client's wait for its own tick in it. It is 0 for none.
	roundTrip time.Duration
}

func (m *meter) sent(snapshot []byte, now func() time.Time) {
	var head wire.Snapshot
	urgent := wire.DecodeSnapshotHead(snapshot, &head)
	tick := head.Tick
	m.mu.Lock()
	defer m.mu.Unlock()
	// What is shifted out has gone unanswered for 64 ticks.
	kept := m.unacked << (tick - m.last)
	overdue := bits.OnesCount64(m.unacked) - bits.OnesCount64(kept)
	m.last, m.unacked = tick, kept|1
	m.filling.judged += overdue
	m.filling.lost += overdue
	m.filling.bytes += len(snapshot)
	m.sentSinceAck++
	if m.ackedAt.IsZero() {
		m.ackedAt = now()
	}
	if m.timed == 0 {
		m.timed, m.timedAt, m.urgent = tick, now(), urgent
	}
}

// received returns a window when this report has ended one.
func (m *meter) received(report []byte, now time.Time) (ended window, ok bool) {
	// The room checks the rest of the report.
	var head wire.Report
	if wire.DecodeReportHead(report, &head) != nil || head.Epoch != m.epoch {
		return window{}, false
	}
	acks, hasBody := head.Acks, head.Body != wire.BodyNone
	m.mu.Lock()
	defer m.mu.Unlock()
	if acks.Snapshot > m.last {
		return window{}, false
	}
	if acks.Snapshot > m.acked {
		m.acked, m.ackedAt, m.sentSinceAck = acks.Snapshot, now, 0
	}
	w, applied := &m.filling, uint64(acks.History)<<1|1
	// A client drops late snapshots, so one that is older than an acknowledged one is lost for good.
	age := m.last - acks.Snapshot
	judged := m.unacked >> age
	m.unacked &^= judged << age
	w.judged += bits.OnesCount64(judged)
	w.lost += bits.OnesCount64(judged &^ applied)

	if m.timed != 0 && acks.Snapshot >= m.timed {
		// An idle client sits on the ack of an empty snapshot, which says nothing of the link.
		if applied>>(acks.Snapshot-m.timed)&1 == 1 && (m.urgent || hasBody) {
			if took := max(1, now.Sub(m.timedAt)); w.roundTrip == 0 || took < w.roundTrip {
				w.roundTrip = took
			}
		}
		m.timed = 0
	}
	length := now.Sub(m.since)
	if length < meterWindow {
		return window{}, false
	}
	ended, m.filling, m.since = m.filling, window{}, now
	m.judged, m.lost = m.judged*0.8+float64(ended.judged), m.lost*0.8+float64(ended.lost)
	m.latest.bytes = int(float64(ended.bytes) / length.Seconds())
	if ended.roundTrip != 0 {
		m.latest.roundTrip = ended.roundTrip
	}
	return ended, true
}

// Link is the state of one player's connection.
type Link struct {
	// Transport is "webrtc" or "websocket".
	Transport string
	// RoundTrip runs from a snapshot's sending to its ack's arrival. It is 0 until one has been timed.
	RoundTrip time.Duration
	// Loss is the share of snapshots not applied, over about five seconds.
	Loss float64
	// Bandwidth is snapshot bytes per second.
	Bandwidth int
	// Silence is how long a link that seems dead has acknowledged nothing, and 0 for any other. Such a link has
	// a Loss of 1 and no other figures.
	Silence time.Duration
	// Voice says that a voice connection is open, and Speaking that speech is arriving on it.
	Voice, Speaking bool
}

// Links returns the link of each player who is connected to a room, and of whom wanted is true. wanted must be quick.
func (g *Gateway) Links(wanted func(player string) bool) map[string]Link {
	connections := map[string]*Connection{}
	g.mu.Lock()
	for c := range g.connections {
		if c.session != nil && !c.ended.Load() && wanted(c.session.id) {
			connections[c.session.id] = c
		}
	}
	g.mu.Unlock()
	links := make(map[string]Link, len(connections))
	for player, c := range connections {
		if l := c.link.Load(); l != nil {
			links[player] = l.measure()
		}
	}
	return links
}

func (l *link) measure() Link {
	result := l.meter.read(l.now())
	result.Transport = "websocket"
	if conn, ok := l.Conn.(interface{ Transport() string }); ok {
		result.Transport = conn.Transport()
	}
	if voice := l.Voice(); voice != nil {
		result.Voice, result.Speaking = true, voice.Speaking()
	}
	return result
}

// read returns the figures of a Link.
func (m *meter) read(now time.Time) Link {
	m.mu.Lock()
	defer m.mu.Unlock()
	if silence := now.Sub(m.ackedAt); m.sentSinceAck >= silenceSnapshots && silence >= silenceTime {
		return Link{Loss: 1, Silence: silence}
	}
	return Link{RoundTrip: m.latest.roundTrip, Bandwidth: m.latest.bytes, Loss: m.lost / max(1, m.judged)}
}

// totals sums the windows of every meter.
type totals struct {
	judged, lost atomic.Uint64
	roundTrips   *metrics.Histogram
}

func newTotals() *totals {
	return &totals{roundTrips: metrics.NewHistogram(10, 25, 50, 75, 100, 150, 200, 300, 500, 1000, 2500)}
}

func (t *totals) add(w window) {
	t.judged.Add(uint64(w.judged))
	t.lost.Add(uint64(w.lost))
	if w.roundTrip != 0 {
		t.roundTrips.Add(w.roundTrip)
	}
}

// Quality returns, over all links so far, the snapshots whose fate is known, those of them
// that were lost, and one round trip for each second of each link.
func (g *Gateway) Quality() (snapshots, lost uint64, roundTrips metrics.Spread) {
	lost = g.totals.lost.Load()
	return g.totals.judged.Load(), lost, g.totals.roundTrips.Snapshot()
}
