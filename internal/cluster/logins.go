package cluster

import (
	"context"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/messaging"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// featureSubjects is a node that answers on the subject of each player that it has.
var featureSubjects = DeclareFeature("subjects")

// newExchange returns the node's part in messaging. A link that is no messaging.Bus keeps that to this node.
func (c *Router) newExchange(o messaging.Options) *messaging.Exchange {
	node := messaging.Node{ID: c.NodeID(), URL: c.member.announced().URL}
	node.Bus, _ = c.member.link.(messaging.Bus)
	node.Peers = func() (ids []string) {
		for _, n := range c.member.others() {
			ids = append(ids, n.ID)
		}
		return ids
	}
	o.CheckMute = func(player string) error { return c.Bans.CheckMute(player, "") }
	return messaging.New(c.rt, node, o)
}

// Eviction is what became of a player's login on a node that has heard of another.
type Eviction int

const (
	// NotHere means that the node had no such login, or that it went to another node meanwhile.
	NotHere Eviction = iota
	// Evicted means that the login was there, and has ended.
	Evicted
	// Later means that the login there is the later one, and stays.
	Later
)

type evictReply struct {
	Later   bool `json:"yes,omitempty"`
	Evicted bool `json:"evicted,omitempty"`
}

// findLogin reports whether another node may have a login of the player, and which one.
// If found is set and no node is named, every node must be asked.
func (c *Router) findLogin(player string) (node string, found bool) {
	if !c.Shared() {
		return "", false
	}
	if _, hasBus := c.member.link.(messaging.Bus); !hasBus || !c.AllHave(featureSubjects) {
		return "", true
	}
	return c.Exchange.FindLogin(c.rt.Life, player)
}

// Locate returns the URL of another node at which a player can resume, or "".
func (c *Router) Locate(pass wire.Pass) string {
	if _, found := c.findLogin(pass.Player); !found {
		return ""
	}
	for _, a := range methodHolds.callOthers(c.rt.Life, c, passRequest{Pass: pass}) {
		if a.reply.Yes {
			c.rt.Counts.Add("redirects")
			return a.from.URL
		}
	}
	return ""
}

func (c *Router) serveHolds(_ context.Context, q passRequest) (yesReply, error) {
	lobby, err := c.readyLobby()
	return yesReply{err == nil && lobby.Holds(q.Pass)}, err
}

// recheckTime is far longer than a subscription takes to reach every NATS server.
const recheckTime = time.Second

// LogIn ends a player's earlier logins on other nodes, and reports whether there is a later one.
func (c *Router) LogIn(pass wire.Pass) (superseded bool) {
	node, found := c.findLogin(pass.Player)
	if found {
		return c.evict(pass, node)
	}
	if c.Shared() {
		// Two logins at the same instant may each miss the other. Both look again, and the later then ends the earlier.
		c.rt.After(recheckTime, func() { c.logInAgain(pass) })
	}
	return false
}

func (c *Router) logInAgain(pass wire.Pass) {
	lobby, err := c.readyLobby()
	if err != nil || c.rt.Life.Err() != nil || !lobby.Holds(pass) {
		return
	}
	if node, found := c.findLogin(pass.Player); found && lobby.Holds(pass) {
		c.evict(pass, node)
	}
}

// evict asks the node that is thought to have the player's only other login. Unless it had, every node is asked,
// since a seat of that login may be on its way to any.
func (c *Router) evict(pass wire.Pass, node string) (superseded bool) {
	if node != "" {
		ctx, cancel := c.rt.WithTimeout(c.rt.Life, quickTime)
		defer cancel()
		reply, err := methodEvict.call(ctx, c, node, passRequest{Pass: pass})
		if err == nil && (reply.Later || reply.Evicted) {
			return reply.Later
		}
	}
	for _, a := range methodEvict.callOthers(c.rt.Life, c, passRequest{Pass: pass}) {
		superseded = superseded || a.reply.Later
	}
	return superseded
}

func (c *Router) serveEvict(ctx context.Context, q passRequest) (evictReply, error) {
	lobby, err := c.readyLobby()
	if err != nil {
		return evictReply{}, err
	}
	outcome, err := lobby.Evict(ctx, q.Pass)
	c.Exchange.Supersede(q.Pass)
	return evictReply{Later: outcome == Later, Evicted: outcome == Evicted}, err
}
