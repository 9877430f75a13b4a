package sctp

import (
	"bytes"
	"encoding/binary"
	"time"
)

// initChunk is an INIT or INIT ACK for one stream each way. Leaving out I-DATA keeps peers on DATA.
func (a *Association) initChunk(kind uint8, params []byte) []byte {
	params = appendItem(params, paramExtensions, []byte{chunkReconfig, chunkForwardTSN})
	params = appendItem(params, paramForwardTSN, nil)
	const oneStreamEachWay = 1<<16 | 1
	return appendChunk(nil, kind, params, a.localTag, receiveWindow, oneStreamEachWay, a.firstTSN)
}

// cookie needs no secret and carries no state: DTLS has already paid for this association.
func (a *Association) cookie() []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(a.localTag)<<32|uint64(a.firstTSN))
}

// receiveInit handles INIT and INIT ACK. Every INIT gets the same answer, which settles both repeats and
// collisions (RFC 9260 section 5.2.1). An open association is never restarted.
func (a *Association) receiveInit(kind uint8, value []byte, now time.Duration, r *Result) error {
	if len(value) < initFixedSize || binary.BigEndian.Uint32(value) == 0 {
		return ErrMalformed
	}
	if a.open || kind == chunkInitAck && (a.setup == nil || a.echoed) {
		return nil
	}
	params := value[initFixedSize:]
	cookie, ok := param(params, paramCookie)
	if kind == chunkInitAck && (!ok || len(cookie) > maxEcho) {
		return ErrMalformed
	}
	a.peerTag = binary.BigEndian.Uint32(value)
	a.in = newReceiver(binary.BigEndian.Uint32(value[12:]))

	extensions, _ := param(params, paramExtensions)
	if _, ok := param(params, paramForwardTSN); !ok && bytes.IndexByte(extensions, chunkForwardTSN) < 0 {
		r.Reply = appendChunk(nil, chunkAbort, nil)
		return ErrReliable
	}
	if kind == chunkInit {
		r.Reply = a.initChunk(chunkInitAck, appendItem(nil, paramCookie, a.cookie()))
		return nil
	}
	r.Reply = appendChunk(nil, chunkCookieEcho, cookie)
	a.setup, a.setupAt, a.echoed = seal(a.peerTag, r.Reply), now, true
	return nil
}

// receiveCookie handles COOKIE ECHO and COOKIE ACK, either of which opens the association.
func (a *Association) receiveCookie(kind uint8, value []byte, r *Result) error {
	switch {
	case kind == chunkCookieAck:
		if !a.echoed {
			return nil
		}
	case a.peerTag == 0 || !bytes.Equal(value, a.cookie()):
		return ErrMalformed
	case r.Reply == nil:
		// Also when already open: the first COOKIE ACK may have been lost.
		r.Reply = appendChunk(nil, chunkCookieAck, nil)
	}
	r.Opened = r.Opened || !a.open
	a.open, a.setup = true, nil
	return nil
}
