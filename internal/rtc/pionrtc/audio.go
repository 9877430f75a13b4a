package pionrtc

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/rtp"
	"github.com/pion/transport/v5/packetio"
	"github.com/pion/webrtc/v4"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
)

// AudioPeer is a connection that carries RTP. Its handler's Received is given whole RTP packets, decrypted, on a goroutine
// of pion's. The first may come just before Opened.
//
// It is built of pion/webrtc's transports, RTP sender and RTP receiver. A PeerConnection would add goroutines and state for each track.
type AudioPeer struct {
	*peer
	// writer is set while the peer is open.
	writer atomic.Pointer[webrtc.TrackLocalWriter]
	loss   lossMeter
}

func newAudioPeer(p *peer) *AudioPeer {
	p.filter = &audioFilter{stats: p.peers.stats, alerted: make(chan struct{}, 1)}
	return &AudioPeer{peer: p}
}

// AnswerAudio is Answer for an offer of audio. The caller may set the answer's Bitrate.
func (e *Engine) AnswerAudio(offer rtc.Audio, h rtc.Handler) (rtc.Audio, *AudioPeer, error) {
	p, err := e.newPeer(h)
	if err != nil {
		return rtc.Audio{}, nil, err
	}
	p.local = p.local.Answering(offer.Description, e.candidates)
	a := newAudioPeer(p)
	if err := e.startOnContact(p, offer.Description, func(r *route) error { return a.serve(r, offer) }); err != nil {
		return rtc.Audio{}, nil, err
	}
	return offer.AnswerWith(p.local), a, nil
}

