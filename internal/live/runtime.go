package live

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/metrics"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Runtime is what all parts of one node's control plane share. It is safe for concurrent use.
type Runtime struct {
	sched.Scheduler
	// Background starts work that a tick has asked for and does not wait for: a job or a checkpoint.
	Background func(work func())
	// Parallel is room.Spec.Parallel for every room.
	Parallel func(parts int, work func(part int))
	// Life ends when the world has closed, which calls End.
	Life context.Context
	End  context.CancelFunc
	// RetryTime is how long a request is tried again after temporary errors.
	RetryTime time.Duration
	// Paused stops the ticks of every room, ahead of a restart. What is sent to a room still runs.
	Paused atomic.Bool

	// Jobs counts the running jobs of all rooms. They are given JobContext, which CancelJobs ends.
	Jobs       sched.WaitGroup
	JobContext context.Context
	CancelJobs context.CancelFunc
	// OnFault is told of each panic or other mistake of game code.
	OnFault func(error)

	Log zerolog.Logger
	// Faults is a sampled log, for what may repeat on every tick.
	Faults zerolog.Logger
	// Refusals counts by error code, and Counts by the names in docs/cluster.md.
	Refusals, Counts metrics.Counters
}

// NewRuntime returns a runtime whose jobs get a context that is derived from jobContext.
func NewRuntime(jobContext context.Context, s sched.Scheduler, retryTime time.Duration, log zerolog.Logger) *Runtime {
	rt := &Runtime{
		Scheduler: s, Background: s.Go, RetryTime: retryTime, OnFault: func(error) {},
		Log: log, Faults: log.Sample(&zerolog.BurstSampler{Burst: 20, Period: 10 * time.Second}),
	}
	rt.Life, rt.End = context.WithCancel(context.Background())
	rt.JobContext, rt.CancelJobs = context.WithCancel(jobContext)
	if runtime.GOMAXPROCS(0) > 1 {
		rt.Parallel = sched.Parallel
	}
	return rt
}

// Refuse counts a refusal and returns it.
func (rt *Runtime) Refuse(code, format string, args ...any) error {
	rt.Refusals.Add(code)
	return room.Errorf(code, format, args...)
}

// NotFound is the refusal of a request to a room that does not exist.
func (rt *Runtime) NotFound(id string) error {
	return rt.Refuse(wire.RoomNotFound, "there is no room %.80q", id)
}

// ShuttingDown is the reason that a closing node gives.
func ShuttingDown() *room.Error {
	return &room.Error{Code: wire.Shutdown, Message: "the server is shutting down"}
}

// HasCode reports whether err is a *room.Error with a code.
func HasCode(err error, code string) bool { return err != nil && room.AsError(err).Code == code }

// codeTemporary passes between nodes, and never reaches a game or a client.
const codeTemporary = "vicinity.retry"

// Temporary returns an error whose cause will pass: a move, an election, a lease that has yet to run out.
func Temporary(format string, args ...any) error { return room.Errorf(codeTemporary, format, args...) }

// IsTemporary reports whether err came from Temporary, on this node or another.
func IsTemporary(err error) bool { return HasCode(err, codeTemporary) }

// The pauses between attempts grow from the first of these to the second.
const (
	ShortPause = 10 * time.Millisecond
	LongPause  = 250 * time.Millisecond
)

// Retry calls try until its error is not temporary. When RetryTime has passed, the error is "room_unavailable".
func (rt *Runtime) Retry(ctx context.Context, try func() error) error {
	deadline := rt.Elapsed() + rt.RetryTime
	for pause := ShortPause; ; pause = min(2*pause, LongPause) {
		err := try()
		if HasCode(err, wire.Unreadable) {
			rt.Faults.Error().Err(err).Msg("saved state is refused, and left as it is")
		}
		if !IsTemporary(err) {
			return err
		}
		if rt.Elapsed() > deadline || !rt.Sleep(ctx, pause) {
			return rt.Final(err)
		}
	}
}

// Final turns a temporary error that will not be tried again into "room_unavailable", and returns any other as it is.
func (rt *Runtime) Final(err error) error {
	if !IsTemporary(err) {
		return err
	}
	return rt.Refuse(wire.RoomUnavailable, "%s", room.AsError(err).Message)
}

// Sleep waits for a time, and reports whether both ctx and the world are still alive.
func (rt *Runtime) Sleep(ctx context.Context, d time.Duration) bool {
	timer, cancel := rt.WithTimeout(ctx, d)
	defer cancel()
	_ = rt.Wait(timer, rt.Life.Done()) // The two contexts say why it has ended.
	return ctx.Err() == nil && rt.Life.Err() == nil
}
