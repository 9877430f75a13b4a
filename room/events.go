package room

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// event is a post from elsewhere or the outcome of a job, waiting for the next tick.
type event struct {
	Name    string       `json:"name"`
	Payload wire.Payload `json:"payload,omitzero"`
	// Post tells a post, which may be dropped if its handler panics, from what must be handled some day.
	Post bool `json:"post,omitempty"`

	Job     bool         `json:"job,omitempty"`
	Result  wire.Payload `json:"result,omitzero"`
	Failure *Error       `json:"failure,omitempty"`
}

// Post runs the OnEvent handler of a name in another room, on that room's next tick. Posts from one room
// to another keep their order. It fails if there is no such room or its group is swamped; a post
// that the room then cannot take, because it has closed or has 4,096 waiting, is logged. In a cluster every post
// goes through a queue, so it may take a tick longer, and a room that does not exist is only logged.
func (r *Room) Post(roomID, name string, data any) error {
	payload, err := r.encode("post "+name, data)
	if err != nil {
		return err
	}
	if err := r.env.Post(roomID, name, payload); err != nil {
		return r.fault("post %.80q: %w", name, err)
	}
	return nil
}

// Deliver queues a post for the next tick.
func (d *Driver) Deliver(name string, payload wire.Payload) error {
	r := d.r
	switch {
	case r.closing != nil:
		return r.closing
	case r.rules.events[name] == nil:
		return r.refuse(wire.UnknownCommand, "room type %s has no OnEvent handler %.80q", r.typeName, name)
	case len(r.events) >= maxEvents:
		return r.refuse(wire.Overloaded, "room %q has the limit of %d posts waiting", r.id, maxEvents)
	}
	r.events = append(r.events, event{Name: name, Payload: payload, Post: true})
	return nil
}

// leaveJobsPerSeat raises maxJobs for the Leave hook.
const leaveJobsPerSeat = 8

// Start runs the OnJob work of a name, with an input, off the tick. A room may have 256 jobs running, and the Leave hook
// may start 8 more for each seat that the config allows. A job started while the room closes always runs, and a closing world waits for it.
func (r *Room) Start(name string, input any) error {
	job, known := r.rules.jobs[name]
	if !known {
		return r.fault("job %.80q has no OnJob handler", name)
	}
	limit := maxJobs
	if r.departing != nil {
		// Jobs of leave hooks save what would otherwise be lost, so a full room must be able to empty at once.
		limit += leaveJobsPerSeat * (r.config.MaxPlayers + r.config.MaxSpectators)
	}
	// A room closes only once.
	if r.jobs >= limit && r.closing == nil {
		return r.fault("job %q: the room has the limit of %d jobs running", name, limit)
	}
	payload, err := r.encode("job "+name, input)
	if err != nil {
		return err
	}
	r.jobs++
	r.env.Start(func(ctx context.Context) func() {
		result, panicked, err := job.run(ctx, payload)
		return func() {
			if panicked != "" {
				_ = r.fault("job %q: %s", name, panicked)
			}
			r.jobs--
			if !r.closed {
				r.events = append(r.events, event{Name: name, Payload: payload, Job: true, Result: result, Failure: AsError(err)})
			} else if err != nil {
				_ = r.fault("job %q failed after its room had closed: %w", name, err)
			}
		}
	})
	return nil
}

// run keeps a panic's stack out of the error, which game code may pass on to a player.
func (j job) run(ctx context.Context, input wire.Payload) (result wire.Payload, panicked string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			panicked = fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())
			err = problem(wire.RoomFailed, "the job's code failed; the server's log has the cause")
		}
	}()
	out, err := j.work(ctx, input)
	if err != nil {
		return result, "", err
	}
	result, err = wire.PayloadOf(out)
	return result, "", err
}

func (r *Room) runEvents() {
	events := r.events
	r.events = nil
	for i := range events {
		if r.closing != nil {
			r.events = events[i:]
			return
		}
		r.runEvent(&events[i])
		if r.failed && events[i].Post {
			r.fatalPost = &events[i]
		}
	}
	r.runTimers()
	r.expireCalls()
	r.expireRequests()
}

// FatalPost returns the post whose handler has panicked, as a checkpoint would list it among its events, or nil.
func (plumbing) FatalPost(d *Driver) []byte {
	if d.r.fatalPost == nil {
		return nil
	}
	return sure(wire.Marshal(d.r.fatalPost))
}

// reportUnhandled names what a closed room will never get to. A persistent one keeps it in its checkpoint.
func (r *Room) reportUnhandled() {
	for _, ev := range r.events {
		switch {
		case r.config.Persistent:
		case !ev.Job:
			_ = r.fault("post %q came too late: the room has closed", ev.Name)
		case ev.Failure != nil:
			_ = r.fault("job %q failed after its room had closed: %w", ev.Name, ev.Failure)
		}
	}
}

func (r *Room) runEvent(ev *event) {
	var err error
	job, handle := r.rules.jobs[ev.Name], r.rules.events[ev.Name]
	switch {
	case ev.Job && job.done != nil:
		var failure error
		if ev.Failure != nil {
			failure = ev.Failure
		}
		r.hook(func() { err = job.done(r, ev.Payload, ev.Result, failure) })
	case !ev.Job && handle != nil:
		r.hook(func() { err = handle(r, ev.Payload) })
	default:
		err = problem(wire.UnknownCommand, "it was saved by code that had a handler for it, and this has none")
	}
	if err != nil {
		_ = r.fault("event %q: %w", ev.Name, err)
	}
}
