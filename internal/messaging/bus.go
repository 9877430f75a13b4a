package messaging

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Bus carries messages to whichever other nodes have subscribed to a subject. It may lose them.
// What a node does, replies included, takes effect in order. Only Ask waits.
type Bus interface {
	// Subscribe has serve called for each message, one at a time for the whole bus. serve must not wait, and returns nil to give no reply.
	Subscribe(subject string, serve func(message []byte) (reply []byte)) (unsubscribe func())
	// Publish reports false if too much is waiting to be sent.
	Publish(subject string, message []byte) bool
	// Ask returns the first reply, once every message that came before it has been served.
	Ask(ctx context.Context, subject string, request []byte) (reply []byte, err error)
}

// ErrNobody is the error of Bus.Ask when no other node has subscribed.
var ErrNobody = errors.New("no other node has subscribed")

// The kinds of subject. Each is followed by a hash of a name, since names may hold what a subject cannot.
const (
	playerSubjects   = "player."
	presenceSubjects = "presence."
	channelSubjects  = "channel."
)

func subject(kind, name string) string { return kind + digest(name) }

func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:16])
}

// request is what one node says to others. Nodes of two versions meet in every deploy, so a field keeps its meaning for good.
// Exactly one field is set. A node does not answer a request in which it knows none.
type request struct {
	// These are for a player's subject. Find asks for the feed, Locate for the presence, and Login for the login.
	Find     bool      `json:"find,omitempty"`
	Locate   bool      `json:"locate,omitempty"`
	Login    bool      `json:"login,omitempty"`
	Deliver  *batch    `json:"deliver,omitempty"`
	Prepare  *prepare  `json:"prepare,omitempty"`
	Transfer *transfer `json:"transfer,omitempty"`

	// These are for a channel's.
	Post    *channelMessage `json:"post,omitempty"`
	History bool            `json:"history,omitempty"`
}

// reply has the fields that suit its request.
type reply struct {
	// Moving says that the player is between nodes, and that the request should be made again.
	Moving bool `json:"moving,omitempty"`

	Node     string        `json:"node,omitempty"`
	Feed     string        `json:"feed,omitempty"`
	Presence wire.Presence `json:"presence,omitzero"`
	// Replaced says that the player has another feed than the one that a batch is for.
	Replaced bool `json:"replaced,omitempty"`
	// Taken is how many instructions of a batch have been carried out, and Refusal is why the next has not.
	Taken   int              `json:"taken,omitempty"`
	Refusal *room.Error      `json:"refusal,omitempty"`
	Ticket  string           `json:"ticket,omitempty"`
	History []channelMessage `json:"history,omitempty"`
}

const (
	// askTime bounds one request, and retryTime all the attempts at it.
	askTime   = time.Second
	retryTime = 5 * time.Second
)

// listen has serve answer the other nodes, with x.mu held. It returns the function that undoes that.
func (x *Exchange) listen(subject string, serve func(request) *reply) (stop func()) {
	if x.node.Bus == nil {
		return func() {}
	}
	return x.node.Bus.Subscribe(subject, func(message []byte) []byte {
		var q request
		if json.Unmarshal(message, &q) != nil {
			return nil
		}
		x.mu.Lock()
		answer := serve(q)
		x.mu.Unlock()
		if answer == nil {
			return nil
		}
		data, _ := wire.Marshal(answer) // Its raw JSON has been checked.
		return data
	})
}

// tellOthers publishes on a subject.
func (x *Exchange) tellOthers(subject string, q request) {
	if x.node.Bus == nil {
		return
	}
	data, _ := wire.Marshal(q) // Its raw JSON has been checked.
	if !x.node.Bus.Publish(subject, data) {
		x.rt.Refusals.Add("bus_backlog")
	}
}

func (x *Exchange) askOthers(ctx context.Context, subject string, q request) (answer reply, err error) {
	if x.node.Bus == nil {
		return answer, ErrNobody
	}
	data, err := wire.Marshal(q)
	if err != nil {
		return answer, err
	}
	ctx, cancel := x.rt.WithTimeout(ctx, askTime)
	defer cancel()
	if data, err = x.node.Bus.Ask(ctx, subject, data); err != nil {
		return answer, err
	}
	err = json.Unmarshal(data, &answer)
	return answer, err
}

// askPlayerOnce asks the node that has a player, which may be this one.
func (x *Exchange) askPlayerOnce(ctx context.Context, id string, q request) (reply, error) {
	x.mu.Lock()
	own, arrivals := x.servePlayer(id, q), x.arrivals
	x.mu.Unlock()
	if own != nil && !own.Moving {
		return *own, nil
	}
	answer, err := x.askOthers(ctx, subject(playerSubjects, id), q)
	x.mu.Lock()
	defer x.mu.Unlock()
	// If no other node has the player, it may be because the player has come here.
	if errors.Is(err, ErrNobody) && (own != nil || x.node.Bus != nil && arrivals != x.arrivals) {
		return reply{Moving: true}, nil
	}
	return answer, err
}

// askPlayer waits out a change of node. Its error is ErrNobody if the player is offline.
func (x *Exchange) askPlayer(ctx context.Context, id string, q request) (answer reply, err error) {
	answered := x.retry(ctx, retryTime, func() bool {
		answer, err = x.askPlayerOnce(ctx, id, q)
		return err == nil && !answer.Moving || errors.Is(err, ErrNobody)
	})
	if !answered {
		return answer, x.rt.Refuse(wire.Unavailable, "the node of player %.80q has not answered", id)
	}
	return answer, err
}

// retry calls try, with growing pauses, until it reports true or the time is up.
func (x *Exchange) retry(ctx context.Context, limit time.Duration, try func() (done bool)) bool {
	deadline := x.rt.Elapsed() + limit
	for pause := live.ShortPause; !try(); pause = min(2*pause, live.LongPause) {
		if x.rt.Elapsed() > deadline || !x.rt.Sleep(ctx, pause) {
			return false
		}
	}
	return true
}

// servePlayer answers a request on a player's subject, or returns nil to leave that to another node. The caller must hold x.mu.
func (x *Exchange) servePlayer(id string, q request) *reply {
	p := x.players[id]
	switch {
	case p == nil:
		return nil
	case q.Prepare != nil:
		return x.servePrepare(p, q.Prepare)
	case q.Transfer != nil:
		return x.serveTransfer(p, q.Transfer)
	case !p.here && p.leaving == nil:
		return nil
	case q.Login && p.feed != nil && p.onlyLogin:
		return &reply{Node: x.node.ID}
	case q.Locate && p.here && p.presenceKnown:
		return &reply{Node: x.node.ID, Presence: p.presence}
	case q.Find && p.openFeed() != nil:
		return &reply{Feed: p.openFeed().ID}
	case q.Deliver != nil && p.openFeed() != nil:
		return x.serveDeliver(p.openFeed(), q.Deliver)
	case q.Login, q.Locate, q.Find, q.Deliver != nil:
		return &reply{Moving: true}
	}
	return nil
}
