package messaging

import (
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// A feed follows its login to another node in two steps. The first has that node subscribe to the feed's channels, so that from
// then on one node or both hear each message. Its reply is a ticket, which works once: so however often the second
// step, the feed itself, is repeated or delayed, there is never more than one copy in use.

const (
	// handOverTime is how long a node tries at each step. absenceTime is how long it does so while no node has the player.
	handOverTime = 10 * time.Second
	absenceTime  = 2 * time.Second
	// awaitTime is how long the other node waits. The feed may first have to see a request through.
	awaitTime = 15 * time.Second
	// probeInterval is how often it makes sure that some node still has the player.
	probeInterval = 500 * time.Millisecond
	// overlapTime is far longer than one node may hear a channel message after another.
	overlapTime = 10 * time.Second
)

type (
	// addressee picks the node that a step is for, out of those that listen on the player's subject.
	addressee struct {
		URL    string `json:"url"`
		Secret string `json:"secret"`
	}
	prepare struct {
		To       addressee `json:"to"`
		Channels []string  `json:"channels,omitempty"`
	}
	transfer struct {
		To     addressee `json:"to"`
		Ticket string    `json:"ticket"`
		Feed   *feed     `json:"feed"`
	}
)

// awaitedFeed stands in for a feed that is on its way here.
type awaitedFeed struct {
	ticket   string
	channels []*channel
	// heard has the messages of those channels since the first step, and overflowed says that some are missing.
	heard      []heardMessage
	bytes      int
	overflowed bool
	// releaseShutdown is set once the login has gone on ahead of its feed. A node that is shutting down waits for it to be called.
	releaseShutdown func()
}

type heardMessage struct {
	channel string
	channelMessage
}

func (a *awaitedFeed) hear(channel string, p channelMessage) {
	if a.bytes+p.item().cost() > classLimits[fromChannel] {
		a.overflowed = true
		return
	}
	a.bytes += p.item().cost()
	a.heard = append(a.heard, heardMessage{channel, p})
}

// sendFeedOn starts handing over the feed of a login that has left or, if the feed has yet to come, notes that it is owed. The caller must hold x.mu.
func (x *Exchange) sendFeedOn(p *player) {
	f, to := p.feed, addressee{URL: p.next, Secret: p.login.Secret}
	if f == nil {
		if p.awaited != nil && p.awaited.releaseShutdown == nil {
			p.awaited.releaseShutdown = x.Track(func() {})
		}
		return
	}
	// The client sends the requests that have not started again.
	f.client, f.waiting = nil, nil
	p.feed, p.leaving = nil, f
	idle := f.idle
	x.rt.Go(x.Track(func() {
		// The running request's answer goes with the feed, so that it is carried out once.
		if idle != nil && x.rt.Wait(x.rt.Life, idle) != nil {
			return
		}
		taken := x.handOver(p.id, f, to)
		x.mu.Lock()
		defer x.mu.Unlock()
		if taken {
			x.rt.Counts.Add(countFeedsOut)
		} else {
			x.rt.Counts.Add(countFeedsLost)
		}
		x.endFeed(f)
		if p.leaving == f {
			p.leaving = nil
		}
		x.forgetIfIdle(p)
	}))
}

// handOver reports whether the other node has answered both steps.
func (x *Exchange) handOver(playerID string, f *feed, to addressee) bool {
	x.mu.Lock()
	ended := f.state == feedEnded
	f.state = max(f.state, feedSealed)
	channels := slices.Sorted(maps.Keys(f.Subscriptions))
	x.mu.Unlock()
	if ended {
		return false
	}
	prepared, ok := x.askSuccessor(playerID, request{Prepare: &prepare{to, channels}})
	if !ok {
		return false
	}

	x.mu.Lock()
	ended = f.state == feedEnded
	for _, s := range f.Subscriptions {
		for _, heard := range s.channel.heard {
			s.After.add(heard)
		}
	}
	// Nothing changes the feed from here on.
	x.endFeed(f)
	x.mu.Unlock()
	if ended {
		return false
	}
	_, ok = x.askSuccessor(playerID, request{Transfer: &transfer{to, prepared.Ticket, f}})
	return ok
}

func (x *Exchange) askSuccessor(playerID string, q request) (answer reply, ok bool) {
	began := x.rt.Elapsed()
	x.retry(x.rt.Life, handOverTime, func() bool {
		var err error
		answer, err = x.askOthers(x.rt.Life, subject(playerSubjects, playerID), q)
		ok = err == nil && !answer.Moving
		// The login has ended, or is on a node of the first release.
		absent := errors.Is(err, ErrNobody) && x.rt.Elapsed()-began > absenceTime
		return ok || absent
	})
	return answer, ok
}

// awaitFeed starts waiting for a feed. If none comes, the client gets a new one. The caller must hold x.mu.
func (x *Exchange) awaitFeed(p *player) {
	awaited := &awaitedFeed{ticket: rand.Text()}
	p.awaited = awaited
	deadline := x.rt.Elapsed() + awaitTime
	var probe func()
	probe = func() {
		x.mu.Lock()
		over, ownFeed := p.awaited != awaited, p.leaving != nil
		x.mu.Unlock()
		if over || x.rt.Life.Err() != nil {
			return
		}
		// A node that says that it has the login may be the very one that has yet to send the feed. So the wait
		// goes on even then, although a shutdown may spend its few seconds of grace on a feed that never comes.
		_, found := x.FindLogin(x.rt.Life, p.id)
		if (found || ownFeed) && x.rt.Elapsed() < deadline {
			x.rt.After(probeInterval, probe)
			return
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		if p.awaited == awaited {
			x.stopAwaiting(p)
			x.connect(p)
			x.forgetIfIdle(p)
		}
	}
	x.rt.After(probeInterval, probe)
}

// The caller must hold x.mu.
func (x *Exchange) stopAwaiting(p *player) {
	if p.awaited == nil {
		return
	}
	for _, c := range p.awaited.channels {
		c.awaiting = slices.DeleteFunc(c.awaiting, func(a *awaitedFeed) bool { return a == p.awaited })
		x.releaseChannel(c)
	}
	if p.awaited.releaseShutdown != nil {
		p.awaited.releaseShutdown()
	}
	p.awaited = nil
}

// The caller must hold x.mu.
func (x *Exchange) servePrepare(p *player, q *prepare) *reply {
	if q.To.URL != x.node.URL {
		return nil
	}
	awaited := p.awaited
	if awaited == nil || q.To.Secret != p.login.Secret {
		// The login may be a step behind its feed.
		return &reply{Moving: true}
	}
	for _, name := range q.Channels {
		if c := x.openChannel(name); !slices.Contains(awaited.channels, c) {
			awaited.channels = append(awaited.channels, c)
			c.awaiting = append(c.awaiting, awaited)
		}
	}
	return &reply{Ticket: awaited.ticket}
}

// The caller must hold x.mu.
func (x *Exchange) serveTransfer(p *player, q *transfer) *reply {
	if q.To.URL != x.node.URL {
		return nil
	}
	awaited, f := p.awaited, q.Feed
	if awaited == nil || q.Ticket != awaited.ticket {
		return &reply{}
	}
	x.takeIn(f, awaited)
	p.feed = f
	if !p.here {
		// In this order, a node that is shutting down always has something to wait for.
		x.sendFeedOn(p)
		x.stopAwaiting(p)
		return &reply{}
	}
	x.stopAwaiting(p)
	x.connect(p)
	x.announce(p.id)
	return &reply{}
}

// takeIn makes a feed that has just been decoded one of this node's. The caller must hold x.mu.
func (x *Exchange) takeIn(f *feed, awaited *awaitedFeed) {
	for _, it := range f.Items {
		f.account(it, +1)
	}
	x.resumeSubscriptions(f, awaited)
	for _, id := range slices.Sorted(maps.Keys(f.Shown)) {
		x.follow(id, f)
	}
}

// resumeSubscriptions gives a feed that has arrived the channel messages that its last node had yet to hear. The caller must hold x.mu.
func (x *Exchange) resumeSubscriptions(f *feed, awaited *awaitedFeed) {
	if len(f.Subscriptions) == 0 {
		return
	}
	for _, heard := range awaited.heard {
		if s := f.Subscriptions[heard.channel]; s != nil && !s.OwedHistory && !s.After.covers(heard.Mark) {
			x.addChannelMessage(f, heard.channelMessage)
		}
	}
	if awaited.overflowed {
		x.reportSkipped(f)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Subscriptions)) {
		x.joinChannel(f, name, f.Subscriptions[name])
	}
	x.rt.After(overlapTime, func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		if f.state == feedOpen {
			for _, s := range f.Subscriptions {
				s.After = nil
			}
		}
	})
}

// reportSkipped tells a client, once for each time that it falls behind, that it is missing channel messages. The caller must hold x.mu.
func (x *Exchange) reportSkipped(f *feed) {
	err := x.rt.Refuse(wire.MessagesSkipped, "the connection is too slow for the player's channels, so some of their messages are left out")
	if !f.skipping {
		f.skipping = true
		f.answer(0, err)
	}
}
