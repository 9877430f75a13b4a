package messaging

import (
	"errors"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// The bytes of instructions that may wait for one player, that may wait for all, and that go in one request.
const (
	maxOutbox   = 4 << 20
	maxOutboxes = 64 << 20
	maxBatch    = 256 << 10
)

// outbox is this node's instructions for one player's feed. One batch is on its way at a time, so they keep their order.
type outbox struct {
	queue []outgoing
	bytes int
}

type outgoing struct {
	numbered
	bytes int
	done  func(error)
}

// numbered is an instruction with a number that is higher than that of any earlier one from its node.
type numbered struct {
	Number uint64 `json:"number"`
	wire.Instruction
}

// batch is for one feed, which carries out the instructions that it has not seen.
type batch struct {
	Feed         string     `json:"feed"`
	Node         string     `json:"node"`
	Instructions []numbered `json:"instructions"`
}

func sizeOf(in wire.Instruction) int {
	const framing = 256
	size := framing + len(in.Player) + len(in.Channel) + len(in.Message.Payload().Data) + len(in.Message.From.ID) + len(in.Message.From.Name)
	for _, id := range in.Others {
		size += len(id)
	}
	return size
}

// send brings an instruction to a player's feed. Unless it fails, done is
// called once, perhaps at once, with x.mu held. The caller must hold x.mu.
func (x *Exchange) send(in wire.Instruction, done func(error)) error {
	box, p := x.outboxes[in.Player], x.players[in.Player]
	switch {
	case box == nil && p != nil && p.openFeed() != nil:
		done(x.carryOut(p.openFeed(), in))
		return nil
	case box == nil && p == nil && x.node.Bus == nil:
		done(x.offline(in.Player))
		return nil
	}
	size := sizeOf(in)
	if x.outboxBytes+size > maxOutboxes || box != nil && box.bytes+size > maxOutbox {
		return x.rt.Refuse(wire.Overloaded, "too much is waiting to go to player %.80q", in.Player)
	}
	if box == nil {
		box = &outbox{}
		x.outboxes[in.Player] = box
		x.rt.Go(x.Track(func() { x.sendOutbox(in.Player, box) }))
	}
	box.queue = append(box.queue, outgoing{numbered{x.nextNumber(), in}, size, done})
	box.bytes += size
	x.outboxBytes += size
	return nil
}

func (x *Exchange) offline(playerID string) error {
	return x.rt.Refuse(wire.PlayerNotFound, "player %.80q is not online", playerID)
}

// sendOutbox sends batch after batch until the outbox is empty, and then drops it.
func (x *Exchange) sendOutbox(playerID string, box *outbox) {
	for more := true; more; {
		x.mu.Lock()
		var instructions []numbered
		for size := 0; len(instructions) < len(box.queue) && size < maxBatch; {
			next := box.queue[len(instructions)]
			instructions, size = append(instructions, next.numbered), size+next.bytes
		}
		x.mu.Unlock()

		answer, err := x.deliver(playerID, instructions)

		x.mu.Lock()
		switch {
		case err != nil:
			x.finish(box, len(instructions), err)
		case answer.Refusal != nil:
			x.finish(box, answer.Taken, nil)
			x.finish(box, 1, answer.Refusal)
		default:
			x.finish(box, len(instructions), nil)
		}
		more = len(box.queue) > 0
		if !more {
			delete(x.outboxes, playerID)
		}
		x.mu.Unlock()
	}
}

// finish gives the first few instructions of an outbox their outcome. The caller must hold x.mu.
func (x *Exchange) finish(box *outbox, count int, err error) {
	for _, finished := range box.queue[:count] {
		box.bytes -= finished.bytes
		x.outboxBytes -= finished.bytes
		finished.done(err)
	}
	clear(box.queue[:count])
	box.queue = box.queue[count:]
}

// deliver finds out which feed a player has, and then repeats a batch until that feed has answered.
func (x *Exchange) deliver(playerID string, instructions []numbered) (reply, error) {
	var answer reply
	found, err := x.askPlayer(x.rt.Life, playerID, request{Find: true})
	if err == nil {
		answer, err = x.askPlayer(x.rt.Life, playerID, request{Deliver: &batch{found.Feed, x.node.ID, instructions}})
	}
	switch {
	case errors.Is(err, ErrNobody):
		return answer, x.offline(playerID)
	case err == nil && answer.Replaced:
		// The earlier feed may have taken any of the batch, so none of it is offered to the new one.
		return answer, x.rt.Refuse(wire.PlayerNotFound, "the login of player %.80q ended while the message was on its way", playerID)
	}
	return answer, err
}

// serveDeliver stops at the first refusal, so that a repeat of the batch gets the right answer too. The caller must hold x.mu.
func (x *Exchange) serveDeliver(f *feed, b *batch) *reply {
	if b.Feed != f.ID {
		return &reply{Replaced: true}
	}
	for i, in := range b.Instructions {
		number := mark{b.Node, in.Number}
		if f.Seen.covers(number) {
			x.rt.Counts.Add(countRepeats)
			continue
		}
		if err := x.carryOut(f, in.Instruction); err != nil {
			return &reply{Taken: i, Refusal: room.AsError(err)}
		}
		f.Seen.add(number)
	}
	return &reply{}
}

// carryOut applies an instruction to a feed on this node. The caller must hold x.mu.
func (x *Exchange) carryOut(f *feed, in wire.Instruction) error {
	if f.OldClient {
		return x.rt.Refuse(wire.NotAllowed, "the player's client is too old for messages from outside its room")
	}
	switch in.Kind {
	case wire.InstructSend:
		return x.addMessage(f, in)
	case wire.InstructSubscribe:
		return x.subscribe(f, in.Channel, &subscription{OwedHistory: true})
	case wire.InstructUnsubscribe:
		x.unsubscribe(f, in.Channel)
		return nil
	case wire.InstructShow:
		return x.show(f, in.Others)
	case wire.InstructHide:
		x.hide(f, in.Others)
		return nil
	}
	return x.rt.Refuse(wire.NotAllowed, "the player's node does not know the instruction %.40q", in.Kind)
}

// The caller must hold x.mu.
func (x *Exchange) addMessage(f *feed, in wire.Instruction) error {
	m, whisper := in.Message, mark{in.Client, in.Request}
	if f.Whisperers.covers(whisper) {
		return x.rt.Refuse(wire.Superseded, "a later whisper of the same client has arrived first")
	}
	if f.blocked.Has(m.From.ID) {
		return nil // The sender is not to know.
	}
	it := item{Text: wire.Control(wire.TypeMessage, 0, m)}
	if m.From.ID != "" {
		it.Class, it.Sender = fromPlayer, m.From.ID
	}
	if !f.fits(it) {
		return x.rt.Refuse(wire.RecipientBusy, "the player has too much unread, and did not get the message")
	}
	f.add(it)
	if in.Client != "" {
		f.Whisperers.add(whisper)
	}
	x.rt.Counts.Add(countSent)
	return nil
}
