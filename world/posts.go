package world

import (
	"context"
	"fmt"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

type post struct {
	Name    string       `json:"name"`
	Payload wire.Payload `json:"payload,omitzero"`
}

// postQueue is this node's posts to one room of a cluster. One batch is on its way at a time, so they keep their order across a move.
type postQueue struct {
	posts   []post
	senders []*entry
	size    int
}

// The most that may wait for one room. A post beyond that is refused, and counted as overloaded.
const maxQueuedPosts, maxQueuedBytes = 4096, 16 << 20

func (w *VirtualWorld) queuePost(from *entry, to string, p post) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	q := w.posts[to]
	switch {
	case q == nil && len(w.posts) >= w.config.MaxRooms, q != nil && (len(q.posts) >= maxQueuedPosts || q.size > maxQueuedBytes):
		return w.refuse(wire.Overloaded, "too many posts are waiting to go to room %.80q", to)
	case q == nil:
		q = &postQueue{}
		w.posts[to] = q
		w.startTask(func() { w.sendPosts(to, q) })
	}
	from.posting.Add(1)
	q.posts, q.senders, q.size = append(q.posts, p), append(q.senders, from), q.size+len(p.Payload.Data)
	return nil
}

func (w *VirtualWorld) sendPosts(to string, q *postQueue) {
	for {
		w.mu.Lock()
		n := 0
		for size := 0; n < len(q.posts) && size < maxCall; n++ {
			const framing = 100
			size += framing + len(q.posts[n].Payload.Data)
			q.size -= len(q.posts[n].Payload.Data)
		}
		posts, senders := q.posts[:n], q.senders[:n]
		if q.posts, q.senders = q.posts[n:], q.senders[n:]; n == 0 {
			delete(w.posts, to)
			w.mu.Unlock()
			return
		}
		w.mu.Unlock()
		if err := w.atOwner(w.life, to, methodPost, request{Room: to, Posts: posts}); err != nil {
			environment{senders[0]}.Fault(fmt.Errorf("of %d posts to room %.80q, some or all were not delivered: %w", n, to, err))
		}
		for _, e := range senders {
			e.posting.Add(-1)
		}
	}
}

func (e *entry) deliverAll(ctx context.Context, posts []post) error {
	return e.call(ctx, func() (failure error) {
		if err := e.open(); err != nil {
			return err
		}
		for _, p := range posts {
			if err := e.driver.Deliver(p.Name, p.Payload); failure == nil {
				failure = err
			}
		}
		return failure
	})
}
