package rtc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pion/sdp/v3"

	"github.com/vicinity-runtime/vicinity/internal/voice/earshot"
)

const (
	// MaxAudioDescription is the largest offer or answer for audio, in bytes. A browser writes up to 2 KiB for each track.
	MaxAudioDescription = 48 << 10
	// firstSlotSSRC is arbitrary. Browsers use 0 and 1 for purposes of their own.
	firstSlotSSRC = 0x1000
)

// Audio describes a connection that carries Opus: one track from the client, and then some from the server.
type Audio struct {
	Description
	PayloadType uint8
	// LevelID numbers the header extension in which the client gives its audio level (RFC 6464), or is 0.
	LevelID uint8
	// Bitrate is what the client is asked to keep to on average, in bits per second. Only an answer has it.
	Bitrate int
	Tracks  []Track
}

// Track is one media section.
type Track struct {
	Mid string
	// SSRC is 0 in the description of the side that receives the track.
	SSRC uint32
}

// Streams returns the SSRCs that the side which this describes sends.
func (a Audio) Streams() (ssrcs []uint32) {
	for _, track := range a.Tracks {
		if track.SSRC != 0 {
			ssrcs = append(ssrcs, track.SSRC)
		}
	}
	return ssrcs
}

// ParseAudioOffer is ParseOffer for audio.
func ParseAudioOffer(text string) (Audio, error) {
	a, err := parseAudio(text, false)
	if err == nil {
		err = a.checkOffer()
	}
	if err != nil {
		return Audio{}, fmt.Errorf("bad offer: %w", err)
	}
	a.Candidates = nil
	return a, nil
}

// ParseAudioAnswer is ParseAnswer for audio.
func ParseAudioAnswer(text string) (Audio, error) {
	a, err := parseAudio(text, true)
	if err == nil {
		err = a.checkAnswer()
	}
	if err != nil {
		return Audio{}, fmt.Errorf("bad answer: %w", err)
	}
	return a, nil
}

func parseAudio(text string, fromServer bool) (a Audio, err error) {
	session, err := parseSession(text, MaxAudioDescription)
	if err != nil {
		return a, err
	}
	sections := session.MediaDescriptions
	if len(sections) < 2 || len(sections) > 1+earshot.MaxSlots {
		return a, fmt.Errorf("want a media section for the microphone, and 1 to %d for slots", earshot.MaxSlots)
	}
	for i, media := range sections {
		track, err := parseTrack(media, sends(i, fromServer))
		if err == nil && slices.ContainsFunc(a.Tracks, func(other Track) bool { return other.Mid == track.Mid }) {
			err = errors.New("a=mid is that of an earlier section")
		}
		if err != nil {
			return a, fmt.Errorf("media section %d: %w", i+1, err)
		}
		a.Tracks = append(a.Tracks, track)
	}
	// The sections are bundled, so the first speaks for all.
	var hasOpus bool
	a.PayloadType, hasOpus = findNumber(sections[0], "rtpmap", "opus/48000/2")
	if !hasOpus || !isPayloadType(a.PayloadType) {
		return a, errors.New("want a=rtpmap for opus/48000/2, with a dynamic payload type")
	}
	a.LevelID, _ = findNumber(sections[0], "extmap", sdp.AudioLevelURI)
	a.Description, err = a.withTransport(session, sections[0])
	return a, err
}

// sends reports whether a side sends the track at an index. The client sends the first, and the server all others.
func sends(index int, server bool) bool { return (index > 0) == server }

func direction(sending bool) string {
	if sending {
		return "sendonly"
	}
	return "recvonly"
}

// isPayloadType leaves out the static types, and those that would be taken for RTCP (RFC 5761 section 4).
func isPayloadType(n uint8) bool { return 35 <= n && n <= 63 || 96 <= n && n <= 127 }

func parseTrack(media *sdp.MediaDescription, sending bool) (Track, error) {
	mid, _ := media.Attribute("mid")
	_, directed := media.Attribute(direction(sending))
	switch {
	case media.MediaName.Media != "audio" || strings.Join(media.MediaName.Protos, "/") != "UDP/TLS/RTP/SAVPF":
		return Track{}, errors.New("want audio over UDP/TLS/RTP/SAVPF")
	case !isMid(mid):
		return Track{}, errBadMid
	case !directed:
		return Track{}, errors.New("want a=" + direction(sending))
	}
	track := Track{Mid: strings.Clone(mid)}
	if !sending {
		return track, nil
	}
	value, _ := media.Attribute("ssrc")
	number, _, _ := strings.Cut(value, " ")
	ssrc, err := strconv.ParseUint(number, 10, 32)
	if err != nil || ssrc == 0 {
		return Track{}, errors.New("want a=ssrc with a number other than 0")
	}
	track.SSRC = uint32(ssrc)
	return track, nil
}

// findNumber reads an attribute of the form "key:number[/direction] name ...".
func findNumber(media *sdp.MediaDescription, key, name string) (uint8, bool) {
	for _, a := range media.Attributes {
		if fields := strings.Fields(a.Value); a.Key == key && len(fields) >= 2 && strings.EqualFold(fields[1], name) {
			digits, _, _ := strings.Cut(fields[0], "/")
			if number, err := strconv.ParseUint(digits, 10, 8); err == nil {
				return uint8(number), true
			}
		}
	}
	return 0, false
}

// AnswerWith returns the answer to this offer, given the server's own part of it.
func (a Audio) AnswerWith(server Description) Audio {
	answer := Audio{Description: server, PayloadType: a.PayloadType, LevelID: a.LevelID}
	for i, track := range a.Tracks {
		answer.Tracks = append(answer.Tracks, Track{Mid: track.Mid})
		if sends(i, true) {
			answer.Tracks[i].SSRC = firstSlotSSRC + uint32(i)
		}
	}
	return answer
}

// SDP writes the description in the form of RFC 7587.
func (a Audio) SDP() string {
	var mids []string
	for _, track := range a.Tracks {
		mids = append(mids, track.Mid)
	}
	var w sdpWriter
	w.session(a.Description, mids...)
	for i, track := range a.Tracks {
		w.line("m=audio 9 UDP/TLS/RTP/SAVPF %d", a.PayloadType)
		w.transport(a.Description, track.Mid)
		w.line("a=rtcp-mux")
		w.line("a=%s", direction(track.SSRC != 0))
		w.line("a=rtpmap:%d opus/48000/2", a.PayloadType)
		if a.Bitrate > 0 {
			w.line("a=fmtp:%d useinbandfec=1;usedtx=1;maxaveragebitrate=%d", a.PayloadType, a.Bitrate)
		}
		if track.SSRC != 0 {
			w.line("a=msid:track%d track%[1]d", i)
			w.line("a=ssrc:%d cname:track%d", track.SSRC, i)
		}
		if i > 0 {
			continue
		}
		if a.LevelID != 0 {
			w.line("a=extmap:%d %s", a.LevelID, sdp.AudioLevelURI)
		}
		w.candidates(a.Description)
	}
	return w.String()
}
