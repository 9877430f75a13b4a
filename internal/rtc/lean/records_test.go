package lean

import (
	"bytes"
	"testing"

	"github.com/pion/dtls/v3/pkg/protocol"
	"github.com/pion/dtls/v3/pkg/protocol/recordlayer"
)

func recordPair(next uint64) (client, server *records) {
	s := secrets{master: make([]byte, 48), clientRandom: make([]byte, 32), serverRandom: make([]byte, 32), next: next}
	return must(newRecords(s, true)), must(newRecords(s, false))
}

func sealText(r *records, text string) []byte {
	return r.seal(protocol.ContentTypeApplicationData, append(make([]byte, recordHeaderSize), text...))
}

func TestRecordOpensOnceAndOnlyUnchanged(t *testing.T) {
	client, server := recordPair(1)
	early, late := sealText(client, "early"), sealText(client, "late")
	for bit := range 8 * len(late) {
		forged := bytes.Clone(late)
		forged[bit/8] ^= 1 << (bit % 8)
		if r, _, ok := nextRecord(forged); ok {
			if _, _, ok := server.open(r); ok {
				t.Fatalf("it opened with bit %d changed", bit)
			}
		}
	}
	if _, _, ok := client.open(bytes.Clone(late)); ok {
		t.Error("a record reflected to its sender opened")
	}
	if plain, newest, ok := server.open(bytes.Clone(late)); string(plain) != "late" || !newest || !ok {
		t.Errorf("got %q, %v, %v", plain, newest, ok)
	}
	if plain, newest, ok := server.open(early); string(plain) != "early" || newest || !ok {
		t.Errorf("out of order, got %q, %v, %v", plain, newest, ok)
	}
	if _, _, ok := server.open(late); ok {
		t.Error("a replay opened")
	}
}

func TestRecordNumbersNeverWrap(t *testing.T) {
	client, _ := recordPair(recordlayer.MaxSequenceNumber)
	if sealText(client, "last") == nil || sealText(client, "one more") != nil {
		t.Error("want exactly one more record")
	}
}

func FuzzRecords(f *testing.F) {
	client, _ := recordPair(1)
	genuine := sealText(client, "hello")
	f.Add(genuine)
	f.Add(append([]byte{20, 0xfe, 0xfd, 0, 1, 0, 0, 0, 0, 0, 9, 0, 1, 1}, genuine...))
	f.Fuzz(func(t *testing.T, packet []byte) {
		_, server := recordPair(1)
		for r, rest, ok := nextRecord(packet); ok; r, rest, ok = nextRecord(rest) {
			serverRandom(r)
			if _, _, ok := server.open(bytes.Clone(r)); ok && !bytes.Equal(r, genuine) {
				t.Fatalf("a forgery opened: %x", r)
			}
		}
	})
}
