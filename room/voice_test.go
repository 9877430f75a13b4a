package room_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/testkit/cputime"
	"github.com/vicinity-runtime/vicinity/internal/voice/earshot"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// caller is a player's link and its voice connection.
type caller struct {
	player    *room.Player
	speaking  bool
	withdrawn bool
	allowed   []earshot.Source
}

func (*caller) Receive() (reports, commands wire.Batch) { return nil, nil }
func (*caller) SendText([]byte)                         {}
func (*caller) SendBinary([]byte)                       {}
func (*caller) SendDatagram([]byte)                     {}
func (*caller) Close(string, string)                    {}
func (*caller) Features() wire.Features                 { return wire.AllFeatures }
func (*caller) Now() time.Time                          { return time.Time{} }
func (*caller) Unsent() int                             { return 0 }
func (*caller) LeastWindow() int                        { return math.MaxInt32 }
func (*caller) QueueDatagram([]byte)                    {}
func (*caller) Blocklist() *wire.Blocklist              { return nil }
func (c *caller) Voice() earshot.Voice                  { return c }
func (c *caller) Speaking() bool                        { return c.speaking }
func (c *caller) Withdraw()                             { c.withdrawn = true }
func (c *caller) Hear(p earshot.Permission)             { c.allowed = append(c.allowed[:0], p.Sources...) }

func (c *caller) mayHear(other *caller) bool {
	return slices.ContainsFunc(c.allowed, func(s earshot.Source) bool { return s.Voice == other })
}

// newCallers seats a player with voice at each position.
func newCallers(tb testing.TB, positions ...room.Vec) (d *room.Driver, callers []*caller) {
	cfg := room.DefaultConfig()
	withVoice(&cfg)
	cfg.View.MaxVisible = 1 // Views are not the subject.
	d, err := room.NewDriver(room.Spec{ID: "here", Rules: &rules{Name: "test"}, Config: cfg, Limits: room.DefaultLimits(), TickRate: 20, Env: strict{}})
	must(tb, err)
	for i, at := range positions {
		p, err := d.Reserve(room.Applicant{Identity: room.Identity{ID: fmt.Sprint(i)}, Position: &at, Transferred: true})
		must(tb, err)
		must(tb, d.Seat(p, nil))
		callers = append(callers, &caller{player: p})
		must(tb, d.Attach(p, room.Attachment{Link: callers[i], Epoch: 1}))
	}
	return d, callers
}

func TestAVoiceComesIntoEarshotAtTheRadiusAndGoesOutATenthFarther(t *testing.T) {
	d, callers := newCallers(t, room.Vec{}, room.Vec{X: 20})
	var heard []bool
	for _, x := range []float64{10.5, 9.9, 10.9, 11.1, 10.5} {
		callers[1].player.Entity().Teleport(room.Vec{X: x})
		d.Step()
		heard = append(heard, callers[0].mayHear(callers[1]))
	}
	equal(t, "heard", heard, []bool{false, true, true, false, false})

	d.Detach(callers[1].player)
	equal(t, "withdrawn without a tick", callers[1].withdrawn, true)
}

func TestARoomThatHasGoneToAnotherNodeLeavesNobodyHearing(t *testing.T) {
	d, callers := newCallers(t, room.Vec{}, room.Vec{X: 1})
	d.Step()
	d.Abandon(&room.Error{Code: wire.RoomUnavailable})
	equal(t, "withdrawn", []bool{callers[0].withdrawn, callers[1].withdrawn}, []bool{true, true})
}

func TestInACrowdASpeakerIsHeardFromTheNextTickAndNotOneTickTooLong(t *testing.T) {
	positions := slices.Repeat([]room.Vec{{X: 95}}, 300)
	d, callers := newCallers(t, append(positions, room.Vec{X: 99})...)
	listeners, speaker := callers[:300], callers[300]
	expect := func(what string, heard bool) {
		t.Helper()
		d.Step()
		for _, c := range listeners {
			equal(t, what, c.mayHear(speaker), heard)
			if len(c.allowed) > earshot.MaxAudible+1 {
				t.Fatalf("%s: a listener has %d sources", what, len(c.allowed))
			}
		}
	}
	for range 5 {
		expect("while silent, behind so many others", false)
	}
	speaker.speaking = true
	expect("on beginning to speak", true)
	speaker.speaking = false
	expect("in a pause", true)
	speaker.speaking = true
	speaker.player.Entity().Teleport(room.Vec{X: 100.5})
	expect("in the meeting room", false)

	speaker.player.Entity().Teleport(room.Vec{X: 99})
	for range 4 {
		d.Step()
	}
	expect("a quarter of a second after coming out", true)
}

// BenchmarkVoiceDecision is a tick of a room in which everyone has voice, has about 100 others in earshot, and one in ten speaks.
// Its links acknowledge nothing, and are dropped after 600 ticks, so give it -benchtime 500x.
func BenchmarkVoiceDecision(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	positions := make([]room.Vec, 1000)
	for i := range positions {
		positions[i] = room.Vec{X: 50 * random.Float64(), Z: 50 * random.Float64()}
	}
	d, callers := newCallers(b, positions...)
	for i, c := range callers {
		c.speaking = i%10 == 0
	}
	spent := cputime.Of(func() {
		for b.Loop() {
			d.Step()
		}
	})
	b.ReportMetric(spent.Seconds()*1000/float64(b.N), "cpu-ms/tick")
}
