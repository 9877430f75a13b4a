package world

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// rig is a lone world on a stepped clock, whose store takes a millisecond to write and can be made to fail.
type rig struct {
	*VirtualWorld
	document.Memory
	t       *testing.T
	tasks   *sched.Stepped
	process *sched.Process
	reads   int
	full    bool
}

func (r *rig) Get(ctx context.Context, key string) ([]byte, uint64, error) {
	r.reads++
	return r.Memory.Get(ctx, key)
}

func (r *rig) Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	sched.Sleep(ctx, r.process, time.Millisecond)
	if r.full {
		return 0, errors.New("no space left")
	}
	return r.Memory.Put(ctx, key, value, revision)
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, tasks: sched.NewStepped(1)}
	r.restart()
	t.Cleanup(func() { r.process.Kill() })
	return r
}

// restart is a crash, if the world is running.
func (r *rig) restart() {
	if r.process != nil {
		r.process.Kill()
	}
	r.process = r.tasks.NewProcess()
	o, saved := DefaultOptions(), room.DefaultConfig()
	saved.Persistent, saved.EmptyTimeout, saved.Reconnect = true, 0, time.Hour
	instance := saved
	instance.Instance = true
	o.Rooms = map[string]room.Config{"saved": saved, "instance": instance, "plain": room.DefaultConfig()}
	o.Config.Groups, o.Config.GuestExpiry = 1, time.Minute
	o.Store, o.Cluster = r, cluster.OwnMember[Node]{Member: cluster.Alone(r.process)}
	var err error
	r.VirtualWorld, err = New(o)
	must(r.t, err)
}

func (r *rig) reserve(player, roomType, id string, transferred bool) (*cluster.Seat, error) {
	a := room.Applicant{Identity: room.Identity{ID: player}, Join: wire.Join{RoomType: roomType, ID: id}, Transferred: transferred}
	return r.router.Reserve(cluster.Join{Applicant: a})
}

// move does what the gateway does. from may be nil.
func (r *rig) move(player string, from *cluster.Seat, roomType, id string) *cluster.Seat {
	r.t.Helper()
	seat, err := r.reserve(player, roomType, id, from != nil)
	must(r.t, err)
	if from != nil {
		from.Leave(&room.Error{Code: wire.Moved})
	}
	must(r.t, seat.Take(nobody{}, wire.Pass{Player: player}, nil))
	return seat
}

func (r *rig) visit(player, roomType, id string) {
	r.move(player, nil, roomType, id).Leave(&room.Error{Code: wire.LeftOnPurpose})
	r.tasks.Advance(time.Second)
}

func (r *rig) keys(prefix string) []string {
	keys, err := r.Keys(r.t.Context(), prefix)
	must(r.t, err)
	return keys
}

func (r *rig) size() (bytes int) {
	for _, key := range r.keys("") {
		value, _, _ := r.Memory.Get(r.t.Context(), key)
		bytes += len(key) + len(value)
	}
	return bytes
}

func TestWallClockThatStepsBackDoesNotHoldUpAMove(t *testing.T) {
	r := newRig(t)
	r.move("keeper", nil, "saved", "east")
	seat := r.move("ada", nil, "saved", "east")
	r.tasks.Advance(6 * time.Second)
	r.process.Epoch = r.process.Epoch.Add(-time.Hour)
	began := r.process.Elapsed()
	r.move("ada", seat, "saved", "west")
	if took := r.process.Elapsed() - began; took > time.Second {
		t.Fatalf("the move took %v", took)
	}
}

func TestTransferIsRefusedWhileTheRecordCouldNotBeTaken(t *testing.T) {
	r := newRig(t)
	r.move("keeper", nil, "saved", "town")
	r.visit("ada", "saved", "town")
	r.tasks.Advance(6 * time.Second)
	r.full = true
	_, err := r.reserve("ada", "saved", "town", true)
	refused(t, err, "room_unavailable")
	if players := r.Stats().Players; players != 1 {
		t.Fatalf("%d seats are taken or reserved", players)
	}
}