// DialAudio completes an offer with credentials, trades it for an answer, and starts the handshake.
func (d *Dialer) DialAudio(offer rtc.Audio, exchange func(offer rtc.Audio) (rtc.Audio, error), h rtc.Handler) (*AudioPeer, error) {
	p, err := d.newPeer(h)
	if err != nil {
		return nil, err
	}
	p.local.Setup = rtc.SetupActPass
	offer.Description = p.local
	answer, err := exchange(offer)
	if err != nil {
		return nil, err
	}
	a := newAudioPeer(p)
	err = d.start(p, 0, func() error {
		return d.connect(p, answer.Description, func(r *route) error { return a.serve(r, answer) })
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

// Write encrypts and sends a packet of any SSRC, on the caller's goroutine. It is safe from several.
func (a *AudioPeer) Write(header *rtp.Header, payload []byte) {
	writer := a.writer.Load()
	if writer == nil {
		a.peers.stats.DropNotOpen.Add(1)
		return
	}
	_, _ = (*writer).WriteRTP(header, payload) // The mux counts a failure, and an end shows in Closed.
}

// serve runs the connection until the peer ends. When it returns, so have pion's goroutines.
func (a *AudioPeer) serve(r *route, remote rtc.Audio) error {
	api := a.newAPI(r, a.settings())
	gatherer, err := api.NewICEGatherer(webrtc.ICEGatherOptions{})
	if err != nil {
		return err
	}
	ice := api.NewICETransport(gatherer)
	dtlsTransport, err := api.NewDTLSTransport(ice, a.certificates())
	if err != nil {
		return err
	}
	defer func() {
		a.writer.Store(nil)
		_, _ = dtlsTransport.Stop(), ice.GracefulStop() // Their errors are those of a peer that has gone already.
	}()

	if err := a.connect(gatherer, ice, dtlsTransport, remote.Description); err != nil {
		return err
	}
	streams := remote.Streams()
	if err := a.openStreams(api, dtlsTransport, streams); err != nil {
		return err
	}
	a.filter.streams.Store(&streams)
	a.announceOpen(r)

	// Only the server reports losses, of the one stream that it receives.
	var reports <-chan time.Time
	if !remote.Lite {
		reports = time.Tick(reportInterval)
	}
	for {
		select {
		case <-reports:
			a.loss.report(dtlsTransport, streams[0])
		case <-a.filter.alerted:
			return rtc.ErrPeerClosed
		case <-a.ctx.Done():
			return nil
		}
	}
}

func (a *AudioPeer) settings() webrtc.SettingEngine {
	s := a.peers.settings
	s.LoggerFactory = srtpFailures{stats: a.peers.stats}
	// pion hands each decrypted packet to a buffer. This one passes it on at once, which saves a copy and a goroutine.
	s.BufferFactory = func(packetio.BufferPacketType, uint32) io.ReadWriteCloser { return streamBuffer{a} }
	// The cheapest comes first. RFC 8827 section 6.5 requires the other.
	s.SetSRTPProtectionProfiles(dtls.SRTP_AEAD_AES_128_GCM, dtls.SRTP_AES128_CM_HMAC_SHA1_80)
	return s
}

// connect runs ICE and DTLS. The server is ICE-lite, and the client starts both handshakes.
func (a *AudioPeer) connect(gatherer *webrtc.ICEGatherer, ice *webrtc.ICETransport, dtlsTransport *webrtc.DTLSTransport, remote rtc.Description) error {
	ice.OnConnectionStateChange(func(state webrtc.ICETransportState) {
		if state == webrtc.ICETransportStateFailed {
			a.cancel(rtc.ErrSilent)
		}
	})
	if err := gatherer.Gather(); err != nil {
		return err
	}
	for i, address := range remote.Candidates {
		err := ice.AddRemoteCandidate(&webrtc.ICECandidate{
			Typ: webrtc.ICECandidateTypeHost, Protocol: webrtc.ICEProtocolUDP, Component: 1,
			Address: address.Addr().String(), Port: address.Port(), Priority: rtc.HostPriority(i),
		})
		if err != nil {
			return err
		}
	}
	role, remoteRole := webrtc.ICERoleControlled, webrtc.DTLSRoleClient
	if remote.Lite {
		role, remoteRole = webrtc.ICERoleControlling, webrtc.DTLSRoleServer
	}
	credentials := webrtc.ICEParameters{UsernameFragment: remote.Ufrag, Password: remote.Pwd, ICELite: remote.Lite}
	if err := ice.StartContext(a.ctx, nil, credentials, &role); err != nil {
		return err
	}
	err := dtlsTransport.StartContext(a.ctx, webrtc.DTLSParameters{
		Role:         remoteRole,
		Fingerprints: []webrtc.DTLSFingerprint{{Algorithm: "sha-256", Value: remote.FingerprintText()}},
	})
	if err != nil {
		return fmt.Errorf("DTLS failed: %w", err)
	}
	return nil
}

func (a *AudioPeer) openStreams(api *webrtc.API, dtlsTransport *webrtc.DTLSTransport, incoming []uint32) error {
	receiver, err := api.NewRTPReceiver(webrtc.RTPCodecTypeAudio, dtlsTransport)
	if err != nil {
		return err
	}
	var expected webrtc.RTPReceiveParameters
	for _, ssrc := range incoming {
		expected.Encodings = append(expected.Encodings, webrtc.RTPDecodingParameters{
			RTPCodingParameters: webrtc.RTPCodingParameters{SSRC: webrtc.SSRC(ssrc)},
		})
	}
	var track writerTrack
	sender, err := api.NewRTPSender(&track, dtlsTransport)
	if err != nil {
		return err
	}
	if err := errors.Join(receiver.Receive(expected), sender.Send(sender.GetParameters())); err != nil {
		return err
	}
	// This makes the sender find its SRTP session now. Its first write would do so under the transport's lock,
	// and so might wait for a peer that is closing.
	if err := sender.SetReadDeadline(time.Time{}); err != nil {
		return err
	}
	a.writer.Store(&track.writer)
	return nil
}

// streamBuffer is the buffer of an incoming stream, and keeps nothing.
type streamBuffer struct{ peer *AudioPeer }

func (b streamBuffer) Write(packet []byte) (int, error) {
	a := b.peer
	a.loss.note(sequenceOf(packet))
	if a.filter.isStale(packet) {
		a.peers.stats.DropOverrun.Add(1)
	} else {
		a.handler.Received(packet)
	}
	return len(packet), nil
}

func (streamBuffer) Read([]byte) (int, error) { return 0, io.EOF }
func (streamBuffer) Close() error             { return nil }

// writerTrack is a webrtc.TrackLocal that only takes pion's writer, which leaves a packet's header as it is.
type writerTrack struct{ writer webrtc.TrackLocalWriter }

func (t *writerTrack) Bind(c webrtc.TrackLocalContext) (webrtc.RTPCodecParameters, error) {
	t.writer = c.WriteStream()
	return webrtc.RTPCodecParameters{}, nil
}

func (*writerTrack) Unbind(webrtc.TrackLocalContext) error { return nil }
func (*writerTrack) ID() string                            { return rtc.Label }
func (*writerTrack) RID() string                           { return "" }
func (*writerTrack) StreamID() string                      { return rtc.Label }
func (*writerTrack) Kind() webrtc.RTPCodecType             { return webrtc.RTPCodecTypeAudio }
