package sync

import (
	"math/rand/v2"
	"testing"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// rig is one watcher, entity 0, and its client, which gets every enter at once and every snapshot that is not lost after a delay.
type rig struct {
	t       *testing.T
	table   *Table
	watcher *Watcher
	tick    uint64
	poses   []wire.Pose
	held    map[uint32]*wire.Pose // by slot, which is the entity less one
	updated map[uint32]uint64     // the tick of each slot's last record

	rand     *rand.Rand
	loss     float64
	delay    int
	inFlight [][]byte
	acks     wire.Acks
	sizes    []int // of the snapshots sent
}

// newRig puts entity n at n metres.
func newRig(t *testing.T, o Options, entities int, tick uint64) *rig {
	o.TickRate, o.SendRate = 20, 20
	if o.Budget == 0 {
		o.Budget = wire.MaxDatagram
	}
	r := &rig{
		t: t, table: NewTable(o), tick: tick, poses: make([]wire.Pose, entities+1),
		held: map[uint32]*wire.Pose{}, updated: map[uint32]uint64{}, rand: rand.New(rand.NewPCG(1, 1)),
	}
	r.watcher = r.table.NewWatcher()
	for e := range uint32(entities + 1) {
		r.poses[e].Position[0] = int32(e) * 100
		r.table.Add(e)
		if r.table.Set(e, &r.poses[e], tick); e > 0 {
			slot := r.watcher.Enter(e, tick)
			r.held[slot], r.updated[slot] = new(r.poses[e]), tick
		}
	}
	r.watcher.AckFrame(tick)
	return r
}

func (r *rig) step(moving bool) {
	r.tick++
	for e := range r.poses {
		if moving {
			r.poses[e].Position[2] += 30
			r.poses[e].Position[0] ^= 1
			r.poses[e].Rotation[1] = uint16(r.tick % 4096)
		}
		r.table.Set(uint32(e), &r.poses[e], r.tick)
	}
	datagram := append([]byte(nil), r.watcher.Snapshot(&wire.Snapshot{Epoch: 1, Tick: r.tick}, 0, false)...)
	if datagram != nil {
		if r.sizes = append(r.sizes, len(datagram)); len(datagram) > r.table.budget {
			r.t.Fatalf("a snapshot has %d bytes", len(datagram))
		}
	}
	if r.inFlight = append(r.inFlight, datagram); len(r.inFlight) > r.delay {
		if datagram, r.inFlight = r.inFlight[0], r.inFlight[1:]; datagram != nil && r.rand.Float64() >= r.loss {
			r.apply(datagram)
		}
	}
	if r.rand.Float64() >= r.loss {
		r.watcher.AckSnapshot(r.acks.Snapshot, r.acks.History)
	}
}

func (r *rig) apply(datagram []byte) {
	var head wire.Snapshot
	updates, err := wire.DecodeSnapshot(datagram, &head, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	for _, u := range updates {
		u.Record.Apply(r.held[u.Slot])
		r.updated[u.Slot] = head.Tick
	}
	r.acks.History = uint32((uint64(r.acks.History)<<1 | 1) << (head.Tick - r.acks.Snapshot - 1))
	r.acks.Snapshot = head.Tick
}

func (r *rig) run(ticks int, moving bool) {
	for range ticks {
		r.step(moving)
	}
}

func (r *rig) converged() {
	r.t.Helper()
	for slot, pose := range r.held {
		if *pose != r.poses[slot+1] {
			r.t.Fatalf("slot %d is at %v, not %v", slot, *pose, r.poses[slot+1])
		}
	}
}

func (r *rig) lastSize() int { return r.sizes[len(r.sizes)-1] }

func TestStillWorldSendsOnlyKeepAlives(t *testing.T) {
	r := newRig(t, Options{}, 50, 1)
	r.run(10, true)
	r.run(10, false)
	r.sizes = nil
	r.run(40, false)
	if len(r.sizes) != 10 || r.lastSize() != len(wire.AppendSnapshot(nil, &wire.Snapshot{})) {
		t.Fatalf("two still seconds sent %v", r.sizes)
	}
}

func TestWalkerTakesFiveBytes(t *testing.T) {
	r := newRig(t, Options{}, 80, 1)
	r.delay = 2
	r.run(100, true)
	if head, groups := 6, 10*2; r.lastSize() != head+groups+80*5 {
		t.Fatalf("80 walkers took %d bytes", r.lastSize())
	}
}

func TestEntityThatRestsAcrossAnyCounterWidthIsSeenToMove(t *testing.T) {
	for _, width := range []uint{8, 16, 31, 32, 52} {
		r := newRig(t, Options{}, 3, 1<<width-5)
		r.loss = 0.2
		r.run(10, true)
		r.run(20, false)
		r.tick += 1<<(width-1) + 7
		r.run(1, true)
		r.run(20, false)
		r.converged()
	}
}

func TestFiveHundredInViewOnALossyLinkAllKeepBeingUpdated(t *testing.T) {
	r := newRig(t, Options{}, 500, 1)
	r.loss, r.delay = 0.06, 4
	for range 1000 {
		r.step(true)
		for slot, tick := range r.updated {
			if age := r.acks.Snapshot - tick; r.acks.Snapshot > tick && (age > 40 || slot < 20 && age > 0) {
				t.Fatalf("on tick %d, slot %d was last updated %d ticks ago", r.tick, slot, age)
			}
		}
	}
	r.run(40, false)
	r.converged()
}

func TestPriorityCountsAsNearness(t *testing.T) {
	r := newRig(t, Options{}, 1000, 1)
	r.table.SetPriority(900, 100)
	for range 60 {
		if r.step(true); r.updated[899] != r.tick {
			t.Fatalf("the raised entity missed tick %d", r.tick)
		}
		for slot, tick := range r.updated {
			if r.tick-tick >= 20 {
				t.Fatalf("slot %d has waited a second", slot)
			}
		}
	}
}

func TestBudgetBacksOffUnderLossAndRecovers(t *testing.T) {
	r := newRig(t, Options{}, 500, 1)
	for _, phase := range []struct {
		loss     float64
		low, top int
	}{{0, 1050, 1100}, {0.5, 200, 275}, {0, 1050, 1100}, {1, 200, 275}, {0, 1050, 1100}} {
		r.loss = phase.loss
		if r.run(160, true); r.lastSize() < phase.low || r.lastSize() > phase.top {
			t.Fatalf("at loss %v a snapshot has %d bytes", phase.loss, r.lastSize())
		}
	}
}

func TestFarEntitiesAreSentLessOftenAndStillConverge(t *testing.T) {
	r := newRig(t, Options{FarRadius: 1050, FarRate: 5}, 40, 1)
	counts := map[uint32]int{}
	for range 20 {
		r.step(true)
		for slot, tick := range r.updated {
			if tick == r.tick {
				counts[slot]++
			}
		}
	}
	if counts[9] != 20 || counts[10] != 5 || counts[39] != 5 {
		t.Fatalf("updates in a second: %v", counts)
	}
	r.run(4, false)
	r.converged()
}

func TestAcksOfSnapshotsNeverSentChangeNothing(t *testing.T) {
	r := newRig(t, Options{}, 3, 1)
	r.loss = 1
	r.run(5, true)
	r.watcher.AckSnapshot(r.tick+1, ^uint32(0))
	r.watcher.AckSnapshot(0, ^uint32(0))
	r.loss = 0
	r.run(1, false)
	r.converged()
}
