package pionrtc

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/pion/rtp"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
)

const microphoneSSRC = 7

func (p pair) connectAudio(tamper func(offer *rtc.Audio)) (server, client *recorder, microphone *AudioPeer) {
	server, client = newRecorder(), newRecorder()
	exchange := func(offer rtc.Audio) (rtc.Audio, error) {
		tamper(&offer)
		answer, _, err := p.engine.AnswerAudio(offer, server)
		return answer, err
	}
	offer := rtc.Audio{Tracks: []rtc.Track{{Mid: "0", SSRC: microphoneSSRC}, {Mid: "1"}}}
	return server, client, must(p.dialer.DialAudio(offer, exchange, client))
}

func (p pair) openAudio(t *testing.T) (server *recorder, microphone *AudioPeer) {
	server, client, microphone := p.connectAudio(func(*rtc.Audio) {})
	await(t, server.opened)
	await(t, client.opened)
	return server, microphone
}

// inject gives the server's only peer a packet, as if it had come from its client.
func (p pair) inject(packet []byte) {
	m := p.engine.mux
	m.mu.Lock()
	routes := maps.Clone(m.byAddr)
	m.mu.Unlock()
	for from, r := range routes {
		r.deliver(packet, from)
	}
}

func TestAudioOfTheDeclaredStreamArrivesOnceAndNothingElseDoesHarm(t *testing.T) {
	p := newPair(t)
	server, microphone := p.openAudio(t)
	say := func(ssrc uint32, sequence uint16, text string) {
		microphone.Write(&rtp.Header{Version: 2, PayloadType: 111, SSRC: ssrc, SequenceNumber: sequence}, []byte(text))
	}
	say(microphoneSSRC, 1, "first")
	say(microphoneSSRC, 1, "first")
	say(microphoneSSRC+1, 2, "undeclared")
	for _, junk := range []string{"\x80", "\x80\x6f\x00\x09\x00\x00\x00\x00\x00\x00\x00\x07 not encrypted at all", "\x17 not DTLS at all"} {
		p.inject([]byte(junk))
	}
	say(microphoneSSRC, 2, "second")
	if got := string(await(t, server.received)[rtpHeaderSize:]) + " " + string(await(t, server.received)[rtpHeaderSize:]); got != "first second" {
		t.Errorf("got %q", got)
	}
	if unknown, invalid := p.engine.stats.DropUnknown.Load(), p.engine.stats.DropInvalid.Load(); unknown != 1 || invalid != 3 {
		t.Errorf("%d packets were unknown and %d invalid, want 1 and 3", unknown, invalid)
	}

	microphone.Close()
	if err := await(t, server.closed); !errors.Is(err, rtc.ErrPeerClosed) {
		t.Errorf("the server's end closed with %v", err)
	}
}

func TestAudioThatHasWaitedBehindASlowHandlerIsDropped(t *testing.T) {
	p := newPair(t)
	server, microphone := p.openAudio(t)
	header := rtp.Header{Version: 2, PayloadType: 111, SSRC: microphoneSSRC}
	sayUntil := func(done func() bool) {
		for deadline := time.Now().Add(patience); !done(); time.Sleep(100 * time.Microsecond) {
			if time.Now().After(deadline) {
				t.Fatal("the packets did not arrive")
			}
			header.SequenceNumber++
			microphone.Write(&header, []byte("speech"))
		}
	}
	// The handler blocks on the first packet, since its channel is full.
	for range cap(server.received) {
		server.received <- nil
	}
	arrived := &p.engine.stats.PacketsIn
	goal := arrived.Load() + 4*maxQueued
	sayUntil(func() bool { return arrived.Load() >= goal })
	for range cap(server.received) {
		<-server.received
	}
	sayUntil(func() bool { return len(server.received) >= 2 })
	<-server.received
	if second := sequenceOf(<-server.received); second < 2*maxQueued {
		t.Errorf("packet %d was delivered, when about %d had arrived", second, 4*maxQueued)
	}
}

func TestAudioPeerWithAnotherCertificateIsRefused(t *testing.T) {
	server, _, _ := newPair(t).connectAudio(func(offer *rtc.Audio) { offer.Fingerprint[0]++ })
	select {
	case <-server.opened:
		t.Error("the connection opened")
	case err := <-server.closed:
		if err == nil || !strings.Contains(err.Error(), "fingerprint") {
			t.Errorf("it closed with %v", err)
		}
	case <-time.After(patience):
		t.Error("the connection neither opened nor closed")
	}
}

func TestAudioPeerIsGivenNoMoreDTLSThanAHandshakeNeeds(t *testing.T) {
	f := audioFilter{stats: new(rtc.Stats)}
	record := append([]byte{0x17}, make([]byte, 1023)...)
	var admitted int
	for range 1000 {
		if f.admits(record) {
			admitted += len(record)
		}
	}
	if dropped := f.stats.DropInvalid.Load(); admitted != maxDTLSBytes || dropped != 936 {
		t.Errorf("%d bytes were admitted, and %d packets dropped", admitted, dropped)
	}
}
