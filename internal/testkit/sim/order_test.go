package sim_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// TestFakePlayersSendAsTheBrowserDoes holds the client of roomtest to the script that the browser SDK is held to.
func TestFakePlayersSendAsTheBrowserDoes(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var scripts []struct {
		Movement string
		Steps    []struct {
			Do    string
			Sends []string
		}
	}
	data, err := os.ReadFile("../../wire/testdata/order.json")
	must(err)
	must(json.Unmarshal(data, &scripts))
	for _, script := range scripts {
		rules := &room.Type[struct{}]{Name: "test"}
		if script.Movement == wire.MovementServer {
			room.OnInput(rules, func(*struct{}, *room.Room, *room.Player, struct{}) {})
		}
		o := world.DefaultOptions()
		o.Types = []room.Rules{rules}
		s, err := sim.New(o, 1, must)
		must(err)
		c := s.NewClient(room.Identity{ID: "ada"}, client.Options{})
		c.Dial()
		s.Flush()
		c.Join("test", client.JoinOptions{}, func(client.Room, error) {})
		s.Flush()
		s.Step()

		// The script has no answers from the server.
		c.Conditions = sim.Conditions{Stalled: true, Loss: 1}
		var sent []string
		c.Said = func(kind sim.Kind, p []byte) { sent = append(sent, describe(kind, p)) }
		for i, step := range script.Steps {
			sent = nil
			must(perform(s, c, step.Do))
			if !slices.Equal(sent, step.Sends) {
				t.Errorf("%s movement, step %d, %s: sent %q, want %q", script.Movement, i, step.Do, sent, step.Sends)
			}
		}
	}
}

func perform(s *sim.Sim, c *sim.Client, step string) (err error) {
	switch action, argument, _ := strings.Cut(step, " "); action {
	case "move":
		x, _ := strconv.ParseFloat(argument, 64)
		return c.Move(room.Vec{X: x}, room.Rotation{})
	case "send":
		return c.Send("chat", nil, client.Target{})
	case "setProps":
		return c.SetProps(map[string]any{"hat": 1})
	case "teleport":
		return c.Teleport(room.Vec{})
	case "join":
		c.Join("test", client.JoinOptions{}, func(client.Room, error) {})
	case "leave":
		c.Leave(func(error) {})
	case "tick":
		if c.Room().Inputs {
			err = c.Input(struct{}{})
		}
		s.Step()
	default:
		return fmt.Errorf("the script has the unknown action %q", action)
	}
	return err
}

func describe(kind sim.Kind, p []byte) string {
	var head wire.Head
	var rep wire.Report
	body := func(pose, inputs string) string {
		if rep.Body == wire.BodyPose {
			return fmt.Sprint(pose, rep.Position.X)
		}
		var numbers []string
		for i := range rep.Inputs {
			numbers = append(numbers, fmt.Sprint(rep.Number+uint64(i)))
		}
		return inputs + strings.Join(numbers, ",")
	}
	switch {
	case kind == sim.Text && json.Unmarshal(p, &head) == nil:
		return head.Type
	case kind == sim.Datagram && wire.DecodeReport(p, &rep) == nil:
		return body("report of ", "report of inputs ")
	case wire.DecodeMove(p, &rep) == nil:
		return body("move to ", "move by inputs ")
	}
	command, _ := wire.DecodeCommand(p)
	return fmt.Sprint("command ", command.Number)
}