func TestWorldIsUnreadyWhileSavesKeepFailing(t *testing.T) {
	r := newRig(t)
	r.move("ada", nil, "saved", "town")
	r.tasks.Advance(time.Second)
	saveOnAFullDisk := func() {
		r.full = true
		must(t, r.Do(t.Context(), "town", func(town *room.Room) error { return town.Save("", nil) }))
	}

	saveOnAFullDisk()
	r.tasks.Advance(500 * time.Millisecond)
	must(t, r.Ready())
	r.full = false
	r.tasks.Advance(2 * time.Second)

	saveOnAFullDisk()
	r.tasks.Advance(3 * time.Second)
	for range 60 {
		if r.Ready() == nil {
			t.Fatalf("at %v the world is ready, and cannot save", r.process.Elapsed())
		}
		r.tasks.Advance(300 * time.Millisecond)
	}
	r.full = false
	r.tasks.Advance(6 * time.Second)
	must(t, r.Ready())
}

func TestStartUpReadsNoClosedRoomAndNoRecord(t *testing.T) {
	r := newRig(t)
	_, err := r.AddRoom(t.Context(), NewRoom{Type: "saved", ID: "added"})
	must(t, err)
	r.move("ada", nil, "saved", "in use")
	readsToStart := func(more int) int {
		for range more {
			id := fmt.Sprint(len(r.keys("")))
			r.visit(id, "saved", id)
		}
		r.move("ada", nil, "saved", "in use too")
		r.reads = 0
		r.restart()
		_, added := r.Room("added")
		if !added {
			t.Fatal("the room that was added has not been reopened")
		}
		return r.reads
	}
	readsToStart(0)
	if few, many := readsToStart(5), readsToStart(50); many != few {
		t.Fatalf("start-up took %d reads, and with ten times the rooms and records, %d", few, many)
	}
}

func TestRoomsReopenFromAStoreWhoseIndexIsMissingOrIncomplete(t *testing.T) {
	for _, complete := range []bool{false, true} {
		r := newRig(t)
		before := r.keys(document.IndexPrefix)
		_, err := r.AddRoom(t.Context(), NewRoom{Type: "saved", ID: "added"})
		must(t, err)
		for _, key := range r.keys(document.IndexPrefix) {
			if _, revision, _ := r.Get(t.Context(), key); !complete || !slices.Contains(before, key) {
				must(t, r.Delete(t.Context(), key, revision))
			}
		}
		r.restart()
		if complete {
			r.tasks.Advance(61 * time.Second)
		}
		if _, open := r.Room("added"); !open || len(r.keys(document.IndexPrefix)) != 2 {
			t.Errorf("the room is open: %v; the index: %v", open, r.keys(document.IndexPrefix))
		}
	}
}

func TestInstancesLeaveTheStoreAsLargeAsItWas(t *testing.T) {
	r := newRig(t)
	r.visit("ada", "saved", "town")
	r.visit("ada", "instance", "")
	before := r.size()
	for range 100 {
		r.visit("ada", "instance", "")
	}
	if after := r.size(); after != before {
		t.Fatalf("the store has grown from %d to %d bytes, and has the keys %v", before, after, r.keys(""))
	}
}

func TestErasedPlayerIsInNoClosedRoom(t *testing.T) {
	r := newRig(t)
	r.visit("ada lovelace", "saved", "town")
	must(t, r.DeleteRecord(t.Context(), "ada lovelace"))
	for _, key := range r.keys("") {
		if value, _, _ := r.Get(t.Context(), key); strings.Contains(string(value), "lovelace") {
			t.Errorf("%s has %s", key, value)
		}
	}
}

func TestOnlyTheRecordsOfGuestsWhoHaveStoppedPlayingExpire(t *testing.T) {
	r := newRig(t)
	r.visit("~gone", "saved", "town")
	r.visit("member", "saved", "town")
	r.move("~playing", nil, "saved", "town")
	// The first release wrote no date.
	undated, err := document.ReadPlayer(t.Context(), r, "~undated")
	must(t, errors.Join(err, undated.Write(t.Context(), document.PlayerHead{ID: "~undated", Generation: 1}, nil)))
	// The searches come every 15 s, and the first gives that record a date.
	for i, want := range []string{"[member ~gone ~playing ~undated]", "[member ~playing ~undated]", "[member ~playing]"} {
		r.tasks.Advance(time.Duration(61+15*i)*time.Second - r.process.Elapsed())
		var players []string
		for record, err := range r.SavedRecords(t.Context(), "") {
			must(t, err)
			players = append(players, record.Player)
		}
		slices.Sort(players)
		if fmt.Sprint(players) != want {
			t.Fatalf("at %v there are records of %v, want %s", r.process.Elapsed(), players, want)
		}
	}
}

