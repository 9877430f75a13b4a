package voice

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/pion/rtp"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/voice/earshot"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

const (
	frameTime = 20 * time.Millisecond
	loud      = 30
	quiet     = 80
)

// bench is a Server with no socket, on a stepped clock.
type bench struct {
	*Server
	clock time.Duration
}

func newBench() *bench {
	b := &bench{clock: time.Hour}
	b.Server = &Server{limits: DefaultLimits(), now: func() time.Duration { return b.clock }}
	return b
}

// member is both ends of a Conn. The payload of what it says is its name.
type member struct {
	*Conn
	header  rtp.Header
	got     []rtp.Packet
	slots   wire.Slots
	audible wire.Audible
}

func (b *bench) member(name string, slots int) *member {
	m := &member{header: rtp.Header{Version: 2, PayloadType: opusPayloadType, SequenceNumber: 65530, Timestamp: 1<<32 - 2000}}
	offer := rtc.Audio{PayloadType: opusPayloadType, LevelID: levelID, Tracks: make([]rtc.Track, 1+slots)}
	m.Conn = b.newConn(name, offer, func(message []byte) {
		var head wire.Head
		_ = json.Unmarshal(message, &head)
		if head.Type == wire.TypeSlots {
			m.slots = wire.Slots{}
			_ = json.Unmarshal(message, &m.slots)
		}
		_ = json.Unmarshal(message, &m.audible)
	})
	m.setPeer(m, offer.AnswerWith(rtc.Description{}))
	return m
}

func (m *member) Write(header *rtp.Header, payload []byte) {
	m.got = append(m.got, rtp.Packet{Header: header.Clone(), Payload: slices.Clone(payload)})
}

func (m *member) say(level uint8) { m.sayBytes([]byte(m.player), level) }

func (m *member) sayBytes(payload []byte, level uint8) {
	m.header.SequenceNumber++
	m.header.Timestamp += frameSamples
	_ = m.header.SetExtension(levelID, []byte{level})
	data, _ := (&rtp.Packet{Header: m.header, Payload: payload}).Marshal()
	m.receive(data)
}

func (m *member) mayHear(distances map[*member]float64) {
	p := earshot.Permission{Slots: earshot.MaxSlots}
	for speaker, distance := range distances {
		p.Sources = append(p.Sources, earshot.Source{Voice: speaker.Conn, Distance: distance, Placed: true})
	}
	m.Hear(p)
}

// heard returns who was in the packets since the last call, and checks that the client was told each one's slot.
func (m *member) heard(t *testing.T) (names []string) {
	t.Helper()
	for _, packet := range m.got {
		slot := slices.IndexFunc(m.ears.slots, func(s slot) bool { return s.stream.ssrc == packet.SSRC })
		if told := m.slots.Slots[slot].Player; told != string(packet.Payload) {
			t.Fatalf("slot %d has the voice of %s, and the client was told %q", slot, packet.Payload, told)
		}
		names = append(names, string(packet.Payload))
	}
	m.got = nil
	slices.Sort(names)
	return slices.Compact(names)
}

