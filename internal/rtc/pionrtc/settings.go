package pionrtc

import (
	"fmt"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/logging"
	"github.com/pion/transport/v5/stdnet"
	"github.com/pion/webrtc/v4"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
)

const (
	// packetLifeTime, in milliseconds, makes the channel unreliable. With MaxRetransmits 0 instead, pion
	// trades FORWARD-TSN and SACK packets for every message once the round trip is real (pion/sctp#505).
	packetLifeTime = 100
	// minWindow keeps a loss from closing the congestion window, behind which messages would queue.
	minWindow = 64 << 10
	// maxUnacked is where sends start to be dropped; pion itself would queue without bound. It is below
	// minWindow, so what is accepted leaves at once.
	maxUnacked = 48 << 10
	// maxPacket is the largest UDP payload that is read.
	maxPacket = 1500
)

func newSettings() (webrtc.SettingEngine, error) {
	var s webrtc.SettingEngine
	// Left to itself, pion lists the machine's interfaces again for every peer.
	network, err := stdnet.NewNet()
	if err != nil {
		return s, fmt.Errorf("list the network interfaces: %w", err)
	}
	s.SetNet(network)
	s.LoggerFactory = silence{}

	s.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})
	s.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	// The first two add up to the 30 s of RFC 7675.
	s.SetICETimeouts(10*time.Second, 20*time.Second, 2*time.Second)
	s.SetReceiveMTU(maxPacket)

	// ICE has authenticated the client already, so a cookie exchange would only add a round trip.
	s.SetDTLSInsecureSkipHelloVerify(true)
	s.SetDTLSRetransmissionInterval(300 * time.Millisecond)

	s.DetachDataChannels()
	s.SetSCTPMaxMessageSize(rtc.MaxDatagram)
	s.SetSCTPMaxReceiveBufferSize(2 * minWindow)
	s.SetSCTPMinCwnd(minWindow)
	// After an outage nothing new is sent until a retransmission is acknowledged, so cap the back-off.
	s.SetSCTPRTOMax(time.Second)
	// DTLS protects every packet (RFC 9653).
	s.EnableSCTPZeroChecksum(true)
	return s, nil
}

// silence discards pion's log, in which any client can cause a line per packet. The reason that a peer
// ended is logged once, by the peer.
type silence struct{}

func (s silence) NewLogger(string) logging.LeveledLogger { return s }

func (silence) Trace(string)          {}
func (silence) Tracef(string, ...any) {}
func (silence) Debug(string)          {}
func (silence) Debugf(string, ...any) {}
func (silence) Info(string)           {}
func (silence) Infof(string, ...any)  {}
func (silence) Warn(string)           {}
func (silence) Warnf(string, ...any)  {}
func (silence) Error(string)          {}
func (silence) Errorf(string, ...any) {}
