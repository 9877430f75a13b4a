package client_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// In each case, messages 1 and 2 come on a feed that is then lost. The next feed brings 1, 2 and 3.
func TestEachSubscriptionGetsEachMessageOnce(t *testing.T) {
	for _, c := range []struct{ name, steps, want string }{
		{"a subscription into a dead socket", "subscribe 1 2 done unsubscribe done subscribe loss", "123"},
		{"leaving and returning while cut off", "subscribe 1 2 done unsubscribe subscribe loss done done", "123"},
		{"a history that was cut short", "subscribe 1 2 loss", "3"},
		{"subscribing twice", "subscribe 1 2 done subscribe loss done", "3"},
		{"game code ends it, and the client returns", "subscribe 1 2 done loss done subscribe", "123"},
		{"subscribing to what game code has given it", "1 2 subscribe done loss", "3"},
		{"subscribing in its place while reconnecting", "1 2 drop subscribe loss", "123"},
		{"game code renews its subscription", "1 2 loss", "3"},
		{"game code renews it a minute later", "1 2 loss minute", "123"},
		{"the client subscribes in its place", "1 2 loss subscribe", "123"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := channelMessagesAfter(t, c.steps+" 1 2 3"); got != "12"+c.want {
				t.Errorf("the client got the messages %s, and should get 12%s", got, c.want)
			}
		})
	}
}

// channelMessagesAfter plays the server and the game for one channel. A step that is a digit is a message with that sequence number.
func channelMessagesAfter(t *testing.T, steps string) (got string) {
	var now time.Duration
	var answered uint64
	d := client.NewDriver(client.Options{}, func() time.Duration { return now }, true)
	openFeed := func(id string) {
		d.Open(void{}, "")
		d.Text(wire.Control(wire.TypeWelcome, 0, wire.Welcome{MaxMessage: 65536, Features: wire.AllFeatures}))
		d.Text(wire.Control(wire.TypeFeed, 0, wire.FeedState{ID: id}))
		answered = 0
	}
	mustSucceed := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	openFeed("first")
	for step := range strings.FieldsSeq(steps) {
		switch step {
		case "subscribe":
			d.Subscribe("world", mustSucceed)
		case "unsubscribe":
			d.Unsubscribe("world", mustSucceed)
		case "done":
			answered++
			d.Text(wire.Control(wire.TypeDone, 0, wire.Done{Number: answered}))
		case "drop":
			d.Closed(io.EOF)
		case "loss":
			openFeed("second")
		case "minute":
			now += time.Minute
		default:
			d.Text(wire.Control(wire.TypeMessage, 0, wire.FeedMessage{Name: step, Channel: "world", Source: "A", Sequence: uint64(step[0] - '0')}))
		}
	}
	for _, e := range d.TakeEvents() {
		if e.Kind == client.EventMessage {
			got += e.Message.Name
		}
	}
	return got
}
