package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

const (
	maxBody = 16 << 10
	// maxText is for an announcement or a reason, in bytes.
	maxText = 1000
	// readTime and actTime bound the wait for a group or another node. A move may have to wait for a room's jobs.
	readTime = 5 * time.Second
	actTime  = 30 * time.Second

	codeBadRequest   = "bad_request"
	codeBanNotFound  = "ban_not_found"
	codeForbidden    = "forbidden"
	codeNodeNotFound = "node_not_found"
	codeTimeout      = "timeout"
)

// Ids go in the query or the body, since a player may name a room "..", which no path can hold.
func (a *Admin) addAPI(mux *http.ServeMux) {
	mux.Handle("GET /api/nodes", a.read(func(context.Context, order) (any, error) {
		return map[string]any{"nodes": a.World.Nodes()}, nil
	}))
	mux.Handle("GET /api/health", a.read(a.health))
	mux.Handle("GET /api/players", a.read(a.findPlayers))
	mux.Handle("GET /api/rooms", a.read(a.listRooms))
	mux.Handle("GET /api/status", a.read(a.atNode(verbStatus)))
	mux.Handle("GET /api/room", a.read(a.atRoom(verbInspect)))
	mux.Handle("GET /api/walls", a.read(a.atRoom(verbWalls)))
	mux.Handle("POST /api/kick", a.act(a.atRoom(verbKick), "room", "player", "reason"))
	mux.Handle("POST /api/announce", a.act(a.announce, "room", "text"))
	mux.Handle("POST /api/close", a.act(a.closeRoom, "room", "reason"))
	mux.Handle("POST /api/move", a.act(a.moveRoom, "room", "node"))
	mux.Handle("GET /api/saved-rooms", a.read(a.listSavedRooms))
	mux.Handle("GET /api/records", a.read(a.listRecords))
	mux.Handle("POST /api/delete-room", a.act(a.deleteRoom, "room", "reason"))
	mux.Handle("POST /api/delete-record", a.act(a.deleteRecord, "player"))
	mux.Handle("GET /api/deliveries", a.read(a.listParcels))
	mux.Handle("POST /api/resend-parcel", a.act(a.resendParcel, "parcel"))
	mux.Handle("POST /api/delete-parcel", a.act(a.deleteParcel, "parcel"))
	mux.Handle("POST /api/drain", a.act(a.atNode(verbDrain), "node"))
	a.addBans(mux)
}

type endpoint func(context.Context, order) (any, error)

func (a *Admin) read(f endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readTime)
		defer cancel()
		result, err := f(ctx, orderOf(r.URL.Query().Get))
		reply(w, result, err)
	}
}

func (a *Admin) act(f endpoint, keys ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(w, r, keys)
		if err != nil {
			fail(w, err)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), actTime)
		defer cancel()
		result, err := f(ctx, orderOf(func(key string) string { return body[key] }))
		a.Log.Info().Str("path", r.URL.Path).Str("from", r.RemoteAddr).Interface("request", body).Err(err).Msg("admin request")
		reply(w, result, err)
	}
}

// readBody refuses an unknown key or an empty id, since a request that names no room or node means all rooms, or this node.
func readBody(w http.ResponseWriter, r *http.Request, keys []string) (body map[string]string, err error) {
	// No page can send this type to another origin without asking first, and nothing here says yes.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, badRequest("the Content-Type must be application/json")
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return nil, badRequest("the body must be at most %d bytes: %v", maxBody, err)
	}
	if json.Unmarshal(data, &body) != nil || body == nil {
		return nil, badRequest("the body must be a JSON object of strings, with keys among %q", keys)
	}
	for key, value := range body {
		switch {
		case !slices.Contains(keys, key):
			return nil, badRequest("the key %.40q is not one of %q", key, keys)
		case value == "" && key != "reason":
			return nil, badRequest("%s is empty", key)
		case len(value) > maxText && (key == "text" || key == "reason"):
			return nil, badRequest("%s is %d bytes, and the limit is %d", key, len(value), maxText)
		}
	}
	return body, nil
}

func badRequest(format string, args ...any) error {
	return room.Errorf(codeBadRequest, format, args...)
}

func required(key string) error { return badRequest("%s is required", key) }

func reply(w http.ResponseWriter, result any, err error) {
	if err != nil {
		fail(w, err)
		return
	}
	writeJSON(w, http.StatusOK, result)
}

