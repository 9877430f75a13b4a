package roomgroup

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const interval = 50 * time.Millisecond

// fake is a room whose ticks take as long as it says.
type fake struct {
	start  time.Time
	takes  func(tick int) time.Duration
	starts []time.Duration
	closed bool
}

func (f *fake) Closed() bool { return f.closed }

func (f *fake) Step() {
	f.starts = append(f.starts, time.Since(f.start))
	time.Sleep(f.takes(len(f.starts)))
}

// runFor needs a synctest bubble, whose clock moves only while everything sleeps.
func runFor(d time.Duration, takes func(int) time.Duration) (*RoomGroup, *fake) {
	g, room, stop := New(interval), &fake{start: time.Now(), takes: takes}, make(chan struct{})
	g.Add("r", room)
	time.AfterFunc(d, func() { close(stop) })
	g.Run(stop, 10*time.Millisecond)
	return g, room
}

func TestTicksFollowDeadlinesAndDoNotDrift(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, room := runFor(10*time.Second, func(int) time.Duration { return 30 * time.Millisecond })
		if len(room.starts) != 200 || room.starts[199] != 10*time.Millisecond+199*interval {
			t.Fatalf("%d ticks, the last at %v", len(room.starts), room.starts[len(room.starts)-1])
		}
		if load := g.Load(); load < 0.59 || load > 0.6 {
			t.Fatalf("load is %v", load)
		}
	})
}

func TestOverrunCatchesUpAFewTicksAndCountsTheRestAsSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, room := runFor(1100*time.Millisecond, func(tick int) time.Duration {
			return map[int]time.Duration{1: 1010 * time.Millisecond}[tick]
		})
		ms := time.Millisecond
		if want := []time.Duration{10 * ms, 1020 * ms, 1020 * ms, 1020 * ms, 1060 * ms}; !slices.Equal(room.starts, want) {
			t.Fatalf("ticks began at %v, want %v", room.starts, want)
		}
		if ticks, skipped, _ := g.Counts(); ticks != 5 || skipped != 17 {
			t.Fatalf("%d ticks and %d skipped", ticks, skipped)
		}
	})
}

func TestFullMailboxRefusesWhatMayBeRefusedAndKeepsOrder(t *testing.T) {
	g := New(interval)
	var ran []int
	for i := range mailboxSize + 1 {
		if took := g.TryPost("r", func() { ran = append(ran, i) }); took != (i < mailboxSize) {
			t.Fatalf("post %d: %v", i, took)
		}
	}
	g.Post("r", func() { ran = append(ran, mailboxSize+1) })
	g.Drain()
	if _, _, refused := g.Counts(); refused != 1 || len(ran) != mailboxSize+1 || !slices.IsSorted(ran) {
		t.Fatalf("%d refused, %d ran", refused, len(ran))
	}
}

func TestClosedRoomIsSteppedNoMore(t *testing.T) {
	g, room := New(interval), &fake{takes: func(int) time.Duration { return 0 }, closed: true}
	g.Add("r", room)
	g.Tick()
	g.Tick()
	if len(room.starts) != 1 {
		t.Fatalf("stepped %d times", len(room.starts))
	}
}

func TestRunningNamesTheRoomAndStackShowsItsCode(t *testing.T) {
	g, stop, inside, done := New(time.Hour), make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		g.Run(stop, time.Hour)
		close(done)
	}()
	g.Post("slow", func() {
		close(inside)
		<-stop
	})
	<-inside
	if room, _, ok := g.Running(); !ok || room != "slow" || !strings.Contains(g.Stack(), t.Name()+".func") {
		t.Errorf("running %q, at:\n%s", room, g.Stack())
	}
	close(stop)
	<-done
	if g.Post("late", func() {}) {
		t.Error("a stopped group took a post")
	}
}
