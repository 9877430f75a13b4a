package load

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/transport"
)

const (
	joinTime = 15 * time.Second
	// channelTime is how long ramp-up waits for a player's data channel.
	channelTime = 3 * time.Second
	// pingInterval is that of our clients. A bot pings only so that the server has the same to do.
	pingInterval = 2 * time.Second
	maxTickRate  = 1000
)

// A bot has at most one request of each type open.
const (
	joinRef = iota + 1
	offerRef
	pingRef
)

// bot is one player, and the transport.Handler of its connection. It does not reconnect: a drop is a finding.
type bot struct {
	swarm  *Swarm
	number int32
	// arrived gets the outcome of the join.
	arrived chan error
	trail   trail

	mu      sync.Mutex
	conn    *transport.Conn
	offered bool
	// features are those that both ends know.
	features wire.Features
	// admitted is set by the first frame of the first room, and ended by whatever loses the seat or the chance of one.
	admitted, ended bool
	room            wire.Joined
	// live is set from the first frame of an attachment to its end.
	live     bool
	view     view
	walker   walker
	nextPing time.Duration
	steps    int
}

func (b *bot) init(s *Swarm, number int) {
	b.swarm, b.number, b.arrived = s, int32(number), make(chan error, 1)
}

func (b *bot) join(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, joinTime, room.Errorf("timeout", "no seat after %s", joinTime))
	defer cancel()
	o := &b.swarm.options
	hello := wire.Hello{Version: wire.Version, Name: fmt.Sprint("bot ", b.number+1), Key: rand.Text(), Features: wire.FeatureCrowd | wire.FeatureShort}
	if o.Token != nil {
		var err error
		if hello.Token, err = o.Token(int(b.number)); err != nil {
			return err
		}
	}
	conn, err := b.swarm.dialer.Dial(ctx, o.URL, nil)
	if err != nil {
		return err
	}
	b.mu.Lock()
	b.conn = conn
	b.mu.Unlock()
	conn.SendText(wire.Control(wire.TypeHello, 0, hello))
	conn.Start(b)
	select {
	case err = <-b.arrived:
	case <-ctx.Done():
		b.mu.Lock()
		if !b.admitted {
			b.end(context.Cause(ctx))
		}
		b.mu.Unlock()
		err = <-b.arrived
	}
	return err
}

// settle waits for the data channel, if there is to be one.
func (b *bot) settle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, channelTime)
	defer cancel()
	for {
		b.mu.Lock()
		done := !b.offered || b.ended || b.conn.Transport() == WebRTC
		b.mu.Unlock()
		if done || !sleep(ctx, 20*time.Millisecond) {
			return
		}
	}
}

func (b *bot) interval() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Second / time.Duration(b.room.TickRate)
}

func (b *bot) leave() { b.Closed(context.Canceled) }

// end needs mu.
func (b *bot) end(err error) {
	if b.ended || b.conn == nil {
		return
	}
	b.ended, b.live = true, false
	b.conn.Close(wire.Bye, "")
	switch {
	case !b.admitted:
		b.arrived <- err
	case !b.swarm.closing.Load():
		b.swarm.counters.dropped.Add(1)
		b.swarm.counters.note("drop", err)
	}
}

