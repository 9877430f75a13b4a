package pionrtc

import (
	"sync"
	"time"

	"github.com/pion/rtcp"
	"github.com/pion/webrtc/v4"
)

const reportInterval = 2 * time.Second

// lossMeter counts the losses of one RTP stream. A browser adds Opus's redundancy only when it is told of some.
type lossMeter struct {
	mu sync.Mutex
	// highest is the extended sequence number of RFC 3550 section 6.4.1.
	highest uint32
	started bool
	// expected and received count since the last report.
	expected, received uint32
	totalLost          uint32
}

func (m *lossMeter) note(sequence uint16) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.started {
		m.started, m.highest, m.expected = true, uint32(sequence), 1
	}
	if ahead := int16(sequence - uint16(m.highest)); ahead > 0 {
		m.highest += uint32(ahead)
		m.expected += uint32(ahead)
	}
	m.received++
}

// take returns the report for the time since the last, unless nothing was sent in it.
func (m *lossMeter) take(ssrc uint32) (rtcp.ReceptionReport, bool) {
	const maxTotalLost = 1<<23 - 1
	m.mu.Lock()
	defer m.mu.Unlock()
	expected, lost := m.expected, m.expected-min(m.received, m.expected)
	m.expected, m.received = 0, 0
	if expected == 0 {
		return rtcp.ReceptionReport{}, false
	}
	m.totalLost = min(m.totalLost+lost, maxTotalLost)
	return rtcp.ReceptionReport{
		SSRC: ssrc, FractionLost: uint8(lost << 8 / expected), TotalLost: m.totalLost, LastSequenceNumber: m.highest,
	}, true
}

// report sends a receiver report, if there is anything to report.
func (m *lossMeter) report(dtlsTransport *webrtc.DTLSTransport, ssrc uint32) {
	if report, ok := m.take(ssrc); ok {
		// A report that fails is one more loss.
		_, _ = dtlsTransport.WriteRTCP([]rtcp.Packet{&rtcp.ReceiverReport{SSRC: 1, Reports: []rtcp.ReceptionReport{report}}})
	}
}
