package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// healthTime is how long a node has to say how it is.
const healthTime = 2 * time.Second

var errSilent = errors.New("it is not being heard from")

// silentNodes returns the nodes that are not heard from, and may still have rooms and players.
func (a *Admin) silentNodes() []cluster.MissingNode {
	return slices.DeleteFunc(a.Gateway.Router().MissingNodes(), func(n cluster.MissingNode) bool { return n.Lost })
}

// answer is one node's result for an order, or its error.
type answer[T any] struct {
	node   world.Node
	result T
	err    error
}

// askEveryNode returns an answer for each node that may have rooms, this one first. A silent node is not asked, and has errSilent.
func askEveryNode[T any](ctx context.Context, a *Admin, verb string, o order) []answer[T] {
	nodes, silent := a.World.Nodes(), a.silentNodes()
	answers := make([]answer[T], len(nodes))
	var calls sync.WaitGroup
	for i, n := range nodes {
		calls.Go(func() {
			data, err := a.send(ctx, verb, n.ID, o)
			if err == nil {
				err = json.Unmarshal(data, &answers[i].result)
			}
			answers[i].node, answers[i].err = n, err
		})
	}
	calls.Wait()
	for _, n := range silent {
		// It may have fallen silent between the two lists.
		if !slices.ContainsFunc(nodes, func(asked world.Node) bool { return asked.ID == n.ID }) {
			answers = append(answers, answer[T]{node: world.Node(n.Node), err: errSilent})
		}
	}
	return answers
}

// failuresOf has a sentence for each node that failed.
func failuresOf[T any](answers []answer[T]) []string {
	failures := []string{}
	for _, from := range answers {
		switch {
		case live.HasCode(from.err, codeBadRequest):
			failures = append(failures, fmt.Sprintf("node %s runs an earlier release, which cannot do this", from.node.Name))
		case from.err != nil:
			cause := strings.Replace(inPlainWords(room.AsError(from.err).Message), "the room's node", "it", 1)
			failures = append(failures, fmt.Sprintf("node %s: %s", from.node.Name, cause))
		}
	}
	return failures
}

// nodeHealth is a node, and how it is.
type nodeHealth struct {
	world.Node
	// State is "ready", "unready", "draining", "silent" or "lost". The node that is asked may also be "isolated".
	State string `json:"state"`
	// Problem says why a node is unready.
	Problem       string  `json:"problem,omitempty"`
	SilentSeconds float64 `json:"silentSeconds,omitempty"`
}

// health calls a node ready only if it has just said so itself.
func (a *Admin) health(ctx context.Context, _ order) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, healthTime)
	defer cancel()
	var nodes []nodeHealth
	for _, from := range askEveryNode[status](ctx, a, verbStatus, order{}) {
		n := nodeHealth{Node: from.node, State: "ready"}
		switch {
		case from.err != nil:
			n.State = "silent"
		case n.Draining:
			n.State = "draining"
		case from.result.Unready != "":
			n.State, n.Problem = "unready", inPlainWords(from.result.Unready)
		}
		nodes = append(nodes, n)
	}
	if a.Gateway.Router().Isolated() {
		nodes[0].State = "isolated"
	}
	for _, missing := range a.Gateway.Router().MissingNodes() {
		n := nodeHealth{Node: world.Node(missing.Node), State: "silent", SilentSeconds: missing.Silence.Seconds()}
		if missing.Lost {
			n.State = "lost"
		}
		// A silent node is listed already, but without the length of its silence.
		if i := slices.IndexFunc(nodes, func(listed nodeHealth) bool { return listed.ID == n.ID }); i >= 0 {
			nodes[i] = n
		} else {
			nodes = append(nodes, n)
		}
	}
	return map[string]any{"nodes": nodes}, nil
}
