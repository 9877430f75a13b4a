package persist

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Room is a live room together with this node's ownership of its document.
type Room struct {
	*live.Room
	// Discard asks for the room's saved state to be deleted when it closes.
	Discard atomic.Bool

	store *Store

	// writing guards the fields below. It may be held while waiting for the group, but never for a room that has yet to be claimed.
	writing sched.Semaphore
	// owned is true from a claim until the room is given up or taken. It stays false for a room that needs no place in the store.
	owned bool
	doc   *document.Room
	// head is what this node writes as the owner.
	head document.RoomHead
	// successor is the node that the room was last offered to.
	successor string
	stored    storedCheckpoint
	// failedWrites counts the writes in a row that the store has failed.
	failedWrites int
	mail         mail
	// unpacked has deliveries that a copy of the room has taken out of the state, and that are in no parcel yet.
	unpacked []outgoing

	outbox outbox

	// forcedSaves counts the saves that must write even if nothing has changed.
	forcedSaves atomic.Uint64
	// pauseUntil is the reading of Elapsed before which no forced save begins. It keeps players who come and go from having a large room saved without a break.
	pauseUntil atomic.Int64
	// arriving has the generation, by player, of each record that is on its way to a seat.
	arriving sync.Map
	schedule schedule
}

// NewRoom returns a room that is not yet owned.
func (s *Store) NewRoom(r *live.Room) *Room {
	return &Room{Room: r, store: s, writing: sched.NewSemaphore(s.rt, 1)}
}

// contents is the body of a room's document. Only a live move or a restart has passes.
type contents struct {
	Room   json.RawMessage `json:"room"`
	Passes []wire.Pass     `json:"passes,omitempty"`
	Mail   mail            `json:"mail,omitzero"`
	// Frozen marks what a restart has stored. A server that does not know of restarts reads it as a checkpoint.
	Frozen bool `json:"frozen,omitempty"`
}

func readBody(ctx context.Context, doc *document.Room, into any) error {
	body, err := doc.Body(ctx)
	if err != nil {
		return classify(err)
	}
	if err := json.Unmarshal(body, into); err != nil {
		return room.Errorf(wire.Unreadable, "saved room %q is damaged: %v", doc.Head.ID, err)
	}
	return nil
}

// Intent says on what terms a room is to be opened. The zero value reopens a saved room, or else creates one.
type Intent struct {
	// Added is for a room that game code adds. It must not be open elsewhere, and opens again with the world.
	Added bool
	// MustBeNew refuses a room that is saved, or open elsewhere.
	MustBeNew bool
	// NoCreate, if set, is the refusal for a room that does not exist.
	NoCreate *room.Error
}

// Claim makes this node the owner of a room that is Opening, and returns what to open it with. If it fails, so does the room.
func (r *Room) Claim(ctx context.Context, intent Intent) (_ live.Builder, permanent bool, err error) {
	var build live.Builder
	err = r.locked(ctx, func() (err error) {
		build, err = r.claim(ctx, intent)
		permanent = r.head.Permanent || intent.Added || r.store.startTypes[r.ID()] != ""
		return err
	})
	if err != nil {
		r.Fail()
		return nil, false, err
	}
	return func(spec room.Spec) (*room.Driver, error) {
		spec.Permanent = permanent
		return build(spec)
	}, permanent, nil
}

func (r *Room) locked(ctx context.Context, f func() error) error {
	if err := r.writing.Acquire(ctx); err != nil {
		return err
	}
	defer r.writing.Release()
	return f()
}

// The caller must hold r.writing.
func (r *Room) claim(ctx context.Context, intent Intent) (live.Builder, error) {
	s, persistent := r.store, r.Spec.Config.Persistent
	if err := s.cluster.CheckLease(); err != nil {
		return nil, err
	}
	doc, err := s.readRoom(ctx, r.ID())
	if err != nil {
		return nil, err
	}
	if err := r.checkClaim(ctx, doc, intent); err != nil {
		return nil, err
	}
	if !persistent && !s.cluster.Shared() {
		return room.NewDriver, nil
	}

	// A nil body keeps the checkpoint, and an empty one drops what a room that was not persistent has left.
	build, body := live.Builder(room.NewDriver), []byte{}
	if isSaved(doc) {
		var saved contents
		if err := readBody(ctx, doc, &saved); err != nil {
			return nil, err
		}
		build, body = r.reopener(saved), nil
		r.mail = saved.Mail
	}
	if err := s.addToIndex(ctx, r.ID()); err != nil {
		return nil, err
	}
	r.doc = doc
	r.head = document.RoomHead{
		ID: r.ID(), Type: r.Spec.Rules.TypeName(), Node: s.cluster.NodeID(), Epoch: doc.Head.Epoch + 1, Persistent: persistent,
		Permanent: persistent && s.startTypes[r.ID()] == "" && (doc.Head.Permanent || intent.Added),
	}
	if err := doc.Write(ctx, r.head, body); err != nil {
		return nil, classify(err)
	}
	r.owned = true
	return build, nil
}