func fail(w http.ResponseWriter, err error) {
	if errors.Is(err, context.DeadlineExceeded) {
		err = room.Errorf(codeTimeout, "a group or node did not answer in time")
	}
	if live.IsTemporary(err) {
		err = room.Errorf(wire.RoomUnavailable, "%s", room.AsError(err).Message)
	}
	e, status := room.AsError(err), http.StatusConflict
	switch e.Code {
	case codeBadRequest, wire.BadCommand:
		status = http.StatusBadRequest
	case wire.Unauthorized:
		status = http.StatusUnauthorized
	case codeForbidden:
		status = http.StatusForbidden
	case wire.RoomNotFound, wire.PlayerNotFound, wire.UnknownRoomType, codeNodeNotFound, codeBanNotFound:
		status = http.StatusNotFound
	case codeTimeout, wire.Overloaded, wire.RoomUnavailable, wire.Shutdown:
		status = http.StatusServiceUnavailable
	}
	writeJSON(w, status, map[string]string{"code": e.Code, "message": inPlainWords(e.Message)})
}

// inPlainWords rewords the text of an error for an operator. It works on text, since that is all that comes from another node.
var inPlainWords = strings.NewReplacer(
	live.Temporary("").Error(), "",
	wire.Shutdown+": ", "",
	wire.RoomUnavailable+": ", "",
	"has not answered: "+context.DeadlineExceeded.Error(), "has not answered in time",
	context.DeadlineExceeded.Error(), "no answer came in time",
	nats.ErrTimeout.Error(), "NATS did not answer in time",
	// The store buffers nothing while it is disconnected, so this is the error of every call then.
	nats.ErrReconnectBufExceeded.Error(), "NATS cannot be reached",
	"nats: ", "NATS: ",
	"\n", "; ",
).Replace

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // Only the connection can fail.
}

func (a *Admin) atRoom(verb string) endpoint {
	return func(ctx context.Context, o order) (any, error) {
		if o.Room == "" {
			return nil, required("room")
		}
		return a.send(ctx, verb, "", o)
	}
}

// findNode takes a name or an id, or nothing for this node.
func (a *Admin) findNode(name string) (world.Node, error) {
	for _, n := range a.World.Nodes() {
		if name == "" || name == n.Name || name == n.ID {
			return n, nil
		}
	}
	for _, n := range a.silentNodes() {
		if name == n.Name || name == n.ID {
			return world.Node{}, room.Errorf(codeNodeNotFound, "node %s is not being heard from", n.Name)
		}
	}
	return world.Node{}, room.Errorf(codeNodeNotFound, "there is no node %.80q", name)
}

func (a *Admin) atNode(verb string) endpoint {
	return func(ctx context.Context, o order) (any, error) {
		n, err := a.findNode(o.Node)
		if err != nil {
			return nil, err
		}
		return a.send(ctx, verb, n.ID, order{})
	}
}

type listedRoom struct {
	ID         string         `json:"id"`
	Type       string         `json:"type"`
	Node       string         `json:"node"`
	Players    int            `json:"players"`
	Spectators int            `json:"spectators"`
	MaxPlayers int            `json:"maxPlayers"`
	Locked     bool           `json:"locked"`
	Private    bool           `json:"private"`
	Metadata   map[string]any `json:"metadata"`
}

func listed(r room.Info, node string) listedRoom {
	return listedRoom{r.ID, r.Type, node, r.Players, r.Spectators, r.MaxPlayers, r.Locked, r.Private, r.ExactMetadata()}
}

func (a *Admin) listRooms(ctx context.Context, o order) (any, error) {
	all, err := a.World.AllRooms(ctx, o.Type, nil)
	rooms := make([]listedRoom, 0, len(all))
	for _, r := range all {
		rooms = append(rooms, listed(r.Info, r.Node))
	}
	slices.SortFunc(rooms, func(a, b listedRoom) int { return cmp.Or(b.Players-a.Players, cmp.Compare(a.ID, b.ID)) })
	return map[string]any{"rooms": rooms}, err
}

// announce goes to every node if no room is named, and names those that it did not reach.
func (a *Admin) announce(ctx context.Context, o order) (any, error) {
	if o.Text == "" {
		return nil, required("text")
	}
	if o.Room != "" {
		return a.send(ctx, verbAnnounce, "", o)
	}
	answers := askEveryNode[done](ctx, a, verbAnnounce, o)
	if missed := failuresOf(answers); len(missed) > 0 {
		return nil, room.Errorf(wire.RoomUnavailable, "some rooms may have missed the announcement, which reached %d of %d nodes: %s",
			len(answers)-len(missed), len(answers), strings.Join(missed, "; "))
	}
	return done{}, nil
}

func (a *Admin) closeRoom(ctx context.Context, o order) (any, error) {
	if o.Room == "" {
		return nil, required("room")
	}
	return done{}, a.World.RemoveRoom(ctx, o.Room, cmp.Or(o.Reason, "an operator closed the room"))
}

func (a *Admin) moveRoom(ctx context.Context, o order) (any, error) {
	if o.Room == "" {
		return nil, required("room")
	}
	if _, err := a.findNode(o.Node); err != nil {
		return nil, err
	}
	return done{}, a.World.MoveRoom(ctx, o.Room, o.Node)
}
