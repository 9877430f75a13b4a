package rtc

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/pion/sdp/v3"
)

const (
	// MaxDescription is the largest offer or answer, in bytes.
	MaxDescription = 16 << 10
	// MaxCandidates is the most candidates that an answer advertises or that a client tries.
	MaxCandidates = 16
	// SCTPPort is the port that both ends use inside DTLS.
	SCTPPort = 5000
	// PeerReflexivePriority is the PRIORITY of a check (RFC 8445 section 7.1.1).
	PeerReflexivePriority = 110<<24 | 0xffff<<8 | 255
)

// DTLS roles in a description (RFC 8842 section 5). The active side is the DTLS client.
const (
	SetupActPass = "actpass"
	SetupActive  = "active"
	SetupPassive = "passive"
)

// Description is all that an engine needs of an offer or an answer. Engines work from this and never
// from the text, so nothing else that a client writes can reach them.
type Description struct {
	Mid         string // an answer repeats its offer's
	Ufrag, Pwd  string
	Fingerprint [sha256.Size]byte // of the certificate's DER bytes
	Setup       string
	Lite        bool
	// Legacy is the form of the drafts before RFC 8841, with DTLS/SCTP and a=sctpmap. Only the text differs.
	// An answer repeats its offer's.
	Legacy     bool
	Candidates []netip.AddrPort // UDP only, best first; always empty in a parsed offer
}

// ParseOffer checks a client's offer. It drops the candidates and refuses a=ice-lite: either would let a
// client choose an address for the server to send to. A nil error means that the offerer can be the DTLS
// client, so the answer says SetupPassive.
func ParseOffer(text string) (Description, error) {
	d, err := parse(text)
	if err == nil {
		err = d.checkOffer()
	}
	if err != nil {
		return Description{}, fmt.Errorf("bad offer: %w", err)
	}
	d.Candidates = nil
	return d, nil
}

func (d Description) checkOffer() error {
	switch {
	case d.Lite:
		return errors.New("a=ice-lite is for the server alone")
	case d.Setup != SetupActPass && d.Setup != SetupActive:
		return errors.New("a=setup must be actpass or active")
	}
	return nil
}

// ParseAnswer checks a server's answer.
func ParseAnswer(text string) (Description, error) {
	d, err := parse(text)
	if err == nil {
		err = d.checkAnswer()
	}
	if err != nil {
		return Description{}, fmt.Errorf("bad answer: %w", err)
	}
	return d, nil
}

func (d Description) checkAnswer() error {
	switch {
	case d.Setup != SetupActive && d.Setup != SetupPassive:
		return errors.New("a=setup must be active or passive")
	case len(d.Candidates) == 0:
		return errors.New("no UDP candidate")
	}
	return nil
}

func parseSession(text string, limit int) (*sdp.SessionDescription, error) {
	if len(text) > limit {
		return nil, fmt.Errorf("%d bytes is over the limit of %d", len(text), limit)
	}
	var session sdp.SessionDescription
	if err := session.UnmarshalString(text); err != nil {
		// The parser's message can quote the whole input.
		return nil, fmt.Errorf("not SDP: %.80q", err.Error())
	}
	return &session, nil
}

func parse(text string) (Description, error) {
	session, err := parseSession(text, MaxDescription)
	if err != nil {
		return Description{}, err
	}
	if len(session.MediaDescriptions) != 1 || session.MediaDescriptions[0].MediaName.Media != "application" {
		return Description{}, errors.New("want exactly one media section, of type application")
	}
	media := session.MediaDescriptions[0]
	var d Description
	switch strings.Join(media.MediaName.Protos, "/") {
	case "UDP/DTLS/SCTP":
	case "DTLS/SCTP":
		d.Legacy = true
		if !slices.Equal(media.MediaName.Formats, []string{strconv.Itoa(SCTPPort)}) {
			return Description{}, fmt.Errorf("the port after DTLS/SCTP must be %d", SCTPPort)
		}
	default:
		return Description{}, errors.New("the media section must use UDP/DTLS/SCTP or DTLS/SCTP")
	}
	return d.withTransport(session, media)
}

