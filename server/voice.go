package server

import (
	"fmt"
	"math"
	"net"
	"net/netip"

	"github.com/vicinity-runtime/vicinity/internal/voice"
)

// voicePortOffset is how far the voice port lies above the game's UDP port. It is not 1, since the next port
// may be that of another node on the same machine.
const voicePortOffset = 1000

// voicePort returns the usual address of voice for a game's UDP address. Its port is 0 if there is no such number.
func voicePort(game netip.AddrPort) netip.AddrPort {
	var port uint16
	if game.Port() != 0 && game.Port() <= math.MaxUint16-voicePortOffset {
		port = game.Port() + voicePortOffset
	}
	return netip.AddrPortFrom(game.Addr(), port)
}

// listenVoice binds the voice port, if any room type has voice.
func (s *Server) listenVoice() error {
	c := s.plan.config
	if !c.HasVoice() || !s.transport.UDPAddr().IsValid() {
		return nil
	}
	public, err := c.WebRTC.VoiceAddresses()
	if err != nil {
		return err
	}
	if len(public) == 0 {
		if public, err = c.WebRTC.Addresses(); err != nil {
			return err
		}
		for i, game := range public {
			public[i] = voicePort(game)
		}
	}
	conn, err := s.bindVoice()
	if err != nil {
		return cannotListen(err, "webrtc.voice_listen")
	}
	s.voice, err = voice.NewServer(voice.Options{
		Conn: conn, Public: public, Limits: c.Limits.Voice, HandshakeTimeout: c.Limits.Admission.HandshakeTime, Log: s.log,
	})
	return err
}

// bindVoice takes a free port if the usual one is taken. An address that the user chose is never replaced.
func (s *Server) bindVoice() (*net.UDPConn, error) {
	if chosen := s.plan.config.WebRTC.VoiceListen; chosen != "" {
		address, err := net.ResolveUDPAddr("udp", chosen)
		if err != nil {
			return nil, fmt.Errorf("webrtc.voice_listen: %w", err)
		}
		return net.ListenUDP("udp", address)
	}
	usual := net.UDPAddrFromAddrPort(voicePort(s.transport.UDPAddr()))
	if conn, err := net.ListenUDP("udp", usual); err == nil {
		return conn, nil
	}
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: usual.IP, Zone: usual.Zone})
	if err == nil {
		s.plan.warn(fmt.Sprintf("UDP port %d is taken, so voice is at %s; webrtc.voice_listen sets a lasting address", usual.Port, conn.LocalAddr()))
	}
	return conn, err
}

func (s *Server) closeVoice() error {
	if s.voice == nil {
		return nil
	}
	return s.voice.Close()
}
