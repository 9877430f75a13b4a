package messaging

import (
	"context"
	"errors"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// This file is what the gateway tells the exchange of each login. A call that names another login than the one that is here does nothing.

// player is someone whose login is on this node, or whose feed has yet to follow it to another. The node answers on its subject.
type player struct {
	id            string
	stopListening func()

	login wire.Pass
	here  bool
	// onlyLogin says that no other login of the player is left on any node, and presenceKnown that presence is known.
	onlyLogin, presenceKnown bool
	presence                 wire.Presence
	client                   *Client

	// feed is nil before the login's first connection, and while it is awaited from another node.
	feed    *feed
	awaited *awaitedFeed
	// leaving is a feed on its way to another node. next is the URL of the node that the login has gone to.
	leaving *feed
	next    string
}

// openFeed returns the feed that takes the player's messages on this node, or nil.
func (p *player) openFeed() *feed {
	if p.feed == nil && p.leaving != nil && p.leaving.state == feedOpen {
		return p.leaving
	}
	return p.feed
}

// Client is one connection.
type Client struct {
	Identity room.Identity
	Limits   Limits
	// Send queues a control message, and must neither block nor call the exchange.
	Send func(text []byte)
	// KnowsFeeds is false for a client of the first release. Had is the feed that its hello named.
	KnowsFeeds bool
	Had        wire.FeedState
	// Reloaded says that the client is the next page of a login that goes on.
	Reloaded bool
	// Blocked has the players whose messages are left out.
	Blocked *wire.Blocklist
}

// The caller must hold x.mu.
func (x *Exchange) addPlayer(id string) *player {
	p := x.players[id]
	if p == nil {
		p = &player{id: id}
		p.stopListening = x.listen(subject(playerSubjects, id), func(q request) *reply { return x.servePlayer(id, q) })
		x.players[id] = p
		x.arrivals++
	}
	return p
}

// forgetIfIdle drops a player of whom nothing is left here. The caller must hold x.mu.
func (x *Exchange) forgetIfIdle(p *player) {
	if !p.here && p.awaited == nil && p.leaving == nil && x.players[p.id] == p {
		delete(x.players, p.id)
		p.stopListening()
	}
}

// present returns the player if that login is here, and otherwise nil. The caller must hold x.mu.
func (x *Exchange) present(login wire.Pass) *player {
	if p := x.players[login.Player]; p != nil && p.here && p.login.Secret == login.Secret {
		return p
	}
	return nil
}

// endFeeds drops all that a player has here, and waits for nothing more. The caller must hold x.mu.
func (x *Exchange) endFeeds(p *player) {
	x.endFeed(p.feed)
	x.endFeed(p.leaving)
	x.stopAwaiting(p)
	p.feed, p.leaving, p.client = nil, nil, nil
}

// Begin says that a client has logged in here. One that has only reconnected keeps its feed, if that is still here.
func (x *Exchange) Begin(login wire.Pass) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.present(login) != nil {
		return
	}
	p := x.addPlayer(login.Player)
	if p.feed == nil || p.login.Since != login.Since {
		x.endFeeds(p)
	}
	p.login, p.here, p.onlyLogin, p.presenceKnown = login, true, false, false
}

// Arrive says that a login has come from another node, which will send its feed.
func (x *Exchange) Arrive(login wire.Pass) {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.addPlayer(login.Player)
	if p.login.Secret != login.Secret {
		x.endFeeds(p)
	}
	p.login, p.here, p.onlyLogin, p.presenceKnown, p.client = login, true, true, false, nil
	if p.feed == nil && p.awaited == nil {
		x.awaitFeed(p)
	}
}

// Depart says that a login has gone to the node at a URL, and sends its feed there. With no URL, it is End.
func (x *Exchange) Depart(login wire.Pass, url string) {
	if url == "" {
		x.End(login)
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if p := x.present(login); p != nil {
		p.here, p.client, p.next = false, nil, url
		x.sendFeedOn(p)
		x.forgetIfIdle(p)
	}
}

// End says that a login has neither a connection nor a seat any more.
func (x *Exchange) End(login wire.Pass) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if p := x.present(login); p != nil {
		p.here = false
		x.endFeeds(p)
		x.forgetIfIdle(p)
		x.announce(p.id)
	}
}

// Supersede drops what an earlier login has left behind here, now that the player has logged in at another node.
func (x *Exchange) Supersede(login wire.Pass) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if p := x.players[login.Player]; p != nil && !p.here && p.login.Secret != login.Secret && p.login.Since <= login.Since {
		x.endFeeds(p)
		x.forgetIfIdle(p)
	}
}

// Place says which room a login is in. Both names are empty for none.
func (x *Exchange) Place(login wire.Pass, roomID, roomType string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	presence := wire.Presence{Player: login.Player, Online: true, Room: roomID, RoomType: roomType}
	if p := x.present(login); p != nil && (!p.presenceKnown || p.presence != presence) {
		p.presenceKnown, p.presence = true, presence
		x.announce(p.id)
	}
}

// Attach gives a login a connection, in place of any other. The player's other logins must have been ended.
func (x *Exchange) Attach(login wire.Pass, c *Client) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if p := x.present(login); p != nil {
		p.client, p.onlyLogin = c, true
		x.connect(p)
	}
}

// connect opens the player's feed to its client, once there are both. The caller must hold x.mu.
func (x *Exchange) connect(p *player) {
	c, f := p.client, p.feed
	if c == nil || p.awaited != nil {
		return
	}
	switch {
	case f != nil && c.Had.ID == f.ID:
		f.acknowledge(c.Had.Received)
	case f != nil && c.Reloaded:
		f.client, f.Follows = nil, c.Had.ID
		x.resetForReload(f)
	case f == nil || c.Had.ID != f.Follows:
		// If the client has had another feed since this one, it may have been sent the same messages there.
		x.endFeeds(p)
		f = newFeed(c.Had)
		p.feed, p.client = f, c
	}
	f.OldClient, f.client = !c.KnowsFeeds, nil
	if c.KnowsFeeds {
		f.start(c)
		x.catchUpOnPresence(f)
	}
}

// Detach says that a connection has ended.
func (x *Exchange) Detach(c *Client) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if f := x.feedOf(c); f != nil {
		f.client = nil
	}
	if p := x.players[c.Identity.ID]; p != nil && p.client == c {
		p.client = nil
	}
}

// feedOf returns the feed that is open to a connection, or nil. The caller must hold x.mu.
func (x *Exchange) feedOf(c *Client) *feed {
	if p := x.players[c.Identity.ID]; p != nil && p.feed != nil && p.feed.client == c {
		return p.feed
	}
	return nil
}

// FindLogin asks which other node has a login of a player. If found is set and the
// node's id is empty, there may be one on any node, since it is moving or no answer has come.
func (x *Exchange) FindLogin(ctx context.Context, playerID string) (node string, found bool) {
	answer, err := x.askOthers(ctx, subject(playerSubjects, playerID), request{Login: true})
	return answer.Node, !errors.Is(err, ErrNobody)
}
