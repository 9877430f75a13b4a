package client

import "sync"

const maxEvents = 1 << 16

// eventQueue lets OnEvent take its time, and make requests, without holding up the connection.
type eventQueue struct {
	mu     sync.Mutex
	events []Event
	closed bool
	wake   chan struct{}
}

// add reports false if the queue is over its size. It keeps the events even so: the client stops making more.
func (q *eventQueue) add(events []Event) bool {
	if len(events) == 0 {
		return true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events = append(q.events, events...)
	signal(q.wake)
	return len(q.events) <= maxEvents
}

func (q *eventQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	signal(q.wake)
}

// serve returns once the queue is closed and empty.
func (q *eventQueue) serve(handle func(Event)) {
	for closed := false; !closed; {
		<-q.wake
		q.mu.Lock()
		events := q.events
		q.events, closed = nil, q.closed
		q.mu.Unlock()
		for _, e := range events {
			handle(e)
		}
	}
}
