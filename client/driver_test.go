package client_test

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// void is a connection that goes nowhere.
type void struct{}

func (void) SendText([]byte)      {}
func (void) SendBinary([]byte)    {}
func (void) SendDatagram([]byte)  {}
func (void) Close(string, string) {}

// scripted is a client that has been told it has joined, under epoch 1.
func scripted(now *time.Duration) *client.Driver {
	d := client.NewDriver(client.Options{}, func() time.Duration { return *now }, true)
	d.Open(void{}, "")
	d.Text(wire.Control(wire.TypeWelcome, 0, wire.Welcome{MaxMessage: 65536}))
	d.Text(wire.Control(wire.TypeJoined, 0, wire.Joined{Epoch: 1, Room: "r", TickRate: 20, SendRate: 20, Precision: 1}))
	return d
}

func frame(tick uint64, ops ...wire.Op) []byte {
	b := wire.AppendFrame(nil, 1, tick)
	for _, op := range ops {
		b = wire.AppendOp(b, &op)
	}
	return b
}

// slotZeroAt is a snapshot with one record.
func slotZeroAt(epoch, tick uint64, x int32) []byte {
	b := wire.AppendGroup(wire.AppendSnapshot(nil, &wire.Snapshot{Epoch: epoch, Tick: tick}), 0, 1)
	return wire.AppendFull(b, &wire.Pose{Position: [3]int32{x}})
}

func TestPoseThatLosesARaceIsDropped(t *testing.T) {
	d := scripted(new(time.Duration))
	at := func(what string, want float64) {
		t.Helper()
		if view := d.Entities(); len(view) != 1 || view[0].Position.X != want {
			t.Fatalf("%s: the view is %v", what, view)
		}
	}
	d.Binary(frame(1, wire.Op{Code: wire.OpSelf}))
	d.Datagram(slotZeroAt(1, 3, 30))
	d.Binary(frame(2, wire.Op{Code: wire.OpEnter, Entity: 1, Pose: wire.Pose{Position: [3]int32{20}}}))
	at("ahead of its enter", 20)
	d.Datagram(slotZeroAt(1, 5, 50))
	d.Datagram(slotZeroAt(1, 4, 40))
	at("late", 50)
	d.Datagram(slotZeroAt(2, 6, 60))
	at("of another room", 50)
	d.Binary(frame(7, wire.Op{Code: wire.OpLeave}))
	d.Binary(frame(9, wire.Op{Code: wire.OpEnter, Entity: 2, Pose: wire.Pose{Position: [3]int32{90}}}))
	d.Datagram(slotZeroAt(1, 6, 60))
	at("of the slot's last entity", 90)
}

func TestUnacknowledgedCommandsAreBounded(t *testing.T) {
	d := scripted(new(time.Duration))
	d.Binary(frame(1, wire.Op{Code: wire.OpSelf}))
	sent := 0
	for ; d.Send("chat", "hi", client.ToRoom()) == nil; sent++ {
		continue
	}
	if e := room.AsError(d.Send("chat", "hi", client.ToRoom())); sent != 256 || e.Code != "backlog" {
		t.Fatalf("after %d commands: %v", sent, e)
	}
	d.Datagram(wire.AppendSnapshot(nil, &wire.Snapshot{Epoch: 1, Tick: 2, Commands: 1}))
	must(t, d.Send("chat", "hi", client.ToRoom()))
}

// FuzzServer sends a client three things, each on the channel that its first byte picks.
func FuzzServer(f *testing.F) {
	data, err := os.ReadFile("../internal/wire/testdata/vectors.json")
	must(f, err)
	var vectors struct{ Frames []struct{ Hex string } }
	must(f, json.Unmarshal(data, &vectors))
	first, err := hex.DecodeString("01" + vectors.Frames[0].Hex)
	must(f, err)
	for _, control := range []string{`{"type":"left","epoch":1,"code":"moved"}`, `{"type":"error","code":"resume_failed"}`, `{"type":"joined","epoch":2,"resumed":true,"tickRate":1,"sendRate":1}`} {
		f.Add(first, append([]byte{2}, slotZeroAt(1, 50, 5)...), []byte("\x00"+control))
	}
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		var now time.Duration
		d := scripted(&now)
		for _, m := range [][]byte{a, b, c} {
			if len(m) > 1 {
				[]func([]byte){d.Text, d.Binary, d.Datagram}[m[0]%3](m[1:])
			}
			now += time.Second
			d.Poll()
			if state, why := d.State(); len(d.Smoothed()) != len(d.Entities()) || state == client.Closed && why == nil {
				t.Fatalf("the client is %s with %v", state, d.Entities())
			}
		}
	})
}
