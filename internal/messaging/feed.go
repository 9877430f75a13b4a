package messaging

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"golang.org/x/time/rate"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// class says who caused an item. Each has its own part of a feed, so that none can crowd out another.
type class int

const (
	fromGame class = iota
	fromPlayer
	fromChannel
	// fromRequest is an answer to the player's own request.
	fromRequest
	classes
)

// classLimits is in bytes. Together they are well below what one message between nodes can hold.
var classLimits = [classes]int{fromGame: 192 << 10, fromPlayer: 128 << 10, fromChannel: 256 << 10, fromRequest: 96 << 10}

const (
	// One player's messages may fill senderShare. Those with over lightShare may fill heavyShare between them.
	senderShare = 32 << 10
	lightShare  = 1 << 10
	heavyShare  = 96 << 10
	// itemOverhead is what an item costs beside its text.
	itemOverhead = 48
	// keptItems is the capacity that an empty feed may keep, so that a channel message does not allocate for each subscriber.
	// Clients acknowledge 32 items at a time.
	keptItems = 64
)

// item is one control message that the client has yet to acknowledge.
type item struct {
	// Text is shared between all feeds that get it, and never changed.
	Text  json.RawMessage `json:"text"`
	Class class           `json:"class,omitempty"`
	// Sender is set for the class fromPlayer.
	Sender string `json:"sender,omitempty"`
}

func (it item) cost() int { return len(it.Text) + len(it.Sender) + itemOverhead }

// feed is a login's stream of all that comes from outside its room: whispers, channel messages, presence, and the answers to
// its requests. It goes from node to node with the login. Its exported fields pass between nodes, and are stored at a restart.
type feed struct {
	// ID is the lineage, a dot, and a random word. A message is repeated only to
	// the feed that it was first offered to, since no other would know it again.
	ID string `json:"id"`
	// Follows is the id of the feed that the client had before this one, if any.
	Follows string `json:"follows,omitempty"`
	// OldClient says that the client is of the first release, and does not know of feeds.
	OldClient bool `json:"deaf,omitempty"`

	// Acked and Sent count the items, since the feed began, that the client has acknowledged and has been sent.
	Acked uint64 `json:"acked"`
	Sent  uint64 `json:"sent"`
	Items []item `json:"items,omitempty"`
	// Requests is the number of the last request that has been started.
	Requests uint64 `json:"requests"`
	// Seen is the check for repeated instructions.
	Seen marks `json:"seen,omitempty"`
	// Whisperers keeps a client's whispers in order even if a node that it has given up on sends one late.
	Whisperers marks `json:"whisperers,omitempty"`

	Subscriptions map[string]*subscription `json:"subscriptions"` // by channel
	// Shown has what the client was last told of each player whose presence it gets, or the zero value.
	Shown map[string]wire.Presence `json:"shown"`

	// client is nil while no connection is open to the feed.
	client *Client
	// blocked is that of the latest client on this node.
	blocked *wire.Blocklist
	state   feedState
	bytes   [classes]int
	// bySender has the bytes of each sender of the class fromPlayer.
	bySender map[string]int
	// skipping says that the client has been told that channel messages are left out, and behind that some presence is owed.
	skipping, behind bool

	// waiting has the requests that have yet to start, and idle is closed once none is running. It is nil if none is.
	waiting []clientRequest
	idle    chan struct{}
	rate    *rate.Limiter
}

type feedState int

const (
	feedOpen feedState = iota
	// feedSealed is about to go to another node, and takes nothing but channel messages.
	feedSealed
	feedEnded
)

// newFeed returns the feed that follows one that a client has had, if it has. The numbers of its requests go on.
func newFeed(had wire.FeedState) *feed {
	f := &feed{Follows: had.ID, Requests: had.Requests, Subscriptions: map[string]*subscription{}, Shown: map[string]wire.Presence{}}
	f.ID = cmp.Or(lineage(had.ID), rand.Text()) + "." + rand.Text()
	return f
}

// lineage is the first part of an id, which all of one client's feeds share. It comes from the client's hello, so its length is bounded here.
func lineage(feedID string) string {
	const size = 26
	first, _, _ := strings.Cut(feedID, ".")
	return firstCharacters(first, size)
}