func isSaved(doc *document.Room) bool { return doc.Head.Persistent && doc.HasBody() }

// ShouldBeOpen reports whether a head is that of a persistent room that has not been closed for good.
func ShouldBeOpen(head document.RoomHead) bool {
	return head.Persistent && (head.Permanent || head.Node != "")
}

// checkClaim returns why the room cannot be opened, given its document.
func (r *Room) checkClaim(ctx context.Context, doc *document.Room, intent Intent) error {
	rt, id, roomType, saved := r.store.rt, r.ID(), r.Spec.Rules.TypeName(), isSaved(doc)
	taken, err := r.store.ownedElsewhere(ctx, doc.Head)
	switch {
	case err != nil:
		return err
	case taken && intent.Added, (taken || saved) && intent.MustBeNew:
		return rt.Refuse(wire.RoomExists, "room %q exists already", id)
	case taken:
		return live.Temporary("room %q has just opened on another node", id)
	case saved && doc.Head.Type != roomType:
		return rt.Refuse(wire.WrongRoomType, "room %q is not of type %s", id, roomType)
	case saved && !r.Spec.Config.Persistent:
		return room.Errorf(wire.Unreadable, "room %q is saved, and its type is no longer persistent", id)
	case intent.NoCreate != nil && !saved && !(ShouldBeOpen(doc.Head) && doc.Head.Type == roomType):
		return rt.Refuse(intent.NoCreate.Code, "%s", intent.NoCreate.Message)
	}
	return nil
}

// reopener parses the checkpoint now, so that a large one does not hold up the room's group.
func (r *Room) reopener(saved contents) live.Builder {
	reopen := live.Plumbing.Parse(saved.Room, false)
	return func(spec room.Spec) (*room.Driver, error) {
		r.store.rt.Counts.Add("rooms_reopened")
		d, err := reopen(spec)
		if err != nil {
			spec.Env.Fault(err)
			return nil, room.Errorf(wire.Unreadable, "%v", err)
		}
		return d, nil
	}
}

var errNotOwner = live.Temporary("the room has closed, or gone to another node")

// write replaces the room's document, and abandons the room if another node has taken it. A nil body keeps
// the one there. The caller must hold r.writing.
func (r *Room) write(ctx context.Context, head document.RoomHead, body []byte) error {
	if !r.owned {
		return errNotOwner
	}
	attempt := func() error {
		r.doc.Format = max(r.doc.Format, r.mail.format())
		return r.doc.Write(ctx, head, body)
	}
	err := attempt()
	if document.IsConflict(err) {
		// The conflict may be with an earlier write of this owner, whose reply was lost.
		if err := r.refresh(ctx); err != nil {
			return err
		}
		err = attempt()
	}
	err = classify(err)
	r.noteWrite(err)
	return err
}

// refresh reads the document again, and abandons the room if that names another owner. The caller must hold r.writing.
func (r *Room) refresh(ctx context.Context) error {
	latest, err := document.ReadRoom(ctx, r.store.kv, r.ID())
	switch {
	case err != nil:
		return classify(err)
	case latest.Revision() != 0 && latest.Revision() <= r.doc.Revision():
		return nil // The read was stale, or nothing has changed.
	case latest.Head.Node == r.head.Node && latest.Head.Epoch == r.head.Epoch:
		r.doc = latest
		return nil
	case latest.Revision() == 0 && !r.head.Persistent && r.State() == live.Running:
		// While this node had no lease, the others forgot the room. Nobody has it, so its game may go on.
		r.doc = latest
		return nil
	}
	r.doc = latest
	url, _, _ := r.store.cluster.NodeURL(ctx, latest.Head.Node) // Without a URL, players are routed afresh.
	if state := r.State(); (state == live.Running || state == live.Frozen) && !r.ownedBy(r.successor) {
		r.store.rt.Counts.Add("rooms_lost")
		r.store.rt.Log.Warn().Str("room", r.ID()).Str("owner", url).Msg("dropped a room that another node has taken")
	}
	r.owned = false
	r.Abandon(url)
	return errNotOwner
}

// The caller must hold r.writing.
func (r *Room) ownedBy(node string) bool { return node != "" && r.doc.Head.Node == node }

// Confirm finds out whether the room is still this node's, and abandons it if not. It does so by a write,
// which also stops any node that is about to claim the room. It returns an error only if the store gave no answer.
func (r *Room) Confirm(ctx context.Context) error {
	return r.locked(ctx, func() error {
		if !r.owned {
			return nil
		}
		// Reading first spares the store a write that is bound to fail.
		err := r.refresh(ctx)
		if err == nil {
			err = r.write(ctx, r.head, nil)
		}
		if errors.Is(err, errNotOwner) {
			return nil
		}
		return err
	})
}
