package admin

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/room"
)

// currentAddress stands for the address that the player is connected from.
const currentAddress = "current"

func (a *Admin) addBans(mux *http.ServeMux) {
	const ban, mute = false, true
	mux.Handle("GET /api/bans", a.read(a.listBans))
	mux.Handle("POST /api/ban", a.act(a.impose(ban), "player", "address", "type", "for", "reason"))
	mux.Handle("POST /api/mute", a.act(a.impose(mute), "player", "type", "for", "reason"))
	mux.Handle("POST /api/unban", a.act(a.lift(ban), "player", "address", "type"))
	mux.Handle("POST /api/unmute", a.act(a.lift(mute), "player", "type"))
}

func (a *Admin) impose(mute bool) endpoint {
	return func(ctx context.Context, o order) (any, error) {
		ban := room.Ban{Player: o.Player, Address: o.Address, RoomType: o.Type, Mute: mute, Reason: o.Reason, By: "operator"}
		if o.Address == currentAddress {
			ban.Address, ban.ByAddress = "", true
		}
		if o.For != "" {
			length, err := time.ParseDuration(o.For)
			if err != nil || length <= 0 {
				return nil, badRequest("for is %.40q, and must be a time like 90m or 168h; leave it out for no end", o.For)
			}
			ban.For = length
		}
		return a.World.Ban(ctx, ban)
	}
}

func (a *Admin) lift(mute bool) endpoint {
	return func(ctx context.Context, o order) (any, error) {
		found, err := a.World.LiftBan(ctx, room.Ban{Player: o.Player, Address: o.Address, RoomType: o.Type, Mute: mute})
		if err == nil && !found {
			err = room.Errorf(codeBanNotFound, "nothing is in force for that player or address, and that type")
		}
		return done{}, err
	}
}

// listBans gives a page of the bans and mutes that have the text of search. If there are more, next is the number to pass as after.
func (a *Admin) listBans(_ context.Context, o order) (any, error) {
	search := strings.ToLower(o.Search)
	bans := slices.DeleteFunc(a.World.Bans(), func(b room.Ban) bool {
		text := strings.Join([]string{b.Player, b.Address, b.RoomType, b.Reason, b.By}, "\n")
		return !strings.Contains(strings.ToLower(text), search)
	})
	skipped, err := strconv.ParseUint(o.After, 10, 31)
	if err != nil && o.After != "" {
		return nil, badRequest("after is %.40q, and must be the next of an earlier answer", o.After)
	}
	start := min(int(skipped), len(bans))
	end := min(start+pageSize, len(bans))
	answer := map[string]any{"bans": bans[start:end], "total": len(bans), "types": slices.Sorted(slices.Values(a.RoomTypes))}
	if end < len(bans) {
		answer["next"] = strconv.Itoa(end)
	}
	return answer, nil
}
