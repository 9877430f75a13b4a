package lean

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"

	"github.com/pion/dtls/v3/pkg/crypto/ciphersuite"
	"github.com/pion/dtls/v3/pkg/crypto/prf"
	"github.com/pion/dtls/v3/pkg/protocol"
	"github.com/pion/dtls/v3/pkg/protocol/recordlayer"
	"github.com/pion/transport/v5/replaydetector"
)

const (
	recordHeaderSize = recordlayer.FixedHeaderSize
	replayWindow     = 64
	// keyedEpoch is the only epoch with keys, since nothing is renegotiated.
	keyedEpoch = 1
)

// record is one whole DTLS record (RFC 6347 section 4.1).
type record []byte

// nextRecord splits off the first record of a packet.
func nextRecord(packet []byte) (r record, rest []byte, ok bool) {
	if len(packet) < recordHeaderSize {
		return nil, nil, false
	}
	size := recordHeaderSize + int(binary.BigEndian.Uint16(packet[recordHeaderSize-2:]))
	if size > len(packet) {
		return nil, nil, false
	}
	return packet[:size], packet[size:], true
}

func (r record) kind() protocol.ContentType { return protocol.ContentType(r[0]) }
func (r record) epoch() uint16              { return binary.BigEndian.Uint16(r[3:]) }
func (r record) number() uint64 {
	return binary.BigEndian.Uint64(r[3:]) & recordlayer.MaxSequenceNumber
}

// secrets is what a finished handshake leaves.
type secrets struct {
	master, clientRandom, serverRandom []byte
	// next is above every record number that the handshake sent under these keys. The number is the
	// nonce, so none may be used twice.
	next uint64
}

// records seals and opens records after the handshake, with pion's cipher suite and replay window.
type records struct {
	suite  *ciphersuite.GCM
	replay replaydetector.CheckAccepter
	next   uint64
}

func newRecords(s secrets, isClient bool) (*records, error) {
	if len(s.master) == 0 || len(s.clientRandom) == 0 || len(s.serverRandom) == 0 {
		return nil, errors.New("the handshake did not give its secrets")
	}
	const macSize, keySize, ivSize = 0, 16, 4 // of AES-128-GCM, RFC 5288
	k, err := prf.GenerateEncryptionKeys(s.master, s.clientRandom, s.serverRandom, macSize, keySize, ivSize, sha256.New)
	if err != nil {
		return nil, err
	}
	r := &records{next: s.next}
	r.replay, _ = replaydetector.New(replayWindow, recordlayer.MaxSequenceNumber).(replaydetector.CheckAccepter)
	if isClient {
		r.suite, err = ciphersuite.NewGCM(k.ClientWriteKey, k.ClientWriteIV, k.ServerWriteKey, k.ServerWriteIV)
	} else {
		r.suite, err = ciphersuite.NewGCM(k.ServerWriteKey, k.ServerWriteIV, k.ClientWriteKey, k.ClientWriteIV)
	}
	return r, err
}

// seal returns a new record of what follows the first recordHeaderSize bytes of plain, which it
// overwrites. It returns nil once the record numbers are used up.
func (r *records) seal(kind protocol.ContentType, plain []byte) []byte {
	if r.next > recordlayer.MaxSequenceNumber {
		return nil
	}
	layer := recordlayer.RecordLayer{Header: recordlayer.Header{
		ContentType: kind, Version: protocol.Version1_2, Epoch: keyedEpoch, SequenceNumber: r.next,
	}}
	plain[0], plain[1], plain[2] = byte(kind), protocol.Version1_2.Major, protocol.Version1_2.Minor
	binary.BigEndian.PutUint64(plain[3:], keyedEpoch<<48|r.next)
	r.next++
	sealed, err := r.suite.Encrypt(&layer, plain)
	if err != nil {
		return nil
	}
	return sealed
}

// open decrypts a record in place, unless it is forged or replayed.
func (r *records) open(sealed record) (plain []byte, newest, ok bool) {
	// The suite passes a ChangeCipherSpec through unchecked.
	if sealed.epoch() != keyedEpoch || sealed.kind() == protocol.ContentTypeChangeCipherSpec {
		return nil, false, false
	}
	token := r.replay.CheckSeq(sealed.number())
	if !token.Passed() {
		return nil, false, false
	}
	opened, err := r.suite.Decrypt(recordlayer.Header{}, sealed)
	if err != nil {
		return nil, false, false
	}
	return opened[recordHeaderSize:], r.replay.Accept(token), true
}
