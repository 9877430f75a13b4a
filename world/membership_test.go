package world_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// ownCluster is a program's own Options.Cluster, with the methods that the first release asked for.
type ownCluster struct {
	id     string
	all    *sync.Map
	report func(*world.Node)
	serve  func(string, []byte) []byte
}

func (c *ownCluster) Announce()                {}
func (c *ownCluster) Lease() (uint64, bool)    { return 1, true }
func (c *ownCluster) LeaseTime() time.Duration { return 5 * time.Second }
func (c *ownCluster) HasSuccessor() bool       { return len(c.Nodes()) > 1 }
func (c *ownCluster) Departures() uint64       { return 0 }

func (c *ownCluster) Join(report func(*world.Node), serve func(string, []byte) []byte) error {
	c.report, c.serve = report, serve
	c.all.Store(c.id, c)
	return nil
}

func (c *ownCluster) Nodes() []world.Node {
	nodes := []world.Node{{ID: c.id, Name: c.id}}
	for id := range c.all.Range {
		if n, alive, _ := c.Lookup(context.Background(), id.(string)); alive && id != c.id {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (c *ownCluster) Lookup(_ context.Context, id string) (world.Node, bool, error) {
	n := world.Node{ID: id, Name: id}
	other, alive := c.all.Load(id)
	if alive {
		other.(*ownCluster).report(&n)
	}
	return n, alive, nil
}

func (c *ownCluster) Call(_ context.Context, id, method string, request []byte) ([]byte, bool, error) {
	other, alive := c.all.Load(id)
	if !alive {
		return nil, false, errors.New("no such node")
	}
	return other.(*ownCluster).serve(method, request), true, nil
}

func TestProgramMaySetAClusterOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, letters := t.Context(), make(chan string, 1)
		inbox := &room.Type[struct{}]{Name: "inbox"}
		room.OnEvent(inbox, "letter", func(_ *struct{}, _ *room.Room, text string) { letters <- text })
		options, all := world.DefaultOptions(), &sync.Map{}
		options.Types, options.Store = []room.Rules{inbox}, &document.Memory{}
		start := func(id string) *world.VirtualWorld {
			options.Cluster = &ownCluster{id: id, all: all}
			_ = options.Cluster.Departures() // A program may call the methods through the field, so this must compile.
			w, err := world.New(options)
			must(t, err)
			return w
		}
		a, b := start("a"), start("b")
		defer func() { must(t, errors.Join(a.Close(ctx), b.Close(ctx))) }()
		_, err := b.AddRoom(ctx, world.NewRoom{Type: "inbox", ID: "box"})
		must(t, err)
		time.Sleep(3 * time.Second)

		if got, want := a.Nodes(), []world.Node{{ID: "a", Name: "a"}, {ID: "b", Name: "b", Rooms: 1}}; !slices.Equal(got, want) {
			t.Errorf("the nodes are %+v", got)
		}
		if rooms, err := a.AllRooms(ctx, "", nil); err != nil || len(rooms) != 1 || rooms[0].Node != "b" {
			t.Errorf("the rooms are %+v: %v", rooms, err)
		}
		must(t, a.Post(ctx, "box", "letter", "hello"))
		if got := <-letters; got != "hello" {
			t.Errorf("the room got %q", got)
		}

		all.Delete("b")
		time.Sleep(10 * time.Second)
		if nodes := a.Nodes(); len(nodes) != 1 {
			t.Errorf("after one has lost its lease, the nodes are %+v", nodes)
		}
	})
}
