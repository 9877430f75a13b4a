package bans

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// rig is nodes on a stepped clock that share a store, and miss each other's announcements.
type rig struct {
	document.Memory
	t     *testing.T
	tasks *sched.Stepped
	away  bool
}

func newRig(t *testing.T) *rig { return &rig{t: t, tasks: sched.NewStepped(1)} }

func (r *rig) Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	if r.away {
		return 0, errors.New("the disk is full")
	}
	return r.Memory.Put(ctx, key, value, revision)
}

func (*rig) Shared() bool                                    { return true }
func (*rig) AnnounceBans(context.Context)                    {}
func (*rig) AddressElsewhere(context.Context, string) string { return "" }

func (r *rig) node() *List {
	process := r.tasks.NewProcess()
	r.t.Cleanup(process.Kill)
	rt := &live.Runtime{Scheduler: process, Life: context.Background(), RetryTime: 5 * time.Second, Log: zerolog.Nop()}
	l := New(rt, r, r, map[string]room.Config{"club": {}})
	l.Start()
	return l
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func playersOf(l *List) string {
	var players []string
	for _, b := range l.All() {
		players = append(players, b.Player)
	}
	return strings.Join(players, " ")
}

func TestNodesThatMissEveryAnnouncementAgreeWithinTheRefreshInterval(t *testing.T) {
	r := newRig(t)
	a, b := r.node(), r.node()
	r.must(errors.Join(a.Add(room.Ban{Player: "ada"}), b.Add(room.Ban{Player: "bob"}), a.Add(room.Ban{Player: "cy"})))
	r.tasks.Advance(time.Second)
	r.must(b.Lift(room.Ban{Player: "cy"}))
	r.tasks.Advance(refreshInterval)
	if playersOf(a) != "ada bob" || playersOf(b) != "ada bob" {
		t.Fatalf("the nodes have %q and %q", playersOf(a), playersOf(b))
	}
}

func TestBanHoldsWhileTheStoreIsAwayAndIsStoredAfterwards(t *testing.T) {
	r := newRig(t)
	l := r.node()
	r.away = true
	_, err := l.AddAndWait(t.Context(), room.Ban{Player: "ada"})
	if !live.HasCode(err, wire.RoomUnavailable) || !strings.Contains(err.Error(), "the disk is full") || l.CheckBan("ada", "", "") == nil {
		t.Fatalf("the caller was told %v, and the list has %q", err, playersOf(l))
	}
	for i := 1; i < maxUnstored; i++ {
		r.must(l.Lift(room.Ban{Player: fmt.Sprint(i)}))
	}
	if err := l.Add(room.Ban{Player: "bob"}); !live.HasCode(err, wire.Overloaded) || l.rt.Refusals.Snapshot()[wire.Overloaded] != 1 {
		t.Fatalf("one change over the limit: %v", err)
	}
	r.away = false
	r.tasks.Advance(2 * refreshInterval)
	if stored := playersOf(r.node()); stored != "ada" {
		t.Fatalf("the store has %q", stored)
	}
}

func TestOneRoomTypeCannotFillTheWorldsShareAndEndedBansMakeRoom(t *testing.T) {
	r := newRig(t)
	l := r.node()
	// That is enough for the document to need a chunk.
	l.share = 400
	for i := range l.share {
		r.must(l.Add(room.Ban{Player: fmt.Sprint(i), RoomType: "club", Reason: strings.Repeat("x", maxText), For: 20 * time.Second}))
	}
	r.tasks.Settle()
	oneMore := room.Ban{Player: "ada", RoomType: "club"}
	if err := l.Add(oneMore); !live.HasCode(err, wire.TooManyBans) || len(r.node().All()) != l.share {
		t.Fatalf("one ban over the limit: %v", err)
	}
	r.must(l.Add(room.Ban{Player: "bob"}))
	r.tasks.Advance(21 * time.Second)
	r.must(l.Add(oneMore))
	r.tasks.Settle()
	if keys, _ := r.Keys(t.Context(), ""); len(keys) != 1 || playersOf(r.node()) != "ada bob" {
		t.Fatalf("the store has the keys %q", keys)
	}
}

func TestBadBanIsRefusedWithItsCause(t *testing.T) {
	l := newRig(t).node()
	for cause, b := range map[string]room.Ban{
		"needs a player or an address": {Reason: "nobody"},
		"printable":                    {Player: "a\nb"},
		"reason must be at most 200":   {Player: "ada", Reason: strings.Repeat("x", 201)},
		"end in the future":            {Player: "ada", For: -time.Hour},
		"no room type":                 {Player: "ada", RoomType: "clubb"},
		"not an IP address":            {Address: "192.0.2.0/24"},
		"loopback":                     {Address: "::ffff:127.0.0.1"},
		"cannot have an address":       {Player: "ada", Mute: true, ByAddress: true},
	} {
		if err := l.Add(b); err == nil || !strings.Contains(err.Error(), cause) || len(l.All()) > 0 {
			t.Errorf("%+v: %v, want %q", b, err, cause)
		}
	}
}

func TestAddressesMatchAsTheListenerStatesThem(t *testing.T) {
	r := newRig(t)
	l := r.node()
	r.must(errors.Join(l.Add(room.Ban{Address: "2001:DB8:0:1::5"}), l.Add(room.Ban{Address: "::ffff:192.0.2.7"})))
	for address, banned := range map[string]bool{"2001:db8:0:1::/64": true, "2001:db8:0:2::/64": false, "192.0.2.7/32": true, "192.0.2.70/32": false, "": false} {
		if err := l.CheckBan("~guest", address, ""); (err != nil) != banned {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestPlayerIsToldOfTheBanThatEndsLast(t *testing.T) {
	r := newRig(t)
	l := r.node()
	r.must(errors.Join(l.Add(room.Ban{Player: "ada", RoomType: "club", Reason: "long"}), l.Add(room.Ban{Player: "ada", Reason: "short", For: time.Second})))
	for range 2 {
		if err := l.CheckBan("ada", "", "club"); err == nil || err.Error() != "banned: for good: long" {
			t.Fatal(err)
		}
		r.tasks.Advance(3 * time.Second)
	}
}

func TestDamagedListIsReplacedByTheNextChangeAndANewerOneIsLeftAlone(t *testing.T) {
	for value, want := range map[string]string{"vicinity 1 00000000\nrubbish": "ada bob", "vicinity 99 00000000\n": ""} {
		r := newRig(t)
		l := r.node()
		r.must(l.Add(room.Ban{Player: "ada"}))
		r.tasks.Settle()
		_, err := r.Put(t.Context(), document.BansKey, []byte(value), l.revision)
		r.must(errors.Join(err, l.Add(room.Ban{Player: "bob"})))
		r.tasks.Advance(time.Millisecond)
		if stored := playersOf(r.node()); stored != want || playersOf(l) != "ada bob" {
			t.Errorf("after %q the store has %q, and the node %q", value, stored, playersOf(l))
		}
	}
}

// nodeFrom starts a node on the store that a backup holds.
func nodeFrom(t *testing.T, backup string) *List {
	file, err := os.Open(backup)
	r := newRig(t)
	r.must(err)
	defer file.Close()
	snapshot, err := document.DecodeSnapshot(file)
	r.must(err)
	r.must(snapshot.Restore(t.Context(), r))
	return r.node()
}

func TestStoredBanOfAModeratorSparesThosePresent(t *testing.T) {
	const address = "192.0.2.7/32"
	l := nodeFrom(t, "testdata/spare-present.backup")
	got := fmt.Sprint(l.CheckBan("~new", address, "club"), "; ", l.CheckSeat("~troll", address, "club"), "; ", l.CheckSeat("~new", address, "club"))
	if want := "banned: for good: spam; banned: for good: spam; <nil>"; got != want {
		t.Fatalf("got %s", got)
	}
}

func TestStoredListOfThisFormatOpens(t *testing.T) {
	l := nodeFrom(t, "testdata/bans.backup")
	got := fmt.Sprint(l.CheckBan("~new", "192.0.2.7/32", ""), "; ", l.CheckMute("ada", "club"), "; ", l.CheckMute("ada", ""))
	if want := "banned: for good: spam; muted: until 2999-01-01T00:00:00Z: shouting; <nil>"; got != want {
		t.Fatalf("got %s", got)
	}
}

func FuzzParseAddress(f *testing.F) {
	for _, text := range []string{"192.0.2.7", "192.0.2.7/32", "2001:db8::1/64", "fe80::1%eth0", "::ffff:192.0.2.7"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		kept, err := parseAddress(text)
		if again, _ := parseAddress(kept); err == nil && again != kept {
			t.Fatalf("%q is kept as %q, which reads as %q", text, kept, again)
		}
	})
}
