package clustersim

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// addCalls lets players have their room call another, and checks that no call runs twice or gets another's reply.
func (r *run) addCalls(t *room.Type[hall]) {
	room.OnRequest(t, "ask", func(_ *hall, in *room.Room, _ *room.Player, to string) (any, error) {
		number := r.nextNumber()
		call := room.Call{To: room.Address{Room: to}, Name: "negate", Request: number, Answers: in.Defer(), Then: "negated", With: number}
		return nil, in.Call(call)
	})
	room.OnCall(t, "negate", func(_ *hall, _ *room.Room, number int) (int, error) {
		r.check(!r.called[number], "call %d ran twice", number)
		r.called[number] = true
		return -number, nil
	})
	room.OnReply(t, "negated", func(_ *hall, _ *room.Room, number, reply int, err error) {
		r.note("call %d gets %d, %v", number, reply, err)
		r.check(err != nil || reply == -number, "call %d got the reply %d", number, reply)
	})
}

// callScene has ada in the room "near" on the first node, and the room "far" on the second.
func callScene(t *testing.T) (r *run, ada *player) {
	r, a, b, _ := scene(t, 1)
	for _, placed := range []struct {
		on *node
		id string
	}{{a, "near"}, {b, "far"}} {
		_, err := placed.on.world.AddRoom(context.Background(), world.NewRoom{Type: "match", ID: placed.id})
		must(t, err)
	}
	ada = r.players[0]
	r.follow(time.Second, ada)
	ada.driver.Join("match", client.JoinOptions{ID: "near"}, func(_ client.Room, err error) { r.check(err == nil, "%v", err) })
	r.follow(time.Second, ada)
	return r, ada
}

func (p *player) ask(to string) (answers *[]string) {
	answers = new([]string)
	p.driver.Request("ask", to, func(m client.Message, err error) {
		var reply int
		if err == nil {
			err = m.Decode(&reply)
		}
		if err != nil {
			*answers = append(*answers, room.AsError(err).Code)
		} else {
			*answers = append(*answers, fmt.Sprint(reply))
		}
	})
	return answers
}

func TestRequestThatWaitsForACallIsAnsweredAfterItsRoomHasMoved(t *testing.T) {
	r, ada := callScene(t)
	a, b, c := r.nodes[0], r.nodes[1], r.nodes[2]
	b.process.Paused = true
	answers := ada.ask("far")
	r.follow(300*time.Millisecond, ada)
	must(t, a.world.MoveRoom(context.Background(), "near", c.name))
	r.follow(300*time.Millisecond, ada)
	if !c.has("near") || len(*answers) > 0 {
		t.Fatalf("the room has not moved, or the request has been answered with %v already", *answers)
	}
	b.process.Paused = false
	r.follow(6*time.Second, ada)
	if got, want := fmt.Sprint(*answers), fmt.Sprint([]int{-r.numbers}); got != want {
		t.Fatalf("the answers are %s, want %s", got, want)
	}
}

func TestCallToANodeThatDoesNotAnswerTimesOut(t *testing.T) {
	r, ada := callScene(t)
	r.nodes[1].process.Paused = true
	answers := ada.ask("far")
	r.follow(6*time.Second, ada)
	if got := fmt.Sprint(*answers); got != "[timeout]" {
		t.Fatalf("the answers are %s", got)
	}
}