func (b *bench) talk(length time.Duration, speakers ...*member) {
	for range length / frameTime {
		b.clock += frameTime
		for _, speaker := range speakers {
			speaker.say(loud)
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestSlotsGoToTheNearestWhoAreSpeaking(t *testing.T) {
	b := newBench()
	ear, ada, bob, cyd := b.member("ear", 2), b.member("ada", 1), b.member("bob", 1), b.member("cyd", 1)
	expect := func(what string, speakers []*member, want ...string) {
		t.Helper()
		b.talk(time.Second, speakers...)
		ear.got = nil
		b.talk(frameTime, speakers...)
		equal(t, what, ear.heard(t), want)
	}
	all := []*member{cyd, bob, ada}
	ear.mayHear(map[*member]float64{ada: 1, bob: 10, cyd: 20})
	expect("at first", all, "ada", "bob")
	ear.mayHear(map[*member]float64{ada: 1, bob: 10, cyd: 9.5})
	expect("with another a little nearer", all, "ada", "bob")
	ear.mayHear(map[*member]float64{ada: 1, bob: 10, cyd: 9})
	expect("with another clearly nearer", all, "ada", "cyd")
	expect("with the nearest silent", []*member{bob, cyd}, "bob", "cyd")
	expect("with the nearest speaking again", all, "ada", "cyd")
	ear.mayHear(map[*member]float64{bob: 10})
	expect("with the others out of earshot", all, "bob")
	equal(t, "audible", ear.audible.Players, []string{"bob"})
}

func TestEveryPacketIsInItsSpeakersSlotWhileTenWalkPast(t *testing.T) {
	b := newBench()
	ear := b.member("ear", 3)
	var speakers []*member
	for i := range 10 {
		speakers = append(speakers, b.member("speaker "+strconv.Itoa(i), 1))
	}
	// They walk in a file, 4 apart, at a distance of 1 from the listener.
	for step := range 400 {
		distances := map[*member]float64{}
		for i, speaker := range speakers {
			distances[speaker] = math.Hypot(float64(4*i)-float64(step)/10, 1)
		}
		ear.mayHear(distances)
		b.clock += frameTime
		for _, speaker := range speakers {
			speaker.say(loud)
			ear.heard(t)
		}
		b.talk(frameTime, speakers...)
		heard := ear.heard(t)
		equal(t, "speakers heard", len(heard), 3)
		nearestUnheard, farthestHeard := math.Inf(1), 0.0
		for speaker, distance := range distances {
			if slices.Contains(heard, speaker.player) {
				farthestHeard = max(farthestHeard, distance)
			} else {
				nearestUnheard = min(nearestUnheard, distance)
			}
		}
		if nearestUnheard*earshot.Margin < farthestHeard {
			t.Fatalf("at step %d, one at %v is heard, and one at %v is not", step, farthestHeard, nearestUnheard)
		}
	}
}

func TestSilenceIsNotForwardedButTheEndOfAWordIs(t *testing.T) {
	b := newBench()
	ear, ada := b.member("ear", 1), b.member("ada", 1)
	ear.mayHear(map[*member]float64{ada: 1})
	ada.say(quiet)
	ada.sayBytes([]byte{0xf8}, loud)
	equal(t, "packets of silence", len(ear.got), 0)

	ada.say(loud)
	equal(t, "slots", ear.slots.Slots, []wire.Slot{{Player: "ada", Speaking: true, Placed: true}})
	for range 100 {
		b.clock += frameTime
		ada.say(quiet)
	}
	equal(t, "packets", len(ear.got), int(hangover/frameTime))
	ear.mayHear(map[*member]float64{ada: 1})
	equal(t, "slots", ear.slots.Slots, []wire.Slot{{Player: "ada", Placed: true}})
}

func TestAPlayerWhoLeavesNeitherHearsNorIsHeardEvenBeforeTheNextTick(t *testing.T) {
	b := newBench()
	ada, bob := b.member("ada", 1), b.member("bob", 1)
	ada.mayHear(map[*member]float64{bob: 1})
	bob.mayHear(map[*member]float64{ada: 1})
	b.talk(frameTime, ada, bob)
	equal(t, "before", [][]string{ada.heard(t), bob.heard(t)}, [][]string{{"bob"}, {"ada"}})
	ada.Withdraw()
	b.talk(frameTime, ada, bob)
	equal(t, "packets after", len(ada.got)+len(bob.got), 0)
	equal(t, "what is kept", len(ada.audience)+len(bob.audience)+len(ada.ears.sources)+len(bob.ears.sources), 0)
}

func TestASpeakerIsHeldToItsRates(t *testing.T) {
	b := newBench()
	ear, ada, bob := b.member("ear", 2), b.member("ada", 1), b.member("bob", 1)
	ear.mayHear(map[*member]float64{ada: 1, bob: 1})
	for range 250 {
		ada.say(loud)
	}
	equal(t, "of a flood of packets", []int{len(ear.got), int(b.overPackets.Load())}, []int{200, 50})
	ear.got = nil
	for range 20 {
		bob.sayBytes(make([]byte, 1000), loud)
	}
	equal(t, "of a flood of bytes", []int{len(ear.got), int(b.overBitrate.Load())}, []int{16, 4})
}

func TestASlotIsOneStreamThroughChangesOfSpeakerPausesAndLoss(t *testing.T) {
	b := newBench()
	ear, ada, bob := b.member("ear", 1), b.member("ada", 1), b.member("bob", 1)
	bob.header.SequenceNumber, bob.header.Timestamp = 1234, 98765
	ear.mayHear(map[*member]float64{ada: 5, bob: 1})
	b.talk(2*frameTime, ada)
	ada.header.SequenceNumber++
	ada.header.Timestamp += frameSamples
	b.talk(frameTime, ada)
	b.talk(2*frameTime, bob)
	b.clock += time.Second
	b.talk(frameTime, bob)

	type step struct {
		sequence, frames int
		marker           bool
	}
	var steps []step
	for i, packet := range ear.got[1:] {
		last := ear.got[i]
		steps = append(steps, step{int(packet.SequenceNumber - last.SequenceNumber), int(packet.Timestamp-last.Timestamp) / frameSamples, packet.Marker})
		equal(t, "the speaker's extensions", packet.Extension, false)
	}
	equal(t, "steps", steps, []step{{1, 1, false}, {2, 2, false}, {1, 1, true}, {1, 1, false}, {1, 51, true}})
}

func TestNoSequenceNumberIsUsedTwiceWhateverASpeakerSends(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var s stream
	var in, out rtp.Header
	var index, late int
	used := map[int]bool{}
	for now := range time.Duration(200_000) {
		switch random.IntN(50) {
		case 0:
			in.SequenceNumber = uint16(random.Uint32())
		case 1:
			s.changeSpeaker()
		default:
			in.SequenceNumber += uint16(random.IntN(8) - 3)
		}
		if !s.restamp(&in, &out, now*frameTime) {
			continue
		}
		// This is how SRTP extends the number.
		ahead := int(int16(out.SequenceNumber - uint16(index)))
		if used[index+ahead] || ahead > maxLoss+1 || ahead <= -reorderWindow {
			t.Fatalf("%d came after %d, and its use is %v", index+ahead, index, used[index+ahead])
		}
		used[index+ahead] = true
		if ahead < 0 {
			late++
		}
		index += max(ahead, 0)
	}
	if late == 0 || index < 1<<16 {
		t.Fatalf("%d late packets were kept, and the stream got to %d", late, index)
	}
}

func FuzzPacket(f *testing.F) {
	f.Add([]byte("\x90\x6f\x00\x01\x00\x00\x00\x00\x00\x00\x00\x01\xbe\xde\x00\x01\x10\x1e\x00\x00speech"))
	f.Fuzz(func(t *testing.T, packet []byte) {
		b := newBench()
		ear, ada := b.member("ear", 1), b.member("ada", 1)
		ear.mayHear(map[*member]float64{ada: 1})
		ada.receive(packet)
		for _, got := range ear.got {
			equal(t, "the size of the header", got.Header.MarshalSize(), 12)
		}
	})
}
