package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// method is one thing that a node may ask of another, with a request of type Q and a reply of type A, both JSON objects.
// Nodes of two versions meet in every deploy, so a name or a field keeps its meaning for good.
type method[Q, A any] struct {
	name string
	// once says that serving it twice would do harm, so it is not repeated if it may have arrived.
	once bool
	// slow says that the other node may itself have to wait out a temporary error.
	slow bool
}

// none is the reply of a method that has only an error to give.
type none struct{}

var (
	methodMatch   = method[joinRequest, matchReply]{name: "match"}
	methodReserve = method[joinRequest, ticketReply]{name: "reserve"}
	methodTake    = method[takeRequest, none]{name: "take", slow: true}
	methodHolds   = method[passRequest, yesReply]{name: "holds"}
	methodEvict   = method[passRequest, evictReply]{name: "evict"}
	methodDismiss = method[passRequest, none]{name: "dismiss"}
	methodList    = method[listRequest, listReply]{name: "list"}
	methodOpen    = method[roomRequest, none]{name: "open"}
	methodRelease = method[releaseRequest, none]{name: "release"}
	methodPost    = method[postRequest, none]{name: "post", once: true}
	methodRemove  = method[roomRequest, none]{name: "remove", once: true}
	methodDelete  = method[roomRequest, none]{name: "delete", once: true, slow: true}
	methodMove    = method[moveRequest, none]{name: "move", once: true, slow: true}
	methodAdopt   = method[adoptRequest, none]{name: "adopt"}
	methodOrder   = method[orderRequest, orderReply]{name: "order", once: true}
	methodReceive = method[receiveRequest, none]{name: "receive"}
	methodCall    = method[wire.Call, callOutcome]{name: "call", once: true, slow: true}
	methodReply   = method[replyRequest, none]{name: "reply"}
)

// handler serves a method.
type handler struct {
	// typed is a func(*Router, context.Context, Q) (A, error), for calls from this node.
	typed any
	json  func(c *Router, ctx context.Context, request []byte) (any, error)
}

var handlers = map[string]handler{}

func init() {
	methodMatch.handle((*Router).serveMatch)
	methodReserve.handle((*Router).serveReserve)
	methodTake.handle((*Router).serveTake)
	methodHolds.handle((*Router).serveHolds)
	methodEvict.handle((*Router).serveEvict)
	methodDismiss.handle((*Router).serveDismiss)
	methodList.handle((*Router).serveList)
	methodOpen.handle((*Router).serveOpen)
	methodRelease.handle((*Router).serveRelease)
	methodPost.handle((*Router).servePost)
	methodRemove.handle((*Router).serveRemove)
	methodDelete.handle((*Router).serveDelete)
	methodMove.handle((*Router).serveMove)
	methodAdopt.handle((*Router).serveAdopt)
	methodOrder.handle((*Router).serveOrder)
	methodReceive.handle((*Router).serveReceive)
	methodCall.handle((*Router).serveCall)
	methodReply.handle((*Router).serveReply)
}

func (m method[Q, A]) handle(serve func(*Router, context.Context, Q) (A, error)) {
	handlers[m.name] = handler{serve, func(c *Router, ctx context.Context, data []byte) (any, error) {
		var request Q
		if err := json.Unmarshal(data, &request); err != nil {
			return nil, err
		}
		return serve(c, ctx, request)
	}}
}

const (
	// callTime bounds a request to one node. quickTime bounds one that a node answers at once, such as those that go to every node.
	callTime  = 5 * time.Second
	quickTime = time.Second
	// maxBatch leaves room below NATS's limit of 1 MiB for one more post or room.
	maxBatch = 256 << 10
	// maxReply is the most that a reply may hold.
	maxReply = 1000 << 10
)

// failure is the reply to a call that has failed.
type failure struct {
	Error *room.Error `json:"error"`
}

// call asks a node, which may be this one.
func (m method[Q, A]) call(ctx context.Context, c *Router, node string, request Q) (reply A, err error) {
	if node == c.NodeID() {
		return handlers[m.name].typed.(func(*Router, context.Context, Q) (A, error))(c, ctx, request)
	}
	data, err := wire.Marshal(request)
	if err != nil {
		return reply, err
	}
	limit := callTime
	if m.slow {
		limit += c.rt.RetryTime
	}
	ctx, cancel := c.rt.WithTimeout(ctx, limit)
	defer cancel()
	data, err = c.member.call(ctx, node, m.name, data)
	mayHaveArrived := !errors.Is(err, ErrNotSent) && !errors.Is(err, ErrNotListening)
	switch {
	case live.HasCode(err, wire.TooLarge):
		return reply, err
	case err != nil && m.once && mayHaveArrived:
		return reply, room.Errorf(wire.RoomUnavailable, "the room's node has not answered: %v", err)
	case err != nil:
		return reply, live.Temporary("the room's node does not answer: %v", err)
	}
	var failed failure
	if json.Unmarshal(data, &failed) == nil && failed.Error != nil {
		return reply, failed.Error
	}
	err = json.Unmarshal(data, &reply)
	return reply, err
}

// answer is a reply and who gave it.
type answer[A any] struct {
	from  Node
	reply A
}

// callOthers returns the replies of the other nodes that give one in time.
func (m method[Q, A]) callOthers(ctx context.Context, c *Router, request Q) []answer[A] {
	others := c.member.others()
	if len(others) == 0 {
		return nil
	}
	ctx, cancel := c.rt.WithTimeout(ctx, quickTime)
	defer cancel()
	answers := make([]answer[A], len(others))
	sched.Each(c.rt, others, len(others), func(i int, n Node) {
		if reply, err := m.call(ctx, c, n.ID, request); err == nil {
			answers[i] = answer[A]{n, reply}
		}
	})
	return slices.DeleteFunc(answers, func(a answer[A]) bool { return a.from.ID == "" })
}

// serve answers another node.
func (c *Router) serve(name string, request []byte) []byte {
	reply, err := c.serveJSON(name, request)
	if errors.Is(err, context.Canceled) {
		err = live.Temporary("the node has stopped")
	}
	if err != nil {
		reply, _ = wire.Marshal(failure{room.AsError(err)}) // It has only strings.
	}
	return reply
}

func (c *Router) serveJSON(name string, request []byte) ([]byte, error) {
	h, known := handlers[name]
	if !known {
		return nil, room.Errorf(wire.BadMessage, "the node cannot serve the request %.40q", name)
	}
	ctx, cancel := c.rt.WithTimeout(c.rt.Life, c.rt.RetryTime)
	defer cancel()
	reply, err := h.json(c, ctx, request)
	if err != nil {
		return nil, err
	}
	data, err := wire.Marshal(reply)
	if len(data) > maxReply {
		return nil, room.Errorf(wire.TooLarge, "the answer is %d bytes, and %d may pass between nodes; use that node's own admin listener", len(data), maxReply)
	}
	return data, err
}
