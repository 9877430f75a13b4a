package persist

import (
	"context"
	"encoding/json"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// A lone server that keeps its seats offers each room to whichever server starts next, and then writes a list of them.
// Until that list is written, the store is as a crash would have left it. Each room is again so once it has been claimed.

// Restart is that list.
type Restart struct {
	Rooms []string `json:"rooms"`
	// Messaging has the feeds of the players, and the history of channels.
	Messaging json.RawMessage `json:"messaging,omitempty"`

	doc *document.Restart
}

// Expired reports whether the rooms' seats have been kept for as long as the stopped server promised.
func (list *Restart) Expired(now time.Time) bool { return now.After(list.doc.Head.Until) }

// OfferToNextServer is Offer for a restart. A room that is not persistent gets its place in the store now.
func (m Move) OfferToNextServer(ctx context.Context, state []byte, passes []wire.Pass) error {
	r := m.room
	if !r.owned && !r.Spec.Config.Persistent {
		doc, err := r.store.readRoom(ctx, r.ID())
		if err != nil {
			return err
		}
		// A crash may have left an earlier room of this id.
		if err := doc.Erase(ctx); err != nil {
			return classify(err)
		}
		r.doc, r.owned = doc, true
		r.head = document.RoomHead{ID: r.ID(), Type: r.Spec.Rules.TypeName(), Node: r.store.cluster.NodeID(), Epoch: 1}
	}
	_, err := m.offer(ctx, "", contents{Room: state, Passes: passes, Frozen: true})
	return err
}

// WriteRestart stores the list, which keeps the rooms' seats for a time.
func (s *Store) WriteRestart(ctx context.Context, list Restart, keep time.Duration) error {
	doc, err := document.ReadRestart(ctx, s.kv)
	if err != nil {
		return classify(err)
	}
	body, err := wire.Marshal(list)
	if err != nil {
		return err
	}
	head := document.RestartHead{Node: s.cluster.NodeID(), Until: s.rt.Now().Add(keep).UTC()}
	return classify(doc.Write(ctx, head, body))
}

// ReadRestart returns nil if the last server left no list. One that is damaged is an error, and is erased.
func (s *Store) ReadRestart(ctx context.Context) (*Restart, error) {
	doc, err := document.ReadRestart(ctx, s.kv)
	var body []byte
	if err == nil {
		body, err = doc.Body(ctx)
	}
	if document.IsRefusal(err) {
		_, _ = document.EraseDamaged(ctx, s.kv, document.RestartKey) // The next start tries again.
	}
	if err != nil || len(body) == 0 {
		return nil, classify(err)
	}
	list := &Restart{doc: doc}
	if err := json.Unmarshal(body, list); err != nil {
		return nil, room.Errorf(wire.Unreadable, "the list of frozen rooms is damaged: %v", err)
	}
	return list, nil
}

// ReadFrozen returns the offer of a listed room, or nil if the room has been claimed, saved or deleted since.
func (s *Store) ReadFrozen(ctx context.Context, list *Restart, id string) (*Offer, error) {
	doc, err := s.readRoom(ctx, id)
	if err != nil || doc.Head.Node != list.doc.Head.Node || !doc.HasBody() {
		return nil, err
	}
	var frozen contents
	if err := readBody(ctx, doc, &frozen); err != nil || !frozen.Frozen {
		return nil, err
	}
	return newOffer(doc, frozen), nil
}

// EndRestart erases the list. A frozen room that is not persistent and has not been claimed is left for Orphans to delete.
func (s *Store) EndRestart(ctx context.Context, list *Restart) error {
	return classify(list.doc.Erase(ctx))
}

// Disown abandons a room that has yet to tick, and leaves its document as it is.
func (r *Room) Disown(ctx context.Context) {
	_ = r.locked(ctx, func() error { // It fails only once the world has ended.
		r.owned = false
		return nil
	})
	r.Abandon("")
}