// withTransport adds what a media section says of ICE and DTLS.
func (d Description) withTransport(session *sdp.SessionDescription, media *sdp.MediaDescription) (Description, error) {
	var fingerprint string
	// The section's attributes come last, so they override the session's.
	for _, a := range append(session.Attributes, media.Attributes...) {
		switch a.Key {
		case "mid":
			d.Mid = a.Value
		case "ice-ufrag":
			d.Ufrag = a.Value
		case "ice-pwd":
			d.Pwd = a.Value
		case "ice-lite":
			d.Lite = true
		case "setup":
			d.Setup = a.Value
		case "fingerprint":
			if hash, value, _ := strings.Cut(a.Value, " "); strings.EqualFold(hash, "sha-256") {
				fingerprint = value
			}
		case "sctp-port":
			if a.Value != strconv.Itoa(SCTPPort) {
				return Description{}, fmt.Errorf("a=sctp-port must be %d", SCTPPort)
			}
		case "candidate":
			if addr, ok := parseCandidate(a.Value); ok && len(d.Candidates) < MaxCandidates {
				d.Candidates = append(d.Candidates, addr)
			}
		}
	}

	// Lengths and characters are those of RFC 8839 section 5.4.
	switch sum, err := hex.DecodeString(strings.ReplaceAll(fingerprint, ":", "")); {
	case !isMid(d.Mid):
		return Description{}, errBadMid
	case !isToken(d.Ufrag, 4, 256, "+/"):
		return Description{}, errors.New("a=ice-ufrag must be 4 to 256 letters, digits, + or /")
	case !isToken(d.Pwd, 22, 256, "+/"):
		return Description{}, errors.New("a=ice-pwd must be 22 to 256 letters, digits, + or /")
	case err != nil || len(sum) != sha256.Size:
		return Description{}, errors.New("want a=fingerprint with a sha-256 hash")
	default:
		d.Fingerprint = [sha256.Size]byte(sum)
	}
	// A peer keeps these for life; they must not pin the whole text.
	d.Mid, d.Ufrag, d.Pwd, d.Setup = strings.Clone(d.Mid), strings.Clone(d.Ufrag), strings.Clone(d.Pwd), strings.Clone(d.Setup)
	return d, nil
}

// Answering returns the answer to an offer. d has the server's credentials and fingerprint.
func (d Description) Answering(offer Description, candidates []netip.AddrPort) Description {
	d.Mid, d.Legacy = offer.Mid, offer.Legacy
	d.Setup, d.Lite, d.Candidates = SetupPassive, true, candidates
	return d
}

// parseCandidate reads "foundation component transport priority address port ..." (RFC 8839 section 5.1).
func parseCandidate(value string) (netip.AddrPort, bool) {
	f := strings.Fields(value)
	if len(f) < 6 || f[1] != "1" || !strings.EqualFold(f[2], "udp") {
		return netip.AddrPort{}, false
	}
	addr, addrErr := netip.ParseAddr(f[4])
	port, portErr := strconv.ParseUint(f[5], 10, 16)
	ok := addrErr == nil && portErr == nil && port != 0 && addr.Zone() == ""
	return netip.AddrPortFrom(addr.Unmap(), uint16(port)), ok
}

var errBadMid = errors.New("a=mid must be 1 to 32 letters, digits, - or _")

func isMid(s string) bool { return isToken(s, 1, 32, "-_") }

func isToken(s string, least, most int, extra string) bool {
	return len(s) >= least && len(s) <= most && !strings.ContainsFunc(s, func(r rune) bool {
		alnum := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alnum && !strings.ContainsRune(extra, r)
	})
}

// FingerprintText is the fingerprint as SDP writes it: upper-case hex pairs joined by colons.
func (d Description) FingerprintText() string {
	return strings.ReplaceAll(fmt.Sprintf("% X", d.Fingerprint[:]), " ", ":")
}

// SDP writes the description in the form of RFC 8841, unless it is Legacy.
func (d Description) SDP() string {
	var w sdpWriter
	w.session(d, d.Mid)
	if d.Legacy {
		w.line("m=application 9 DTLS/SCTP %d", SCTPPort)
	} else {
		w.line("m=application 9 UDP/DTLS/SCTP webrtc-datachannel")
	}
	w.transport(d, d.Mid)
	if d.Legacy {
		w.line("a=sctpmap:%d webrtc-datachannel 1", SCTPPort) // one stream
	} else {
		w.line("a=sctp-port:%d", SCTPPort)
	}
	w.line("a=max-message-size:%d", MaxDatagram)
	w.candidates(d)
	return w.String()
}

type sdpWriter struct{ strings.Builder }

func (w *sdpWriter) line(format string, args ...any) { fmt.Fprintf(w, format+"\r\n", args...) }

func (w *sdpWriter) session(d Description, mids ...string) {
	w.line("v=0")
	w.line("o=- 1 1 IN IP4 0.0.0.0")
	w.line("s=-")
	w.line("t=0 0")
	if d.Lite {
		w.line("a=ice-lite")
	}
	w.line("a=group:BUNDLE %s", strings.Join(mids, " "))
}

func (w *sdpWriter) transport(d Description, mid string) {
	w.line("c=IN IP4 0.0.0.0")
	w.line("a=mid:%s", mid)
	w.line("a=ice-ufrag:%s", d.Ufrag)
	w.line("a=ice-pwd:%s", d.Pwd)
	w.line("a=fingerprint:sha-256 %s", d.FingerprintText())
	w.line("a=setup:%s", d.Setup)
}

func (w *sdpWriter) candidates(d Description) {
	for i, c := range d.Candidates {
		w.line("a=candidate:%d 1 udp %d %s %d typ host", i+1, HostPriority(i), c.Addr(), c.Port())
	}
	if len(d.Candidates) > 0 {
		w.line("a=end-of-candidates")
	}
}

// HostPriority is the ICE priority of the host candidate at index i (RFC 8445 section 5.1.2.1).
func HostPriority(i int) uint32 {
	return 126<<24 | uint32(0xffff-i)<<8 | 255
}
