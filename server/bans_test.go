package server

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
)

// byToken takes a client's token for its id.
var byToken = Game{Authenticate: func(_ context.Context, login Login) (room.Identity, error) {
	return room.Identity{ID: login.Token}, nil
}}

func TestBanOutlivesARestartAndABackupWithNoSetUp(t *testing.T) {
	dir := t.TempDir()
	data, restored, backup := filepath.Join(dir, "data"), filepath.Join(dir, "restored"), filepath.Join(dir, "backup")
	in := func(dir string) *testServer { return serve(t, byToken, Options{Set: settings{"store.dir": dir}}) }
	s := in(data)
	ada := dial(t, s.URL())
	wantPrefix(t, ada.hello(message{"token": "ada"}), "welcome")
	if _, err := os.Stat(data); err == nil {
		t.Fatal("the store was made before there was a ban")
	}
	_, err := s.World().Ban(t.Context(), room.Ban{Player: "ada", Reason: "cheating"})
	succeed(t, err)
	// This client lists no features, as those of the first release do.
	wantPrefix(t, ada.farewell(), "banned: for good: cheating")

	// The folder is not kept open, so a second server and a backup can use it meanwhile.
	wantPrefix(t, dial(t, in(data).URL()).hello(message{"token": "ada"}), "banned: for good: cheating")
	for _, step := range [][]string{{data, "backup"}, {restored, "restore"}, {restored, "verify"}} {
		if exit, _, stderr := command(t, Game{}, []string{"VICINITY_STORE_DIR=" + step[0]}, step[1], backup); exit != 0 {
			t.Fatalf("%s: %s", step[1], stderr)
		}
	}
	s = in(restored)
	wantPrefix(t, dial(t, s.URL()).hello(message{"token": "ada"}), "banned: for good: cheating")
	wantPrefix(t, dial(t, s.URL()).hello(message{"token": "bob"}), "welcome")
}

func TestGuestIsBannedAtTheAddressThatATrustedProxyReports(t *testing.T) {
	s := serve(t, Game{}, Options{Set: settings{"store.dir": t.TempDir(), "auth.guests": "true", "trusted_proxies": "127.0.0.1"}})
	from := func(address string) peer { return dial(t, s.URL(), "X-Forwarded-For", address) }
	troll := from("2001:db8::1")
	id := strings.Fields(troll.hello(nil))[1]
	ban, err := s.World().Ban(t.Context(), room.Ban{Player: id, ByAddress: true})
	if err != nil || ban.Address != "2001:db8::/64" {
		t.Fatalf("the ban is %+v, %v", ban, err)
	}
	wantPrefix(t, troll.farewell(), "banned:")
	wantPrefix(t, from("2001:db8::2").hello(nil), "banned:")
	wantPrefix(t, from("2001:db8:1::1").hello(nil), "welcome")
}

func TestAuthorizeSeesTheVerifiedIdentityAndMayRefuseOrChangeIt(t *testing.T) {
	claims := make(chan string, 1)
	game := arena(room.Type[struct{}]{Join: func(_ *struct{}, _ *room.Room, p *room.Player) {
		var decoded struct{ Sub, Role string }
		if err := p.DecodeClaims(&decoded); err != nil {
			t.Error(err)
		}
		text, _ := json.Marshal(decoded)
		claims <- string(text)
	}})
	game.Authorize = func(_ context.Context, login Login, who room.Identity) (room.Identity, error) {
		switch {
		case who.ID == "p1":
			who.Name, who.Claims["role"] = "Dame Ada", "mod"
		case login.Name == "impostor":
			who.ID = "p1"
		case login.Name == "unlisted":
			return who, room.Errorf("closed_beta", "not yet")
		case login.Name == "broken":
			return who, errors.New("no table hush")
		case login.Name == "panic":
			panic("oops")
		}
		return who, nil
	}
	s := serve(t, game, Options{Set: settings{"auth.secret": secret, "auth.guests": "true"}})
	_, token, _ := command(t, Game{}, []string{"VICINITY_AUTH_SECRET=" + secret}, "token", "--player", "p1")
	ada := dial(t, s.URL())
	wantPrefix(t, ada.hello(message{"token": strings.TrimSpace(token)}), "welcome p1 Dame Ada")
	wantPrefix(t, ada.join("arena"), "joined")
	wantPrefix(t, <-claims, `{"Sub":"p1","Role":"mod"}`)
	for name, want := range map[string]string{
		"guest": "welcome ~", "impostor": "unavailable:", "unlisted": "closed_beta: not yet", "broken": "unauthorized: the login was refused", "panic": "unavailable:",
	} {
		wantPrefix(t, dial(t, s.URL()).hello(message{"name": name}), want)
	}
}