func (b *bot) Closed(err error) {
	if closed, ok := errors.AsType[*transport.CloseError](err); ok {
		err = &room.Error{Code: closed.Code, Message: closed.Message}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.end(err)
}

func (b *bot) Text(p []byte)   { b.receive(p, b.applyControl) }
func (b *bot) Binary(p []byte) { b.receive(p, b.applyFrame) }

func (b *bot) Datagram(p []byte) {
	if wire.IsCrowd(p) {
		b.receive(p, b.applyCrowd)
	} else {
		b.receive(p, b.applySnapshot)
	}
}

func (b *bot) receive(p []byte, apply func([]byte) error) {
	b.swarm.counters.payloadDown.Add(uint64(len(p)))
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended {
		return
	}
	if err := apply(p); err != nil {
		b.end(room.Errorf(wire.BadMessage, "the server sent what cannot be applied: %v", err))
	}
}

func (b *bot) applyControl(p []byte) error {
	var m struct {
		wire.Head
		wire.Problem
		wire.Signal
		wire.Welcome
	}
	if err := json.Unmarshal(p, &m); err != nil {
		return err
	}
	problem := room.Error(m.Problem)
	switch o := &b.swarm.options; m.Type {
	case wire.TypeWelcome:
		b.features = m.Features
		b.swarm.register(m.Player.ID, b.number)
		join := wire.Join{RoomType: o.RoomType, ID: o.RoomID, Props: o.Props.fill(int(b.number))}
		b.conn.SendText(wire.Control(wire.TypeJoin, joinRef, join))
		if m.WebRTC && o.Transport == WebRTC {
			b.offer()
		}
	case wire.TypeAnswer:
		if err := b.conn.Accept(m.SDP); err != nil {
			b.noChannel(err)
		}
	case wire.TypeJoined:
		return b.attach(p)
	case wire.TypeLeft:
		if b.live = false; m.Code != wire.Moved {
			b.end(&problem)
		}
	case wire.TypeError:
		switch m.Ref {
		case offerRef:
			b.noChannel(&problem)
		case pingRef:
			b.swarm.counters.note("ping", &problem)
		default:
			b.end(&problem)
		}
	}
	return nil
}

func (b *bot) offer() {
	sdp, err := b.conn.Offer()
	if err != nil {
		b.noChannel(err)
		return
	}
	b.offered = true
	b.conn.SendText(wire.Control(wire.TypeOffer, offerRef, wire.Signal{SDP: sdp}))
}

func (b *bot) noChannel(err error) {
	b.offered = false
	b.swarm.counters.note("webrtc", err)
}

func (b *bot) attach(p []byte) error {
	var joined wire.Joined
	if err := json.Unmarshal(p, &joined); err != nil {
		return err
	}
	if joined.SendRate < 1 || joined.TickRate < joined.SendRate || joined.TickRate > maxTickRate {
		return fmt.Errorf("tickRate %d with sendRate %d", joined.TickRate, joined.SendRate)
	}
	if b.swarm.options.Spread && joined.Bounds == nil {
		b.end(room.Errorf("no_bounds", "room type %s has no bounds to spread the players over", joined.RoomType))
		return nil
	}
	b.room, b.live, b.view = joined, false, view{}
	b.walker = newWalker(&b.room, &b.swarm.options, uint64(b.number))
	b.trail.clear()
	return nil
}

func (b *bot) applyFrame(p []byte) error {
	frame, counts := wire.DecodeFrame(p), &b.swarm.counters
	if frame.Err() != nil || frame.Epoch != b.room.Epoch {
		return frame.Err()
	}
	var enters uint64
	for op := (wire.Op{}); frame.Next(&op); {
		var err error
		switch op.Code {
		case wire.OpSelf:
			b.walker.place(&op.Self)
			b.live, b.nextPing = true, b.swarm.now()+pingInterval
		case wire.OpCorrect:
			b.walker.correct(&op.Self)
			counts.note("correction", room.Errorf(op.Reason, "the server moved a player"))
		case wire.OpEnter:
			enters++
			err = b.view.enter(op.Slot, b.swarm.ownerOf(op.Player), &op.Pose, frame.Tick)
		case wire.OpLeave:
			err = b.view.leave(op.Slot)
		case wire.OpReply:
			if op.Reason != "" {
				counts.note("input", &room.Error{Code: op.Reason, Message: op.Text})
			}
		}
		if err != nil {
			return err
		}
	}
	counts.updates.Add(enters)
	b.view.acks.Frame = frame.Tick
	if b.live && !b.admitted {
		b.admitted = true
		counts.joined.Add(1)
		b.arrived <- nil
	}
	return frame.Err()
}

func (b *bot) applySnapshot(p []byte) error {
	if !b.live {
		return nil
	}
	counts := &b.swarm.counters
	scratch := counts.scratch()
	defer counts.buffers.Put(scratch)
	var head wire.Snapshot
	var err error
	if *scratch, err = wire.DecodeSnapshot(p, &head, (*scratch)[:0]); err != nil {
		return err
	}
	if head.Epoch != b.room.Epoch || head.Tick <= b.view.acks.Snapshot {
		return nil
	}
	counts.snapshots.Add(1)
	counts.updates.Add(uint64(b.view.apply(&head, *scratch)))
	b.walker.acknowledge(&head)
	if sent, known := b.walker.sentAt(head.Input); known {
		b.trail.add(mark{tick: uint32(head.Tick), sent: sent})
	}
	return nil
}

// step walks one tick's way and reports it.
func (b *bot) step(now time.Duration, p *probe) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.live {
		return
	}
	report := wire.Report{Epoch: b.room.Epoch, Acks: b.view.acks}
	b.walker.step(now, &report)
	b.trail.moveTo(b.walker.ground())
	p.report = wire.AppendReportFor(b.features, p.report[:0], &report)
	b.conn.SendDatagram(p.report)
	b.swarm.counters.reports.Add(1)
	b.swarm.counters.payloadUp.Add(uint64(len(p.report)))
	if now >= b.nextPing {
		b.nextPing = now + pingInterval
		b.conn.SendText(wire.Control(wire.TypePing, pingRef, nil))
	}
	b.steps++
	p.examine(b, now)
}
