package room

import (
	"cmp"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// RequestID names a client's request that [Room.Defer] has put off. It is plain data, so it can be kept in the state,
// or go along with a call, a job, a timer or a save. That of a request is never 0.
type RequestID uint64

const (
	// answerTime is how long a deferred request waits for Answer.
	answerTime = time.Minute
	// maxWaitingRequests is how many requests of one player may wait.
	maxWaitingRequests = 256
)

// waitingRequest is a deferred request. A live move keeps it, and a checkpoint does not, since the seat ends with the process.
type waitingRequest struct {
	ID     RequestID     `json:"id"`
	Player string        `json:"player"`
	Number uint64        `json:"number"`
	Due    time.Duration `json:"due"`
	// Silent is for a command that was sent and not requested, whose client wants to hear only of an error.
	Silent bool `json:"silent,omitempty"`
}

// requests is a room's deferred requests.
type requests struct {
	waiting  []waitingRequest // by id, and so by when they are due
	byPlayer map[string]int
	last     RequestID
	// running is the command whose handler runs. Its ID is 0 until it is deferred, and its Player is empty between handlers.
	running waitingRequest
}

func (q *requests) add(request waitingRequest) {
	if q.byPlayer == nil {
		q.byPlayer = map[string]int{}
	}
	q.waiting = append(q.waiting, request)
	q.byPlayer[request.Player]++
}

func (q *requests) remove(id RequestID) (request waitingRequest, found bool) {
	i, found := slices.BinarySearchFunc(q.waiting, id, func(w waitingRequest, id RequestID) int { return cmp.Compare(w.ID, id) })
	if !found {
		return request, false
	}
	request = q.waiting[i]
	q.waiting = slices.Delete(q.waiting, i, i+1)
	q.byPlayer[request.Player]--
	if q.byPlayer[request.Player] == 0 {
		delete(q.byPlayer, request.Player)
	}
	return request, true
}

// forget drops the requests of a player who leaves, since a later seat numbers its commands afresh.
func (q *requests) forget(player string) {
	if q.byPlayer[player] > 0 {
		q.waiting = slices.DeleteFunc(q.waiting, func(w waitingRequest) bool { return w.Player == player })
		delete(q.byPlayer, player)
	}
}

// Defer puts off the answer to the request that is being handled, for a handler that must first wait for a job or a
// call. The handler's own reply is dropped, and the client waits for [Room.Answer]. If the handler returns an error,
// that is still the answer. After a minute without one, the client gets the code "timeout".
//
// Defer is for the handlers of [OnRequest] and [OnCommand]. Anywhere else it logs a fault and returns 0.
func (r *Room) Defer() RequestID {
	q := &r.requests
	if q.running.Player == "" {
		_ = r.fault("Defer: no client's request is being handled")
		return 0
	}
	if q.running.ID == 0 {
		q.last++
		q.running.ID, q.running.Due = q.last, r.Now()+answerTime
		q.add(q.running)
	}
	return q.running.ID
}

// Answer gives a deferred request its reply or, if err is not nil, that error.
// It does nothing if the request has been answered, or its player has left.
func (r *Room) Answer(id RequestID, reply any, err error) {
	var payload wire.Payload
	err = verdict(err)
	if err == nil {
		payload, err = r.encode("an answer", reply)
	}
	r.answer(id, payload, err)
}

func (r *Room) answer(id RequestID, reply wire.Payload, err error) {
	request, found := r.requests.remove(id)
	if !found || request.Silent && err == nil {
		return
	}
	if p := r.Player(request.Player); p != nil {
		p.reply(request.Number, reply, err)
	}
}

func (r *Room) checkWaitingRequests(p *Player) error {
	if r.requests.byPlayer[p.ID()] >= maxWaitingRequests {
		return r.refuse(wire.Overloaded, "the player has the limit of %d requests waiting for an answer", maxWaitingRequests)
	}
	return nil
}

func (r *Room) expireRequests() {
	q := &r.requests
	for len(q.waiting) > 0 && q.waiting[0].Due <= r.Now() {
		r.answer(q.waiting[0].ID, wire.Payload{}, r.refuse(wire.Timeout, "the game did not answer within %v", answerTime))
	}
}