func TestRecordOfAGuestExpiresThoughItsRoomNeverGaveItBack(t *testing.T) {
	r := newRig(t)
	r.move("~ada", nil, "saved", "cave")
	r.tasks.Advance(6 * time.Second)
	_ = r.Do(t.Context(), "cave", func(*room.Room) error { panic("on purpose") })
	r.tasks.Advance(3 * time.Minute)
	if left := r.keys(document.PlayerPrefix); len(left) > 0 {
		t.Fatalf("the store still has %v", left)
	}
}

func TestPostsToAFrozenRoomAreBounded(t *testing.T) {
	r := newRig(t)
	for _, id := range []string{"from", "to"} {
		_, err := r.AddRoom(t.Context(), NewRoom{Type: "plain", ID: id})
		must(t, err)
	}
	_, _, err := r.directory.Find("to").Freeze(t.Context())
	must(t, err)
	// Each batch leaves the mailbox before the next is posted.
	for posted := 0; err == nil; posted += 1000 {
		if posted > 20000 {
			t.Fatalf("%d posts are waiting", posted)
		}
		err = r.Do(t.Context(), "from", func(from *room.Room) (err error) {
			for i := 0; i < 1000 && err == nil; i++ {
				err = from.Post("to", "note", nil)
			}
			return err
		})
	}
	refused(t, err, "overloaded")
}

func TestDamagedRoomCanBeDeletedAndGivesItsRecordsBack(t *testing.T) {
	for _, part := range []string{document.RoomPrefix, "chunk."} {
		r := newRig(t)
		r.move("ada", nil, "saved", "town")
		must(t, r.Do(t.Context(), "town", func(town *room.Room) error {
			// This is too much for a checkpoint without chunks.
			for range 1000 {
				town.Spawn("tree", room.Vec{})
			}
			return town.Save("", nil)
		}))
		r.tasks.Advance(time.Second)
		key := r.keys(part)[0]
		_, revision, _ := r.Get(t.Context(), key)
		_, err := r.Memory.Put(t.Context(), key, []byte("noise"), revision)
		must(t, err)
		r.restart()
		r.tasks.Advance(time.Second)
		_, err = r.reserve("bob", "saved", "town", false)
		refused(t, err, "unreadable")

		must(t, r.DeleteRoom(t.Context(), "town", "damaged"))
		if left := slices.Concat(r.keys(document.RoomPrefix), r.keys("chunk.")); len(left) > 0 {
			t.Errorf("with damage to %s, the store still has %v", key, left)
		}
		r.move("ada", nil, "saved", "village")
	}
}

func TestStartRebuildsADamagedIndex(t *testing.T) {
	// The id "" is that of the entry which says that the index is complete.
	for _, id := range []string{"added", "", "deleted long ago"} {
		r := newRig(t)
		_, err := r.AddRoom(t.Context(), NewRoom{Type: "saved", ID: "added"})
		must(t, err)
		sound := r.keys(document.IndexPrefix)
		key := document.KeyOf(document.IndexPrefix, id)
		_, revision, _ := r.Get(t.Context(), key)
		_, err = r.Memory.Put(t.Context(), key, []byte("noise"), revision)
		must(t, err)

		r.restart()
		if _, open := r.Room("added"); !open {
			t.Errorf("with damage to the entry of %q, the room has not been reopened", id)
		}
		for _, err := range document.List[struct{}](t.Context(), r, document.IndexPrefix, "") {
			if err != nil {
				t.Errorf("with damage to the entry of %q: %v", id, err)
			}
		}
		if keys := r.keys(document.IndexPrefix); !slices.Equal(keys, sound) {
			t.Errorf("with damage to the entry of %q, the index is %v, and should be %v", id, keys, sound)
		}
	}
}
