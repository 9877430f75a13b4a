package cluster

import (
	"context"
	"fmt"
	"sync"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

type (
	post struct {
		Name    string       `json:"name"`
		Payload wire.Payload `json:"payload,omitzero"`
		// from is nil once the post has crossed to another node, or if no room sent it.
		from *live.Room
	}
	postRequest struct {
		Room  string `json:"room"`
		Posts []post `json:"posts"`
	}
)

// postOffice holds the posts that this node's rooms have made.
type postOffice struct {
	sending   sched.WaitGroup
	maxQueues int

	mu     sync.Mutex
	queues map[string]*postQueue // by the room that they go to
	// refuses is set during a shutdown, and says which rooms of this node take no more posts.
	refuses func(id string) bool
}

// postQueue is the posts to one room. One batch is on its way at a time, so they keep their order across a move.
type postQueue struct {
	posts []post
	bytes int
}

// The most that may wait for one room. A post beyond that is refused, and counted as overloaded.
const maxQueuedPosts, maxQueuedBytes = 4096, 16 << 20

// Post waits until a room, wherever it is, has taken a post.
func (c *Router) Post(ctx context.Context, to, name string, payload wire.Payload) error {
	return callOwner(ctx, c, to, methodPost, postRequest{to, []post{{Name: name, Payload: payload}}})
}

// postFrom is Post from a hook, so it does not wait. A later failure is reported as a fault of the sender.
func (c *Router) postFrom(from *live.Room, to, name string, payload wire.Payload) error {
	office := &c.posts
	office.mu.Lock()
	defer office.mu.Unlock()
	target := c.open(to)
	switch {
	case target != nil && office.refuses != nil && office.refuses(to):
		return room.Errorf(wire.Shutdown, "room %q is closing with the server", to)
	case c.Shared():
		return c.enqueue(to, post{name, payload, from})
	case target == nil:
		return c.rt.NotFound(to)
	}
	// On a lone server no room moves, so the mailbox alone keeps the order.
	return target.TryPost(func(_ *room.Driver, err error) {
		if err == nil {
			err = target.Deliver(name, payload)
		}
		if err != nil {
			from.Spec.Env.Fault(fmt.Errorf("post %.80q to room %q was not delivered: %w", name, to, err))
		}
	})
}

// The caller must hold c.posts.mu.
func (c *Router) enqueue(to string, p post) error {
	office := &c.posts
	q := office.queues[to]
	if q == nil && len(office.queues) < office.maxQueues {
		q = &postQueue{}
		office.queues[to] = q
		c.rt.Go(office.sending.Track(func() { c.sendQueue(to) }))
	}
	if q == nil || len(q.posts) >= maxQueuedPosts || q.bytes > maxQueuedBytes {
		return c.rt.Refuse(wire.Overloaded, "too many posts are waiting to go to room %.80q", to)
	}
	p.from.Posting.Add(1)
	q.posts = append(q.posts, p)
	q.bytes += len(p.Payload.Data)
	return nil
}

func (c *Router) sendQueue(to string) {
	for batch := c.posts.takeBatch(to); len(batch) > 0; batch = c.posts.takeBatch(to) {
		if err := callOwner(c.rt.Life, c, to, methodPost, postRequest{to, batch}); err != nil {
			first := batch[0]
			first.from.Spec.Env.Fault(fmt.Errorf("of %d posts to room %.80q, from %.80q on, some or all were not delivered: %w", len(batch), to, first.Name, err))
		}
		for _, p := range batch {
			p.from.Posting.Add(-1)
		}
	}
}

// takeBatch returns as many posts as fit in one call. If there are none, it ends the queue.
func (o *postOffice) takeBatch(to string) []post {
	o.mu.Lock()
	defer o.mu.Unlock()
	q, n := o.queues[to], 0
	for size := 0; n < len(q.posts) && size < maxBatch; n++ {
		const framing = 100
		size += framing + len(q.posts[n].Payload.Data)
		q.bytes -= len(q.posts[n].Payload.Data)
	}
	if n == 0 {
		delete(o.queues, to)
	}
	batch := q.posts[:n]
	q.posts = q.posts[n:]
	return batch
}

func (c *Router) servePost(ctx context.Context, q postRequest) (none, error) {
	r, err := c.ownRoom(ctx, q.Room)
	if err != nil {
		return none{}, err
	}
	return none{}, r.Call(ctx, func(*room.Driver) (firstErr error) {
		for _, p := range q.Posts {
			if err := r.Deliver(p.Name, p.Payload); firstErr == nil {
				firstErr = err
			}
		}
		return firstErr
	})
}

// RefusePosts tells hooks that post to one of the chosen rooms of this node that it is closing.
func (c *Router) RefusePosts(chosen func(id string) bool) {
	c.posts.mu.Lock()
	defer c.posts.mu.Unlock()
	c.posts.refuses = chosen
}

// FlushOutgoing waits until no post, message or feed is on its way, or ctx has ended.
func (c *Router) FlushOutgoing(ctx context.Context) {
	c.posts.sending.Wait(ctx, c.rt)
	c.Exchange.Flush(ctx)
}
