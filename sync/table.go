// Package sync decides which poses each watcher is sent, and repeats them until
// they are acknowledged. It is only for the runtime: a game need not touch it.
//
// An entity remembers the tick of its last change, and a watcher the newest tick
// as of which its client is known to have each entity in view. Whatever is newer
// goes into the next snapshot, so repair is the ordinary path.
package sync

import "github.com/vicinity-runtime/vicinity/internal/wire"

// Options are a room's replication settings.
type Options struct {
	TickRate int
	// SendRate divides TickRate.
	SendRate int
	// Budget is the largest snapshot, in bytes.
	Budget int
	// Entities more than FarRadius steps away are sent only FarRate times a second. Zero turns that off.
	FarRadius float64
	FarRate   int
	Crowd     CrowdOptions
}

// Table holds the poses of a room's entities, each encoded once for all watchers.
// Entities are named by small indexes of the caller's choosing.
type Table struct {
	second    uint64 // ticks in one
	stride    uint64 // ticks between snapshots
	keepAlive uint64 // most ticks between two snapshots to a watcher
	window    uint64 // ticks in a span
	budget    int
	judged    int // snapshots over which loss is measured
	far       float32
	farStride uint64
	// hasInfinitePriority says that some entity has had an infinite priority.
	hasInfinitePriority bool

	// Row 0 never changes and stands in every empty slot, so scans need no branch for those.
	short   []shortRecord
	full    []fullRecord
	points  []point
	history []history

	crowd crowd
	// scratch is that of every watcher that has been given no other.
	scratch *Scratch
}

// shortRecord is all that the per-pair loops touch of an entity: 32 bytes.
type shortRecord struct {
	changed uint64
	// since is the oldest tick from which a client can apply the record.
	since uint64
	// data ends with the record's length.
	data [recordSpace]byte
}

// recordSpace is above wire.MaxShortRecord, and is copied in one instruction.
const recordSpace = 16

// fullRecord is encoded when first needed; size 0 means stale.
type fullRecord struct {
	data [wire.MaxFullRecord]byte
	size uint8
}

type point struct{ x, y, z, weight float32 }

// span sums up an entity's changes from one tick on. A short record covers the
// current span and the one before, so it suits every client whose acks are less than a span behind.
type span struct {
	start, since uint64
	travel       int64
	fields       wire.Fields
}

type history struct {
	pose      wire.Pose
	last, now span
}

// NewTable returns an empty table.
func NewTable(o Options) *Table {
	t := &Table{
		second:    uint64(o.TickRate),
		stride:    uint64(o.TickRate / o.SendRate),
		keepAlive: uint64(max(1, o.TickRate/5)),
		window:    uint64(max(2, o.TickRate*2/5)),
		budget:    min(o.Budget, wire.MaxDatagram),
		judged:    max(10, o.SendRate),
		crowd:     crowd{CrowdOptions: o.Crowd},
		scratch:   NewScratch(),
	}
	if o.FarRadius > 0 && o.FarRate < o.SendRate {
		t.far = float32(o.FarRadius * o.FarRadius)
		t.farStride = uint64(o.SendRate / o.FarRate)
	}
	t.grow(0)
	return t
}

func (t *Table) grow(row uint32) {
	for int(row) >= len(t.short) {
		t.short = append(t.short, shortRecord{})
		t.full = append(t.full, fullRecord{})
		t.points = append(t.points, point{})
		t.history = append(t.history, history{})
	}
}

// Add starts an entity, at an index that is in no view.
func (t *Table) Add(entity uint32) {
	row := entity + 1
	t.grow(row)
	t.short[row], t.full[row], t.history[row] = shortRecord{}, fullRecord{}, history{}
	t.points[row] = point{weight: 1}
	for int(entity) >= len(t.crowd.jumps) {
		t.crowd.jumps = append(t.crowd.jumps, jumpState{})
	}
}

// SetPriority makes an entity count as that many times nearer when not everything fits. Infinity puts it ahead of the nearest.
func (t *Table) SetPriority(entity uint32, priority float64) {
	t.points[entity+1].weight = float32(1 / (priority * priority))
	t.hasInfinitePriority = t.hasInfinitePriority || t.points[entity+1].weight == 0
}

// Pose returns an entity's pose as of the last Set.
func (t *Table) Pose(entity uint32) *wire.Pose { return &t.history[entity+1].pose }

// Set records an entity's pose on a tick. Call it at most once per tick, before any Enter or Snapshot of that tick.
func (t *Table) Set(entity uint32, pose *wire.Pose, tick uint64) {
	row := entity + 1
	h, rec := &t.history[row], &t.short[row]
	fields, travel := wire.Diff(&h.pose, pose)
	jumped := rec.changed == 0 || pose.Teleports != h.pose.Teleports
	if fields == 0 && !jumped {
		return
	}
	if jumped {
		t.crowd.jumps[entity].note(tick)
	}
	if age := tick - h.now.start; age >= t.window {
		h.last, h.now = h.now, span{start: tick, since: rec.changed}
		if age >= 2*t.window {
			h.last = h.now
		}
	}
	h.now.fields |= fields
	h.now.travel += travel
	if jumped || h.last.travel+h.now.travel > wire.MaxTravel {
		h.now = span{start: tick, since: tick}
		h.last = h.now
	}
	h.pose = *pose
	rec.changed, rec.since = tick, h.last.since
	rec.data[recordSpace-1] = uint8(len(wire.AppendShort(rec.data[:0], pose, h.last.fields|h.now.fields, h.last.travel+h.now.travel)))
	t.full[row].size = 0
	p := &t.points[row]
	p.x, p.y, p.z = float32(pose.Position[0]), float32(pose.Position[1]), float32(pose.Position[2])
}

func (t *Table) fullRecord(row uint32) []byte {
	rec := &t.full[row]
	if rec.size == 0 {
		rec.size = uint8(len(wire.AppendFull(rec.data[:0], &t.history[row].pose)))
	}
	return rec.data[:rec.size]
}
