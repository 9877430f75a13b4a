package auth

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/golang-jwt/jwt/v5"
)

// login is a login service, and a server that trusts it. A key's id is its seed.
type login struct {
	*Authority
	*clock
	t       *testing.T
	handler atomic.Value
	fetches atomic.Int64
}

func newLogin(t *testing.T) *login {
	l := &login{t: t}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.fetches.Add(1)
		l.handler.Load().(http.HandlerFunc)(w, r)
	}))
	t.Cleanup(service.Close)
	l.Authority, l.clock = authority(t, Config{JWKSURL: service.URL, Algorithm: "EdDSA", Issuer: "login", Audience: "game"})
	l.publish(1)
	return l
}

func (l *login) answer(h http.HandlerFunc) { l.handler.Store(h) }

func (l *login) publish(seed byte) {
	l.answer(func(w http.ResponseWriter, _ *http.Request) {
		w.Write(keySetOf(webKeyOf(fmt.Sprint(seed), edKey(seed))))
	})
}

func (l *login) try(ctx context.Context, seed byte) error {
	unsigned := token(jwt.SigningMethodEdDSA, nil)
	unsigned.Header["kid"] = fmt.Sprint(seed)
	_, err := l.verify(ctx, must(unsigned.SignedString(edKey(seed))))
	return err
}

func (l *login) admits(seed byte) {
	l.t.Helper()
	if err := l.try(l.t.Context(), seed); err != nil {
		l.t.Error(err)
	}
}

func TestCrowdAndMadeUpKeyIDsCostOneFetch(t *testing.T) {
	l := newLogin(t)
	var crowd sync.WaitGroup
	for i := range byte(20) {
		crowd.Go(func() { l.admits(1) })
		crowd.Go(func() {
			// Only the login that started the fetch is refused for good. The others may try again.
			err := l.try(t.Context(), 2+i)
			if err == nil || !strings.Contains(err.Error(), "not among") && !strings.Contains(err.Error(), "does not know the token's key yet") {
				t.Errorf("a token with an unknown key got %v", err)
			}
		})
	}
	crowd.Wait()
	if n := l.fetches.Load(); n != 1 {
		t.Errorf("%d fetches", n)
	}
}

func TestKeyThatAppearsJustAfterAFetchIsRetriedAndThenFetched(t *testing.T) {
	l := newLogin(t)
	l.admits(1)
	l.publish(2)
	wantRefusal(t, l.try(t.Context(), 2), "unavailable", "does not know the token's key yet")
	l.step(fetchPause)
	l.admits(2)
}

func TestTokenOfAnotherServiceIsRefusedForGoodAndCostsNoFetch(t *testing.T) {
	l := newLogin(t)
	_, err := l.verify(t.Context(), sign(t, token(jwt.SigningMethodEdDSA, jwt.MapClaims{"iss": "other"}), edKey(2)))
	wantRefusal(t, err, "unauthorized", "another issuer")
	if n := l.fetches.Load(); n != 0 {
		t.Errorf("%d fetches", n)
	}
}

func TestWithdrawnKeyStopsWorking(t *testing.T) {
	for _, left := range []string{string(keySetOf(webKeyOf("2", edKey(2)))), `{"keys": []}`} {
		l := newLogin(t)
		l.admits(1)
		l.answer(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, left) })
		l.step(keysFresh)
		l.admits(1)
		l.keySet.settle()
		l.step(fetchPause)
		wantRefusal(t, l.try(t.Context(), 1), "unauthorized", "not among")
	}
}

func TestKeysOutlastAnOutageForADay(t *testing.T) {
	for name, broken := range map[string]http.HandlerFunc{
		"status":   http.NotFound,
		"not JSON": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"no keys":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"error":"busy"}`) },
		"huge": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"keys":[]}`, strings.Repeat(" ", maxKeyBytes))
		},
		"loop": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLogin(t)
			l.admits(1)
			l.answer(broken)
			l.step(keysFresh)
			l.admits(1)
			l.keySet.settle()
			l.admits(1)
			l.step(keysUsable)
			wantRefusal(t, l.try(t.Context(), 1), "unavailable", "cannot fetch")
			l.publish(1)
			l.step(fetchPause)
			l.admits(1)
		})
	}
}

func TestHungLoginServiceHoldsNeitherKnownKeysNorACallerWhoGaveUp(t *testing.T) {
	l := newLogin(t)
	l.admits(1)
	ctx, giveUp := context.WithCancel(t.Context())
	l.answer(func(_ http.ResponseWriter, r *http.Request) {
		giveUp()
		<-r.Context().Done()
	})
	l.step(keysFresh)
	wantRefusal(t, l.try(ctx, 2), "unavailable", "cannot fetch")
	l.admits(1)
}