func (f *feed) total() uint64 { return f.Acked + uint64(len(f.Items)) }

// fits reports whether an item is within the limits of its class and its sender.
func (f *feed) fits(it item) bool {
	total := f.bytes[it.Class] + it.cost()
	if it.Class == fromPlayer {
		own := f.bySender[it.Sender]
		if own > 0 && own+it.cost() > senderShare || own+it.cost() > lightShare && total > heavyShare {
			return false
		}
	}
	return total <= classLimits[it.Class]
}

func (f *feed) add(it item) {
	f.Items = append(f.Items, it)
	f.account(it, +1)
	if f.client != nil {
		f.client.Send(it.Text)
		f.Sent = f.total()
	}
}

func (f *feed) account(it item, sign int) {
	f.bytes[it.Class] += sign * it.cost()
	if it.Class != fromPlayer {
		return
	}
	if f.bySender == nil {
		f.bySender = map[string]int{}
	}
	f.bySender[it.Sender] += sign * it.cost()
	if f.bySender[it.Sender] == 0 {
		delete(f.bySender, it.Sender)
	}
}

// acknowledge drops the items that the client has. It believes no count beyond what has been sent.
func (f *feed) acknowledge(received uint64) {
	n := int(max(min(received, f.Sent), f.Acked) - f.Acked)
	for _, it := range f.Items[:n] {
		f.account(it, -1)
	}
	f.Acked += uint64(n)
	f.Items = slices.Delete(f.Items, 0, n)
	if len(f.Items) == 0 && cap(f.Items) > keptItems {
		f.Items = nil
	}
	f.skipping = f.skipping && f.bytes[fromChannel] > classLimits[fromChannel]/2
}

// answer tells the client the outcome of a request or, with the number 0, of something else.
func (f *feed) answer(number uint64, err error) {
	done := wire.Done{Number: number}
	if failure := room.AsError(err); failure != nil {
		const longest = 1 << 10
		done.Code, done.Message = firstCharacters(failure.Code, wire.MaxKey), firstCharacters(failure.Message, longest)
	}
	f.add(item{Text: wire.Control(wire.TypeDone, 0, done), Class: fromRequest})
}

func firstCharacters(text string, characters int) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), characters)])
}

// start sends a connection where the feed stands, and all that its client lacks.
func (f *feed) start(c *Client) {
	f.client, f.blocked, f.waiting = c, c.Blocked, nil
	c.Send(wire.Control(wire.TypeFeed, 0, wire.FeedState{ID: f.ID, Received: f.Acked, Requests: f.Requests}))
	for _, it := range f.Items {
		c.Send(it.Text)
	}
	f.Sent = f.total()
}

// resetForReload prepares a feed for a page that has been reloaded. That keeps the messages to the player that no page was sent, and
// is told afresh of what game code has subscribed it to. The caller must hold x.mu.
func (x *Exchange) resetForReload(f *feed) {
	f.acknowledge(f.Sent)
	f.Items = slices.DeleteFunc(f.Items, func(it item) bool {
		stale := it.Class == fromChannel || it.Class == fromRequest
		if stale {
			f.account(it, -1)
		}
		return stale
	})
	for _, name := range slices.Sorted(maps.Keys(f.Subscriptions)) {
		if s := f.Subscriptions[name]; s.ByClient {
			x.unsubscribe(f, name)
		} else {
			x.sendHistory(s)
		}
	}
	for id := range f.Shown {
		f.Shown[id] = wire.Presence{}
	}
	x.catchUpOnPresence(f)
}

// endFeed makes the node forget a feed, which may be nil. The caller must hold x.mu.
func (x *Exchange) endFeed(f *feed) {
	if f == nil || f.state == feedEnded {
		return
	}
	f.state, f.client, f.waiting = feedEnded, nil, nil
	for _, name := range slices.Sorted(maps.Keys(f.Subscriptions)) {
		x.leaveChannel(f.Subscriptions[name])
	}
	for _, id := range slices.Sorted(maps.Keys(f.Shown)) {
		x.unfollow(id, f)
	}
}
