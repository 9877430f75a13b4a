package gateway

import (
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// meterRun sends a snapshot every 50 ms for ten seconds. The client answers each that arrives 120 ms after it was sent.
func meterRun(body wire.Body, records bool, lose func(tick uint64) bool) (sum window) {
	at := func(tick uint64) time.Time { return time.Unix(0, 0).Add(time.Duration(tick) * 50 * time.Millisecond) }
	const first = 1 << 40
	m, acks := meter{epoch: 300, since: at(0)}, wire.Acks{}
	for n := uint64(0); n <= 200; n++ {
		snapshot := wire.AppendSnapshot(nil, &wire.Snapshot{Epoch: 300, Tick: first + n, Complete: true, Input: 1000, Commands: 70000})
		if records {
			snapshot = append(wire.AppendGroup(snapshot, 0, 1), 0)
		}
		m.sent(snapshot, func() time.Time { return at(n) })
		if n < 2 || lose(n-2) {
			continue
		}
		acks.History = uint32((uint64(acks.History)<<1 | 1) << (first + n - 2 - acks.Snapshot - 1))
		acks.Snapshot = first + n - 2
		report := wire.AppendReport(nil, &wire.Report{Epoch: 300, Acks: acks, Body: body})
		for range 2 { // A duplicate changes nothing.
			if w, ok := m.received(report, at(n).Add(20*time.Millisecond)); ok {
				sum = window{judged: sum.judged + w.judged, lost: sum.lost + w.lost, roundTrip: max(sum.roundTrip, w.roundTrip)}
			}
		}
	}
	sum.judged, sum.lost = sum.judged+m.filling.judged, sum.lost+m.filling.lost
	return sum
}

func TestMeterFindsTheLossAndRoundTripOfALink(t *testing.T) {
	none := func(uint64) bool { return false }
	const trip = 120 * time.Millisecond
	for name, c := range map[string]struct{ got, want window }{
		"a clean link":      {meterRun(wire.BodyNone, true, none), window{judged: 199, roundTrip: trip}},
		"one in ten lost":   {meterRun(wire.BodyPose, true, func(n uint64) bool { return n%10 == 5 }), window{judged: 199, lost: 20, roundTrip: trip}},
		"a long outage":     {meterRun(wire.BodyPose, true, func(n uint64) bool { return n >= 50 && n < 150 }), window{judged: 199, lost: 100, roundTrip: trip}},
		"a lone walker":     {meterRun(wire.BodyPose, false, none), window{judged: 199, roundTrip: trip}},
		"nobody is hurried": {meterRun(wire.BodyNone, false, none), window{judged: 199}},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, c.got, c.want)
		}
	}
}

func TestMeterIgnoresReportsThatAreCutShortForeignOrAhead(t *testing.T) {
	m := meter{epoch: 2}
	m.sent(wire.AppendSnapshot(nil, &wire.Snapshot{Epoch: 2, Tick: 500}), time.Now)
	report := func(epoch, tick uint64) []byte {
		return wire.AppendReport(nil, &wire.Report{Epoch: epoch, Acks: wire.Acks{Snapshot: tick}})
	}
	bad := [][]byte{report(1, 500), report(2, 501)}
	for n := range len(report(2, 500)) - 1 {
		bad = append(bad, report(2, 500)[:n])
	}
	for _, p := range bad {
		if m.received(p, time.Now()); m.unacked != 1 {
			t.Fatalf("%x counted as an ack", p)
		}
	}
}

func TestMeterDropsTheFiguresOfASilentLinkUntilItAcknowledgesSomethingNew(t *testing.T) {
	now, tick := time.Unix(1, 0), uint64(0)
	m := meter{since: now}
	// play sends a snapshot every 100 ms, and then gets the ack that is given.
	play := func(snapshots int, ack func() uint64) Link {
		for range snapshots {
			tick++
			m.sent(wire.AppendSnapshot(nil, &wire.Snapshot{Tick: tick}), func() time.Time { return now })
			now = now.Add(100 * time.Millisecond)
			m.received(wire.AppendReport(nil, &wire.Report{Acks: wire.Acks{Snapshot: ack()}, Body: wire.BodyPose}), now)
		}
		return m.read(now)
	}
	latest := func() uint64 { return tick }
	if link := play(20, latest); link.Silence != 0 || link.RoundTrip != 100*time.Millisecond {
		t.Errorf("a good link is %+v", link)
	}
	if link := m.read(now.Add(time.Minute)); link.Silence != 0 {
		t.Errorf("a link that was sent nothing is %+v", link)
	}
	if link := play(20, func() uint64 { return 20 }); link != (Link{Loss: 1, Silence: 2 * time.Second}) {
		t.Errorf("a link that only repeats an old ack is %+v", link)
	}
	if link := play(1, latest); link.Silence != 0 {
		t.Errorf("a link that is back is %+v", link)
	}
}

func TestMeterDoesNotAllocate(t *testing.T) {
	var m meter
	snapshot, report, tick := make([]byte, 0, 64), make([]byte, 0, 64), uint64(0)
	if n := testing.AllocsPerRun(100, func() {
		tick++
		m.sent(wire.AppendSnapshot(snapshot, &wire.Snapshot{Tick: tick}), time.Now)
		m.received(wire.AppendReport(report, &wire.Report{Acks: wire.Acks{Snapshot: tick}}), time.Now())
	}); n != 0 {
		t.Errorf("%v allocations a tick", n)
	}
}
