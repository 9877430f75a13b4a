package messaging

import (
	"container/list"
	"encoding/json"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

const (
	// maxSubscriptions is how many channels one login may have: so many by its own request, and as many from game code.
	maxSubscriptions = 64
	// maxHistory is the most messages that the config may have a channel keep.
	maxHistory = 200
	// The bytes of history that one channel may keep, and that all of a node's may.
	maxChannelHistory = 128 << 10
	maxNodeHistory    = 64 << 20
	// maxIdleChannels is how many channels with no subscriber here are kept for their history.
	maxIdleChannels = 4096
	// sourceSize is how many characters of a node's random id tell it from the others, for clients.
	sourceSize = 8
)

// channelMessage is one message of a channel.
type channelMessage struct {
	Mark mark `json:"mark"`
	// Text is the control message, encoded once for every subscriber on every node.
	Text json.RawMessage `json:"text"`
	// From is the id of the player who sent it, if one did.
	From string `json:"from,omitempty"`
}

func (p channelMessage) item() item { return item{Text: p.Text, Class: fromChannel} }

// channel is one that this node listens to.
type channel struct {
	name          string
	stopListening func()
	subscriptions []*subscription
	awaiting      []*awaitedFeed
	heard         marks

	// keep is how many messages of history the config asks for.
	keep         int
	history      []channelMessage
	historyBytes int
	// loading says that other nodes are being asked for the history.
	loading bool
	// idle is the channel's place in the list of those that nobody here needs, or nil.
	idle *list.Element
}

// subscription is one feed's place in a channel. Its exported fields pass between nodes.
type subscription struct {
	ByClient bool `json:"byClient,omitempty"`
	// OwedHistory is set until the history has been sent. No other message is sent before that.
	OwedHistory bool `json:"owedHistory,omitempty"`
	// After has the messages that the feed's last node had heard, which this one may have yet to.
	After marks `json:"after,omitempty"`

	feed    *feed
	channel *channel
	// index is its place in channel.subscriptions.
	index int
}

// The caller of any function below must hold x.mu, except for loadHistory, which takes it.

// openChannel starts listening to a channel, if need be. The caller must give it a subscriber, or release it.
func (x *Exchange) openChannel(name string) *channel {
	c := x.channels[name]
	if c == nil {
		c = &channel{name: name, keep: x.options.channel(name).History}
		c.stopListening = x.listen(subject(channelSubjects, name), func(q request) *reply { return x.serveChannel(c, q) })
		x.channels[name] = c
		c.loading = c.keep > 0 && x.node.Bus != nil
		if c.loading {
			x.rt.Go(func() { x.loadHistory(c) })
		}
	}
	if c.idle != nil {
		x.idleChannels.Remove(c.idle)
		c.idle = nil
	}
	return c
}

// releaseChannel closes a channel that nobody here needs, unless it has a history to keep.
func (x *Exchange) releaseChannel(c *channel) {
	switch {
	case len(c.subscriptions) > 0 || len(c.awaiting) > 0:
	case len(c.history) == 0:
		x.closeChannel(c)
	default:
		c.idle = x.idleChannels.PushBack(c)
		if x.idleChannels.Len() > maxIdleChannels {
			x.rt.Refusals.Add("history_dropped")
			x.closeChannel(x.idleChannels.Remove(x.idleChannels.Front()).(*channel))
		}
	}
}

func (x *Exchange) closeChannel(c *channel) {
	c.stopListening()
	x.historyBytes -= c.historyBytes
	delete(x.channels, c.name)
}

func (x *Exchange) serveChannel(c *channel, q request) *reply {
	switch {
	case x.channels[c.name] != c:
	case q.Post != nil:
		x.fanOut(c, *q.Post)
	case q.History && !c.loading:
		return &reply{History: slices.Clone(c.history)}
	}
	return nil
}

func (x *Exchange) publish(name string, m wire.FeedMessage) {
	m.Channel = name
	number := x.nextNumber()
	if x.node.Bus != nil {
		m.Source, m.Sequence = firstCharacters(x.node.ID, sourceSize), number
	}
	p := channelMessage{mark{x.node.ID, number}, wire.Control(wire.TypeMessage, 0, m), m.From.ID}
	x.rt.Counts.Add(countPublished)
	x.tellOthers(subject(channelSubjects, name), request{Post: &p})
	if x.channels[name] != nil || x.options.channel(name).History > 0 {
		c := x.openChannel(name)
		x.fanOut(c, p)
		x.releaseChannel(c)
	}
}

func (x *Exchange) fanOut(c *channel, p channelMessage) {
	if c.heard.covers(p.Mark) {
		return
	}
	c.heard.add(p.Mark)
	if c.keep > 0 {
		x.addHistory(c, len(c.history), p)
		x.trimHistory(c)
	}
	for _, s := range c.subscriptions {
		if !s.OwedHistory && !s.After.covers(p.Mark) {
			x.addChannelMessage(s.feed, p)
		}
	}
	for _, awaited := range c.awaiting {
		awaited.hear(c.name, p)
	}
}

func (x *Exchange) addChannelMessage(f *feed, p channelMessage) {
	if f.blocked.Has(p.From) {
		return
	}
	if f.fits(p.item()) {
		f.add(p.item())
	} else {
		x.reportSkipped(f)
	}
}

// subscribe leaves a feed that has the channel already as it is, except that a subscription by the client becomes one by game code.
func (x *Exchange) subscribe(f *feed, name string, s *subscription) error {
	if existing := f.Subscriptions[name]; existing != nil && (s.ByClient || !existing.ByClient) {
		return nil
	}
	alike := 0
	for _, other := range f.Subscriptions {
		if other.ByClient == s.ByClient {
			alike++
		}
	}
	switch existing := f.Subscriptions[name]; {
	case alike >= maxSubscriptions:
		return x.rt.Refuse(wire.TooLarge, "the player has the limit of %d channels", maxSubscriptions)
	case existing != nil:
		existing.ByClient = false
	default:
		f.Subscriptions[name] = s
		x.joinChannel(f, name, s)
	}
	return nil
}

func (x *Exchange) unsubscribe(f *feed, name string) {
	if s := f.Subscriptions[name]; s != nil {
		delete(f.Subscriptions, name)
		x.leaveChannel(s)
	}
}

func (x *Exchange) joinChannel(f *feed, name string, s *subscription) {
	c := x.openChannel(name)
	s.feed, s.channel, s.index = f, c, len(c.subscriptions)
	c.subscriptions = append(c.subscriptions, s)
	if s.OwedHistory {
		x.sendHistory(s)
	}
}

func (x *Exchange) leaveChannel(s *subscription) {
	c := s.channel
	last := len(c.subscriptions) - 1
	c.subscriptions[s.index] = c.subscriptions[last]
	c.subscriptions[s.index].index = s.index
	c.subscriptions = slices.Delete(c.subscriptions, last, last+1)
	x.releaseChannel(c)
}

// sendHistory does so now or, if the history is being loaded, once it has been.
func (x *Exchange) sendHistory(s *subscription) {
	s.OwedHistory = s.channel.loading
	if !s.OwedHistory {
		for _, p := range s.channel.history {
			x.addChannelMessage(s.feed, p)
		}
	}
}

func (x *Exchange) addHistory(c *channel, at int, p channelMessage) {
	c.history = slices.Insert(c.history, at, p)
	c.historyBytes += len(p.Text)
	x.historyBytes += len(p.Text)
}

// trimHistory keeps more than the config asks while the history is being loaded, since new subscribers have had none of it.
func (x *Exchange) trimHistory(c *channel) {
	for len(c.history) > 0 {
		tooMany := len(c.history) > c.keep && !c.loading
		tooLarge := c.historyBytes > maxChannelHistory || x.historyBytes > maxNodeHistory
		if !tooMany && !tooLarge {
			return
		}
		if !tooMany {
			x.rt.Refusals.Add("history_dropped")
		}
		c.historyBytes -= len(c.history[0].Text)
		x.historyBytes -= len(c.history[0].Text)
		c.history = slices.Delete(c.history, 0, 1)
	}
}

// loadHistory asks for what was said before this node listened. If no node answers, the channel starts empty.
func (x *Exchange) loadHistory(c *channel) {
	answer, _ := x.askOthers(x.rt.Life, subject(channelSubjects, c.name), request{History: true})
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.channels[c.name] != c {
		return
	}
	for _, p := range slices.Backward(answer.History) {
		if !slices.ContainsFunc(c.history, func(own channelMessage) bool { return own.Mark == p.Mark }) {
			x.addHistory(c, 0, p)
		}
	}
	c.loading = false
	for _, s := range c.subscriptions {
		if s.OwedHistory {
			x.sendHistory(s)
		}
	}
	x.trimHistory(c)
}
